//! HLSL and WGSL take a shift's count modulo the width, and SPIR-V leaves a larger count undefined.

use rspirv::{dr::Operand, spirv::Op};

use super::{Editor, operand};

/// Masks the count of every shift that may need it, which neither glslang nor naga does.
pub fn wrap_shift_counts(editor: &mut Editor) {
    editor.rewrite_with_constants(|editor, shift, code| {
        if !is_shift(shift.class.opcode) {
            return;
        }
        let (count, count_type) = (operand(shift, 1), editor.type_of(operand(shift, 1)));
        if let Some(shifted) = shift.result_type.and_then(|ty| editor.number(ty))
            && let Some(number) = editor.number(count_type)
            && editor.literal(count).is_none_or(|it| it >= shifted.bits)
        {
            let mask = editor.integer(number, shifted.bits - 1);
            let masked = editor.push(code, Op::BitwiseAnd, count_type, &[count, mask]);
            shift.operands[1] = Operand::IdRef(masked);
        }
    });
}

pub fn is_shift(op: Op) -> bool {
    matches!(
        op,
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic
    )
}
