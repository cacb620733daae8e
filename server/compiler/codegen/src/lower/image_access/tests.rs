use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn an_image_that_is_only_written_gets_that_access() {
    let text = "
        kernel k(texels: image<1d, f32, storage>) workgroup(1) { image_store(texels, 0, 1) }";
    check(
        "image_access",
        "opencl1.2 ImageBasic",
        text,
        expect![[r#"
        @argument(0) global texels: image<1d, f32, storage, write>

        kernel k() workgroup(1) {
            image_store(texels, 0, 1.0)
        }
    "#]],
    );
}
