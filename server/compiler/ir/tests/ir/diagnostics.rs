use crate::{check, kernel};

fn errors(source: impl AsRef<[u8]>) -> Vec<String> {
    let errors = check(source).expect_err("it should be refused");
    errors.iter().map(ToString::to_string).collect()
}

#[test]
fn each_mistake_gets_its_place_and_cause() {
    for (body, expected) in [
        (
            "b[0] = x + 1",
            "2:10: error: expected a statement, found `+`; KIR has no infix operators: write `add(a, b)`",
        ),
        (
            "if x < 3 { }",
            "2:6: error: expected a type in `<` and `>` here; to compare, write `lt(a, b)`",
        ),
        (
            "let loop = 1",
            "2:5: error: expected a name, found the reserved word `loop`",
        ),
        (
            "b[0] = mull(x, 2)",
            "2:8: error: unknown function or operation `mull`; did you mean `mul`?",
        ),
        (
            "let count = x\nb[0] = cuont",
            "3:8: error: unknown name `cuont`; did you mean `count`?",
        ),
        ("b[0] = add(x)", "2:8: error: `add` takes 2 operands, not 1"),
        (
            "b[0] = u64(1)",
            "2:8: error: expected `u32`, found `u64`; numbers never convert implicitly: write `cast<u32>(...)`",
        ),
        ("b[0] = -1", "2:8: error: `-1` does not fit `u32`"),
        ("let y = i8(128)", "2:12: error: `128` does not fit `i8`"),
        (
            "b[0] = 1.5",
            "2:8: error: `1.5` is not an integer, and so cannot be a `u32`",
        ),
        ("b[0] = sin(x)", "2:8: error: `sin` takes floats, not `u32`"),
        (
            "a[0] = 1",
            "2:1: error: this place is read-only: it is declared `read`, a uniform or a constant",
        ),
        (
            "var v: vec<4, u8>\nv[4] = 1",
            "3:3: error: the index 4 is out of range: the length is 4",
        ),
        (
            "var v: u1025",
            "2:8: error: the width of an integer must be from 1 to 1024",
        ),
        (
            "var s: struct { p: u8 }\ns.q = 1",
            "3:1: error: `struct { p: u8 }` has no field `q`",
        ),
        (
            "break",
            "2:1: error: this is not in a `loop`; to leave a `block`, label it",
        ),
        (
            "switch x { case 1 { } case 0x1 { } }",
            "2:28: error: an earlier case has this value too",
        ),
        (
            "discard()",
            "2:1: error: `discard` is only for a fragment, and the kernel `k` reaches it",
        ),
        (
            "var o: opaque(\"é\") = ?",
            "2:22: error: expected a value, found `?`",
        ),
    ] {
        assert_eq!(errors(kernel(body)), [expected]);
    }
}

#[test]
fn a_habit_from_another_language_gets_its_spelling() {
    for (body, advice) in [
        ("if x == 1 { }", "`eq(a, b)`"),
        ("if x >= 1 { }", "`ge(a, b)`"),
        ("/* note */", "starts with `//`"),
        ("#define N 4", "state the language"),
        ("struct P { a: u32 }", "`type Name = struct"),
        ("let mut y = x", "`var`"),
        ("u32 y = x", "`var name: T = value`"),
        ("b[0] = x as u32", "`cast<T>(value)`"),
        ("b[0] = b.len()", "`len(x)`"),
        ("b[0] = b.length", "`len(x)`"),
        ("b[0] = 1u", "no suffix"),
        ("b[global_id.x] = 1", "`global_id(0)`"),
        ("var y: float", "`f32`"),
        ("var y: vec4", "`vec<4, f32>`"),
        ("var y: array<u32, 4>", "a size comes first"),
    ] {
        let errors = errors(kernel(body));
        assert!(errors[0].contains(advice), "{body}: {errors:?}");
    }
}

#[test]
fn one_run_reports_several_and_none_that_follows_from_another() {
    let places = |body| {
        let errors = errors(kernel(body));
        errors
            .iter()
            .map(|it| it.split(": ").next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        places("let = 1\nb[0] = 1\nif { b[0] = 1 }\nb[0 = 2"),
        ["2:5", "4:4", "5:5"]
    );
    assert_eq!(
        places("let y = nope\nb[0] = y\nif x { b[1] = add(p, q) }"),
        ["2:9", "4:4", "4:19", "4:22"]
    );
}

#[test]
fn declarations_are_checked_even_if_unused() {
    for (declaration, expected) in [
        (
            "fn f() { g() }\nfn g() { f() }",
            "2:10: error: this call makes `f` recursive; recursion is not allowed",
        ),
        (
            "type T = array<2, T>",
            "1:19: error: `T` is defined in terms of itself",
        ),
        (
            "const C: u32 = add(C, 1)",
            "1:20: error: `C` is defined in terms of itself",
        ),
        (
            "const C: f32 = sin(1)",
            "1:16: error: this is not a constant: its value is known only when the kernel runs",
        ),
        (
            "fn f(c: bool) -> u8 { if c { return 1 } }",
            "1:4: error: `f` can reach its end without returning a `u8`",
        ),
        (
            "fn f() { }\nfn f() { }",
            "2:4: error: `f` is declared twice",
        ),
    ] {
        assert_eq!(errors(format!("{declaration}\n{}", kernel(""))), [expected]);
    }
}

#[test]
fn what_is_not_a_module_says_so() {
    assert!(errors("// nothing")[0].contains("no entry point"));
    assert_eq!(
        errors(b"\xff\xfek\0e\0"),
        ["1:1: error: this is not KIR text in UTF-8"]
    );
    assert_eq!(
        errors("kernel k() workgroup(1) {\n  loop {\n}"),
        ["3:2: error: expected the `}` for the `{` at 1:25, found the end of the file"]
    );
}

#[test]
fn unreachable_code_is_a_warning() {
    let program = check(kernel("loop { }\nb[0] = 1\nb[1] = 2")).unwrap();
    let warnings: Vec<_> = program.warnings().iter().map(ToString::to_string).collect();
    assert_eq!(warnings, ["3:1: warning: this code is never reached"]);
}
