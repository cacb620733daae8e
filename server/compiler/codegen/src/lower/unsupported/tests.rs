use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn names_the_feature_and_the_line() {
    let text = "
        kernel k(x: buffer<u64>) workgroup(1) {
            x[0] = 1
            x[1] = atomic_add(&x[2], 1)
        }";
    check(
        "unsupported",
        "vulkan1.1",
        text,
        expect![[r#"
        line 3: a 64-bit atomic needs the feature Int64Atomics, which the target does not have
    "#]],
    );
}

#[test]
fn opengl_has_one_descriptor_set() {
    let text = "kernel k(@set(1) x: buffer<u32>) workgroup(1) {}";
    check(
        "unsupported",
        "opengl",
        text,
        expect![[r#"
        line 1: OpenGL has no descriptor sets: use set 0
    "#]],
    );
}
