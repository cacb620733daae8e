use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn a_sum_carries_from_word_to_word() {
    let text = "fn f(a: u64, b: u64) -> u64 { return add(a, b) }";
    check(
        "limbs",
        "vulkan1.1",
        text,
        expect![[r#"
        type S0 = struct { f0: u32, f1: u32 }

        fn f(a: vec<2, u32>, b: vec<2, u32>) -> vec<2, u32> {
            let v0 = a[0]
            let v1 = a[1]
            let v2 = b[0]
            let v3 = b[1]
            let v4 = OpIAddCarry<S0>(v0, v2)
            let v5 = v4.f0
            let v6 = v4.f1
            return make<vec<2, u32>>(v5, add(add(v1, v3), v6))
        }
    "#]],
    );
}
