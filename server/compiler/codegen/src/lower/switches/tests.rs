use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn a_wide_selector_is_compared_with_each_value() {
    let text = "
        fn f(x: u64) -> u32 {
            switch x {
                case 1, 0x100000000 { return 7 }
            }
            return 0
        }";
    check(
        "switches",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(x: u64) -> u32 {
            let v0 = select(eq(x, 1), u32(2), u32(0))
            switch select(eq(x, 0x100000000), 2, v0) {
                case 2 {
                    return 7
                }
            }
            return 0
        }
    "#]],
    );
}
