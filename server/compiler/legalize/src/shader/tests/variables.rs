use super::{kir, module};
use crate::testing::after;
use expect_test::expect;

#[test]
fn unused_variables_stay_only_if_the_target_can_declare_them() {
    let module = module(
        "Vertex %base %attribute",
        r#"OpName %base "base" OpName %attribute "attribute"
        OpDecorate %base BuiltIn BaseVertex OpDecorate %attribute Location 2"#,
        "%to_i32 = OpTypePointer Input %i32 %base = OpVariable %to_i32 Input
        %attribute = OpVariable %to_i32 Input",
        "",
    );
    expect![[r#"
        @decorate("Location 2") @storage(input) var attribute: i32

        @relaxed
        vertex main() {
            let _ = &attribute
            f0()
        }

        fn f0() {
        }
    "#]]
    .assert_eq(&kir("vulkan", &module));
    expect![[r#"
        @decorate("BuiltIn BaseVertex") @storage(input) var base: i32
        @decorate("Location 2") @storage(input) var attribute: i32

        @relaxed
        vertex main() {
            let _ = &base
            let _ = &attribute
            f0()
        }

        fn f0() {
        }
    "#]]
    .assert_eq(&kir("vulkan DrawParameters", &module));
}

#[test]
fn grid_builtins_become_queries() {
    let module = module(
        "GLCompute %id",
        "OpDecorate %id BuiltIn GlobalInvocationId",
        "%uvec3 = OpTypeVector %u32 3 %to_uvec3 = OpTypePointer Input %uvec3
        %id = OpVariable %to_uvec3 Input %to_u32 = OpTypePointer Input %u32",
        "%lane = OpAccessChain %to_u32 %id %one %y = OpLoad %u32 %lane %sum = OpIAdd %u32 %y %one",
    );
    expect![[r#"
        @storage(input) var g0: vec<3, u32>

        fn f0() {
            let v0 = global_id(0)
            let v1 = global_id(1)
            let _ = make<vec<3, u32>>(v0, v1, global_id(2))
            let _ = add(v1, 1)
        }
    "#]]
    .assert_eq(&after("grid_builtins", "vulkan", &module));
    let stored = module.replace("%sum =", "OpStore %lane %one %sum =");
    expect!["refused: in the function `main`: a built-in input is used as memory"]
        .assert_eq(&after("grid_builtins", "vulkan", &stored));
}

#[test]
fn opengl_builtins_count_from_the_base_instance() {
    let module = module(
        "Vertex %instance %output",
        r#"OpName %instance "instance" OpName %output "output"
        OpDecorate %instance BuiltIn InstanceIndex OpDecorate %output Location 0"#,
        "%to_input = OpTypePointer Input %i32 %instance = OpVariable %to_input Input
        %to_output = OpTypePointer Output %i32 %output = OpVariable %to_output Output",
        "%value = OpLoad %i32 %instance OpStore %output %value",
    );
    expect![[r#"
        @decorate("Location 0") @storage(output) var output: i32
        @decorate("BuiltIn InstanceId") @storage(input) var instance: i32
        @decorate("BuiltIn BaseInstance") @storage(input) var gl_BaseInstance: i32

        @relaxed
        vertex main() {
            let _ = &output
            f0()
        }

        fn f0() {
            output = add(instance, gl_BaseInstance)
        }
    "#]]
    .assert_eq(&kir("opengl DrawParameters", &module));
}

#[test]
fn marks_reach_only_the_variable_that_a_function_is_given() {
    let module = module(
        "GLCompute",
        r#"OpName %marked "marked" OpName %plain "plain""#,
        "%to_u32 = OpTypePointer Workgroup %u32 %marked = OpVariable %to_u32 Workgroup
        %plain = OpVariable %to_u32 Workgroup %takes_pointer = OpTypeFunction %void %to_u32
        %write = OpFunction %void None %takes_pointer %pointer = OpFunctionParameter %to_u32
        %first = OpLabel OpStore %pointer %one Volatile OpReturn OpFunctionEnd",
        "OpStore %plain %one %call = OpFunctionCall %void %write %marked",
    );
    expect![[r#"
        shared plain: u32
        @decorate("Volatile") shared marked: u32

        @relaxed
        kernel main() workgroup(1) {
            f0()
        }

        fn f0() {
            plain = 1
            f1(&marked)
        }

        fn f1(p0: ptr<shared, u32>) {
            p0.* = 1
        }
    "#]]
    .assert_eq(&kir("vulkan", &module));
}

#[test]
fn uniform_locations_move_a_uniform_that_has_grown() {
    let module = module(
        "GLCompute",
        r#"OpName %wide "wide" OpName %next "next"
        OpDecorate %wide Location 0 OpDecorate %next Location 1"#,
        "%u64vec3 = OpTypeVector %u64 3 %to_wide = OpTypePointer UniformConstant %u64vec3
        %seven = OpConstant %u64 7 %initial = OpConstantComposite %u64vec3 %seven %seven %seven
        %wide = OpVariable %to_wide UniformConstant %initial
        %to_u32 = OpTypePointer UniformConstant %u32 %next = OpVariable %to_u32 UniformConstant",
        "",
    );
    expect![[r#"
        const c0 = make<array<2, vec<4, u32>>>(make<vec<4, u32>>(7, 0, 7, 0), make<vec<4, u32>>(7, 0, 7, 0))

        @decorate("Location 2") @storage(uniform) var wide: array<2, vec<4, u32>> = c0
        @decorate("Location 1") @storage(uniform) var next: u32

        @relaxed
        kernel main() workgroup(1) {
            let _ = &wide
            let _ = &next
            f0()
        }

        fn f0() {
        }
    "#]].assert_eq(&kir("opengl", &module));
}

#[test]
fn variable_decorations_of_a_nested_struct_must_be_inherited() {
    let module = |outer| {
        module(
            "Vertex %output",
            &format!(
                r#"OpName %output "output" OpDecorate %output Location 0 OpDecorate %Block Block
                OpMemberDecorate %Block 0 {outer} OpMemberDecorate %Inner 0 Flat"#
            ),
            "%Inner = OpTypeStruct %u32 %Block = OpTypeStruct %Inner
            %to_block = OpTypePointer Output %Block %output = OpVariable %to_block Output",
            "",
        )
    };
    expect![[r#"
        type S0 = struct { m0: u32 }
        type S1 = struct { m0: S0 }

        @decorate("Location 0") @decorate("Block") @decorate("member 0 Flat") @storage(output) var output: S1

        @relaxed
        vertex main() {
            let _ = &output
            f0()
        }

        fn f0() {
        }
    "#]].assert_eq(&kir("vulkan", &module("Flat")));
    expect!["refused: in the variable `output`: the decoration Flat of a nested struct's member cannot be retargeted"].assert_eq(&kir("vulkan", &module("Invariant")));
}

#[test]
fn the_entry_point_stores_initial_values_that_a_global_cannot_hold() {
    let module = module(
        "Vertex %output",
        r#"OpName %output "output" OpName %private "private" OpName %given "given"
        OpDecorate %output Location 0 OpDecorate %given SpecId 0"#,
        "%given = OpSpecConstant %u32 3 %to_private = OpTypePointer Private %u32
        %private = OpVariable %to_private Private %given
        %to_output = OpTypePointer Output %u32 %output = OpVariable %to_output Output %one",
        "%value = OpLoad %u32 %private",
    );
    expect![[r#"
        @id(0) const given: u32 = 3

        @decorate("Location 0") @storage(output) var output: u32
        var private: u32 = undefined<u32>()

        @relaxed
        vertex main() {
            let _ = &output
            initialize()
            f0()
        }

        fn initialize() {
            private = given
            output = 1
        }

        fn f0() {
            let _ = private
        }
    "#]]
    .assert_eq(&kir("vulkan", &module));
}

#[test]
fn varying_locations_refuses_doubles_that_grow_over_a_neighbour() {
    let with = |location: u32| {
        let module = format!(
            r#"OpCapability Shader OpCapability Float64 OpMemoryModel Logical GLSL450
            OpEntryPoint Vertex %main "main" %wide %next OpName %wide "wide"
            OpDecorate %wide Location 0 OpDecorate %next Location {location}
            %void = OpTypeVoid %signature = OpTypeFunction %void %f64 = OpTypeFloat 64
            %three = OpTypeVector %f64 3 %to_three = OpTypePointer Input %three %to_one = OpTypePointer Input %f64
            %wide = OpVariable %to_three Input %next = OpVariable %to_one Input
            %main = OpFunction %void None %signature %start = OpLabel
            %a = OpLoad %three %wide %b = OpLoad %f64 %next OpReturn OpFunctionEnd"#
        );
        after("varying_locations", "opengl", &module)
    };
    assert!(
        with(1).starts_with("refused: in the variable `wide`: as words"),
        "{}",
        with(1)
    );
    assert!(with(2).contains("array<2, vec<4, u32>>"));
}

#[test]
fn uniform_locations_moves_a_struct_whose_matrix_of_doubles_has_grown() {
    let module = r#"OpCapability Shader OpCapability Float64 OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %main "main" OpName %grown "grown" OpDecorate %grown Location 0 OpDecorate %next Location 1
        %void = OpTypeVoid %signature = OpTypeFunction %void %f64 = OpTypeFloat 64 %two = OpTypeVector %f64 2
        %matrix = OpTypeMatrix %two 2 %S = OpTypeStruct %matrix %to_s = OpTypePointer UniformConstant %S
        %to_one = OpTypePointer UniformConstant %f64
        %grown = OpVariable %to_s UniformConstant %next = OpVariable %to_one UniformConstant
        %main = OpFunction %void None %signature %start = OpLabel
        %a = OpLoad %S %grown %b = OpLoad %f64 %next OpReturn OpFunctionEnd"#;
    let text = after("specializations", "opengl", module);
    assert!(
        text.contains(r#"@decorate("Location 2") @storage(uniform) var grown"#),
        "{text}"
    );
}
