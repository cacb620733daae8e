//! glslang converts an unsigned specialization constant to another width by `OpUConvert`, which a
//! shader's constants have only from SPIR-V 1.4 on. A signed conversion and a mask do the same.

use std::collections::HashMap;

use rspirv::spirv::{Capability, Op};

use super::BOUND;
use crate::words::{HEADER_WORDS, declarations, instructions, minor_version};

const UNSIGNED: u32 = Op::UConvert as u32;

pub fn has_early_unsigned_conversions(words: &[u32]) -> bool {
    let declared = declarations(words).map(|it| (it.op(), it.operands()));
    let is_kernel = |it: &(_, &[u32])| *it == (Some(Op::Capability), &[Capability::Kernel as u32]);
    minor_version(words) < 4
        && (declared.take_while(|it| !is_kernel(it)))
            .any(|it| matches!(it, (Some(Op::SpecConstantOp), [_, _, UNSIGNED, _])))
}

/// An integer type.
#[derive(Clone, Copy)]
struct Shape {
    scalar: u32,
    bits: u32,
    lanes: usize,
}

pub fn convert_constants_as_signed(words: &[u32]) -> Vec<u32> {
    // By type, and by constant of such a type.
    let mut shapes = HashMap::<u32, Shape>::new();
    let (mut edited, mut bound) = (words[..HEADER_WORDS].to_vec(), words[BOUND]);
    let mut new_id = || {
        bound = bound.saturating_add(1);
        bound - 1
    };
    for instruction in instructions(words) {
        let mut push = |op: Op, operands: &[u32]| {
            edited.push((operands.len() as u32 + 1) << 16 | op as u32);
            edited.extend(operands);
        };
        match (instruction.op(), instruction.operands()) {
            (Some(Op::TypeInt), &[scalar, bits @ 1..=64, _]) => {
                shapes.insert(
                    scalar,
                    Shape {
                        scalar,
                        bits,
                        lanes: 1,
                    },
                );
            }
            (Some(Op::TypeVector), &[id, lane, lanes @ ..=16])
                if let Some(&it) = shapes.get(&lane) =>
            {
                shapes.insert(
                    id,
                    Shape {
                        lanes: lanes as usize,
                        ..it
                    },
                );
            }
            (Some(op), &[ty, id, ..])
                if op.is_constant()
                    && let Some(&it) = shapes.get(&ty) =>
            {
                shapes.insert(id, it);
            }
            _ => {}
        }
        if let (Some(Op::SpecConstantOp), &[ty, id, UNSIGNED, value]) =
            (instruction.op(), instruction.operands())
            && let (Some(to), Some(from)) = (shapes.get(&ty), shapes.get(&value))
        {
            if to.bits <= from.bits {
                push(Op::SpecConstantOp, &[ty, id, Op::SConvert as u32, value]);
                continue;
            }
            let (extended, mut mask) = (new_id(), new_id());
            push(
                Op::SpecConstantOp,
                &[ty, extended, Op::SConvert as u32, value],
            );
            let ones = [
                to.scalar,
                mask,
                u32::MAX >> 32_u32.saturating_sub(from.bits),
                0,
            ];
            push(Op::Constant, &ones[..3 + usize::from(to.bits > 32)]);
            if to.lanes > 1 {
                let lanes = vec![mask; to.lanes];
                mask = new_id();
                push(Op::ConstantComposite, &[&[ty, mask], &lanes[..]].concat());
            }
            push(
                Op::SpecConstantOp,
                &[ty, id, Op::BitwiseAnd as u32, extended, mask],
            );
        } else {
            edited.extend(instruction.0);
        }
    }
    edited[BOUND] = bound;
    edited
}
