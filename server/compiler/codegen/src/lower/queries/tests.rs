use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn an_id_is_loaded_and_a_size_is_a_constant() {
    let text = "kernel k(out: buffer<u32>) workgroup(8, 4) { out[global_id(0)] = group_size(1) }";
    check(
        "specialize",
        "vulkan1.1",
        text,
        expect![[r#"
            @set(0) @binding(0) global out: buffer<u32>
            @builtin(GlobalInvocationId) global g0: ptr<(input), vec<3, u32>, read>

            kernel k() workgroup(8, 4) {
                let v0 = &out.*
                let v1 = g0.*
                v0[v1[0]] = 4
            }
        "#]],
    );
}
