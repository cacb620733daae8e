//! The type of a value. It has KIR's default layout, whatever the module states of memory.

use crate::reader::Reader;
use crate::{Refusal, Result, bfloat, derived, shader};
use rspirv::spirv::{Op, StorageClass};
use spvc_ir::limits::{MAX_LANES, MAX_TYPE_BYTES, MAX_TYPE_DEPTH};
use spvc_ir::{Access, Dimension, Field, Format, Image, Type, TypeId, Usage};
use spvc_spirv::{Id, Instruction};

impl Reader<'_, '_> {
    /// A kernel's pointer is an address, and a shader's physical pointer is a number. No other
    /// pointer is a value. 0, which an instruction with no result has, is void.
    pub(crate) fn value_type(&mut self, id: Id) -> Result<TypeId> {
        match self.declared_types.get(&id) {
            Some(known) => known.clone(),
            None if id == 0 => Ok(TypeId::VOID),
            // A struct may hold a pointer that is declared after it.
            None => match self.source.definition(id)? {
                it if it.op == Op::TypePointer => self.pointer_type(&it),
                _ => Err(Refusal::malformed(format_args!("%{id} is not a type"))),
            },
        }
    }

    pub(crate) fn read_type(&mut self, it: &Instruction) -> Result<TypeId> {
        let ty = match (it.op, it.operands) {
            (Op::TypeVoid, _) => TypeId::VOID,
            (Op::TypeBool, _) => TypeId::BOOL,
            (Op::TypeInt, &[bits @ 1..=64, signed]) => self.types.int(bits as u16, signed != 0),
            (Op::TypeFloat, &[bits @ (16 | 32 | 64)]) => self.types.float(bits as u16),
            (Op::TypeFloat, bfloat::OPERANDS) if self.has_bfloats => self.types.int(16, false),
            (Op::TypeFloat, _) => {
                refuse!("floats other than f16, bfloat16, f32 and f64 cannot be retargeted")
            }
            (Op::TypeCooperativeMatrixKHR, _) if self.has_matrices => {
                shader::matrix_type(self, it)?
            }
            (Op::TypeVector, &[element, lanes]) if (2..=MAX_LANES.into()).contains(&lanes) => {
                let element = self.part_type(element, |it| {
                    matches!(it, Type::Bool | Type::Int { .. } | Type::Float { .. })
                })?;
                self.types.vector(lanes as u16, element)
            }
            (Op::TypeMatrix, &[column, columns @ 2..=4]) => {
                let column = self.part_type(column, |it| matches!(it, Type::Vector { .. }))?;
                let columns = columns as u16;
                self.types.intern(Type::Matrix { columns, column })
            }
            (Op::TypeArray | Op::TypeRuntimeArray, _) => {
                let element = self.part_type(it.word(0)?, |it| it != Type::Void)?;
                self.array_type(it, element)?
            }
            (Op::TypeStruct, members) => self.struct_type(members)?,
            (Op::TypeImage | Op::TypeSampler | Op::TypeEvent, _) if self.is_kernel => {
                self.types.intern(Type::Address)
            }
            (Op::TypeSampledImage, _) if self.is_kernel => {
                let address = self.types.intern(Type::Address);
                self.types.structure(&[address; 2])
            }
            (Op::TypeImage, _) => {
                let image = self.image(it)?;
                self.types.intern(Type::Image(image))
            }
            (Op::TypeSampler, _) => self.types.intern(Type::Sampler),
            (Op::TypeSampledImage, &[image]) => {
                let image = self.part_type(image, |it| matches!(it, Type::Image(_)))?;
                self.types.intern(Type::SampledImage(image))
            }
            (Op::TypePointer, _) => self.pointer_type(it)?,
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

    fn pointer_type(&mut self, it: &Instruction) -> Result<TypeId> {
        if self.is_kernel {
            Ok(self.types.intern(Type::Address))
        } else if it.word(0)? == StorageClass::PhysicalStorageBuffer as u32 {
            Ok(self.types.int(64, false))
        } else {
            refuse!("a pointer is selected, returned or kept in memory")
        }
    }

    /// An array of `element` that is as long as the declared one.
    pub(crate) fn array_type(&mut self, it: &Instruction, element: TypeId) -> Result<TypeId> {
        let length = it.operands.get(1).map(|id| derived::size(self, *id));
        let (length, stride) = (length.transpose()?, self.types.stride(element));
        let ty = match (length, self.types.is_reference(element)) {
            (Some(length), true) if length.from.is_some() => {
                refuse!("a specialization constant gives the length of an array of descriptors")
            }
            (_, true) => Type::Descriptors {
                length: length
                    .map(|it| within_size(it.default.into()))
                    .transpose()?,
                element,
            },
            (None, false) => Type::RuntimeArray { element, stride },
            (Some(length), false) => {
                within_size(u64::from(length.default) * u64::from(stride.max(1)))?;
                Type::Array {
                    // A specialization's default may be 0, if the host always sets it.
                    length: length.default.max(length.from.is_some().into()),
                    element,
                    stride,
                    length_from: length.from,
                }
            }
        };
        Ok(self.types.intern(ty))
    }

    fn struct_type(&mut self, members: &[Id]) -> Result<TypeId> {
        let (mut fields, mut end) = (Vec::new(), 0_u32);
        for member in members {
            let ty = self.part_type(*member, |it| it != Type::Void)?;
            let offset = end.next_multiple_of(self.types.alignment(ty));
            end = within_size(u64::from(offset) + u64::from(self.types.size(ty)))?;
            fields.push(Field { ty, offset });
        }
        Ok(self.types.structure_at(&fields))
    }

    fn part_type(&mut self, id: Id, fits: fn(Type) -> bool) -> Result<TypeId> {
        let ty = self.value_type(id)?;
        match self.types[ty] {
            part if fits(part) => Ok(ty),
            _ => Err(Refusal::malformed("a type has a part that it cannot have")),
        }
    }

    /// OpenCL does not say what an image's channels are read as, so they are floats until a use shows more.
    pub(crate) fn image(&mut self, it: &Instruction) -> Result<Image> {
        fn nth<T: Copy>(all: &[T], number: u32) -> Result<T> {
            let unknown = || Refusal::new("an image of this kind cannot be retargeted");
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
        if self.is_kernel {
            image.access = Some(nth(Access::ALL, it.word(7).unwrap_or(0))?);
            image.usage = match image.access {
                Some(Access::Read) => Usage::Sampled,
                _ => Usage::Storage,
            };
        } else {
            image.channel = self.part_type(it.word(0)?, |it| {
                matches!(it, Type::Int { .. } | Type::Float { .. })
            })?;
        }
        Ok(image)
    }
}

/// Checks a count of bytes against the limit, which leaves room to round it up.
pub fn within_size(bytes: u64) -> Result<u32> {
    match bytes {
        ..MAX_TYPE_BYTES => Ok(bytes as u32),
        _ => Err(Refusal::over_limit(
            "a type has too many bytes",
            MAX_TYPE_BYTES as usize,
        )),
    }
}
