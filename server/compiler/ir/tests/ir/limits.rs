use crate::{check, kernel};
use spvc_ir::DiagnosticKind;
use spvc_ir::limits::*;

/// `source(count)` is accepted for `within`, and refused as over a limit for `past`.
fn limit(within: usize, past: usize, source: impl Fn(usize) -> String + Send + 'static) {
    let test = move || {
        check(source(within)).unwrap();
        let errors = check(source(past)).unwrap_err();
        assert_eq!(errors[0].kind, DiagnosticKind::Limit, "{errors:?}");
        assert!(errors[0].message.contains("the limit is"));
    };
    let thread = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(test);
    thread.unwrap().join().unwrap();
}

fn nest(open: &str, inner: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), inner, &close.repeat(depth)].concat()
}

fn chain(count: usize, link: impl Fn(usize, usize) -> String) -> String {
    (1..=count)
        .map(|index| link(index, index - 1) + "\n")
        .collect()
}

#[test]
fn nesting() {
    limit(MAX_BLOCK_DEPTH, MAX_BLOCK_DEPTH + 1, |n| {
        kernel(&nest("if true {", "", "}", n))
    });
    limit(200, 100_000, |n| kernel(&nest("block {", "", "}", n)));
    limit(1000, 100_000, |n| {
        kernel(&format!("b[0] = {}", nest("not(", "x", ")", n)))
    });
    limit(1000, 100_000, |n| {
        kernel(&format!("b[0] = {}", nest("add(1, ", "1", ")", n)))
    });
    limit(1000, 100_000, |n| {
        kernel(&format!("b[0] = {}", nest("a[", "0", "]", n)))
    });
    limit(100, 100_000, |n| {
        kernel(&format!("var v: {}", nest("array<1, ", "u8", ">", n)))
    });
}

#[test]
fn chains_of_definitions() {
    limit(1000, 50_000, |n| {
        let constants = chain(n, |this, last| {
            format!("const C{this}: u32 = add(C{last}, 1)")
        });
        format!(
            "const C0: u32 = 0\n{constants}{}",
            kernel(&format!("b[0] = C{n}"))
        )
    });
    limit(100, 50_000, |n| {
        let types = chain(n, |this, last| {
            format!("type T{this} = struct {{ a: T{last} }}")
        });
        format!("type T0 = u8\n{types}{}", kernel(&format!("var v: T{n}")))
    });
}

#[test]
fn long_chains_of_calls_and_arms_are_not_nesting() {
    let functions = chain(20_000, |this, last| format!("fn f{this}() {{ f{last}() }}"));
    let arms = chain(2000, |this, _| {
        format!("if eq(x, {this}) {{ b[0] = {this} }} else")
    });
    let program = check(format!(
        "fn f0() {{ }}\n{functions}{}",
        kernel(&format!("{arms} {{ f20000() }}"))
    ));
    assert_eq!(program.unwrap().module().functions.len(), 20_002);
}

#[test]
fn counts() {
    limit(MAX_BRANCHES, MAX_BRANCHES + 1, |n| {
        kernel(&"if true { }\n".repeat(n))
    });
    limit(1000, MAX_EXPRESSIONS, |n| kernel(&"b[0] = x\n".repeat(n)));
    limit(1000, 100_000, |n| {
        kernel(&format!("let {} = x", "n".repeat(n)))
    });
}

#[test]
fn sizes() {
    limit(1 << 18, (1 << 18) + 1, |n| {
        kernel(&format!("var v: array<{n}, u32>"))
    });
    limit(1 << 14, 1 << 40, |n| {
        format!("type T = array<{n}, array<{n}, u32>>\n{}", kernel(""))
    });
    limit(20, 64, |n| {
        let types = chain(n, |this, last| {
            format!("type T{this} = struct {{ a: T{last}, b: T{last} }}")
        });
        format!("type T0 = u8\n{types}{}", kernel(""))
    });
}

#[test]
fn fuel_bounds_the_work_on_constants() {
    let within = |constant: &str| {
        let source = format!("const C = {constant}\n{}", kernel(""));
        let module = spvc_ir::parse(source.as_bytes()).unwrap();
        spvc_ir::check(&module, None).unwrap();
        spvc_ir::check_within(&module, None, 100).map(|checked| checked.is_ok())
    };
    assert_eq!(within("add(u32(1), 2)"), Some(true));
    assert_eq!(within("bit_reverse(u1024(1))"), None);
    assert_eq!(within("f16(1e-9999)"), None);
}
