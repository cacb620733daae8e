use crate::instance::{self, Instance};
use crate::source::{FILES, Source};
use crate::{LinkError, Linkage, Routine, link};
use spvc_ir::build::{Builder, Context, Editor};
use spvc_ir::{Math, Op, Overrides, Site, TypeId, Types, Value};

const SITE: Site = Site(7);

fn routine(name: &str) -> Routine {
    Routine::named(name).unwrap()
}

/// Every scalar and vector of numbers that SPIR-V has.
fn number_types(types: &mut Types) -> Vec<TypeId> {
    let mut scalars = [16, 32, 64].map(|bits| types.float(bits)).to_vec();
    for bits in [8, 16, 32, 64] {
        scalars.extend([false, true].map(|signed| types.int(bits, signed)));
    }
    let shapes = |scalar| [1, 2, 3, 4, 8, 16].map(|lanes| types.vector(lanes, scalar));
    scalars.into_iter().flat_map(shapes).collect()
}

fn parameters(b: &mut Builder<'_, Editor>, types: &[TypeId]) -> Vec<Value> {
    let parameter = |ty: &TypeId| b.push_exactly(Op::Parameter, *ty, &[]);
    types.iter().map(parameter).collect()
}

fn operations(b: &Builder<'_, Editor>) -> Vec<Op> {
    let all = b.function.instructions().iter().map(|it| it.op);
    all.filter(|op| *op != Op::Parameter).collect()
}

/// The bits of each member of what a routine gives for these constants.
fn folded(name: &str, ty: TypeId, arguments: &[u64]) -> Vec<u64> {
    let mut editor = Editor::default();
    let mut b = Builder::new(&mut editor, TypeId::VOID, SITE);
    let arguments: Vec<_> = arguments.iter().map(|it| b.constant(ty, *it)).collect();
    let result = (routine(name).call(&mut b, Linkage::Inline, &arguments, ty)).unwrap();
    let member = |index| {
        let member = b.extract(result, index);
        b.known(member).unwrap_or_else(|| panic!("{name} folds"))
    };
    let count = if name == "frexp" { 2 } else { 1 };
    (0..count).map(member).collect()
}

#[test]
fn every_routine_passes_the_checker_for_every_type_that_it_accepts() {
    let mut types = Types::default();
    let candidates = number_types(&mut types);
    for signature in &Source::get().signatures {
        let mut instances = 0;
        for &first in &candidates {
            // Directed rounding also compares in integers that are two bits wider than SPIR-V's.
            let wide = types.int(66, true);
            for second in [first, types.with_element(first, wide)] {
                let type_at = |position| if position == 1 { second } else { first };
                let Some(arguments) = signature.infer(&types, type_at) else {
                    continue;
                };
                let fused = instance::get(routine(signature.name).with_fma(), arguments);
                match fused.and(instance::get(routine(signature.name), arguments)) {
                    Ok(it) => assert_ne!(it.module.functions[0].result, TypeId::VOID),
                    Err(error) => panic!("{} for {arguments:?}: {error}", signature.name),
                }
                instances += 1;
            }
        }
        assert_ne!(instances, 0, "{} accepts no type", signature.name);
    }
}

#[test]
fn every_file_is_listed_and_ends_its_last_line() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/src/kir");
    for prefix in ["", "maths/"] {
        let files = std::fs::read_dir(format!("{folder}/{prefix}"))
            .unwrap()
            .flatten();
        for file in files.filter(|it| it.path().is_file()) {
            let name = format!("{prefix}{}", file.file_name().display());
            let listed = FILES.iter().find(|it| name == it.0);
            assert!(listed.is_some_and(|it| it.1.ends_with('\n')), "{name}");
        }
    }
}

#[test]
fn no_function_hides_an_operation() {
    for signature in &Source::get().signatures {
        assert_eq!(Math::named(signature.name), None);
    }
}

#[test]
fn constant_arguments_fold_to_the_right_result() {
    let float = |it: f32| u64::from(it.to_bits());
    let negative = |it: i32| u64::from(it as u32);
    let (signed, unsigned, single) = (TypeId::I32, TypeId::U32, TypeId::F32);
    let cases: [(_, _, &[u64], &[u64]); 10] = [
        ("bit_field_insert", unsigned, &[0xffff, 5, 4, 8], &[0xf05f]),
        ("bit_field_extract", signed, &[0xf0, 4, 4], &[negative(-1)]),
        ("bit_field_extract", unsigned, &[0xf0, 4, 0], &[0]),
        ("find_signed_msb", signed, &[negative(-9)], &[3]),
        ("mean_up", unsigned, &[0xffff_ffff, 2], &[0x8000_0001]),
        (
            "mul_add_sat_signed",
            signed,
            &[1 << 30, 2, negative(-5)],
            &[0x7fff_fffb],
        ),
        ("upsample", unsigned, &[1, 2], &[0x1_0000_0002]),
        ("is_normal", single, &[0x007f_ffff], &[0]),
        ("frexp", single, &[float(-12.0)], &[float(-0.75), 4]),
        ("frexp", single, &[1], &[float(0.5), negative(-148)]),
    ];
    for (name, ty, arguments, expected) in cases {
        assert_eq!(folded(name, ty, arguments), expected, "{name}{arguments:?}");
    }
}

