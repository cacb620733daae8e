use crate::lower::tests::check;
use expect_test::expect;

const TWO_VIEWS: &str = "
    kernel k(words: buffer<u32>, i: u32) workgroup(1) {
        view<runtime_array<vec<4, f32>>>(words)[i] = splat<vec<4, f32>>(view<runtime_array<f32>>(words)[i])
    }";

#[test]
fn each_element_type_gets_a_variable_at_the_binding() {
    check("views", "vulkan1.1", TWO_VIEWS, expect![]);
}

#[test]
fn on_opengl_a_buffer_with_two_views_stays_as_words() {
    check("views", "opengl", TWO_VIEWS, expect![]);
}
