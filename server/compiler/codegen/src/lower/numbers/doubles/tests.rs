use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn a_double_becomes_its_bits() {
    let text = "fn f(x: f64, c: bool) -> f64 { return select(c, neg(x), 1.5) }";
    check(
        "doubles",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(x: u64, c: bool) -> u64 {
            return select(c, f0(x), 0x3ff8000000000000)
        }

        fn f0(p0: u64) -> u64 {
            return xor(p0, 0x8000000000000000)
        }
    "#]],
    );
}
