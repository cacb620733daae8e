use crate::assembly::{KERNEL, SHADER, assemble, with_new_ids};
use rspirv::spirv::Op;
use spvc_spirv::editor::{Editor, wrap_shift_counts};
use spvc_spirv::{Patch, edit::*, entry_point_names, scan};

#[test]
fn a_patch_keeps_order_and_what_it_cannot_read() {
    let words = assemble("Undef %1 %2; 65000 7; CopyObject %1 %3 %2; Undef %1 %4");
    let [first, copy, last] = scan(&words).collect::<Vec<_>>()[..] else {
        panic!("three instructions can be read");
    };
    let mut patch = Patch::new(&words);
    assert!(patch.is_empty());
    patch.insert(patch.end_of(last.offset), Op::Return, &[]);
    patch.remove(first.offset);
    patch.remove(first.offset);
    patch.insert(first.offset, Op::Nop, &[]);
    let one = patch.insert_value(copy.offset, Op::Undef, 1, &[]);
    let two = patch.insert_value(copy.offset, Op::CopyObject, 1, &[one]);
    patch.set_operand(&copy, 0, two);
    patch.replace(last.offset, Op::ConstantNull, &[1, 4]);
    let expected = "Nop; 65000 7; Undef %1 %100; CopyObject %1 %101 %100; CopyObject %1 %3 %101
                    ConstantNull %1 %4; Return";
    assert_eq!(patch.finish(), with_new_ids(2, expected));
}

#[test]
fn other_entry_points_go_with_their_modes() {
    let kept = keep_entry_point(&assemble(SHADER), "a");
    assert_eq!(entry_point_names(&kept), ["a"]);
    let expected = SHADER
        .replace("EntryPoint Model.GLCompute %20 \"b\"", "")
        .replace("ExecutionModeId %20 Mode.LocalSizeId %12 %11 %11", "");
    assert_eq!(kept, assemble(&expected));
}

#[test]
fn only_a_kernel_without_a_workgroup_size_gets_one() {
    let sized = fix_workgroup_size(&assemble(KERNEL), [4, 2, 1]);
    let expected = KERNEL.replace("\"k\"", "\"k\"; ExecutionMode %20 Mode.LocalSize 4 2 1");
    assert_eq!(sized, assemble(&expected));
    assert_eq!(fix_workgroup_size(&sized, [9, 9, 9]), sized);
}

#[test]
fn only_the_glsl_set_changes_to_prefer_numbers() {
    let module = |min| {
        assemble(&format!(
            r#"ExtInstImport %1 "GLSL.std.450"; ExtInstImport %2 "OpenCL.std"
               ExtInst %3 %4 %1 {min} %8 %9; ExtInst %3 %5 %2 37 %8 %9"#
        ))
    };
    assert_eq!(prefer_numbers_to_nans(&module(37)), module(79));
}

#[test]
fn only_set_zero_is_removed() {
    let kept = "Decorate %1 Decoration.Binding 0; Decorate %2 Decoration.DescriptorSet 1";
    let words = assemble(&format!("Decorate %1 Decoration.DescriptorSet 0; {kept}"));
    assert_eq!(without_sets(&words), assemble(kept));
}

#[test]
fn blocks_come_after_their_dominators() {
    let blocks = [
        "Label %3; Branch %4",
        "Label %4; BranchConditional %9 %4 %5",
        "Label %5; Return",
        "Label %6; Unreachable",
    ];
    let module = |order: [usize; 4]| {
        let body = order.map(|it| blocks[it]).join(";");
        assemble(&format!("Function %1 %2 0 %8; {body}; FunctionEnd"))
    };
    let sorted = with_blocks_in_order(&module([0, 3, 2, 1]));
    assert_eq!(sorted, Ok(module([0, 1, 2, 3])));
}

#[test]
fn a_bit_count_of_64_bits_is_hidden() {
    let module = |bits, count| {
        assemble(&format!(
            "TypeInt %1 32 0; TypeInt %2 {bits} 1; Undef %2 %3
             Function %1 %4 0 %9; Label %5; {count}; Return; FunctionEnd"
        ))
    };
    let count = "BitCount %1 %6 %3";
    assert_eq!(without_other_widths(&module(32, count)), None);
    let hidden = without_other_widths(&module(64, count));
    assert_eq!(hidden, Some(module(64, "Undef %1 %6")));
}

#[test]
fn a_mixed_dot_product_becomes_core_instructions() {
    let words = assemble(
        r#"Capability 6912; Extension "SPV_VALVE_mixed_float_dot_product"
           TypeFloat %1 32; Function %1 %2 0 %9; 6916 %1 %3 %4 %5 %6"#,
    );
    assert!(has_mixed_dots(&words) && !has_mixed_dots(&assemble(SHADER)));
    let expected = "TypeFloat %1 32; TypeVector %100 %1 2; Function %1 %2 0 %9
                    FConvert %100 %101 %4; FConvert %100 %102 %5; Dot %1 %103 %101 %102
                    FAdd %1 %3 %103 %6";
    assert_eq!(expand_mixed_dots(&words), with_new_ids(4, expected));
}

#[test]
fn an_unsigned_conversion_becomes_a_signed_one_and_a_mask() {
    let [unsigned, signed, and] = [Op::UConvert, Op::SConvert, Op::BitwiseAnd].map(|it| it as u32);
    let types = "TypeInt %1 16 0; TypeInt %2 64 0; SpecConstant %1 %3 7";
    let words = assemble(&format!(
        "{types}; SpecConstantOp %2 %4 {unsigned} %3; SpecConstantOp %1 %5 {unsigned} %4"
    ));
    assert!(has_early_unsigned_conversions(&words));
    let expected = format!(
        "{types}; SpecConstantOp %2 %100 {signed} %3; Constant %2 %101 65535 0
         SpecConstantOp %2 %4 {and} %100 %101; SpecConstantOp %1 %5 {signed} %4"
    );
    assert_eq!(
        convert_constants_as_signed(&words),
        with_new_ids(2, &expected)
    );
}

#[test]
fn a_shift_count_is_masked_unless_it_is_a_small_constant() {
    let module = |constant, shift| {
        format!(
            "TypeInt %1 32 0; Constant %1 %2 31; Constant %1 %3 33; {constant}
             Function %1 %4 0 %9; Label %5; ShiftLeftLogical %1 %6 %3 %2; {shift}; Return; FunctionEnd"
        )
    };
    let words = assemble(&module("", "ShiftLeftLogical %1 %7 %2 %3"));
    let mut editor = Editor::of(&words).unwrap();
    wrap_shift_counts(&mut editor);
    let masked = "BitwiseAnd %1 %101 %3 %100; ShiftLeftLogical %1 %7 %2 %101";
    let expected = module("Constant %1 %100 31", masked);
    assert_eq!(editor.finish(), with_new_ids(2, &expected));
}
