use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn a_byte_is_stored_into_its_word_by_atomics() {
    let text = "kernel k(bytes: buffer<u8>) workgroup(1) { bytes[5] = 7 }";
    check(
        "memory",
        "vulkan1.1",
        text,
        expect![[r#"
        type S0 = struct { f0: runtime_array<u32> }

        @set(0) @binding(0) global bytes: buffer<S0>

        kernel k() workgroup(1) {
            let v0 = &bytes.f0[1]
            let _ = atomic_and(v0, 0xffff07ff)
            let _ = atomic_or(v0, 1792)
        }
    "#]],
    );
}

#[test]
fn opencl_reaches_a_field_by_its_offset() {
    let text = "
        kernel k(pairs: buffer<struct { a: u32, b: f32 }>) workgroup(1) { pairs[3].b = 1.5 }";
    check(
        "memory",
        "opencl1.2",
        text,
        expect![[r#"
            @argument(0) global pairs: ptr<global, u32>

            kernel k() workgroup(1) {
                let v0 = pointer_add<ptr<global, f32>>(pointer_cast<ptr<global, f32>>(pairs), u64(7))
                store_aligned(4, v0, f32(1.5))
            }
        "#]],
    );
}
