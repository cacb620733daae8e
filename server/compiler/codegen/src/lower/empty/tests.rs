use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn fields_and_parameters_of_no_bytes_go() {
    let text = "
        fn f(nothing: struct {}, pair: struct { a: struct {}, b: u32 }) -> u32 { return pair.b }";
    check(
        "empty",
        "vulkan1.1",
        text,
        expect![[r#"
        type S0 = struct { f0: u32 }

        fn f(pair: S0) -> u32 {
            return pair.f0
        }
    "#]],
    );
}
