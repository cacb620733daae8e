//! Runs one pass alone, from text to text. Each pass has its tests beside it, and `UPDATE_EXPECT=1`
//! writes their expected text anew.

use super::{PASSES, Pass, run};
use crate::interface::interfaces;
use crate::listing::print;
use crate::unit::Unit;
use crate::{Error, Options, Target};
use expect_test::Expect;
use spvc_ir::{Module, Op, Overrides, Site, SourceMap, TypeId};

/// Compares the IR after `pass`, or its refusals, with what is expected.
///
/// `target` is an environment and its features. If the text starts with `fn f`, the pass sees those
/// functions as they are. Any other text is a module, and goes through `specialize` first.
pub(super) fn check(pass: &str, target: &str, text: &str, expected: Expect) {
    let text = text.trim();
    let syntax = spvc_ir::parse(text.as_bytes()).unwrap();
    let (module, source_map) = match text.starts_with("fn f(") {
        true => {
            let instance = spvc_ir::check_function(&syntax, "f", Overrides::default()).unwrap();
            (instance.module, instance.source_map)
        }
        false => spvc_ir::check(&syntax, None).unwrap().into_parts(),
    };
    let is_module = !module.entry_points.is_empty();
    let is_wanted = |it: &&Pass| it.0 == pass || (it.0 == "specialize" && is_module);
    let passes: Vec<_> = PASSES.iter().filter(is_wanted).copied().collect();
    assert!(
        passes.iter().any(|it| it.0 == pass),
        "there is no pass called `{pass}`"
    );
    let outcome = lowered(&module, &source_map, target, &passes, |it| {
        print(it, &source_map, None)
    });
    expected.assert_eq(&outcome.unwrap_or_else(|error| {
        match error {
            Error::Internal(message) => panic!("{message}"),
            Error::Refused(refusals) => (refusals.iter())
                .map(|it| format!("line {}: {}\n", source_map.locate(it.site).line, it.message))
                .collect(),
        }
    }));
}

fn lowered<T>(
    module: &Module,
    source_map: &SourceMap,
    target: &str,
    passes: &[Pass],
    look: impl FnOnce(&Unit<'_>) -> T,
) -> Result<T, Error> {
    let mut words = target.split(' ');
    let target = Target::new(words.next().unwrap(), None, words).unwrap();
    let interfaces = interfaces(module, &target);
    let mut unit = Unit::new(module, &target, &interfaces, &Options::default());
    if module.entry_points.is_empty() {
        (unit.functions, unit.relaxed) = (module.functions.clone(), false);
    }
    run(&mut unit, passes, source_map, true).map(|()| look(&unit))
}

const DIVISION: &str = "kernel k(numbers: buffer<u128>) workgroup(1) {
    let a = numbers[0]
    let quotient = div(a, numbers[1])
    numbers[2] = quotient
}";

fn division() -> (Module, SourceMap) {
    let syntax = spvc_ir::parse(DIVISION.as_bytes()).unwrap();
    spvc_ir::check(&syntax, None).unwrap().into_parts()
}

fn internal_error(pass: Pass) -> String {
    let (module, source_map) = division();
    let passes = [PASSES[1], pass];
    lowered(&module, &source_map, "vulkan1.1", &passes, |_| ())
        .unwrap_err()
        .to_string()
}

#[test]
fn a_helper_has_the_line_of_the_operation_that_it_is_for() {
    let (module, source_map) = division();
    let lines = lowered(&module, &source_map, "vulkan1.1", PASSES, |unit| {
        let helpers = unit.functions[1..].iter().flat_map(|it| it.instructions());
        helpers
            .map(|it| source_map.locate(it.site).line)
            .collect::<Vec<_>>()
    });
    let lines = lines.unwrap();
    assert!(
        lines.len() > 100 && lines.iter().all(|it| *it == 3),
        "{lines:?}"
    );
}

#[test]
fn a_pass_that_leaves_invalid_ir_is_named_and_the_ir_is_shown() {
    let message = internal_error(("faulty", |unit| {
        unit.functions[0].replace_op(Op::Math(spvc_ir::Math::Div), Op::Load);
    }));
    let start = "internal error: the pass `faulty` left invalid IR";
    assert!(message.starts_with(start), "{message}");
    assert!(
        message.contains("// The error is in the next instruction.\n"),
        "{message}"
    );
    assert!(message.contains("kernel k() workgroup(1) {"), "{message}");
}

#[test]
fn a_pass_that_invents_a_site_is_named() {
    let message = internal_error(("careless", |unit| {
        let tables = (&unit.types, &unit.constants);
        unit.functions[0].push(tables, Op::Return, TypeId::VOID, &[], Site::default());
    }));
    assert!(
        message.contains("`careless` left invalid IR") && message.contains("site"),
        "{message}"
    );
}
