//! Finds resources that have come to one binding.
//!
//! Direct3D counts `b`, `t`, `s` and `u` registers apart, and glslang keeps only the number.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use super::{Reading, Remark, declarations::unqualified};
use crate::words::{instructions, string};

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

impl Collisions {
    /// `None` if a legalized module has none.
    pub fn of(words: &[u32]) -> Option<Self> {
        let (mut names, mut decorations) = (HashMap::default(), HashMap::default());
        let (mut types, mut variables, mut used) =
            (HashMap::default(), Vec::new(), HashSet::default());
        for instruction in instructions(words) {
            match (instruction.op(), instruction.operands()) {
                (Some(Op::Name), [id, name @ ..]) => _ = names.insert(*id, name),
                (Some(Op::Decorate), [id, kind, value @ ..]) => {
                    decorations.insert((*id, *kind), value.first().copied().unwrap_or_default());
                }
                (Some(Op::TypePointer), &[id, _, inner])
                | (Some(Op::TypeArray | Op::TypeRuntimeArray), &[id, inner, ..]) => {
                    let innermost = types.get(&inner).copied();
                    types.insert(id, innermost.unwrap_or((inner, None)));
                }
                (Some(Op::TypeImage), &[id, _, _, _, _, _, usage, ..]) => {
                    let kind = if usage == 2 {
                        Kind::StorageImage
                    } else {
                        Kind::Texture
                    };
                    types.insert(id, (id, Some(kind)));
                }
                (Some(Op::TypeSampler), &[id]) => _ = types.insert(id, (id, Some(Kind::Sampler))),
                (Some(Op::Variable), &[ty, id, class, ..]) => variables.push((id, ty, class)),
                (
                    Some(
                        Op::Load
                        | Op::AccessChain
                        | Op::ArrayLength
                        | Op::ImageTexelPointer
                        | Op::CopyObject,
                    ),
                    &[_, _, pointer, ..],
                ) => _ = used.insert(pointer),
                _ => {}
            }
        }
        let number = |id: Word, kind: Decoration| decorations.get(&(id, kind as u32)).copied();
        let name = |id| {
            names
                .get(&id)
                .map(|it| string(it))
                .filter(|it| !it.is_empty())
        };
        let mut slots = BTreeMap::<_, Vec<Resource>>::new();
        for (id, ty, class) in variables.into_iter().filter(|it| used.contains(&it.0)) {
            let (Some(binding), Some(&(inner, handle))) =
                (number(id, Decoration::Binding), types.get(&ty))
            else {
                continue;
            };
            let is_uniform =
                class == StorageClass::Uniform as u32 && number(inner, Decoration::Block).is_some();
            let buffer = if is_uniform {
                Kind::UniformBuffer
            } else {
                Kind::StorageBuffer
            };
            let kind = handle.unwrap_or(buffer);
            let name = name(id).or_else(|| name(inner)).unwrap_or_default();
            let set = number(id, Decoration::DescriptorSet).unwrap_or_default();
            slots
                .entry((set, binding))
                .or_default()
                .push(Resource { name, kind });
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

    /// One for each binding, unless its resources were put there by name and can share it.
    pub fn warnings(&self, reading: &Reading) -> Vec<Remark> {
        /// Finding a place reads the whole text.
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
