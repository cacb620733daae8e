//! A summary of each of a module's types, enough to tell which features its uses need.

use crate::Api;
use foldhash::HashMap;
use rspirv::spirv::{Capability, Dim, Op, StorageClass};
use spvc_ir::{ResourceKind, TypeId, Usage};
use spvc_spirv::{Binary, Instruction};

/// What an array of descriptors holds, as Vulkan's features tell them apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Descriptor {
    UniformBuffer,
    StorageBuffer,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    InputAttachment,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Type<'m> {
    pub(crate) shape: Shape<'m>,
    /// Whether it holds numbers of these widths, other than through a pointer.
    pub(super) has_8_bits: bool,
    pub(super) has_16_bits: bool,
    /// The bytes of its widest scalar.
    pub(crate) widest: u32,
}

#[derive(Clone, Copy, Default)]
pub(crate) enum Shape<'m> {
    #[default]
    Other,
    Integer {
        is_signed: bool,
    },
    Vector {
        lanes: u32,
    },
    Array {
        element: u32,
        is_sized: bool,
    },
    Struct {
        members: &'m [u32],
    },
    Pointer {
        class: u32,
        pointee: u32,
    },
    Handle {
        kind: Descriptor,
        /// SPIR-V's number, which is 0 for none.
        format: u32,
        channel: u32,
    },
}

pub(crate) struct Types<'m> {
    words: &'m [u32],
    by_id: HashMap<u32, Type<'m>>,
    /// Made only for the few modules in which the type of a value matters.
    module: Option<Binary<'m>>,
}

impl Descriptor {
    /// The capabilities for an index that a group of invocations agrees on, and for one that differs.
    pub(crate) fn indexing(self, api: Api) -> [Capability; 2] {
        use Capability::*;
        match (self, api) {
            (Self::UniformBuffer, _) => [
                UniformBufferArrayDynamicIndexing,
                UniformBufferArrayNonUniformIndexing,
            ],
            (Self::StorageBuffer, _) => [
                StorageBufferArrayDynamicIndexing,
                StorageBufferArrayNonUniformIndexing,
            ],
            (Self::SampledImage, _) => [
                SampledImageArrayDynamicIndexing,
                SampledImageArrayNonUniformIndexing,
            ],
            (Self::StorageImage, _) => [
                StorageImageArrayDynamicIndexing,
                StorageImageArrayNonUniformIndexing,
            ],
            (Self::UniformTexelBuffer, Api::OpenGl) => [
                SampledImageArrayDynamicIndexing,
                UniformTexelBufferArrayNonUniformIndexing,
            ],
            (Self::UniformTexelBuffer, _) => [
                UniformTexelBufferArrayDynamicIndexing,
                UniformTexelBufferArrayNonUniformIndexing,
            ],
            (Self::StorageTexelBuffer, Api::OpenGl) => [
                StorageImageArrayDynamicIndexing,
                StorageTexelBufferArrayNonUniformIndexing,
            ],
            (Self::StorageTexelBuffer, _) => [
                StorageTexelBufferArrayDynamicIndexing,
                StorageTexelBufferArrayNonUniformIndexing,
            ],
            (Self::InputAttachment, _) => [
                InputAttachmentArrayDynamicIndexing,
                InputAttachmentArrayNonUniformIndexing,
            ],
        }
    }

    /// For the element of an array of descriptors in the IR.
    pub(crate) fn of_handle(types: &spvc_ir::Types, element: TypeId) -> Self {
        use spvc_ir::Type::{Image, Resource, SampledImage};
        match types[element] {
            Resource {
                kind: ResourceKind::Uniform,
                ..
            } => Self::UniformBuffer,
            Resource { .. } => Self::StorageBuffer,
            Image(image) => Self::of_image(image.dimension as u32, image.usage != Usage::Sampled),
            SampledImage(image) => Self::of_handle(types, image),
            _ => Self::SampledImage,
        }
    }

