use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn plain_values_are_push_constants() {
    let text = "kernel k(out: buffer<u32>, a: u32, b: u32) workgroup(1) { out[a] = b }";
    check(
        "specialize",
        "vulkan1.1",
        text,
        expect![[r#"
        type S0 = struct { f0: u32, f1: u32 }

        global k: ptr<(values), S0, read>
        @set(0) @binding(0) global out: buffer<u32>

        kernel k() workgroup(1) {
            let v0 = k.f0
            let v1 = k.f1
            out[v0] = v1
        }
    "#]],
    );
}

#[test]
fn a_measured_opencl_buffer_gets_a_length_argument() {
    let text = "kernel k(out: buffer<u32>, a: u32) workgroup(1) { out[a] = len(out) }";
    check(
        "specialize",
        "opencl1.2",
        text,
        expect![[r#"
        @argument(0) global out: buffer<u32>
        @argument(2) global out_1: u32
        @argument(1) global a: u32

        kernel k() workgroup(1) {
            out[a] = out_1
        }
    "#]],
    );
}
