use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn a_sign_extension_is_between_complements() {
    let text = "fn f(x: i32) -> i64 { return cast<i64>(x) }";
    check(
        "widening",
        "vulkan1.1 Int64",
        text,
        expect![[r#"
        fn f(x: i32) -> i64 {
            return not(cast<i64>(not(x)))
        }
    "#]],
    );
}

#[test]
fn on_opengl_the_comparison_is_by_halves() {
    let text = "fn f(x: i32) -> bool { return lt(cast<i64>(x), 5) }";
    check(
        "widening",
        "opengl4.5 Int64",
        text,
        expect![[r#"
        fn f(x: i32) -> bool {
            let v0 = cast<i32>(shr_unchecked(cast<i64>(x), 32))
            let v1 = cast<u32>(x)
            let v2 = lt(v0, 0)
            let v3 = eq(v0, 0)
            return or(v2, and(v3, lt(v1, 5)))
        }
    "#]],
    );
}
