//! The memory that a KIR pointer points to, in terms of the variables that are really declared.

use super::bytes::{Base, Bytes, unit_of};
use super::form::{Form, ROOT_ALIGNMENT, Shape, has_no_bytes};
use super::length::measure;
use super::roots::{filler, generic_pointer};
use crate::unit::Builder;
use spvc_ir::{Lowered, Math, Op, TypeId, Value};
use std::rc::Rc;

#[derive(Clone)]
pub(super) enum Lvalue {
    /// A pointer to the KIR type itself.
    Plain(Value),
    /// A pointer to a struct or array that mirrors the KIR type.
    Mirror(Value, Rc<Form>),
    Bytes(Bytes),
    /// Part of something that has no bytes.
    Nowhere,
}

impl Lvalue {
    pub(super) fn of(pointer: Value, form: &Rc<Form>) -> Self {
        match form.shape {
            Shape::Same => Self::Plain(pointer),
            Shape::Units => Self::Bytes(Bytes::at(Base::Units(pointer), ROOT_ALIGNMENT)),
            _ => Self::Mirror(pointer, form.clone()),
        }
    }

    /// The same array of words, addressed by byte offsets.
    pub(super) fn as_bytes(&self) -> Self {
        match self {
            Self::Plain(words) | Self::Mirror(words, _) => {
                Self::Bytes(Bytes::at(Base::Units(*words), ROOT_ALIGNMENT))
            }
            _ => self.clone(),
        }
    }

    /// A field of this lvalue, whose KIR type is `ty`.
    pub(super) fn field(&self, b: &mut Builder<'_, '_>, ty: TypeId, index: u32) -> Self {
        let field = b.types.part(ty, index);
        match self {
            _ if has_no_bytes(b, field.ty) => Self::Nowhere,
            Self::Plain(pointer) => Self::Plain(b.field(*pointer, index)),
            Self::Mirror(pointer, form) => match &form.shape {
                Shape::Struct(members) => match &members[index as usize] {
                    Some((member, form)) => Self::of(b.field(*pointer, *member), form),
                    None => Self::Nowhere,
                },
                _ => unreachable!("a struct mirrors a struct"),
            },
            Self::Bytes(bytes) => Self::Bytes(bytes.after(field.offset)),
            Self::Nowhere => Self::Nowhere,
        }
    }

    /// An element, column or lane of this lvalue, whose KIR type is `ty`.
    pub(super) fn element(&self, b: &mut Builder<'_, '_>, ty: TypeId, index: Value) -> Self {
        match self {
            _ if has_no_bytes(b, ty) => Self::Nowhere,
            Self::Plain(pointer) => Self::Plain(b.element(*pointer, index)),
            Self::Mirror(pointer, form) => match &form.shape {
                Shape::Array(form) => Self::of(b.element(*pointer, index), form),
                _ => unreachable!("an array mirrors an array"),
            },
            Self::Bytes(bytes) => {
                let stride = b.types.element(ty).map_or(0, |(_, stride)| stride);
                Self::Bytes(bytes.indexed(b, index, stride))
            }
            Self::Nowhere => Self::Nowhere,
        }
    }

    /// A field or an element of this lvalue, whose KIR type is `ty`.
    pub(super) fn part(&self, b: &mut Builder<'_, '_>, ty: TypeId, index: u32) -> Self {
        match b.types.element(ty) {
            Some(_) => {
                let index = b.word(index);
                self.element(b, ty, index)
            }
            None => self.field(b, ty, index),
        }
    }

    /// The length of this lvalue, which is a runtime array of type `ty` in a shader's buffer.
    pub(super) fn length(&self, b: &mut Builder<'_, '_>, ty: TypeId) -> Value {
        let stride = b.types.element(ty).map_or(0, |(_, stride)| stride);
        match self {
            Self::Mirror(pointer, _) => measure(b, *pointer),
            Self::Bytes(Bytes {
                base: Base::Units(words),
                offset,
                ..
            }) if stride > 0 => {
                let (unit, count) = (unit_of(b, *words).0, measure(b, *words));
                let mut bytes = b.math_by(Math::Shl, count, b.types.size(unit).ilog2().into());
                if *offset > 0 {
                    bytes = b.math_by(Math::SubSat, bytes, (*offset).into());
                }
                b.math_by(Math::DivUnchecked, bytes, stride.into())
            }
            _ => b.word(0),
        }
    }

    /// A single pointer to this whole lvalue, as an atomic needs. The module is refused if there is
    /// none.
    pub(super) fn pointer_to_whole(&self, b: &mut Builder<'_, '_>, ty: TypeId) -> Option<Value> {
        let pointer = match self {
            Self::Nowhere => return None,
            Self::Plain(pointer) => Some(*pointer),
            Self::Bytes(bytes) if b.types.is_scalar_or_vector(ty) => {
                let scalar = bytes.scalar_for(b, ty);
                let same_size = b.types.size(scalar) == b.types.size(b.types.scalar(ty));
                let pieces = same_size.then(|| bytes.pieces(b, scalar, b.types.lanes(ty).into()));
                pieces.filter(|it| it.len() == 1).map(|it| it[0].pointer)
            }
            _ => None,
        };
        if pointer.is_none() {
            let site = b.site;
            let message = "this needs a pointer to the whole value, and on this target its memory \
                           is accessed in pieces: give the value a buffer of its own";
            b.refuse(site, message);
        }
        pointer
    }

    /// A generic pointer to this lvalue, whose KIR type is `ty`.
    pub(super) fn to_generic(&self, b: &mut Builder<'_, '_>, ty: TypeId) -> Value {
        let (generic, filler) = (generic_pointer(b, ty), filler(b, ty));
        let Self::Bytes(bytes) = self else {
            return b.zero(generic);
        };
        let pointer = bytes.pointer_to(b, filler, filler);
        match b.ty(pointer) == generic {
            true => pointer,
            false => b.push_exactly(Op::Lowered(Lowered::ToGeneric), generic, &[pointer]),
        }
    }
}
