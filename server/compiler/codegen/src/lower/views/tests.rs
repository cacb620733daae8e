use crate::lower::tests::check;
use expect_test::expect;

const TWO_VIEWS: &str = "
    kernel k(words: buffer<u32>, i: u32) workgroup(1) {
        view<runtime_array<vec<4, f32>>>(words)[i] = splat<vec<4, f32>>(view<runtime_array<f32>>(words)[i])
    }";

#[test]
fn each_element_type_gets_a_variable_at_the_binding() {
    check(
        "views",
        "vulkan1.1",
        TWO_VIEWS,
        expect![[r#"
        type S0 = struct { f0: u32 }

        global k: ptr<(values), S0, read>
        @set(0) @binding(0) global words: buffer<vec<4, f32>>
        @set(0) @binding(0) global words_1: buffer<f32>

        kernel k() workgroup(1) {
            let v0 = k.f0
            words[v0] = splat<vec<4, f32>>(words_1[v0])
        }
    "#]],
    );
}

#[test]
fn on_opengl_a_buffer_with_two_views_stays_as_words() {
    check(
        "views",
        "opengl",
        TWO_VIEWS,
        expect![[r#"
        type S0 = struct { f0: u32 }

        @set(0) @binding(1) global k: uniform<S0>
        @set(0) @binding(0) global words: buffer<u32>

        kernel k() workgroup(1) {
            let v0 = k.f0
            view<runtime_array<vec<4, f32>>>(words)[v0] = splat<vec<4, f32>>(view<runtime_array<f32>>(words)[v0])
        }
    "#]],
    );
}
