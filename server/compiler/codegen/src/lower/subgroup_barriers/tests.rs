use crate::lower::tests::check;
use expect_test::expect;

const KERNEL: &str = "kernel k() workgroup(64) { subgroup_barrier() }";

#[test]
fn a_small_subgroup_only_orders_its_memory() {
    check(
        "subgroup_barriers",
        "vulkan1.1 SubgroupSize:8",
        KERNEL,
        expect![[""]],
    );
}

#[test]
fn a_large_subgroup_waits() {
    check(
        "subgroup_barriers",
        "vulkan1.1 SubgroupSize:32-64",
        KERNEL,
        expect![[""]],
    );
}

#[test]
fn a_subgroup_of_unknown_size_decides_as_it_runs() {
    check(
        "subgroup_barriers",
        "vulkan1.1 GroupNonUniform",
        KERNEL,
        expect![[""]],
    );
}
