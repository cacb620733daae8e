//! The KIR type of a value, which has no layout of its own, and how types are spelled.
//!
//! A struct's fields are `m0`, `m1` and so on.

use crate::importer::Importer;
use crate::instruction::{Id, Instruction};
use crate::refusal::{Refusal, Result};
use rspirv::spirv::{Op, StorageClass};
use spvc_ir::limits::{MAX_LANES, MAX_TYPE_BYTES, MAX_TYPE_DEPTH};
use spvc_ir::{Access, Dimension, Field, Format, Image, Spelling, Spellings, Type, TypeId, Usage};
use std::rc::Rc;

impl Importer<'_, '_> {
    /// A kernel's pointer is an offset and the tag of what it points into; a physical one is a number.
    pub(crate) fn value_type(&mut self, id: Id) -> Result<TypeId> {
        if let Some(Ok(known)) = self.value_types.get(&id) {
            return Ok(*known);
        }
        let it = self.source.definition(id)?;
        match (
            it.op,
            it.operands
                .first()
                .copied()
                .and_then(StorageClass::from_u32),
        ) {
            (Op::TypePointer, _) if self.source.is_kernel => Ok(self.types.vector(2, TypeId::U32)),
            (Op::TypePointer, Some(StorageClass::PhysicalStorageBuffer)) => {
                Ok(self.types.int(64, false))
            }
            (Op::TypePointer, _) => refuse!("a pointer is selected, returned or kept in memory"),
            _ => (self.value_types.get(&id).cloned())
                .unwrap_or_else(|| Err(Refusal::malformed(format_args!("%{id} is not a type")))),
        }
    }

    pub(crate) fn declared_type(&mut self, it: &Instruction) -> Result<TypeId> {
        let ty = match (it.op, it.operands) {
            (Op::TypeVoid, _) => TypeId::VOID,
            (Op::TypeBool, _) => TypeId::BOOL,
            (Op::TypeInt, &[bits @ 1..=64, signed]) => self.types.int(bits as u16, signed != 0),
            (Op::TypeFloat, [64]) if self.has_doubles_as_integers => self.types.int(64, false),
            (Op::TypeFloat, &[bits @ (16 | 32 | 64)]) => self.types.float(bits as u16),
            (Op::TypeFloat, _) => {
                refuse!("floats other than IEEE's f16, f32 and f64 cannot be retargeted")
            }
            (Op::TypeVector, &[element, lanes]) if (2..=MAX_LANES.into()).contains(&lanes) => {
                let element = self.part_type(element, |it| {
                    matches!(it, Type::Bool | Type::Int { .. } | Type::Float { .. })
                })?;
                self.types.vector(lanes as u16, element)
            }
            (Op::TypeMatrix, &[column, columns @ 2..=4]) => {
                let column = self.part_type(column, |it| matches!(it, Type::Vector { .. }))?;
                self.types.intern(Type::Matrix {
                    columns: columns as u16,
                    column,
                })
            }
            (Op::TypeArray | Op::TypeRuntimeArray, _) => {
                let element = self.part_type(it.word(0)?, |it| it != Type::Void)?;
                self.array_type(it, element, self.types.stride(element))?
            }
            (Op::TypeStruct, members) => {
                let (mut fields, mut end) = (Vec::new(), 0_u64);
                for member in members {
                    let ty = self.part_type(*member, |it| it != Type::Void)?;
                    let offset = end.next_multiple_of(self.types.alignment(ty).into());
                    end = offset + u64::from(self.types.size(ty));
                    fields.push(Field {
                        ty,
                        offset: within_size(offset)?,
                    });
                }
                self.struct_type(&fields)?
            }
            (Op::TypeImage, _) => self.image_type(it)?,
            (Op::TypeSampler, _) => self.types.intern(Type::Sampler),
            (Op::TypeSampledImage, &[image]) => {
                let image = self.part_type(image, |it| matches!(it, Type::Image(_)))?;
                self.types.intern(Type::SampledImage(image))
            }
            (Op::TypePointer, _) => return self.value_type(it.id),
            (other, _) => refuse!("`Op{other:?}` cannot be retargeted"),
        };
        match self.types.depth(ty) {
            ..=MAX_TYPE_DEPTH => Ok(ty),
            _ => Err(Refusal::over_limit(
                "a type is nested too deeply",
                MAX_TYPE_DEPTH,
            )),
        }
    }

    /// An array as long as the declared one.
    pub(crate) fn array_type(
        &mut self,
        it: &Instruction,
        element: TypeId,
        stride: u32,
    ) -> Result<TypeId> {
        let length_id = it.operands.get(1).copied();
        let length = length_id.map(|id| self.source.number(id).ok_or(id));
        let ty = match (length, self.types.is_reference(element)) {
            (None, true) => Type::Descriptors {
                length: None,
                element,
            },
            (Some(Ok(length)), true) => Type::Descriptors {
                length: Some(within_size(length)?),
                element,
            },
            (Some(Err(_)), true) => {
                refuse!("a specialization constant gives the length of an array of descriptors")
            }
            (None, false) => Type::RuntimeArray { element, stride },
            (Some(length), false) => {
                if let Err(id) = length {
                    self.size(id)?;
                }
                within_size(length.unwrap_or(1).saturating_mul(stride.max(1).into()))?;
                Type::Array {
                    length: length.unwrap_or(1) as u32,
                    element,
                    stride,
                    length_from: length.err(),
                }
            }
        };
        Ok(self.types.intern(ty))
    }

