use crate::lower::tests::check;
use expect_test::expect;

const KERNEL: &str = "kernel k() workgroup(64) { subgroup_barrier() }";

#[test]
fn a_small_subgroup_only_orders_its_memory() {
    check(
        "subgroup_barriers",
        "vulkan1.1 SubgroupSize:8",
        KERNEL,
        expect![[r#"
            kernel k() workgroup(64) {
                subgroup_fence()
            }
        "#]],
    );
}

#[test]
fn a_large_subgroup_waits() {
    check(
        "subgroup_barriers",
        "vulkan1.1 SubgroupSize:32-64",
        KERNEL,
        expect![[r#"
            kernel k() workgroup(64) {
                SubgroupBarrier()
            }
        "#]],
    );
}

#[test]
fn a_subgroup_of_unknown_size_decides_as_it_runs() {
    check(
        "subgroup_barriers",
        "vulkan1.1 GroupNonUniform",
        KERNEL,
        expect![[r#"
            @builtin(SubgroupSize) global g0: ptr<(input), u32, read>

            kernel k() workgroup(64) {
                let v0 = g0.*
                if gt(v0, 16) {
                    if gt(v0, 32) {
                        SubgroupBarrier()
                    } else {
                        SubgroupBarrier()
                    }
                } else {
                    subgroup_fence()
                }
            }
        "#]],
    );
}
