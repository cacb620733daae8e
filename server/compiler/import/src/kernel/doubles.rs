//! A kernel that only moves doubles about needs no Float64: they can be 64-bit integers.

use crate::instruction::{Id, Instruction};
use crate::source::Source;
use rspirv::spirv::Op;

pub(crate) fn only_moves_doubles(source: &Source) -> bool {
    let is_double = |id: Id| {
        let ty = source.type_of(id).and_then(|it| match it.op {
            Op::TypeVector => source.definition(it.word(0)?),
            _ => Ok(it),
        });
        ty.is_ok_and(|it| it.op == Op::TypeFloat && it.operands == [64])
    };
    let is_harmless = |it: &Instruction| {
        let (name, own) = match it.op {
            Op::ExtInst => source.extended(it).unwrap_or(("", *it)),
            _ => ("", *it),
        };
        moves(it.op, name) || !own.ids().chain([it.id]).any(is_double)
    };
    let mut instructions = source.functions.values().flat_map(|it| it.instructions());
    let is_derived = |it: &Instruction| {
        it.op == Op::SpecConstantOp && !it.unwrapped().is_ok_and(|it| is_harmless(&it))
    };
    instructions.all(is_harmless) && !source.declarations.iter().any(is_derived)
}

fn moves(op: Op, extended: &str) -> bool {
    use Op::*;
    (VectorExtractDynamic..=CopyObject).contains(&op)
        || matches!(
            op,
            Load | Store | Variable | Phi | Select | Bitcast | Undef | FunctionCall | ReturnValue
        )
        || matches!(
            extended,
            "vloadn" | "vstoren" | "shuffle" | "shuffle2" | "select" | "bitselect"
        )
}
