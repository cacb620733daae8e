//! As much of a module's types as tells which features their uses need.

use crate::Api;
use foldhash::HashMap;
use rspirv::spirv::{Capability, Dim, Op, StorageClass};
use spvc_ir::{ResourceKind, TypeId, Usage};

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
pub(super) struct Type<'m> {
    pub(super) shape: Shape<'m>,
    /// Whether it holds numbers of these widths, other than through a pointer.
    pub(super) has_8_bits: bool,
    pub(super) has_16_bits: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Shape<'m> {
    #[default]
    Other,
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
        pointee: u32,
    },
    Handle {
        kind: Descriptor,
        lacks_format: bool,
    },
}

#[derive(Default)]
pub(super) struct Types<'m>(HashMap<u32, Type<'m>>);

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
    pub(super) fn get(&self, id: u32) -> Type<'m> {
        self.0.get(&id).copied().unwrap_or_default()
    }

    pub(super) fn contains(&self, id: u32) -> bool {
        self.0.contains_key(&id)
    }

    pub(super) fn declare(&mut self, op: Op, id: u32, operands: &'m [u32]) {
        let made_of = |shape, parts: &[u32]| Type {
            shape,
            has_8_bits: parts.iter().any(|it| self.get(*it).has_8_bits),
            has_16_bits: parts.iter().any(|it| self.get(*it).has_16_bits),
        };
        let handle = |kind, lacks_format| made_of(Shape::Handle { kind, lacks_format }, &[]);
        let ty = match (op, operands) {
            (Op::TypeInt, &[bits, _]) | (Op::TypeFloat, &[bits]) => Type {
                shape: Shape::Other,
                has_8_bits: bits == 8,
                has_16_bits: bits == 16,
            },
            (Op::TypeVector, &[lane, lanes]) => made_of(Shape::Vector { lanes }, &[lane]),
            (Op::TypeMatrix, &[column, _]) => made_of(Shape::Other, &[column]),
            (Op::TypeArray | Op::TypeRuntimeArray, &[element, ..]) => {
                let is_sized = op == Op::TypeArray;
                made_of(Shape::Array { element, is_sized }, &[element])
            }
            (Op::TypeStruct, members) => made_of(Shape::Struct { members }, members),
            (Op::TypePointer, &[_, pointee]) => made_of(Shape::Pointer { pointee }, &[]),
            (Op::TypeImage, &[_, dimension, _, _, _, usage, format, ..]) => {
                handle(Descriptor::of_image(dimension, usage == 2), format == 0)
            }
            (Op::TypeSampledImage, &[image]) => self.get(image),
            (Op::TypeSampler, _) => handle(Descriptor::SampledImage, false),
            _ => Type::default(),
        };
        self.0.insert(id, ty);
    }
}
