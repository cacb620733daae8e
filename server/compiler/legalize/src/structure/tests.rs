use crate::testing::{after, shader};
use expect_test::expect;

#[test]
fn a_loop_with_a_phi_and_a_value_that_outlives_it() {
    let body = "OpBranch %head
        %head = OpLabel %i = OpPhi %u32 %zero %start %next %body
        %twice = OpIAdd %u32 %i %i %more = OpULessThan %bool %i %one
        OpLoopMerge %end %body None OpBranchConditional %more %body %end
        %body = OpLabel %next = OpIAdd %u32 %i %one OpBranch %head
        %end = OpLabel %late = OpIMul %u32 %twice %twice";
    let module = shader("", "", body);
    expect![].assert_eq(&after("import", "vulkan", &module));
    expect![].assert_eq(&after("structure", "vulkan", &module));
}

#[test]
fn a_loop_with_two_ways_in_is_refused() {
    let body = "OpBranchConditional %yes %a %b %a = OpLabel OpBranch %b
        %b = OpLabel OpBranchConditional %yes %a %end %end = OpLabel";
    let module = shader("", "%yes = OpConstantTrue %bool", body);
    expect![].assert_eq(&after("structure", "vulkan", &module));
}