    pub(crate) fn struct_type(&mut self, fields: &[Field]) -> Result<TypeId> {
        for field in fields {
            within_size(u64::from(field.offset) + u64::from(self.types.size(field.ty)))?;
        }
        Ok(self.types.structure_at(fields))
    }

    /// A type like a scalar or vector, with integer lanes of this width and sign.
    pub(crate) fn integers_like(&mut self, shape: TypeId, bits: u16, signed: bool) -> TypeId {
        let element = self.types.int(bits, signed);
        self.types.with_element(shape, element)
    }

    pub(crate) fn spell(&mut self, ty: TypeId) -> Rc<str> {
        if let Some(known) = self.spellings.get(&ty) {
            return known.clone();
        }
        let text: Rc<str> = match self.types[ty] {
            Type::Array {
                length,
                element,
                stride,
                length_from,
            } => {
                let length = match length_from.map(|id| self.size(id)) {
                    Some(Ok(size)) => size,
                    _ => length.to_string(),
                };
                format!("array<{length}, {}>", self.spell_element(element, stride)).into()
            }
            Type::RuntimeArray { element, stride } => {
                format!("runtime_array<{}>", self.spell_element(element, stride)).into()
            }
            Type::Struct(_) => self.declare_struct(ty).into(),
            _ => Spellings::default()
                .describe(&self.types, ty, Spelling::NONE)
                .into(),
        };
        self.spellings.insert(ty, text.clone());
        text
    }

    fn spell_element(&mut self, element: TypeId, stride: u32) -> String {
        match stride == self.types.stride(element) {
            true => self.spell(element).to_string(),
            false => format!("{}, stride({stride})", self.spell(element)),
        }
    }

    fn declare_struct(&mut self, ty: TypeId) -> String {
        let (mut fields, mut end) = (Vec::new(), 0_u32);
        for index in 0..self.types.part_count(ty).unwrap_or(0) {
            let field = self.types.part(ty, index);
            let offset = match field.offset == end.next_multiple_of(self.types.alignment(field.ty))
            {
                true => String::new(),
                false => format!("@offset({}) ", field.offset),
            };
            end = field.offset + self.types.size(field.ty);
            fields.push(format!("{offset}m{index}: {}", self.spell(field.ty)));
        }
        let name = format!("_struct{}", ty.index());
        self.declare(&format!("type {name} = struct {{ {} }}", fields.join(", ")));
        name
    }

    fn part_type(&mut self, id: Id, fits: fn(Type) -> bool) -> Result<TypeId> {
        if self.source.is_kernel && self.source.definition(id)?.op == Op::TypePointer {
            refuse!("a pointer is kept in memory");
        }
        let ty = self.value_type(id)?;
        fits(self.types[ty])
            .then_some(ty)
            .ok_or_else(|| Refusal::malformed("a type has a part that it cannot have"))
    }

    /// OpenCL does not say what an image's channels are read as; only floats are taken from it.
    fn image_type(&mut self, it: &Instruction) -> Result<TypeId> {
        fn nth<T: Copy>(all: &[T], number: u32) -> Result<T> {
            let unknown = || Refusal::new("an image of this kind cannot be retargeted".to_owned());
            all.get(number as usize).copied().ok_or_else(unknown)
        }
        let mut image = Image {
            channel: TypeId::F32,
            dimension: nth(Dimension::ALL, it.word(1)?)?,
            depth: nth(&[Some(false), Some(true), None], it.word(2)?)?,
            arrayed: it.word(3)? != 0,
            multisampled: it.word(4)? != 0,
            usage: nth(Usage::ALL, it.word(5)?)?,
            format: nth(Format::ALL, it.word(6)?)?,
            access: None,
        };
        if self.source.is_kernel {
            image.access = Some(nth(Access::ALL, it.word(7).unwrap_or(0))?);
            let is_read = image.access == Some(Access::Read);
            image.usage = if is_read {
                Usage::Sampled
            } else {
                Usage::Storage
            };
        } else {
            image.channel = self.part_type(it.word(0)?, |it| {
                matches!(it, Type::Int { .. } | Type::Float { .. })
            })?;
        }
        Ok(self.types.intern(Type::Image(image)))
    }
}

/// A count of bytes, with room left to round it up.
pub(crate) fn within_size(bytes: u64) -> Result<u32> {
    match bytes {
        ..MAX_TYPE_BYTES => Ok(bytes as u32),
        _ => Err(Refusal::over_limit(
            "a type has too many bytes",
            MAX_TYPE_BYTES as usize,
        )),
    }
}
