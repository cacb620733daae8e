//! Finds the uses of features that the validator would let a module make without declaring them.

mod built_ins;

use super::types::{Descriptor, Shape, Type, Types};
use crate::{Api, Feature, newer_rules::position_of_semantics};
use foldhash::{HashMap, HashSet};
use rspirv::spirv::Capability::{self, *};
use rspirv::spirv::{
    BuiltIn, Decoration, Dim, ExecutionModel, MemoryModel, Op, Scope, StorageClass,
};
use spvc_spirv::{Instruction, scan};

pub(super) struct Use {
    /// Any one of these features is enough.
    pub(super) choices: Vec<Feature>,
    pub(super) purpose: String,
    /// The id that the first such use makes or decorates, or else the last one before it.
    pub(super) id: u32,
}

/// Each use is listed once. The words may be anything.
pub(super) fn of(words: &[u32], api: Api) -> Vec<Use> {
    let mut reader = Reader {
        api,
        found: Vec::new(),
        current_id: 0,
        types: Types::of(words),
        stages: Vec::new(),
        has_vulkan_memory: false,
        constants: HashMap::default(),
        buffer_blocks: HashSet::default(),
        non_uniform: HashSet::default(),
        built_ins: HashMap::default(),
        descriptor_arrays: HashMap::default(),
        chosen: HashMap::default(),
        stage_pointers: HashMap::default(),
    };
    let mut rest = scan(words);
    for it in rest.by_ref().take_while(|it| it.op != Op::Function) {
        reader.move_to(&it);
        reader.declaration(&it);
    }
    for it in rest {
        reader.move_to(&it);
        reader.instruction(&it);
        reader.memory_scope(&it);
    }
    reader.found
}

struct Reader<'m> {
    api: Api,
    found: Vec<Use>,
    current_id: u32,
    types: Types<'m>,
    stages: Vec<ExecutionModel>,
    has_vulkan_memory: bool,
    /// The first word of each constant, including specialization constants.
    constants: HashMap<u32, u32>,
    buffer_blocks: HashSet<u32>,
    non_uniform: HashSet<u32>,
    /// The built-ins that need a feature only if they are used, by variable or by struct and member.
    built_ins: HashMap<(u32, Option<u32>), BuiltIn>,
    descriptor_arrays: HashMap<u32, Descriptor>,
    /// Pointers to a descriptor that is chosen at run time.
    chosen: HashMap<u32, Descriptor>,
    /// Pointers to or into inputs and outputs, with the types that they point to.
    stage_pointers: HashMap<u32, u32>,
}

impl<'m> Reader<'m> {
    fn move_to(&mut self, it: &Instruction) {
        self.current_id = match (it.op, it.operands) {
            (Op::Decorate | Op::MemberDecorate, &[target, ..]) => target,
            _ if it.id != 0 => it.id,
            _ => self.current_id,
        };
    }

    fn need(&mut self, choices: &[impl Into<Feature> + Copy], purpose: &str) {
        let choices = choices.iter().map(|it| (*it).into());
        let is_known = |it: &Use| it.choices.iter().copied().eq(choices.clone());
        if choices.len() > 0 && !self.found.iter().any(is_known) {
            self.found.push(Use {
                choices: choices.collect(),
                purpose: purpose.to_owned(),
                id: self.current_id,
            });
        }
    }

    fn declaration(&mut self, it: &Instruction<'m>) {
        const BUILT_IN: u32 = Decoration::BuiltIn as u32;
        const BUFFER_BLOCK: u32 = Decoration::BufferBlock as u32;
        const NON_UNIFORM: u32 = Decoration::NonUniform as u32;
        const PHYSICAL: u32 = StorageClass::PhysicalStorageBuffer as u32;
        const CUBE: u32 = Dim::DimCube as u32;
        match (it.op, it.operands) {
            (Op::MemoryModel, &[_, model]) => {
                self.has_vulkan_memory = model == MemoryModel::Vulkan as u32
            }
            (Op::EntryPoint, &[model, ..]) => {
                let stage = ExecutionModel::from_u32(model).filter(|it| !self.stages.contains(it));
                self.stages.extend(stage);
            }
            (Op::Decorate, &[id, BUILT_IN, number]) => self.built_in((id, None), number),
            (Op::MemberDecorate, &[id, member, BUILT_IN, number]) => {
                self.built_in((id, Some(member)), number);
            }
            (Op::Decorate, &[id, BUFFER_BLOCK]) => _ = self.buffer_blocks.insert(id),
            (Op::Decorate, &[id, NON_UNIFORM]) => {
                self.non_uniform.insert(id);
                self.need(&[ShaderNonUniform], "the NonUniform decoration");
            }
            (Op::TypePointer, &[PHYSICAL, pointee]) => {
                self.narrow_numbers(self.types.get(pointee), StorageClass::StorageBuffer);
            }
            (Op::TypeImage, &[_, CUBE, _, 1, _, usage, ..]) => {
                let capability = if usage == 2 {
                    ImageCubeArray
                } else {
                    SampledCubeArray
                };
                self.need(&[capability], "an arrayed cube image");
            }
            (Op::Variable, &[class, ref initial @ ..]) => {
                if let (Shape::Pointer { pointee, .. }, Some(class)) =
                    (self.types.get(it.ty).shape, StorageClass::from_u32(class))
                {
                    self.variable(it.id, pointee, class, !initial.is_empty());
                }
            }
            (op, value) if op.is_constant() => {
                self.constants
                    .insert(it.id, value.first().copied().unwrap_or(0));
            }
            _ => {}
        }
        self.types.note(it);
    }

