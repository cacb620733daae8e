//! Finds resources that share a binding.
//!
//! Direct3D counts `b`, `t`, `s` and `u` registers apart, and glslang keeps only the number.

use std::collections::BTreeMap;

use foldhash::HashSet;
use rspirv::spirv::{Decoration, Op, StorageClass};
use spvc_spirv::{Id, Instruction, Module, scan};

use super::{Reading, Remark, declarations::unqualified};

/// The resources that the code uses, at each set and binding that has several.
pub struct Collisions(BTreeMap<(u32, u32), Vec<Resource>>);

struct Resource {
    name: String,
    kind: Kind,
}

/// Resources of one kind can be views of one descriptor.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    UniformBuffer,
    StorageBuffer,
    Texture,
    Sampler,
    StorageImage,
}

impl Resource {
    fn of(module: &Module, variable: &Instruction) -> Option<Self> {
        const STORAGE: u32 = 2;
        let mut ty = module.get(module.pointee(variable.id).ok()?)?;
        while matches!(ty.op, Op::TypeArray | Op::TypeRuntimeArray) {
            // An element is declared before its array, and requiring that ends the loop.
            ty = (module.get(*ty.operands.first()?)).filter(|it| it.offset < ty.offset)?;
        }
        let is_uniform = variable.operands.first() == Some(&(StorageClass::Uniform as u32));
        let kind = match (ty.op, ty.operands) {
            (Op::TypeImage, [_, _, _, _, _, STORAGE, ..]) => Kind::StorageImage,
            (Op::TypeImage, _) => Kind::Texture,
            (Op::TypeSampler, _) => Kind::Sampler,
            _ if is_uniform && module.has(ty.id, Decoration::Block) => Kind::UniformBuffer,
            _ => Kind::StorageBuffer,
        };
        let name = Some(module.name(variable.id, None)).filter(|it| !it.is_empty());
        let name = name.unwrap_or_else(|| module.name(ty.id, None));
        Some(Self { name, kind })
    }
}

/// The pointer through which an instruction can use a resource.
fn used_pointer(it: Instruction) -> Option<Id> {
    use Op::{AccessChain, ArrayLength, CopyObject, ImageTexelPointer, Load};
    let uses = matches!(
        it.op,
        Load | AccessChain | ArrayLength | ImageTexelPointer | CopyObject
    );
    it.operands.first().copied().filter(|_| uses)
}

impl Collisions {
    /// `None` if a legalized module has none.
    pub fn of(words: &[u32]) -> Option<Self> {
        let module = Module::read_declarations(words).ok()?;
        let used: HashSet<_> = scan(words).filter_map(used_pointer).collect();
        let mut slots = BTreeMap::<_, Vec<Resource>>::new();
        for variable in module
            .declarations
            .iter()
            .filter(|it| used.contains(&it.id))
        {
            let number = |kind| module.decoration(variable.id, None, kind);
            if let Some(binding) = number(Decoration::Binding)
                && let Some(resource) = Resource::of(&module, variable)
            {
                let set = number(Decoration::DescriptorSet).unwrap_or_default();
                slots.entry((set, binding)).or_default().push(resource);
            }
        }
        for resources in slots.values_mut() {
            // A texture and a sampler are how HLSL spells one combined image sampler.
            let count = |kind| resources.iter().filter(|it| it.kind == kind).count();
            if count(Kind::Sampler) == 1 && count(Kind::Texture) == resources.len() - 1 {
                resources.retain(|it| it.kind == Kind::Texture);
            }
        }
        slots.retain(|_, resources| resources.len() > 1);
        (!slots.is_empty()).then_some(Self(slots))
    }

    /// A warning for each shared binding, unless all its resources have `vk::binding` and are of one kind.
    pub fn warnings(&self, reading: &Reading) -> Vec<Remark> {
        /// The limit on warnings, since finding the line of each reads the whole text.
        const MOST: usize = 50;
        let is_placed = |it: &Resource| {
            !it.name.ends_with("@count") && reading.facts.placed.contains(unqualified(&it.name))
        };
        let is_meant =
            |all: &[Resource]| all.iter().all(|it| is_placed(it) && it.kind == all[0].kind);
        let unmeant = self.0.iter().filter(|(_, all)| !is_meant(all)).take(MOST);
        let warnings = unmeant.map(|((set, binding), all)| {
            let names: Vec<_> = all.iter().map(|it| format!("`{}`", it.name)).collect();
            let text = format!(
                "{} share binding {binding} of set {set}, since Vulkan does not count b, t, s and u \
                 registers apart: give each its own with [[vk::binding]], or set a binding base for each kind",
                names.join(" and ")
            );
            (all[all.len() - 1].name.as_str(), text)
        });
        reading.at_declarations(warnings.collect())
    }
}
