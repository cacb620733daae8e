//! Reads one instruction of a block: as KIR's own operations if it is plainly those, and otherwise
//! as an `Imported::Instruction`.

use crate::arithmetic::{core_operation, plain_conversion, wrong_operands};
use crate::composites::{composite_operation, is_composite_operation};
use crate::reader::{Builder, value, values};
use crate::{FloatRules, Opcode, Refusal, Result, SpirvInstruction, bfloat, kernel, shader};
use rspirv::spirv::{self, Decoration, FPFastMathMode, FPRoundingMode};
use smallvec::SmallVec;
use spvc_ir::{ImageOp, Imported, Op, Type, TypeId, Value};
use spvc_spirv::{Id, Instruction};

const KERNEL_SETS: &[&str] = &["OpenCL.std"];
const SHADER_SETS: &[&str] = &[
    "GLSL.std.450",
    "SPV_AMD_gcn_shader",
    "SPV_AMD_shader_ballot",
    "SPV_AMD_shader_explicit_vertex_parameter",
    "SPV_AMD_shader_trinary_minmax",
];

pub(crate) fn read<'a>(b: &mut Builder<'_, '_, 'a>, it: &Instruction<'a>) -> Result<()> {
    let is_about_memory = match b.is_kernel {
        true => kernel::instruction(b, it)?,
        false => shader::instruction(b, it)?,
    };
    if !is_about_memory {
        let result = compute(b, it)?;
        b.define(it.id, result);
    }
    Ok(())
}

/// Builds an instruction that neither makes nor follows a pointer.
pub(crate) fn compute<'a>(b: &mut Builder<'_, '_, 'a>, it: &Instruction<'a>) -> Result<Value> {
    use spirv::Op::*;
    let ty = b.value_type(it.ty)?;
    if b.has_bfloats
        && let Some(result) = bfloat::instruction(b, it, ty)?
    {
        return Ok(result);
    } else if b.has_matrices
        && let Some(result) = shader::matrix_instruction(b, it, ty)?
    {
        return Ok(result);
    }
    match it.op {
        FunctionCall => return call(b, it),
        // OpenCL leaves the order of the sum, and fusing, to the device.
        Dot if b.is_kernel => {
            let operands = values(b, it.operands)?;
            return Ok(b.push_exactly(Op::Math(spvc_ir::Math::NativeDot), ty, &operands));
        }
        ExtInst => return extended(b, it, ty),
        Undef if b.types.is_data(ty) => return Ok(b.zero(ty)),
        SampledImage | Image | CopyObject if b.types.is_reference(ty) => return handle(b, it),
        _ => {}
    }
    let instruction = describe(b, Opcode::Core(it.op), it);
    if is_composite_operation(it.op) && instruction.float_rules.is_empty() {
        let count = it.ids().count();
        let operands = values(b, &it.operands[..count])?;
        return composite_operation(b, it.op, ty, &operands, it.from(count));
    }
    let operands = operands(b, it)?;
    // An entry point's rounding mode applies to the conversions that state none.
    let may_round =
        b.may_round_toward_zero && matches!(it.op, ConvertUToF | ConvertSToF | FConvert);
    // How precise a kernel's quotient has to be made depends on the target.
    let is_kernel_division = b.is_kernel && it.op == FDiv;
    if instruction == instruction.opcode.into() && !may_round && !is_kernel_division {
        if let Some(result) = core_operation(b, it.op, ty, &operands)? {
            return Ok(result);
        } else if let [operand] = operands[..]
            && let Some(result) = plain_conversion(b, it.op, ty, operand)?
        {
            return Ok(result);
        }
    }
    let op = b.op_for(instruction);
    Ok(b.push_exactly(op, ty, &operands))
}

fn describe(b: &Builder, opcode: Opcode, it: &Instruction) -> SpirvInstruction {
    let mut instruction = SpirvInstruction::from(opcode);
    let has_float_rules = b.has_float_rules && !b.is_kernel && FloatRules::apply_to(it.op);
    let is_conversion = (spirv::Op::ConvertFToU..=spirv::Op::SatConvertUToS).contains(&it.op);
    let may_be_fast = b.has_float_rules
        && b.is_kernel
        && (it.op == spirv::Op::FDiv || matches!(opcode, Opcode::Extended { .. }));
    if !has_float_rules && !is_conversion && !may_be_fast {
        return instruction;
    }
    for &(decoration, operands) in b.source.decorations(it.id, None) {
        let (operand, rules) = (operands.first().copied(), &mut instruction.float_rules);
        match decoration {
            Decoration::FPRoundingMode => {
                instruction.rounding = operand.and_then(FPRoundingMode::from_u32)
            }
            Decoration::SaturatedConversion => instruction.saturates = true,
            Decoration::NoContraction if has_float_rules => rules.no_contraction = true,
            Decoration::FPFastMathMode if has_float_rules => rules.fast_math = operand,
            Decoration::FPFastMathMode if may_be_fast => {
                let mut inexact = FPFastMathMode::FAST | FPFastMathMode::ALLOW_TRANSFORM;
                inexact.set(FPFastMathMode::ALLOW_RECIP, it.op == spirv::Op::FDiv);
                instruction.is_fast = operand.unwrap_or(0) & inexact.bits() != 0;
                instruction.is_exact = operand == Some(0);
            }
            _ => {}
        }
    }
    instruction
}