#[test]
fn inlined_code_has_the_site_of_the_call_and_suits_its_lanes() {
    for (lanes, product) in [(1, Math::Mul), (3, Math::NativeDot)] {
        let mut editor = Editor::default();
        let ty = editor.types.vector(lanes, TypeId::F32);
        let mut b = Builder::new(&mut editor, TypeId::F32, SITE);
        let arguments = parameters(&mut b, &[ty, ty]);
        (routine("distance").call(&mut b, Linkage::Inline, &arguments, ty)).unwrap();
        assert_eq!(
            operations(&b),
            [Math::Sub, product, Math::NativeSqrt].map(Op::Math)
        );
        assert!(b.function.instructions().iter().all(|it| it.site == SITE));
        assert!(b.functions().is_empty());
    }
}

#[test]
fn calls_with_the_same_types_share_one_function() {
    let mut editor = Editor::default();
    let double = editor.types.float(64);
    let mut b = Builder::new(&mut editor, TypeId::VOID, SITE);
    for x in parameters(&mut b, &[TypeId::F32, double, TypeId::F32]) {
        (routine("modf").call(&mut b, Linkage::Shared, &[x], TypeId::VOID)).unwrap();
    }
    let calls = operations(&b);
    assert!(matches!(calls[..], [Op::Call(a), Op::Call(b), Op::Call(c)] if a == c && a != b));
    assert_eq!(b.functions().len(), 2);
}

#[test]
fn a_function_with_control_flow_and_a_table_is_shared_even_if_inlining_is_asked_for() {
    let text = "const STEPS: array<2, u32> = make<array<2, u32>>(3, 5)
        fn twice(x: u32) -> u32 { return add(search(x), search(x)) }
        fn search(x: u32) -> u32 {
          var i: u32
          loop { if ge(i, x) { return i } i = add(i, STEPS[and(i, 1)]) }
        }";
    let syntax = Box::leak(Box::new(spvc_ir::parse(text.as_bytes()).unwrap()));
    let checked = spvc_ir::check_function(syntax, "twice", Overrides::default()).unwrap();
    let (module, names) = (checked.module, checked.function_names);
    let instance = Instance { module, names };

    let mut editor = Editor::default();
    let mut b = Builder::new(&mut editor, TypeId::U32, SITE);
    let arguments = parameters(&mut b, &[TypeId::U32]);
    link::call(&mut b, &instance, Linkage::Inline, &arguments).unwrap();
    assert!(matches!(
        operations(&b)[..],
        [Op::Call(_), Op::Call(_), Op::Math(Math::Add)]
    ));
    let [copy] = b.functions() else {
        panic!("the two calls share one function")
    };
    let ops = |it: &spvc_ir::Function| Vec::from_iter(it.instructions().iter().map(|it| it.op));
    let original = ops(&instance.module.functions[1]);
    assert_eq!(ops(copy), [&original[..], &[Op::Return]].concat());
}

#[test]
fn wrong_operands_are_refused() {
    let mut editor = Editor::default();
    let pair = editor.types.vector(2, TypeId::U32);
    let mut b = Builder::new(&mut editor, TypeId::VOID, SITE);
    let values = parameters(&mut b, &[TypeId::F32, TypeId::U32, TypeId::BOOL, pair]);
    let [float, word, flag, words] = values[..] else {
        unreachable!()
    };
    let cases: [(_, &[Value]); 7] = [
        ("radians", &[]),
        ("radians", &[float, float]),
        ("radians", &[word]),
        ("sign", &[flag]),
        ("abs_diff", &[word, float]),
        ("ldexp", &[float, words]),
        ("round_toward_zero", &[float, words]),
    ];
    for (name, arguments) in cases {
        let result = routine(name).call(&mut b, Linkage::Inline, arguments, TypeId::F32);
        assert_eq!(result, Err(LinkError::WrongOperands), "{name}");
    }
}
