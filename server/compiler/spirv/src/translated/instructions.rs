//! The faults that lie in one instruction.

use super::mender::Mender;
use crate::{Id, Instruction, Number, NumberKind};
use rspirv::spirv::{Decoration, FPFastMathMode, Op, OpenclStd100Op as Std};

/// The word of the header that names a module's maker, and what clang 22 has there.
pub(super) const GENERATOR: usize = 2;
pub(super) const CLANG_22: u32 = 43 << 16 | 22;

/// OpenCL C's numbers for the first channel order and the first data type. SPIR-V's start at 0.
pub(super) const FIRST_ORDER: u32 = 0x10b0;
const FIRST_DATA_TYPE: u32 = 0x10d0;

/// `None` if the instruction has none of them.
pub(super) fn mend(m: &mut Mender, it: &Instruction) -> Option<()> {
    use Op::*;
    let module = m.module;
    let (result, type_of) = (|| module.number_type(it.ty), |id| module.number_type_of(id));
    match (it.op, it.operands) {
        // The types differ only in their signs.
        (UConvert | SConvert | FConvert, &[value]) if module.type_id(value)? == it.ty => {
            m.undecorate(it.id);
            m.replace(it, CopyObject, &[value]);
        }
        (UConvert | SConvert | SatConvertSToU | SatConvertUToS, _)
            if module.has(it.id, Decoration::FPRoundingMode) =>
        {
            m.undecorate(it.id);
            if module.has(it.id, Decoration::SaturatedConversion) {
                m.decorate(it.id, Decoration::SaturatedConversion, &[]);
            }
        }
        (Dot, &[x, _]) if type_of(x)?.lanes == 1 && result()?.kind == NumberKind::Float => {
            m.replace(it, FMul, it.operands)
        }
        // OpenCL C's functions test the signs of integers.
        (Any | All, &[mut value]) => {
            let number =
                type_of(value).filter(|it| it.kind != NumberKind::Bool || it.lanes == 1)?;
            if number.kind != NumberKind::Bool {
                let (flags, zero) = (
                    m.ty(Number {
                        kind: NumberKind::Bool,
                        ..number
                    }),
                    m.zero(module.type_id(value)?),
                );
                value = m.before(it, SLessThan, flags, &[value, zero]);
            }
            m.replace(
                it,
                if number.lanes == 1 { CopyObject } else { it.op },
                &[value],
            );
        }
        (Select, &[condition, ..])
            if type_of(condition)?.lanes < result()?.lanes
                && crate::minor_version(module.words) < 4 =>
        {
            let conditions = m.splat(it, condition, result()?.lanes)?;
            m.patch.set_operand(it, 0, conditions);
        }
        // A truncation is left out.
        (ShiftLeftLogical | BitwiseAnd | BitwiseOr | BitwiseXor | IAdd | ISub | IMul, &[_, _]) => {
            for position in 0..if it.op == ShiftLeftLogical { 1 } else { 2 } {
                if type_of(it.operands[position])?.bits > result()?.bits {
                    let value = m.before(it, UConvert, it.ty, &[it.operands[position]]);
                    m.patch.set_operand(it, position, value);
                }
            }
        }
        // The result's type is guessed from how it is used.
        (PtrAccessChain | InBoundsPtrAccessChain, &[base, _, ref indices @ ..]) => {
            let &[class, start] = module.type_of(base).ok()?.operands else {
                return None;
            };
            let reached = indices.iter().try_fold(start, |ty, index| {
                let ty = module
                    .get(ty)
                    .filter(|it| matches!(it.op, TypeStruct | TypeArray | TypeVector))?;
                ty.word(if ty.op == TypeStruct {
                    module.number(*index).unwrap_or(0) as usize
                } else {
                    0
                })
                .ok()
            })?;
            if module.get(it.ty)?.word(1).ok()? != reached {
                let ty = m.declare(TypePointer, 0, &[class, reached]);
                let chain = m.before(it, it.op, ty, it.operands);
                m.replace(it, Bitcast, &[chain]);
            }
        }
        (GroupAsyncCopy, [_, _, _, _, _, _]) => {
            for position in [3, 4] {
                let size = resized(m, it, it.operands[position], module.pointer_bytes * 8)?;
                m.patch.set_operand(it, position, size);
            }
        }
        // SPIR-V 1.4 dropped it. It means the same.
        (AtomicCompareExchangeWeak, _) if crate::minor_version(module.words) >= 4 => {
            m.patch.set_opcode(it, AtomicCompareExchange)
        }
        // `get_image_dim` of a volume ends in 0.
        (VectorShuffle, &[size, _, 0, 1, 2, u32::MAX])
            if module.is(size, ImageQuerySizeLod) || module.is(size, ImageQuerySize) =>
        {
            let zeros = m.zero(module.type_id(size)?);
            m.replace(it, VectorShuffle, &[size, zeros, 0, 1, 2, 3]);
        }
        (ImageQueryFormat, _) if module.words[GENERATOR] == CLANG_22 => {
            let operands = [
                m.before(it, it.op, it.ty, it.operands),
                m.word(FIRST_DATA_TYPE),
            ];
            m.replace(it, IAdd, &operands);
        }
        // A switch with several cases for one block lists it as a predecessor once for each.
        (Phi, pairs) => {
            let mut seen = foldhash::HashSet::default();
            let distinct = pairs
                .as_chunks::<2>()
                .0
                .iter()
                .filter(|[_, block]| seen.insert(*block));
            let distinct = Some(Vec::from_iter(distinct.flatten().copied()))
                .filter(|it| it.len() < pairs.len())?;
            m.replace(it, Phi, &distinct);
        }
        (FDiv, _) if m.source?.is_correctly_rounded => allow(m, it, FPFastMathMode::NONE),
        (ExtInst, &[_, number, ..]) if module.set_of(it) == "OpenCL.std" => {
            extended(m, it, Std::from_u32(number)?)?
        }
        _ => {}
    }
    Some(())
}

fn extended(m: &mut Mender, it: &Instruction, function: Std) -> Option<()> {
    let result = m
        .module
        .number_type(it.ty)
        .filter(|it| it.kind == NumberKind::Float)?;
    if function == Std::ldexp && m.module.number_type_of(it.word(3).ok()?)?.lanes < result.lanes {
        let exponents = m.splat(it, it.operands[3], result.lanes)?;
        m.patch.set_operand(it, 3, exponents);
    }
    let source = m.source?;
    match function {
        Std::fma if source.is_retargeted => m.patch.set_operand(it, 1, Std::mad as u32),
        Std::sqrt if source.is_correctly_rounded => allow(m, it, FPFastMathMode::NONE),
        _ if source.is_fast => allow(m, it, FPFastMathMode::FAST),
        _ => {}
    }
    Some(())
}

/// Says what the importer may do with an instruction. An empty mode allows not even OpenCL's usual error.
fn allow(m: &mut Mender, it: &Instruction, mode: FPFastMathMode) {
    if m.source.is_some_and(|it| it.is_retargeted)
        && !m.module.has(it.id, Decoration::FPFastMathMode)
    {
        m.decorate(it.id, Decoration::FPFastMathMode, &[mode.bits()]);
    }
}

/// An unsigned integer at this width.
fn resized(m: &mut Mender, it: &Instruction, value: Id, bits: u32) -> Option<Id> {
    let number = m.module.number_type_of(value)?;
    if number.bits == bits {
        return Some(value);
    }
    let ty = m.ty(Number { bits, ..number });
    Some(m.before(it, Op::UConvert, ty, &[value]))
}
