use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn a_cast_to_an_integer_saturates() {
    let text = "fn f(x: f32) -> u32 { return cast<u32>(x) }";
    check(
        "float_casts",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(x: f32) -> u32 {
            let v0 = bitcast<u32>(x)
            let v1 = lt(v0, 0x4f800000)
            let v2 = cast_unchecked<u32>(select(v1, x, 0.0))
            return select(or(v1, gt(v0, 0x7f800000)), v2, 0xffffffff)
        }
    "#]],
    );
}
