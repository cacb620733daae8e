//! Checks that a type is one that KIR can write, and that its layout is possible.

use super::{Verified, Verifier};
use crate::limits::{
    MAX_FIELDS, MAX_INTEGER_BITS, MAX_LANES, MAX_MATRIX_EXTENT, MAX_TYPE_BYTES, MAX_TYPE_DEPTH,
    MAX_VALUE_BYTES,
};
use crate::rules::{self, MAX_DESCRIPTORS, message};
use crate::{Field, ResourceKind, Space, Traits, Type, TypeId, Usage};

impl Verifier<'_> {
    #[inline]
    pub(super) fn ty(&mut self, ty: TypeId) -> Verified {
        match self.valid_types.contains(ty.index()) {
            true => Ok(()),
            false => self.new_type(ty),
        }
    }

    /// Checks that values of a valid type can be `role`: stored, returned and so on.
    #[inline]
    pub(super) fn require_value(&self, ty: TypeId, role: &str) -> Verified {
        self.require_data(ty, role)?;
        let size = u64::from(self.types.size(ty));
        self.limit(size, MAX_VALUE_BYTES, message::LARGE_VALUE)
    }

    #[inline]
    pub(super) fn require_data(&self, ty: TypeId, role: &str) -> Verified {
        if self.types.is_data(ty) {
            return Ok(());
        }
        let reason = rules::why_not_data(self.types, ty);
        Err(self.error(format!("{} cannot be {role}: {reason}", self.show(ty))))
    }

    /// Checks that a type can be in memory that several invocations see.
    pub(super) fn require_layout(&self, ty: TypeId) -> Verified {
        let has_layout = !self.types.traits(ty).contains(Traits::COOPERATIVE);
        self.require(has_layout, message::COOPERATIVE_IN_MEMORY)
    }

    fn new_type(&mut self, ty: TypeId) -> Verified {
        self.require(self.types.has(ty), "a type is from another module")?;
        // Lowerings declare memory in types that follow the target's rules, and not KIR's.
        if self.is_strict {
            // This bounds the recursion.
            self.limit(self.types.depth(ty), MAX_TYPE_DEPTH, message::DEEP_TYPE)?;
            self.shape(ty)?;
        }
        self.valid_types.insert(ty.index());
        Ok(())
    }

    fn shape(&mut self, ty: TypeId) -> Verified {
        let types = self.types;
        match types[ty] {
            Type::Void | Type::Bool | Type::Sampler => Ok(()),
            Type::Address => self.require(!self.is_strict, "an untyped pointer is left"),
            Type::Opaque(name) => self.text(types.opaque_name(name)),
            Type::Int { bits, .. } => {
                self.within(bits, 1..=MAX_INTEGER_BITS.into(), "width of an integer")
            }
            Type::Float { bits } => self.require(
                matches!(bits, 16 | 32 | 64),
                "a float has 16, 32 or 64 bits",
            ),
            Type::Vector { lanes, element } => {
                self.within(lanes, 2..=MAX_LANES.into(), "length of a vector")?;
                let is_scalar = matches!(
                    types[element],
                    Type::Bool | Type::Int { .. } | Type::Float { .. }
                );
                self.require(is_scalar, message::VECTOR_ELEMENT)?;
                self.ty(element)
            }
            Type::Matrix { columns, column } => {
                self.within(columns, 2..=4, "count of columns")?;
                self.within(types.lanes(column), 2..=4, "count of rows")?;
                self.require(types.is_float(column), message::MATRIX_ELEMENT)?;
                self.ty(column)
            }
            Type::CoopMatrix(matrix) => {
                let is_element = rules::cooperative::is_element(types, matrix.element);
                self.require(is_element, message::COOPERATIVE_ELEMENT)?;
                for (axis, what) in ["count of rows", "count of columns"]
                    .into_iter()
                    .enumerate()
                {
                    self.within(matrix.size[axis], 1..=MAX_MATRIX_EXTENT.into(), what)?;
                    self.size_from(matrix.size[axis].into(), matrix.size_from[axis])?;
                }
                self.ty(matrix.element)
            }
            Type::Array {
                length,
                element,
                stride,
                length_from,
            } => {
                self.elements(element, stride)?;
                self.size_from(length, length_from)?;
                self.limit_size(u64::from(length) * u64::from(stride.max(1)))
            }
            Type::RuntimeArray { element, stride } => {
                let is_nested = types.traits(element).contains(Traits::UNSIZED);
                self.require(!is_nested, message::NESTED_RUNTIME_ARRAYS)?;
                self.elements(element, stride)
            }
            Type::Struct(id) => self.fields(types.fields(id)),
            Type::Pointer {
                space,
                pointee,
                writable,
            } => {
                self.ty(pointee)?;
                if !types.traits(pointee).contains(Traits::UNSIZED) {
                    self.require_data(pointee, "pointed to here")?;
                }
                if !matches!(space, Space::Local | Space::Constant) {
                    self.require_layout(pointee)?;
                }
                self.require(space.has_spelling(), "KIR has no pointers to this space")?;
                let is_constant = space == Space::Constant;
                self.require(!(writable && is_constant), "a constant is read-only")
            }
            Type::Resource {
                kind,
                contents,
                writable,
            } => self.resource(kind, contents, writable),
            Type::Descriptors { length, element } => self.descriptors(length, element),
            Type::Image(image) => {
                let is_number =
                    matches!(types[image.channel], Type::Int { .. } | Type::Float { .. });
                self.require(is_number, message::IMAGE_CHANNELS)?;
                self.ty(image.channel)
            }
            Type::SampledImage(image) => {
                self.ty(image)?;
                match types[image] {
                    Type::Image(it) if it.usage == Usage::Sampled => Ok(()),
                    _ => Err(self.error(format!("{}, not {}", message::SAMPLED, self.show(image)))),
                }
            }
        }
    }

    fn elements(&mut self, element: TypeId, stride: u32) -> Verified {
        self.ty(element)?;
        self.require_data(element, "an array's element")?;
        let size = self.types.size(element);
        self.placement(element, stride, size.into(), "stride")?;
        self.require(stride == 0 || size > 0, message::EMPTY_STRIDE)
    }

    fn fields(&mut self, fields: &[Field]) -> Verified {
        self.limit(fields.len(), MAX_FIELDS, message::MANY_FIELDS)?;
        let mut end = 0;
        for (index, &Field { ty, offset }) in fields.iter().enumerate() {
            self.ty(ty)?;
            let is_last = index + 1 == fields.len();
            if !(is_last && matches!(self.types[ty], Type::RuntimeArray { .. })) {
                self.require_data(ty, "this field")?;
            }
            self.placement(ty, offset, end, "offset")?;
            end = u64::from(offset) + u64::from(self.types.size(ty));
            self.limit_size(end)?;
        }
        Ok(())
    }

    fn resource(&mut self, kind: ResourceKind, contents: TypeId, writable: bool) -> Verified {
        self.ty(contents)?;
        self.require_layout(contents)?;
        if kind == ResourceKind::Uniform {
            self.require_value(contents, "in a uniform")?;
            self.require(!writable, "a uniform is read-only")?;
        }
        match (kind, self.types[contents]) {
            (ResourceKind::Buffer, Type::RuntimeArray { .. }) => Ok(()),
            (ResourceKind::Buffer, _) => Err(self.error("a `buffer` holds a runtime array")),
            (_, found) => self.require(matches!(found, Type::Struct(_)), message::BLOCK_CONTENTS),
        }
    }

    fn descriptors(&mut self, length: Option<u32>, element: TypeId) -> Verified {
        self.ty(element)?;
        if let Some(problem) = rules::descriptors_problem(self.types, element, length.is_none()) {
            return Err(self.error(problem));
        }
        let is_handle = self.types.is_reference(element);
        self.require(
            is_handle,
            "an array of descriptors holds resources or handles",
        )?;
        let what = "length of an array of descriptors";
        self.within(length.unwrap_or(1), 1..=MAX_DESCRIPTORS, what)
    }

    fn placement(&self, ty: TypeId, bytes: u32, least: u64, what: &str) -> Verified {
        self.limit_size(bytes.into())?;
        let problem = rules::misplacement(self.types, ty, bytes.into(), least, what);
        problem.map_or(Ok(()), |it| Err(self.error(it)))
    }

    fn limit_size(&self, bytes: u64) -> Verified {
        self.limit(bytes, MAX_TYPE_BYTES, message::LARGE_TYPE)
    }
}
