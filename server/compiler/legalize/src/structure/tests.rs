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
    expect![[r#"
        fn main() {
            var x0 = undefined<u32>()
            label()
            x0 = 0
            branch(u32(1))
            label()
            let v0 = x0
            let v1 = add(v0, v0)
            let v2 = lt(v0, 1)
            merge(u32(3), u32(2))
            branch_if(v2, u32(2), u32(3))
            label()
            x0 = add(v0, 1)
            branch(u32(1))
            label()
            let _ = mul(v1, v1)
        }
    "#]]
    .assert_eq(&after("import", "vulkan", &module));
    expect![[r#"
        fn main() {
            var x0 = undefined<u32>()
            var x1 = undefined<u32>()
            x0 = 0
            L0: loop {
                let v0 = x0
                x1 = add(v0, v0)
                if not(lt(v0, 1)) {
                    break L0
                }
                x0 = add(v0, 1)
            }
            let v1 = x1
            let _ = mul(v1, v1)
        }
    "#]]
    .assert_eq(&after("structure", "vulkan", &module));
}

#[test]
fn a_loop_with_two_ways_in_is_refused() {
    let body = "OpBranchConditional %yes %a %b %a = OpLabel OpBranch %b
        %b = OpLabel OpBranchConditional %yes %a %end %end = OpLabel";
    let module = shader("", "%yes = OpConstantTrue %bool", body);
    expect![
        "refused: in the function `main`: the module is malformed: a loop has more than one way in"
    ]
    .assert_eq(&after("structure", "vulkan", &module));
}

#[test]
fn a_switch_on_a_signed_selector_converts_it_first() {
    let body = "%local = OpVariable %ints Function %x = OpLoad %int %local
        OpSelectionMerge %end None OpSwitch %x %end -1 %case
        %case = OpLabel OpStore %local %x OpBranch %end %end = OpLabel";
    let module = shader(
        "",
        "%int = OpTypeInt 32 1 %ints = OpTypePointer Function %int",
        body,
    );
    expect![[r#"
        fn main() {
            var x0 = undefined<i32>()
            let v0 = x0
            switch cast<u32>(v0) {
                case 0xffffffff {
                    x0 = v0
                }
                default {
                }
            }
        }
    "#]]
    .assert_eq(&after("structure", "vulkan", &module));
}
