//! Instructions that naga writes with a meaning other than WGSL's, or that are invalid.

use rspirv::{
    dr::{Instruction, Operand},
    spirv::{BuiltIn, Capability, Decoration, GlslStd450Op, Op, Word},
};
use spvc_spirv::editor::{Editor, ids, operand, replace};
use spvc_spirv::{Number, NumberKind};

pub(super) fn mend(editor: &mut Editor) {
    flatten_constant_vectors(editor);
    // naga leaves out the extension where only expressions have 16 bits.
    let narrow = Capability::StorageBuffer16BitAccess;
    if (editor.module.capabilities.iter()).any(|it| it.operands[0] == narrow.into()) {
        editor.require(narrow, "SPV_KHR_16bit_storage", 3);
    }
    let masks = make_sample_masks_arrays(editor);
    let standard = editor.module.ext_inst_imports.first();
    let standard = standard.and_then(|it| it.result_id).unwrap_or_default();
    editor.rewrite(|editor, instruction, code| {
        let first = operand(instruction, 0);
        match instruction.class.opcode {
            // A NaN differs from everything.
            Op::FOrdNotEqual => {
                let operands = [first, operand(instruction, 1)];
                replace(instruction, Op::FUnordNotEqual, &operands);
            }
            Op::SConvert | Op::UConvert => extend_by_source(editor, instruction, code),
            Op::ExtInst if first == standard => open_clamp(editor, instruction, code),
            Op::Load | Op::Store if masks.contains(&first) => {
                if let Some((class, array)) = editor.pointee(editor.type_of(first)) {
                    let pointer = editor.pointer_type(class, editor.innermost(array));
                    let operands = [first, editor.integer(Number::U32, 0)];
                    let element = editor.push(code, Op::AccessChain, pointer, &operands);
                    instruction.operands[0] = Operand::IdRef(element);
                }
            }
            _ => {}
        }
    });
}

/// A constant vector must be made of scalars. naga leaves a vector in it that a `let` has named.
fn flatten_constant_vectors(editor: &mut Editor) {
    let is_vector = |editor: &Editor, ty| editor.number(ty).is_some_and(|it| it.lanes > 1);
    for mut constant in std::mem::take(&mut editor.module.types_global_values) {
        if constant.class.opcode == Op::ConstantComposite
            && (constant.result_type).is_some_and(|ty| is_vector(editor, ty))
        {
            let mut lanes = Vec::new();
            for part in &constant.operands {
                push_lanes(editor, part.unwrap_id_ref(), &mut lanes);
            }
            constant.operands = ids(&lanes);
        }
        editor.module.types_global_values.push(constant);
    }
}

fn push_lanes(editor: &mut Editor, constant: Word, lanes: &mut Vec<Word>) {
    match (
        editor.declaration(constant),
        editor.number(editor.type_of(constant)),
    ) {
        (Some((Op::ConstantComposite, parts)), _) => {
            let parts: Vec<_> = parts.iter().map(Operand::unwrap_id_ref).collect();
            parts
                .into_iter()
                .for_each(|it| push_lanes(editor, it, lanes));
        }
        (_, Some(number)) if number.lanes > 1 => {
            let scalar = editor.number_type(Number { lanes: 1, ..number });
            let zero = editor.declare(Op::ConstantNull, Some(scalar), Vec::new());
            lanes.extend(std::iter::repeat_n(zero, number.lanes as usize));
        }
        _ => lanes.push(constant),
    }
}

/// WGSL's `sample_mask` is one word, and SPIR-V's is an array of them.
fn make_sample_masks_arrays(editor: &mut Editor) -> Vec<Word> {
    let built_ins = editor.decorated(Decoration::BuiltIn);
    let masks = built_ins.filter(|(_, which)| **which == [BuiltIn::SampleMask.into()]);
    let masks: Vec<_> = masks.map(|(id, _)| id).collect();
    for &mask in &masks {
        if let Some((class, word)) = editor.pointee(editor.type_of(mask)) {
            let one = editor.integer(Number::U32, 1);
            let array = editor.declare(Op::TypeArray, None, ids(&[word, one]));
            editor.retype(mask, class, array);
        }
    }
    masks
}

/// Widening an integer must keep its value. naga extends it by the sign of the result's type.
fn extend_by_source(editor: &mut Editor, convert: &mut Instruction, code: &mut Vec<Instruction>) {
    let value = operand(convert, 0);
    let from = editor.number(editor.type_of(value));
    let to = convert.result_type.and_then(|ty| editor.number(ty));
    match from.zip(to) {
        Some((from, to)) if from.bits >= to.bits || from.kind == to.kind => {}
        Some((from, _)) if from.kind == NumberKind::Signed => {
            replace(convert, Op::SConvert, &[value])
        }
        Some((Number { kind, .. }, to)) => {
            let unsigned = editor.number_type(Number { kind, ..to });
            let wide = editor.push(code, Op::UConvert, unsigned, &[value]);
            replace(convert, Op::Bitcast, &[wide]);
        }
        None => {}
    }
}

/// SPIR-V's clamp is undefined when its bounds are in the wrong order, and WGSL's is not.
fn open_clamp(editor: &mut Editor, clamp: &mut Instruction, code: &mut Vec<Instruction>) {
    let number = |op: GlslStd450Op| Operand::LiteralExtInstInteger(op as u32);
    if clamp.operands[1] != number(GlslStd450Op::FClamp) {
        return;
    }
    let [set, value, low, high] = [0, 2, 3, 4].map(|index| operand(clamp, index));
    // WGSL wants constant bounds in order, and a driver can use them to saturate.
    if editor.declaration(low).is_some() && editor.declaration(high).is_some() {
        return;
    }
    let call = |op, a, b| {
        vec![
            Operand::IdRef(set),
            number(op),
            Operand::IdRef(a),
            Operand::IdRef(b),
        ]
    };
    let raised = editor.new_id();
    let operands = call(GlslStd450Op::FMax, value, low);
    code.push(Instruction::new(
        Op::ExtInst,
        clamp.result_type,
        Some(raised),
        operands,
    ));
    clamp.operands = call(GlslStd450Op::FMin, raised, high);
}
