//! How a value lies in memory that the host or another stage sees, and the functions that turn the
//! one into the other.

use crate::importer::{Expression, Importer};
use crate::instruction::{Id, Instruction};
use crate::refusal::{Refusal, Result};
use crate::types::within_size;
use rspirv::spirv::{Decoration, Op};
use spvc_ir::{Field, Type, TypeId};
use std::rc::Rc;

pub(crate) struct Stored {
    /// The type of the memory.
    pub ty: TypeId,
    pub value: TypeId,
    pub shape: Shape,
    /// Tells apart the functions of two forms that have the same types.
    pub number: usize,
}

pub(crate) enum Shape {
    Same,
    /// Of an array's elements, a matrix's columns or a vector's lanes.
    Array(Rc<Stored>),
    /// By the value's field: its position in memory.
    Struct(Vec<(u32, Rc<Stored>)>),
    /// A matrix as an array of rows.
    Rows,
    /// Narrow numbers as 32-bit ones.
    Widened,
    /// 64-bit integers as a vector of words, or as two vectors.
    Words,
}

/// A type, and what the struct around it says of its layout.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    id: Id,
    matrix_stride: Option<u32>,
    is_row_major: bool,
    /// Vectors are arrays of lanes, for a scalar layout in which KIR's alignment would add bytes.
    is_tight: bool,
}

impl Stored {
    pub(crate) fn same(ty: TypeId) -> Rc<Self> {
        Rc::new(Self {
            ty,
            value: ty,
            shape: Shape::Same,
            number: 0,
        })
    }
}

impl Importer<'_, '_> {
    /// A type with its stated offsets and strides.
    pub(super) fn laid_out(&mut self, id: Id) -> Result<Rc<Stored>> {
        let key = Key {
            id,
            matrix_stride: None,
            is_row_major: false,
            is_tight: false,
        };
        self.form(key).or_else(|_| {
            self.form(Key {
                is_tight: true,
                ..key
            })
        })
    }

    /// A stage's input or output, or a loose uniform, in types that the target can have there.
    /// With `has_16_bits` it can have those, even if it cannot compute with them.
    pub(super) fn carried(&mut self, value: TypeId, has_16_bits: bool) -> Result<Rc<Stored>> {
        if let Some(known) = self.shader.carriers.get(&(value, has_16_bits)) {
            return Ok(known.clone());
        }
        let (bits, lanes) = (self.types.bits(value), self.types.lanes(value));
        let is_kept = if bits == 16 {
            has_16_bits
        } else {
            self.is_native(value)
        };
        let (ty, shape) = match self.types[value] {
            Type::Struct(id) => {
                let members = self
                    .types
                    .fields(id)
                    .to_vec()
                    .into_iter()
                    .map(|it| self.carried(it.ty, has_16_bits));
                let members: Vec<_> = members.collect::<Result<_>>()?;
                within_size(
                    members
                        .iter()
                        .map(|it| u64::from(self.types.stride(it.ty)) + 32)
                        .sum(),
                )?;
                let ty = self
                    .types
                    .structure(&members.iter().map(|it| it.ty).collect::<Vec<_>>());
                (ty, Shape::Struct((0..).zip(members).collect()))
            }
            Type::Array {
                element, length, ..
            } => {
                let element = self.carried(element, has_16_bits)?;
                within_size(u64::from(length) * u64::from(self.types.stride(element.ty)))?;
                (
                    self.types.array_like(value, element.ty),
                    Shape::Array(element),
                )
            }
            Type::Matrix { columns, column } => {
                let column = self.carried(column, has_16_bits)?;
                (
                    self.types.intern(Type::Matrix {
                        columns,
                        column: column.ty,
                    }),
                    Shape::Array(column),
                )
            }
            _ if is_kept || bits == 0 => (value, Shape::Same),
            _ if self.types.is_float(value) => {
                (self.types.with_element(value, TypeId::F32), Shape::Widened)
            }
            _ if bits < 32 => (
                self.integers_like(value, 32, self.types.is_signed(value)),
                Shape::Widened,
            ),
            _ if lanes <= 2 => (self.types.vector(lanes * 2, TypeId::U32), Shape::Words),
            _ => {
                let half = self.types.vector(4, TypeId::U32);
                (self.types.array(2, half), Shape::Words)
            }
        };
        let stored = if ty == value {
            Stored::same(ty)
        } else {
            self.stored(ty, value, shape)
        };
        self.shader
            .carriers
            .insert((value, has_16_bits), stored.clone());
        Ok(stored)
    }

