//! Instructions that glslang writes with GLSL's meaning, or with operands of the wrong type.

use rspirv::{
    dr::{Instruction, Operand},
    spirv::{GlslStd450Op, Op, Word},
};
use spvc_spirv::{
    Number, NumberKind,
    editor::{Editor, is_shift, operand, replace, wrap_shift_counts},
    scan,
};

/// Runs before legalization, which would fold these instructions by SPIR-V's rules.
pub fn mend_operations(words: Vec<u32>) -> Vec<u32> {
    let is_suspect = |op| is_shift(op) || is_atomic(op) || matches!(op, Op::SMod | Op::FMod);
    let is_needed = scan(&words).any(|it| match (it.op, it.operands) {
        (Op::SpecConstantOp, &[op, ..]) => Op::from_u32(op).is_some_and(is_suspect),
        (Op::ExtInst, &[_, number, ..]) => number == GlslStd450Op::Ldexp as u32,
        (op, _) => is_suspect(op),
    });
    // A module that cannot be read is left for the validator to refuse.
    let Some(mut editor) = is_needed.then(|| Editor::of(&words).ok()).flatten() else {
        return words;
    };
    wrap_shift_counts(&mut editor);
    editor.rewrite_with_constants(|editor, instruction, code| {
        let (left, right) = (operand(instruction, 0), operand(instruction, 1));
        let ty = instruction.result_type.unwrap_or_default();
        // A remainder has the sign of the dividend. Vulkan leaves `OpSRem` of a negative undefined.
        match instruction.class.opcode {
            Op::FMod => replace(instruction, Op::FRem, &[left, right]),
            Op::SMod => {
                let quotient = editor.push(code, Op::SDiv, ty, &[left, right]);
                let product = editor.push(code, Op::IMul, ty, &[quotient, right]);
                replace(instruction, Op::ISub, &[left, product]);
            }
            Op::ExtInst => scale_by_float(editor, instruction, code),
            op if is_atomic(op) => _ = match_destination(editor, instruction, code),
            _ => {}
        }
    });
    editor.finish()
}

/// The exponent of HLSL's `ldexp` is a float, and that of SPIR-V's an integer.
fn scale_by_float(editor: &mut Editor, call: &mut Instruction, code: &mut Vec<Instruction>) {
    let number = |op: GlslStd450Op| Operand::LiteralExtInstInteger(op as u32);
    let [set, value, exponent] = [0, 2, 3].map(|index| operand(call, index));
    let ty = editor.type_of(exponent);
    let is_float = editor
        .number(ty)
        .is_some_and(|it| it.kind == NumberKind::Float);
    if call.operands[1] == number(GlslStd450Op::Ldexp) && is_float {
        let power = editor.new_id();
        let operands = vec![
            Operand::IdRef(set),
            number(GlslStd450Op::Exp2),
            Operand::IdRef(exponent),
        ];
        code.push(Instruction::new(
            Op::ExtInst,
            Some(ty),
            Some(power),
            operands,
        ));
        replace(call, Op::FMul, &[value, power]);
    }
}

fn is_atomic(op: Op) -> bool {
    (Op::AtomicExchange as u32..=Op::AtomicXor as u32).contains(&(op as u32))
}

/// glslang does not convert the arguments of a `RWByteAddressBuffer`'s atomic methods.
fn match_destination(
    editor: &mut Editor,
    atomic: &mut Instruction,
    code: &mut Vec<Instruction>,
) -> Option<()> {
    let (_, ty) = editor.pointee(editor.type_of(operand(atomic, 0)))?;
    let word = editor.number(ty).filter(|it| it.is_integer())?;
    let op = atomic.class.opcode;
    let first_value = if op == Op::AtomicCompareExchange {
        4
    } else {
        3
    };
    // As in DXC, such a method compares by the sign of its argument, and a plain literal has none.
    let value = operand(atomic, first_value);
    let is_signed = editor.number(editor.type_of(value))?.kind == NumberKind::Signed
        && editor.literal(value).is_none_or(|it| it.cast_signed() < 0);
    let op = match op {
        Op::AtomicUMin if is_signed => Op::AtomicSMin,
        Op::AtomicUMax if is_signed => Op::AtomicSMax,
        _ => op,
    };
    let mut operands = atomic.operands.clone();
    for value in operands
        .iter_mut()
        .skip(first_value)
        .filter_map(Operand::id_ref_any_mut)
    {
        *value = convert(editor, *value, word, code)?;
    }
    let result_type = atomic.result_type?;
    if result_type == ty {
        *atomic = Instruction::new(op, Some(ty), atomic.result_id, operands);
        return Some(());
    }
    let old = editor.new_id();
    code.push(Instruction::new(op, Some(ty), Some(old), operands));
    match editor.number(result_type)?.kind {
        NumberKind::Float => replace(atomic, Op::ConvertUToF, &[old]),
        NumberKind::Bool => replace(atomic, Op::INotEqual, &[old, editor.integer(word, 0)]),
        NumberKind::Signed | NumberKind::Unsigned => replace(atomic, Op::Bitcast, &[old]),
    }
    Some(())
}

fn convert(
    editor: &mut Editor,
    value: Word,
    to: Number,
    code: &mut Vec<Instruction>,
) -> Option<Word> {
    let from = editor
        .number(editor.type_of(value))
        .filter(|it| it.lanes == 1)?;
    let (op, operands) = match from.kind {
        _ if from == to => return Some(value),
        NumberKind::Bool => (
            Op::Select,
            vec![value, editor.integer(to, 1), editor.integer(to, 0)],
        ),
        NumberKind::Float => (Op::ConvertFToU, vec![value]),
        _ if from.bits == to.bits => (Op::Bitcast, vec![value]),
        NumberKind::Signed => (Op::SConvert, vec![value]),
        NumberKind::Unsigned => (Op::UConvert, vec![value]),
    };
    let ty = editor.number_type(to);
    Some(editor.push(code, op, ty, &operands))
}
