use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn a_break_of_an_outer_loop_goes_through_a_flag() {
    let text = "
        fn f(done: bool) {
            outer: loop {
                loop {
                    if done { break outer }
                }
            }
        }";
    check(
        "exits",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(done: bool) {
            var x0: u32 = 0
            L0: loop {
                L1: loop {
                    if done {
                        x0 = 7
                        break L1
                    }
                }
                if eq(x0, 7) {
                    x0 = 0
                    break L0
                }
            }
        }
    "#]],
    );
}
