use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn an_emulated_integer_is_regrouped_by_shifts() {
    let text = "fn f(x: u64) -> vec<2, u32> { return bitcast<vec<2, u32>>(x) }";
    check(
        "bitcasts",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(x: u64) -> vec<2, u32> {
            let v0 = make<vec<2, u32>>(cast<u32>(x), cast<u32>(shr_unchecked(x, 32)))
            return v0
        }
    "#]],
    );
}
