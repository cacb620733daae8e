use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn a_saturating_sum_tests_for_overflow() {
    let text = "fn f(a: u32, b: u32) -> u32 { return add_sat(a, b) }";
    check(
        "compound",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(a: u32, b: u32) -> u32 {
            let v0 = add(a, b)
            return select(lt(v0, a), 0xffffffff, v0)
        }
    "#]],
    );
}
