//! The layout of OpenCL C's types, which a module does not state.

use crate::importer::Importer;
use crate::instruction::{Id, Instruction};
use crate::refusal::{Refusal, Result};
use crate::types::within_size;
use rspirv::spirv::{Decoration, Op};
use spvc_ir::limits::{MAX_TYPE_DEPTH, MAX_VALUE_BYTES};
use spvc_ir::{Field, Type, TypeId};

#[derive(Clone)]
pub(super) struct Layout {
    pub size: u32,
    pub alignment: u32,
    /// Of a struct's members.
    offsets: Vec<u32>,
    depth: usize,
}

impl Importer<'_, '_> {
    /// A type that has no layout is left out, and refused where one is needed.
    pub(crate) fn note_layout(&mut self, it: &Instruction) {
        if let Ok(layout) = self.new_layout(it) {
            self.kernel.layouts.insert(it.id, layout);
        }
    }

    pub(super) fn layout(&self, ty: Id) -> Result<&Layout> {
        let unknown =
            || Refusal::new("memory holds a type that has no size, or too great a one".to_owned());
        self.kernel.layouts.get(&ty).ok_or_else(unknown)
    }

    /// The type of one part of a composite, and its offset.
    pub(super) fn part_at(&self, ty: Id, index: u32) -> Result<(Id, u32)> {
        let it = self.source.definition(ty)?;
        if it.op != Op::TypeStruct {
            return Ok((
                it.word(0)?,
                self.layout(it.word(0)?)?.size.wrapping_mul(index),
            ));
        }
        Ok((
            it.word(index as usize)?,
            self.layout(ty)?.offsets[index as usize],
        ))
    }

    /// The KIR type that has the same bytes, for an argument that is passed by value.
    pub(super) fn with_layout(&mut self, ty: Id) -> Result<TypeId> {
        let (it, value) = (self.source.definition(ty)?, self.value_type(ty)?);
        if u64::from(self.layout(ty)?.size) > MAX_VALUE_BYTES >> 8 {
            return Err(Refusal::over_limit(
                "an argument has too many bytes",
                MAX_VALUE_BYTES as usize >> 8,
            ));
        }
        match self.types[value] {
            _ if self.types.is_empty(value) => Ok(value),
            Type::Struct(_) if self.source.has(ty, Decoration::CPacked) => {
                let (byte, size) = (self.types.int(8, false), self.layout(ty)?.size);
                Ok(self.types.array(size, byte))
            }
            Type::Struct(_) => {
                let field = |index| {
                    let (member, offset) = self.part_at(ty, index)?;
                    Ok(Field {
                        ty: self.with_layout(member)?,
                        offset,
                    })
                };
                let fields: Vec<_> = (0..it.operands.len() as u32)
                    .map(field)
                    .collect::<Result<_>>()?;
                self.struct_type(&fields)
            }
            Type::Array { .. } => {
                let (element, stride) = self.part_at(ty, 1)?;
                let element = self.with_layout(element)?;
                self.array_type(&it, element, stride)
            }
            _ => Ok(value),
        }
    }

    fn new_layout(&self, it: &Instruction) -> Result<Layout> {
        let leaf = |size: u32| Layout {
            size,
            alignment: size.max(1),
            offsets: Vec::new(),
            depth: 0,
        };
        let layout = match it.op {
            Op::TypeBool => leaf(1),
            Op::TypeInt | Op::TypeFloat => {
                leaf(it.word(0)?.min(64).div_ceil(8).next_power_of_two())
            }
            Op::TypePointer => leaf(self.source.pointer_bytes),
            Op::TypeVector => {
                let lanes = u64::from(it.word(1)?).next_power_of_two();
                leaf(within_size(
                    u64::from(self.layout(it.word(0)?)?.size) * lanes,
                )?)
            }
            Op::TypeArray => {
                let (element, length) =
                    (self.layout(it.word(0)?)?, self.source.number(it.word(1)?));
                let size = within_size(
                    length
                        .unwrap_or(u64::MAX)
                        .saturating_mul(element.size.into()),
                )?;
                Layout {
                    size,
                    alignment: element.alignment,
                    offsets: Vec::new(),
                    depth: element.depth + 1,
                }
            }
            Op::TypeStruct => {
                let (mut all, is_packed) = (leaf(0), self.source.has(it.id, Decoration::CPacked));
                for member in it.operands {
                    let member = self.layout(*member)?;
                    let alignment = if is_packed { 1 } else { member.alignment };
                    let offset = u64::from(all.size).next_multiple_of(alignment.into());
                    all.size = within_size(offset + u64::from(member.size))?;
                    all.offsets.push(offset as u32);
                    (all.alignment, all.depth) = (
                        all.alignment.max(alignment),
                        all.depth.max(member.depth + 1),
                    );
                }
                Layout {
                    size: within_size(u64::from(all.size).next_multiple_of(all.alignment.into()))?,
                    ..all
                }
            }
            _ => refuse!("no layout"),
        };
        match layout.depth {
            ..=MAX_TYPE_DEPTH => Ok(layout),
            _ => Err(Refusal::over_limit(
                "a type is nested too deeply",
                MAX_TYPE_DEPTH,
            )),
        }
    }
}
