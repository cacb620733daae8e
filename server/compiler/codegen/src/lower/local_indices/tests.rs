use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn an_index_is_made_absolute_and_a_vector_is_loaded_whole() {
    let text = "
        fn f(i: u32) -> f32 {
            var all: array<3, vec<2, f32>>
            return all[i][i]
        }";
    check(
        "local_indices",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(i: u32) -> f32 {
            var all: array<3, vec<2, f32>>
            let v0 = all[GLSL.SAbs<u32>(i)]
            return v0[i]
        }
    "#]],
    );
}