    /// `dimension` is SPIR-V's number.
    fn of_image(dimension: u32, is_storage: bool) -> Self {
        match (Dim::from_u32(dimension), is_storage) {
            (Some(Dim::DimSubpassData), _) => Self::InputAttachment,
            (Some(Dim::DimBuffer), true) => Self::StorageTexelBuffer,
            (Some(Dim::DimBuffer), false) => Self::UniformTexelBuffer,
            (_, true) => Self::StorageImage,
            (_, false) => Self::SampledImage,
        }
    }

    pub(super) fn of_block(class: StorageClass, is_buffer_block: bool) -> Option<Self> {
        match class {
            StorageClass::Uniform if !is_buffer_block => Some(Self::UniformBuffer),
            StorageClass::Uniform | StorageClass::StorageBuffer => Some(Self::StorageBuffer),
            _ => None,
        }
    }
}

impl<'m> Types<'m> {
    /// Starts empty. [`Self::note`] adds each type.
    pub(crate) fn of(words: &'m [u32]) -> Self {
        Self {
            words,
            by_id: HashMap::default(),
            module: None,
        }
    }

    pub(crate) fn note(&mut self, it: &Instruction<'m>) {
        match (it.op, it.operands) {
            (Op::TypeForwardPointer, [id, rest @ ..]) => self.declare(it.op, *id, rest),
            (op, operands) if op.is_type() => self.declare(op, it.id, operands),
            _ => {}
        }
    }

    pub(crate) fn get(&self, id: u32) -> Type<'m> {
        self.by_id.get(&id).copied().unwrap_or_default()
    }

    /// The type of a value. All types must have been noted.
    pub(crate) fn of_value(&mut self, value: u32) -> Type<'m> {
        let module = self.module.get_or_insert_with(|| Binary::new(self.words));
        let ty = module.type_id(value);
        ty.map(|ty| self.get(ty)).unwrap_or_default()
    }

    fn declare(&mut self, op: Op, id: u32, operands: &'m [u32]) {
        let made_of = |shape, parts: &[u32]| Type {
            shape,
            has_8_bits: parts.iter().any(|it| self.get(*it).has_8_bits),
            has_16_bits: parts.iter().any(|it| self.get(*it).has_16_bits),
            widest: parts
                .iter()
                .map(|it| self.get(*it).widest)
                .max()
                .unwrap_or(0),
        };
        let address = |shape| Type {
            shape,
            widest: 8,
            ..Type::default()
        };
        let handle = |kind, format, channel| {
            made_of(
                Shape::Handle {
                    kind,
                    format,
                    channel,
                },
                &[],
            )
        };
        let ty = match (op, operands) {
            (Op::TypeInt, &[bits, _]) | (Op::TypeFloat, &[bits]) => Type {
                shape: match operands {
                    [_, sign] => Shape::Integer {
                        is_signed: *sign == 1,
                    },
                    _ => Shape::Other,
                },
                has_8_bits: bits == 8,
                has_16_bits: bits == 16,
                widest: bits / 8,
            },
            (Op::TypeVector, &[lane, lanes]) => made_of(Shape::Vector { lanes }, &[lane]),
            (Op::TypeMatrix, &[column, _]) => made_of(Shape::Other, &[column]),
            (Op::TypeArray | Op::TypeRuntimeArray, &[element, ..]) => {
                let is_sized = op == Op::TypeArray;
                made_of(Shape::Array { element, is_sized }, &[element])
            }
            (Op::TypeStruct, members) => made_of(Shape::Struct { members }, members),
            (Op::TypePointer, &[class, pointee]) => address(Shape::Pointer { class, pointee }),
            (Op::TypeForwardPointer, _) => address(Shape::Other),
            (Op::TypeImage, &[channel, dimension, _, _, _, usage, format, ..]) => {
                handle(Descriptor::of_image(dimension, usage == 2), format, channel)
            }
            (Op::TypeSampledImage, &[image]) => self.get(image),
            (Op::TypeSampler, _) => handle(Descriptor::SampledImage, 0, 0),
            _ => Type::default(),
        };
        self.by_id.insert(id, ty);
    }
}
