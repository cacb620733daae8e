use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn each_measured_buffer_becomes_a_variable() {
    let text = "
        kernel k(all: array<2, buffer<u32>>, out: buffer<u32>) workgroup(1) {
            out[0] = len(all[out[1]])
        }";
    check(
        "buffer_arrays",
        "opengl",
        text,
        expect![[r#"
        @set(0) @binding(0) global all: buffer<u32>
        @set(0) @binding(2) global out: buffer<u32>
        @set(0) @binding(1) global all_1: buffer<u32>

        kernel k() workgroup(1) {
            let v0 = &out[0]
            let v1 = out[1]
            var x0 = undefined<u32>()
            switch v1 {
                default {
                    x0 = len(all)
                }
                case 1 {
                    x0 = len(all_1)
                }
            }
            v0.* = x0
        }
    "#]],
    );
}