/// With each literal as a constant `u32`.
fn operands(b: &mut Builder, it: &Instruction) -> Result<SmallVec<[Value; 4]>> {
    use spirv::Op::{Bitcast, CopyObject, Select};
    let may_follow_pointers = !matches!(it.op, Bitcast | CopyObject | Select);
    let operand = |(position, &word): (usize, &u32)| match it.is_id(position) {
        false => Ok(b.word(word)),
        true if may_follow_pointers && b.source.is_pointer(word) => pointer_operand(b, word),
        true => value(b, word),
    };
    it.operands.iter().enumerate().map(operand).collect()
}

fn pointer_operand(b: &mut Builder, id: Id) -> Result<Value> {
    match b.is_kernel {
        true => value(b, id),
        false => shader::pointer_operand(b, id),
    }
}

fn call<'a>(b: &mut Builder<'_, '_, 'a>, it: &Instruction<'a>) -> Result<Value> {
    let unknown = || Refusal::malformed("a call names no function");
    let callee = *b.function_ids.get(&it.word(0)?).ok_or_else(unknown)?;
    let arguments = match b.is_kernel {
        true => values(b, it.from(1))?.into_vec(),
        false => shader::arguments(b, it)?,
    };
    let function = &b.functions[callee.index()];
    // A pointer's or a handle's type may say more than its parameter's, until it is legalized.
    let fits = |(parameter, argument): (&spvc_ir::Instruction, &Value)| {
        let types = [parameter.ty, b.ty(*argument)];
        types[0] == types[1] || types.iter().all(|it| b.types.is_reference(*it))
    };
    let (parameters, result) = (function.parameters(), function.result);
    if parameters.len() != arguments.len() || !parameters.iter().zip(&arguments).all(fits) {
        return Err(wrong_operands(it.op));
    }
    Ok(b.push_exactly(Op::Call(callee), result, &arguments))
}

/// An instruction that makes one image or sampler from others.
fn handle(b: &mut Builder, it: &Instruction) -> Result<Value> {
    let result = match (it.op, &values(b, it.operands)?[..]) {
        (spirv::Op::SampledImage, &[image, sampler]) => {
            let (image_type, sampler_type) = (b.ty(image), b.ty(sampler));
            let (Type::Image(_), Type::Sampler) = (b.types[image_type], b.types[sampler_type])
            else {
                refuse!("only an image and a sampler of their own can be combined");
            };
            let ty = b.types.intern(Type::SampledImage(image_type));
            b.push_exactly(Op::Image(ImageOp::Combine), ty, &[image, sampler])
        }
        // KIR takes a sampled image wherever it takes an image.
        (_, &[handle]) if b.types.is_reference(b.ty(handle)) => handle,
        _ => return Err(wrong_operands(it.op)),
    };
    if b.source.has(it.id, Decoration::NonUniform) {
        let mark = Imported::Mark(Decoration::NonUniform as u32);
        b.effect(Op::Imported(mark), &[result]);
    }
    Ok(result)
}

fn extended<'a>(b: &mut Builder<'_, '_, 'a>, whole: &Instruction<'a>, ty: TypeId) -> Result<Value> {
    let (stated, sets) = match b.is_kernel {
        true => (b.source.set_of(whole), KERNEL_SETS),
        false => (b.source.set_of(whole), SHADER_SETS),
    };
    let Some(set) = sets.iter().copied().find(|it| *it == stated) else {
        refuse!("the instructions of {stated:?} cannot be retargeted");
    };
    let (name, it) = b.source.extended(whole)?;
    let struct_form = match name {
        "Frexp" => "FrexpStruct",
        "Modf" => "ModfStruct",
        "frexp" | "modf" | "fract" | "sincos" | "remquo" | "lgamma_r" => name,
        _ => {
            let instruction = describe(b, Opcode::Extended { set, name }, &it);
            let (op, operands) = (b.op_for(instruction), operands(b, &it)?);
            return Ok(b.push_exactly(op, ty, &operands));
        }
    };
    // These give a second result through a pointer. Here they give a struct of both.
    let (&pointer, operands) = it
        .operands
        .split_last()
        .ok_or_else(|| wrong_operands(it.op))?;
    let operands = values(b, operands)?;
    let second = b.source.pointee(pointer)?;
    let second = b.value_type(second)?;
    if ![ty, second]
        .iter()
        .all(|it| b.types.is_scalar_or_vector(*it))
    {
        return Err(wrong_operands(it.op));
    }
    let name = struct_form;
    let (op, both) = (
        b.op_for(Opcode::Extended { set, name }),
        b.types.structure(&[ty, second]),
    );
    let both = b.push_exactly(op, both, &operands);
    let (first, second) = b.unpair(both);
    match b.is_kernel {
        true => kernel::store(b, pointer, second)?,
        false => shader::store(b, pointer, second)?,
    }
    Ok(first)
}
