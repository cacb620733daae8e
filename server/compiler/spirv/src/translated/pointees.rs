//! Casts a pointer that an instruction follows to the type that the instruction needs.
//!
//! clang 22 gives a built-in function the variable itself, where the source has its first element.

use super::mender::Mender;
use crate::{Id, Instruction, Number, NumberKind};
use rspirv::spirv::{Op, OpenclStd100Op as Std};

pub(super) fn mend(m: &mut Mender, it: &Instruction) -> Option<()> {
    match it.op {
        Op::ExtInst if m.module.set_of(it) == "OpenCL.std" => {
            let (position, pointee) = of_function(m, it)?;
            let pointee = m.ty(pointee);
            cast(m, it, position, pointee)
        }
        Op::AtomicStore => cast(m, it, 0, m.module.type_id(it.word(3).ok()?)?),
        op if (Op::AtomicLoad..=Op::AtomicXor).contains(&op) => cast(m, it, 0, it.ty),
        Op::GroupAsyncCopy => {
            let [to, from] = [1, 2].map(|position| element(m, *it.operands.get(position)?));
            cast(m, it, 1, to?).and(cast(m, it, 2, from?))
        }
        _ => None,
    }
}

/// The position of a function's pointer among the operands, and what it points to.
fn of_function(m: &Mender, it: &Instruction) -> Option<(usize, Number)> {
    let result = || m.module.number_type(it.ty);
    let half = Number {
        kind: NumberKind::Float,
        bits: 16,
        lanes: 1,
    };
    let integers = || {
        Some(Number {
            kind: NumberKind::Unsigned,
            bits: 32,
            ..result()?
        })
    };
    Some(match Std::from_u32(it.word(1).ok()?)? {
        Std::vloadn => (
            3,
            Number {
                lanes: 1,
                ..result()?
            },
        ),
        Std::vstoren => (
            4,
            Number {
                lanes: 1,
                ..m.module.number_type_of(it.word(2).ok()?)?
            },
        ),
        Std::vload_half | Std::vload_halfn | Std::vloada_halfn => (3, half),
        Std::vstore_half
        | Std::vstore_half_r
        | Std::vstore_halfn
        | Std::vstore_halfn_r
        | Std::vstorea_halfn
        | Std::vstorea_halfn_r => (4, half),
        Std::fract | Std::modf | Std::sincos => (3, result()?),
        Std::frexp | Std::lgamma_r => (3, integers()?),
        Std::remquo => (4, integers()?),
        _ => return None,
    })
}

/// What a pointer points to, without the arrays around it.
fn element(m: &Mender, pointer: Id) -> Option<Id> {
    let inner = |ty: &Id| {
        m.module
            .get(*ty)
            .filter(|it| it.op == Op::TypeArray)?
            .word(0)
            .ok()
    };
    std::iter::successors(m.module.pointee(pointer).ok(), inner)
        .take(super::MAX_DEPTH as usize)
        .last()
}

fn cast(m: &mut Mender, it: &Instruction, position: usize, pointee: Id) -> Option<()> {
    let pointer = *it.operands.get(position)?;
    let ty = m
        .module
        .type_of(pointer)
        .ok()
        .filter(|it| it.op == Op::TypePointer)?;
    if ty.word(1).ok()? != pointee {
        let wanted = m.declare(Op::TypePointer, 0, &[ty.word(0).ok()?, pointee]);
        let cast = m.before(it, Op::Bitcast, wanted, &[pointer]);
        m.patch.set_operand(it, position, cast);
    }
    Some(())
}
