use crate::assembly::{KERNEL, SHADER, assemble};
use rspirv::spirv::{Capability, Decoration, Op};
use spvc_spirv::*;

#[test]
fn either_byte_order_gives_the_same_words() {
    let words = assemble(SHADER);
    let big: Vec<_> = words.iter().flat_map(|it| it.to_be_bytes()).collect();
    for bytes in [to_bytes(&words), big] {
        assert!(is_binary(&bytes));
        assert_eq!(from_bytes(&bytes), words);
    }
}

#[test]
fn a_string_ends_at_its_first_zero_byte() {
    for (name, length) in [("", 1), ("abc", 1), ("abcd", 2), ("größe", 2)] {
        assert_eq!(text_words(name).len(), length);
        let words = assemble(&format!("EntryPoint 0 %1 \"{name}\" %7 %8"));
        let entry = scan(&words).next().unwrap();
        assert_eq!(entry.text(2), (name.to_owned(), &[7, 8][..]));
    }
}

#[test]
fn literals_are_told_from_ids() {
    let words = assemble(
        "CompositeInsert %1 %2 %3 %4 5 6; ImageFetch %1 %7 %3 %4 2 %8; Load %1 %9 %3 8 %4
         SpecConstantOp %1 %10 79 %3 %4 0 1",
    );
    let [insert, fetch, load, constant] = scan(&words).collect::<Vec<_>>()[..] else {
        panic!("there are four instructions");
    };
    assert!(insert.ids().eq([3, 4]));
    assert!(insert.possible_ids().eq([(0, true), (1, true)]));
    assert!(fetch.ids().eq([3, 4, 8]));
    assert!(load.possible_ids().eq([(0, true), (1, false), (2, false)]));
    let shuffle = constant.unwrapped().unwrap();
    assert_eq!((shuffle.op, shuffle.id), (Op::VectorShuffle, 10));
    assert_eq!(shuffle.operands, [3, 4, 0, 1]);
    assert!(shuffle.ids().eq([3, 4]));
}

#[test]
fn a_module_is_sorted_into_its_parts() {
    let words = assemble(SHADER);
    let module = Module::read(&words).unwrap();
    assert_eq!(module.capabilities, [Capability::Shader]);
    assert_eq!((module.is_kernel, module.pointer_bytes), (false, 8));
    assert_eq!(module.name(7, Some(1)), "values");
    assert_eq!(module.describe("function", 20), "the function `b`");
    assert_eq!(module.describe("function", 40), "the function %40");
    assert_eq!(module.decoration(7, Some(1), Decoration::Offset), Some(16));
    assert_eq!(module.pointee(9), Ok(7));
    assert_eq!((module.number(11), module.number(12)), (Some(1), None));

    let [first, second, last] = &module.functions[&40].blocks[..] else {
        panic!("there are three blocks");
    };
    assert_eq!(first.body.len(), 1, "the `OpLine` is left out");
    assert_eq!(first.merge.unwrap().op, Op::SelectionMerge);
    let targets = module.branch_targets(&first.terminator).unwrap();
    assert_eq!(targets[..], [(43, Some(9)), (45, None)]);
    let (name, call) = module.extended(&second.body[0]).unwrap();
    assert_eq!((name, call.operands), ("UMin", &[42, 11][..]));
    assert_eq!(last.phis[0].id, 46);

    let declarations = Module::read_declarations(&words).unwrap();
    assert_eq!(declarations.declarations.len(), module.declarations.len());
    assert!(declarations.functions.is_empty() && declarations.get(42).is_none());
}

#[test]
fn a_group_gives_its_decorations_to_its_targets() {
    let words = assemble(KERNEL);
    let module = Module::read(&words).unwrap();
    assert_eq!(
        module.decoration(21, None, Decoration::FuncParamAttr),
        Some(6)
    );
    assert!(!module.has(22, Decoration::FuncParamAttr));
}

#[test]
fn a_line_lasts_until_its_block_ends() {
    let words = assemble(SHADER);
    let module = Module::read(&words).unwrap();
    let line = |it: Instruction| module.location(&it).map(|at| (at.file, at.line, at.column));
    let line_of = |id| line(module.get(id).unwrap());
    assert_eq!([8, 9, 10].map(line_of), [None, Some((2, 4, 1)), None]);
    assert_eq!([42, 44].map(line_of), [Some((2, 7, 3)), None]);
    assert_eq!(
        line(module.functions[&40].blocks[0].terminator),
        line_of(42)
    );
    assert_eq!(module.string(2).unwrap(), "a.comp");
    assert_eq!(module.sources[0].file, Some(2));
}

#[test]
fn non_semantic_debug_info_gives_lines() {
    let words = assemble(
        r#"ExtInstImport %1 "NonSemantic.Shader.DebugInfo.100"; String %2 "a.hlsl"
           TypeVoid %3; TypeInt %4 32 0; Constant %4 %5 12; Constant %4 %6 2; ExtInst %3 %7 %1 35 %2
           Function %3 %8 0 %9; Label %10
           ExtInst %3 %11 %1 103 %7 %5 %5 %6 %6; Undef %4 %12
           ExtInst %3 %13 %1 104; Undef %4 %14
           Return; FunctionEnd"#,
    );
    let module = Module::read(&words).unwrap();
    let body = module.functions[&8].blocks[0].body.iter();
    let (file, line, column) = (2, 12, 2);
    let found: Vec<_> = body.map(|it| module.location(it)).collect();
    assert_eq!(found, [Some(Location { file, line, column }), None]);
}

#[test]
fn an_integer_is_read_at_its_width() {
    let words = assemble(
        "TypeInt %1 8 1; TypeInt %2 64 0; TypeFloat %3 32
         Constant %1 %4 4294967168; Constant %2 %5 0 2147483648; Constant %3 %6 0",
    );
    let module = Binary::new(&words);
    let both = |id| [true, false].map(|signed| module.integer(id, signed));
    assert_eq!(both(4), [Some(-128), Some(128)]);
    assert_eq!(both(5), [Some(-1 << 63), Some(1 << 63)]);
    assert_eq!(both(6), [None, None]);
}
