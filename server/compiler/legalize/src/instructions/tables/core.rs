//! The core instructions that are best left as they are, where the target has them.

use crate::instructions::expansion::Code::{self, Operation};
use crate::instructions::expansion::Sign::{Either, Signed, Unsigned};
use crate::instructions::expansion::{Expansion, Keep};
use rspirv::spirv::Op;
use spvc_ir::Math;

pub(in crate::instructions) fn expansion(op: Op) -> Option<Expansion> {
    let library = Code::library;
    let (sign, code) = match op {
        Op::IAddCarry => (Unsigned, library("add_carry")),
        Op::ISubBorrow => (Unsigned, library("sub_borrow")),
        Op::UMulExtended => (Unsigned, library("mul_extended")),
        Op::SMulExtended => (Signed, library("mul_extended")),

        Op::BitCount => (Unsigned, Operation(Math::Popcount)),
        Op::BitReverse => (Either, Operation(Math::BitReverse)),
        Op::BitFieldInsert => (Either, library("bit_field_insert")),
        Op::BitFieldUExtract => (Unsigned, library("bit_field_extract")),
        Op::BitFieldSExtract => (Signed, library("bit_field_extract")),
        Op::Any => (Either, Operation(Math::ReduceOr)),
        Op::All => (Either, Operation(Math::ReduceAnd)),

        Op::FRem => (Either, Operation(Math::Rem)),
        Op::FMod => (Either, Operation(Math::Mod)),
        Op::FOrdNotEqual | Op::LessOrGreater => (Either, library("ordered_ne")),
        Op::FUnordEqual => (Either, library("unordered_eq")),
        Op::FUnordLessThan => (Either, library("unordered_lt")),
        Op::FUnordLessThanEqual => (Either, library("unordered_le")),
        Op::FUnordGreaterThan => (Either, library("unordered_gt")),
        Op::FUnordGreaterThanEqual => (Either, library("unordered_ge")),
        Op::Ordered => (Either, library("is_ordered")),
        Op::Unordered => (Either, library("is_unordered")),
        Op::IsNan => (Either, library("is_nan")),
        Op::IsInf => (Either, library("is_infinite")),
        Op::IsFinite => (Either, library("is_finite")),
        Op::IsNormal => (Either, library("is_normal")),
        Op::SignBitSet => (Either, library("has_sign_bit")),
        _ => return None,
    };
    Some(Expansion {
        code,
        sign,
        for_integers: match (Op::BitFieldInsert..=Op::BitCount).contains(&op) {
            true => Keep::IfNative32,
            false => Keep::IfNative,
        },
        for_floats: Keep::IfNative,
    })
}
