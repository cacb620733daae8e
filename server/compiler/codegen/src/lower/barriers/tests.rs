use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn with_no_buffer_access_before_it_a_barrier_orders_only_shared_memory() {
    let text = "
        kernel k(out: buffer<u32>) workgroup(2) {
            barrier()
            out[0] = 1
        }";
    check(
        "barriers",
        "vulkan1.1",
        text,
        expect![[r#"
        @set(0) @binding(0) global out: buffer<u32>

        kernel k() workgroup(2) {
            shared_barrier()
            out[0] = 1
        }
    "#]],
    );
}

#[test]
fn a_buffer_written_before_a_barrier_is_coherent() {
    let text = "
        kernel k(out: buffer<u32>) workgroup(2) {
            out[0] = 1
            barrier()
        }";
    check(
        "barriers",
        "vulkan1.1",
        text,
        expect![[r#"
        @set(0) @binding(0) @coherent global out: buffer<u32>

        kernel k() workgroup(2) {
            out[0] = 1
            barrier()
        }
    "#]],
    );
}
