use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn names_the_feature_and_the_line() {
    let text = "
        kernel k(x: buffer<u32>) workgroup(1) {
            x[0] = 1
            x[1] = cast<u32>(sqrt(cast<f64>(x[2])))
        }";
    check(
        "unsupported",
        "vulkan1.1",
        text,
        expect![[r#"
        line 3: f64 needs the feature Float64, which the target does not have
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
