use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn a_function_is_copied_for_each_buffer() {
    let text = "
        kernel k(a: buffer<u32>, b: buffer<u32>) workgroup(1) {
            clear(&a[1])
            clear(&a[2])
            clear(&b[3])
        }
        fn clear(p: ptr<global, u32>) { p.* = 0 }";
    check(
        "specialize",
        "vulkan1.1",
        text,
        expect![[r#"
        @set(0) @binding(0) global a: buffer<u32>
        @set(0) @binding(1) global b: buffer<u32>

        kernel k() workgroup(1) {
            clear(1)
            clear(2)
            clear_1(3)
        }

        fn clear(p: u32) {
            a[p] = 0
        }

        fn clear_1(p: u32) {
            b[p] = 0
        }
    "#]],
    );
}
