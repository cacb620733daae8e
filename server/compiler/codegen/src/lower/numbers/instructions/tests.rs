use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn a_shader_counts_leading_zeros_by_finding_the_top_bit() {
    let text = "fn f(x: u32) -> u32 { return clz(x) }";
    check(
        "instructions",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(x: u32) -> u32 {
            return sub(31, GLSL.FindUMsb<u32>(x))
        }
    "#]],
    );
}

#[test]
fn opencl_counts_trailing_zeros_by_popcount() {
    let text = "fn f(x: u32) -> u32 { return ctz(x) }";
    check(
        "instructions",
        "opencl1.2",
        text,
        expect![[r#"
        fn f(x: u32) -> u32 {
            return OpenCL.popcount<u32>(and(not(x), sub(x, 1)))
        }
    "#]],
    );
}
