//! Replaces an instruction by a KIR operation or by library code, where the target cannot have it
//! as it is. The [`tables`](super::tables) say by what.

use super::selection::{Call, Selector};
use super::{Values, push_checked};
use crate::Builder;
use spvc_import::{Refusal, Result, with_sign};
use spvc_ir::{Math, Op, Type, TypeId, Value};
use spvc_library::{LinkError, Linkage, Routine};

#[cfg(test)]
mod tests;

#[derive(Clone, Copy)]
pub(super) struct Expansion {
    pub code: Code,
    pub sign: Sign,
    /// When the instruction is kept, if its first operand is an integer.
    pub for_integers: Keep,
    /// When it is kept otherwise.
    pub for_floats: Keep,
}

#[derive(Clone, Copy)]
pub(super) enum Code {
    Operation(Math),
    Library(Routine),
}

/// How an instruction reads integers. In SPIR-V an operation has a sign, and in KIR a type does.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sign {
    Signed,
    Unsigned,
    /// It makes no difference, so long as all operands agree.
    Either,
}

/// When an instruction passes through instead. None does to a target of the other family.
#[derive(Clone, Copy)]
pub(super) enum Keep {
    Never,
    /// As `IfNative`, but only at 32 bits. glslang also writes it for other widths, which Vulkan
    /// forbids.
    IfNative32,
    /// If the target has all its types, since it would mean something else on wider ones.
    IfNative,
    /// Unless it has emulated doubles, since the other types that a target may lack can be widened.
    IfWidenable,
}

impl Code {
    /// The library's function of this name. A test looks up every name that the tables have.
    pub(super) fn library(name: &str) -> Self {
        Self::Library(routine(name))
    }
}

pub(super) fn routine(name: &str) -> Routine {
    Routine::named(name).unwrap_or_else(|| panic!("the library has no function `{name}`"))
}

pub(super) fn build(
    b: &mut Builder,
    selector: &mut Selector,
    expansion: Expansion,
    call: &Call,
) -> Result<Value> {
    let first = b.ty(*call.operands.first().ok_or_else(|| call.wrong_operands())?);
    let keep = match b.types.is_int(first) {
        true => expansion.for_integers,
        false => expansion.for_floats,
    };
    let has_32_bits = |ty| b.types.bits(ty) == 32;
    let is_kept = match keep {
        Keep::Never => false,
        Keep::IfNative32 if !b.is_kernel && ![first, call.ty].into_iter().all(has_32_bits) => false,
        Keep::IfNative32 | Keep::IfNative => selector.has_exactly(b, call),
        Keep::IfWidenable => selector.is_same_family && !selector.has_soft_doubles(b, call),
    };
    if is_kept {
        return selector.pass_through(b, call);
    }

    let signed = match expansion.sign {
        Sign::Either if b.types.is_int(call.ty) => b.types.is_signed(call.ty),
        Sign::Either => b.types.is_signed(first),
        sign => sign == Sign::Signed,
    };
    let operands: Values = (call.operands.iter().map(|it| with_sign(b, *it, signed))).collect();
    match expansion.code {
        Code::Operation(math) => {
            let result = operation(b, math, call.ty, &operands)?;
            cast_integers(b, result, call.ty).ok_or_else(|| call.wrong_operands())
        }
        Code::Library(routine) => link(b, routine, &operands, call),
    }
}

/// Inlines a library function, and gives its result as the call's type.
pub(super) fn link(
    b: &mut Builder,
    routine: Routine,
    arguments: &[Value],
    call: &Call,
) -> Result<Value> {
    match routine.call(b, Linkage::Inline, arguments, call.ty) {
        Ok(result) => cast_integers(b, result, call.ty).ok_or_else(|| call.wrong_operands()),
        Err(LinkError::WrongOperands) => Err(call.wrong_operands()),
        Err(error @ LinkError::Invalid(_)) => Err(Refusal::new(error.to_string())),
    }
}

/// The value as a `ty`. `None` unless the two types differ only in the signs and widths of their
/// integers, which may be the members of a pair.
pub(super) fn cast_integers(b: &mut Builder, value: Value, ty: TypeId) -> Option<Value> {
    let (types, from) = (&b.types, b.ty(value));
    let is_pair = |it| matches!(types[it], Type::Struct(id) if types.fields(id).len() == 2);
    if from == ty {
        Some(value)
    } else if types.is_int(from) && types.is_int(ty) && types.lanes(from) == types.lanes(ty) {
        Some(b.cast(value, b.types.scalar(ty)))
    } else if is_pair(from) && is_pair(ty) {
        let mut member = |index| {
            let (member, ty) = (b.extract(value, index), b.types.part(ty, index).ty);
            cast_integers(b, member, ty)
        };
        let members = [member(0)?, member(1)?];
        Some(b.push(Op::Make, ty, &members))
    } else {
        None
    }
}

fn operation(b: &mut Builder, math: Math, wanted: TypeId, operands: &[Value]) -> Result<Value> {
    let first = b.ty(operands[0]);
    let ty = match math {
        Math::Clz | Math::Ctz | Math::Popcount => b.types.with_element(first, TypeId::U32),
        Math::Bitcast | Math::ReduceAnd | Math::ReduceOr => wanted,
        _ => first,
    };
    push_checked(b, Op::Math(math), ty, operands)
}