    /// The validator does check this one, but glslang leaves it out for a barrier that states its scope.
    fn memory_scope(&mut self, it: &Instruction) {
        if self.has_vulkan_memory
            && let Some(scope) = position_of_semantics(it.op).and_then(|at| it.operands.get(at - 1))
            && self.constants.get(scope) == Some(&(Scope::Device as u32))
        {
            self.need(
                &[VulkanMemoryModelDeviceScope],
                "the scope of a whole device",
            );
        }
    }

    fn variable(&mut self, id: u32, pointee: u32, mut class: StorageClass, is_initialized: bool) {
        let ty = self.types.get(pointee);
        let (element, is_array, is_sized) = match ty.shape {
            Shape::Array { element, is_sized } => (element, true, is_sized),
            _ => (pointee, false, true),
        };
        let kind = match self.types.get(element).shape {
            Shape::Handle { kind, .. } if class == StorageClass::UniformConstant => Some(kind),
            _ => Descriptor::of_block(class, self.buffer_blocks.contains(&element)),
        };
        if let Some(kind) = kind.filter(|_| is_array) {
            self.descriptor_arrays.insert(id, kind);
            if !is_sized {
                self.need(
                    &[RuntimeDescriptorArray],
                    "an array of descriptors with no length",
                );
            }
        }
        match class {
            StorageClass::Input | StorageClass::Output if !self.built_ins.is_empty() => {
                self.stage_pointers.insert(id, pointee);
            }
            StorageClass::Workgroup if is_initialized && self.api != Api::OpenCl => {
                let feature = Feature::ShaderZeroInitializeWorkgroupMemory;
                self.need(&[feature], "workgroup memory that starts as zeros");
            }
            _ if kind == Some(Descriptor::StorageBuffer) => class = StorageClass::StorageBuffer,
            _ => {}
        }
        self.narrow_numbers(ty, class);
    }

    /// The validator checks these only in a module that cannot compute with such numbers.
    fn narrow_numbers(&mut self, ty: Type<'m>, class: StorageClass) {
        let (for_8, for_16): (&[Capability], _) = match class {
            _ if self.api == Api::OpenCl => return,
            StorageClass::StorageBuffer => (&[StorageBuffer8BitAccess], StorageBuffer16BitAccess),
            StorageClass::Uniform => (
                &[UniformAndStorageBuffer8BitAccess],
                UniformAndStorageBuffer16BitAccess,
            ),
            StorageClass::PushConstant => (&[StoragePushConstant8], StoragePushConstant16),
            StorageClass::Input | StorageClass::Output => (&[], StorageInputOutput16),
            _ => return,
        };
        if ty.has_8_bits {
            self.need(for_8, "8-bit numbers in memory");
        }
        if ty.has_16_bits {
            self.need(&[for_16], "16-bit numbers in memory");
        }
    }

    fn instruction(&mut self, it: &Instruction) {
        use Op::*;
        match (it.op, it.operands) {
            (AccessChain | InBoundsAccessChain, &[base, ref indices @ ..]) => {
                self.descriptor_choice(it.id, base, indices);
                self.stage_access(Some(it.id), base, indices);
            }
            (Load, &[pointer, ..]) => {
                self.descriptor_choice(it.id, pointer, &[]);
                self.stage_access(None, pointer, &[]);
            }
            (Store, &[pointer, ..]) => self.stage_access(None, pointer, &[]),
            (CopyMemory, &[to, from, ..]) => {
                self.stage_access(None, to, &[]);
                self.stage_access(None, from, &[]);
            }
            (ImageRead | ImageSparseRead, &[image, ..]) => {
                self.image_access(image, StorageImageReadWithoutFormat);
            }
            (ImageWrite, &[image, ..]) => self.image_access(image, StorageImageWriteWithoutFormat),
            (SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat, &[factor, ..]) => {
                let ty = self.types.of_value(factor);
                let choices: &[_] = match ty.shape {
                    Shape::Vector { lanes: 4 } if ty.has_8_bits => {
                        &[DotProductInput4x8Bit, DotProductInputAll]
                    }
                    Shape::Vector { .. } => &[DotProductInputAll],
                    _ => &[DotProductInput4x8BitPacked],
                };
                self.need(choices, "an integer dot product");
            }
            _ => {}
        }
    }

    /// Notes that `id` is derived from the pointer `base` by these indices.
    fn descriptor_choice(&mut self, id: u32, base: u32, indices: &[u32]) {
        if self.descriptor_arrays.is_empty() {
            return;
        }
        let (kind, index) = match (self.descriptor_arrays.get(&base), indices.first()) {
            (Some(kind), Some(index)) if !self.constants.contains_key(index) => (*kind, *index),
            _ if let Some(kind) = self.chosen.get(&base) => (*kind, id),
            _ => return,
        };
        self.chosen.insert(id, kind);
        let choices = kind.indexing(self.api);
        // A buffer's contents may differ between invocations even where the buffer does not.
        let is_buffer = matches!(kind, Descriptor::UniformBuffer | Descriptor::StorageBuffer);
        let is_about_descriptor = index != id || !is_buffer;
        match is_about_descriptor && [id, index].iter().any(|it| self.non_uniform.contains(it)) {
            true => self.need(
                &choices[1..],
                "a descriptor that differs between invocations",
            ),
            false => self.need(&choices, "choosing a descriptor at run time"),
        }
    }

    fn image_access(&mut self, image: u32, capability: Capability) {
        if self.api != Api::OpenCl
            && let Shape::Handle {
                kind, format: 0, ..
            } = self.types.of_value(image).shape
            && kind != Descriptor::InputAttachment
        {
            self.need(&[capability], "a storage image with no format");
        }
    }
}