    /// The value that memory holds or, with `to_memory`, the reverse. `text` is evaluated once.
    pub(super) fn reshaped(
        &mut self,
        text: &str,
        stored: &Stored,
        to_memory: bool,
    ) -> Result<Expression> {
        let (from, to) = if to_memory {
            (stored.value, stored.ty)
        } else {
            (stored.ty, stored.value)
        };
        let given = Expression {
            text: text.to_owned(),
            ty: from,
        };
        match stored.shape {
            Shape::Same => return Ok(given),
            Shape::Widened => return Ok(self.cast(&given, to)),
            Shape::Words if self.types.lanes(stored.ty) > 1 => return Ok(self.bitcast(&given, to)),
            _ => {}
        }
        let name = format!(
            "_{}{}",
            if to_memory { "store" } else { "load" },
            stored.number
        );
        if self.is_new(&name) {
            let body = self.reshaping(
                &Expression {
                    text: "x".to_owned(),
                    ty: from,
                },
                to,
                stored,
                to_memory,
            )?;
            let (from, to) = (self.spell(from), self.spell(to));
            self.declare(&format!("fn {name}(x: {from}) -> {to} {{\n  {body}\n}}"));
        }
        Ok(Expression {
            text: format!("{name}({text})"),
            ty: to,
        })
    }

    fn reshaping(
        &mut self,
        x: &Expression,
        to: TypeId,
        stored: &Stored,
        to_memory: bool,
    ) -> Result<String> {
        let mut parts = Vec::new();
        let count = self.types.part_count(to);
        match &stored.shape {
            Shape::Array(element) if count.is_none_or(|it| it > 4) => {
                let (to, element) = (
                    self.spell(to),
                    self.reshaped("x[i]", element, to_memory)?.text,
                );
                return Ok(format!(
                    "var all = undefined<{to}>()\n  var i: u32\n  loop {{\n    if ge(i, len(x)) {{ return all }}\n    \
                     all[i] = {element}\n    i = add(i, 1)\n  }}"
                ));
            }
            Shape::Array(element) => {
                for index in 0..count.unwrap_or(0) {
                    parts.push(self.reshaped(&format!("x[{index}]"), element, to_memory)?);
                }
            }
            Shape::Struct(members) => {
                let mut moves: Vec<_> = (0..)
                    .zip(members)
                    .map(|(index, (position, it))| (*position, index, it))
                    .collect();
                if to_memory {
                    moves.sort_by_key(|it| it.0);
                }
                for (position, index, member) in moves {
                    let part = self.part(x, if to_memory { index } else { position })?;
                    parts.push(self.reshaped(&part.text, member, to_memory)?);
                }
            }
            Shape::Rows => {
                for outer in 0..count.unwrap_or(0) {
                    let lane = |inner| self.part(&self.part(x, inner)?, outer);
                    let lanes: Vec<_> = (0..self.types.part_count(x.ty).unwrap_or(0))
                        .map(lane)
                        .collect::<Result<_>>()?;
                    parts.push(self.make(self.types.part(to, outer).ty, &lanes));
                }
            }
            _ => return Ok(self.two_vectors(to, stored, to_memory)),
        }
        Ok(format!("return {}", self.make(to, &parts).text))
    }

    fn two_vectors(&mut self, to: TypeId, stored: &Stored, to_memory: bool) -> String {
        let (to, last) = (self.spell(to), self.types.lanes(stored.value) - 1);
        let half = |lanes| format!("bitcast<vec<4, u32>>(shuffle(x, x, {lanes:?}))");
        let words: Vec<_> = (0..=last * 2 + 1).collect();
        match to_memory {
            true => format!("return make<{to}>({}, {})", half([0, 1]), half([2, last])),
            false => format!("return bitcast<{to}>(shuffle(x[0], x[1], {words:?}))"),
        }
    }

