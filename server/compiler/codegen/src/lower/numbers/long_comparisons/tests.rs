use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn beside_a_division_longs_are_compared_by_halves() {
    let text = "fn f(a: u64, b: u64) -> bool { return eq(div_unchecked(a, b), 1) }";
    check(
        "long_comparisons",
        "vulkan1.1 Int64",
        text,
        expect![[r#"
        fn f(a: u64, b: u64) -> bool {
            let v0 = div_unchecked(a, b)
            let v1 = cast<u32>(shr_unchecked(v0, 32))
            let v2 = cast<u32>(v0)
            let v3 = eq(OpBitFieldInsert<u32>(v1, v1, u32(0), u32(1)), 0)
            return and(v3, eq(v2, 1))
        }
    "#]],
    );
}
