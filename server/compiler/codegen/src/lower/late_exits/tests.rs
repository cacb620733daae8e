use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn a_return_of_what_the_loop_read_becomes_a_break() {
    let text = "
        fn f(counter: ptr<shared, u32>) -> u32 {
            loop {
                let seen = atomic_load(counter)
                if gt(seen, 9) { return seen }
            }
        }";
    check(
        "late_returns",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(counter: ptr<shared, u32>) -> u32 {
            var x0: bool = false
            var x1: u32 = 0
            L0: loop {
                let v0 = atomic_load(counter)
                if gt(v0, 9) {
                    x0 = true
                    x1 = v0
                    break L0
                }
            }
            if x0 {
                return x1
            }
        }
    "#]],
    );
}

#[test]
fn a_break_after_a_read_waits_for_the_top_of_the_loop() {
    let text = "
        fn f(counter: ptr<shared, u32>) -> u32 {
            var seen: u32
            loop {
                seen = atomic_load(counter)
                if gt(seen, 9) { break }
            }
            return seen
        }";
    check(
        "late_breaks",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(counter: ptr<shared, u32>) -> u32 {
            var seen: u32 = 0
            var x0: bool = false
            L0: loop {
                if x0 {
                    break L0
                }
                seen = atomic_load(counter)
                if gt(seen, 9) {
                    x0 = true
                    continue L0
                }
            }
            return seen
        }
    "#]],
    );
}