    fn form(&mut self, key: Key) -> Result<Rc<Stored>> {
        if let Some(known) = self.shader.forms.get(&key) {
            return Ok(known.clone());
        }
        let (it, value) = (self.source.definition(key.id)?, self.value_type(key.id)?);
        let (ty, shape) = match (it.op, self.types[value]) {
            (Op::TypeStruct, _) => self.struct_form(&it, key)?,
            (Op::TypeArray | Op::TypeRuntimeArray, _) => {
                let element = self.form(Key {
                    id: it.word(0)?,
                    ..key
                })?;
                let stride = self.source.decoration(it.id, None, Decoration::ArrayStride);
                let stride = self.checked_stride(stride, element.ty)?;
                (
                    self.array_type(&it, element.ty, stride)?,
                    Shape::Array(element),
                )
            }
            (_, Type::Matrix { columns, column }) => {
                let (rows, scalar) = (self.types.lanes(column), self.types.scalar(column));
                let (count, lanes) = if key.is_row_major {
                    (rows, columns)
                } else {
                    (columns, rows)
                };
                let line = self.types.vector(lanes, scalar);
                let line = self.vector_form(line, key.is_tight);
                let stride = self.checked_stride(key.matrix_stride, line.ty)?;
                within_size(u64::from(stride) * 4)?;
                let array = self.types.intern(Type::Array {
                    length: count.into(),
                    element: line.ty,
                    stride,
                    length_from: None,
                });
                match key.is_row_major {
                    true => (array, Shape::Rows),
                    false if line.ty == column && stride == self.types.stride(column) => {
                        (value, Shape::Same)
                    }
                    false => (array, Shape::Array(line)),
                }
            }
            _ => return Ok(self.vector_form(value, key.is_tight)),
        };
        let is_same = |it: &Stored| matches!(it.shape, Shape::Same);
        let stored = match &shape {
            Shape::Array(element) if ty == value && is_same(element) => Stored::same(ty),
            Shape::Struct(members)
                if ty == value
                    && (0..)
                        .zip(members)
                        .all(|(index, it)| index == it.0 && is_same(&it.1)) =>
            {
                Stored::same(ty)
            }
            _ => self.stored(ty, value, shape),
        };
        self.shader.forms.insert(key, stored.clone());
        Ok(stored)
    }

    fn vector_form(&mut self, value: TypeId, is_tight: bool) -> Rc<Stored> {
        match self.types[value] {
            Type::Vector { lanes, element } if is_tight => {
                let ty = self.types.array(lanes.into(), element);
                self.stored(ty, value, Shape::Array(Stored::same(element)))
            }
            _ => Stored::same(value),
        }
    }

    fn struct_form(&mut self, it: &Instruction, key: Key) -> Result<(TypeId, Shape)> {
        let mut members = Vec::new();
        for (index, &id) in (0..).zip(it.operands) {
            let stated = |decoration| self.source.decoration(it.id, Some(index), decoration);
            let offset = stated(Decoration::Offset)
                .ok_or_else(|| Refusal::malformed("a member of a block has no offset"))?;
            let (matrix_stride, is_row_major) = (
                stated(Decoration::MatrixStride),
                stated(Decoration::RowMajor).is_some(),
            );
            members.push((
                offset,
                index,
                self.form(Key {
                    id,
                    matrix_stride,
                    is_row_major,
                    ..key
                })?,
            ));
        }
        members.sort_by_key(|it| it.0);
        let fields: Vec<_> = members
            .iter()
            .map(|it| Field {
                ty: it.2.ty,
                offset: it.0,
            })
            .collect();
        let overlaps =
            |pair: &[Field]| pair[1].offset - pair[0].offset < self.types.size(pair[0].ty);
        if fields.windows(2).any(overlaps) {
            refuse!("a member of a block starts in the padding of another");
        }
        let mut positions: Vec<_> = (0..)
            .zip(members)
            .map(|(position, it)| (it.1, position, it.2))
            .collect();
        positions.sort_by_key(|it| it.0);
        Ok((
            self.struct_type(&fields)?,
            Shape::Struct(positions.into_iter().map(|it| (it.1, it.2)).collect()),
        ))
    }

    fn checked_stride(&self, stride: Option<u32>, element: TypeId) -> Result<u32> {
        match stride {
            Some(stride) if stride >= self.types.size(element) => Ok(stride),
            _ => refuse!(
                "an array or matrix in a block has no stride, or one shorter than its element"
            ),
        }
    }

    fn stored(&mut self, ty: TypeId, value: TypeId, shape: Shape) -> Rc<Stored> {
        self.shader.made += 1;
        Rc::new(Stored {
            ty,
            value,
            shape,
            number: self.shader.made,
        })
    }
}
