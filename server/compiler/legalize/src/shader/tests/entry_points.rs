use super::{kir, module, with_block};
use expect_test::expect;

/// Its members are declared out of order.
fn with_push_constants() -> String {
    with_block(
        r#"OpDecorate %data Binding 3 OpDecorate %data DescriptorSet 0 OpMemberDecorate %Block 0 Offset 0
        OpName %Push "Push" OpMemberName %Push 0 "count" OpMemberName %Push 1 "scale"
        OpDecorate %Push Block OpMemberDecorate %Push 0 Offset 4 OpMemberDecorate %Push 1 Offset 0"#,
        "%Block = OpTypeStruct %u32 %Push = OpTypeStruct %u32 %f32
        %to_push = OpTypePointer PushConstant %Push %push = OpVariable %to_push PushConstant
        %to_u32 = OpTypePointer PushConstant %u32",
        "%count = OpAccessChain %to_u32 %push %zero %value = OpLoad %u32 %count",
    )
}

#[test]
fn push_constants_are_the_last_uniform_block_on_opengl() {
    expect![[r#"
        type S0 = struct { m0: u32 }
        type S1 = struct { m0: f32, m1: u32 }

        @relaxed
        kernel main(@binding(3) data: block<S0>, @binding(4) Push: uniform<S1>) workgroup(1) {
            f0(Push)
        }

        fn f0(Push: uniform<S1>) {
            let _ = Push.m1
        }
    "#]]
    .assert_eq(&kir("opengl", &with_push_constants()));
}

#[test]
fn push_constants_are_arguments_on_opencl() {
    expect![[r#"
        type S0 = struct { m0: f32, m1: u32 }
        type S1 = struct { m0: u32 }
        type S2 = struct { f0: f32, f1: u32 }

        var _g18: S0 = undefined<S0>()

        @relaxed
        kernel main(data: block<S1>, count: u32, scale: f32) workgroup(1) {
            _g18 = make<S2>(scale, count)
            f0()
        }

        fn f0() {
            let _ = _g18.m1
        }
    "#]]
    .assert_eq(&kir("opencl", &with_push_constants()));
}

/// `%data` and `%other` have one binding, and `%other` has these decorations.
fn with_shared_binding(decorations: &[&str]) -> String {
    let stated = decorations
        .iter()
        .map(|it| format!("OpDecorate %other {it} "));
    with_block(
        &format!(
            r#"OpName %other "other" OpDecorate %Other Block OpMemberDecorate %Block 0 Offset 0
            OpMemberDecorate %Other 0 Offset 0 {}"#,
            stated.collect::<String>()
        ),
        "%Block = OpTypeStruct %u32 %Other = OpTypeStruct %f32
        %to_other = OpTypePointer StorageBuffer %Other %other = OpVariable %to_other StorageBuffer",
        "%word = OpLoad %Block %data %float = OpLoad %Other %other",
    )
}

#[test]
fn opencl_resources_merge_blocks_that_share_a_binding() {
    expect![[r#"
        type S0 = struct { f0: u32 }
        type S1 = struct { f0: f32 }

        @relaxed
        kernel main(data: buffer<u32>) workgroup(1) {
            f0(data)
        }

        fn f0(data: buffer<u32>) {
            let _ = view<S0>(data)
            let _ = view<S1>(data)
        }
    "#]]
    .assert_eq(&kir("opencl", &with_shared_binding(&[])));
    expect!["refused: in the variable `data`: volatile memory cannot be retargeted to OpenCL: use atomics"].assert_eq(&kir("opencl", &with_shared_binding(&["Volatile"])));
}

#[test]
fn resource_decorations_hold_for_a_whole_binding_on_opengl() {
    let module = with_shared_binding(&["Coherent", "Restrict"]);
    expect![[r#"
        type S0 = struct { m0: u32 }
        type S1 = struct { m0: f32 }

        @relaxed
        kernel main(
            @binding(0) data: block<S0>,
            @binding(0) @overlaps @decorate("Restrict") @decorate("Coherent") other: block<S1>,
        ) workgroup(1) {
            f0(data, other)
        }

        fn f0(data: block<S0>, other: block<S1>) {
            let _ = data.*
            let _ = other.*
        }
    "#]]
    .assert_eq(&kir("vulkan", &module));
    expect![[r#"
        type S0 = struct { m0: u32 }
        type S1 = struct { m0: f32 }

        @relaxed
        kernel main(
            @binding(0) @decorate("Coherent") data: block<S0>,
            @binding(0) @overlaps @decorate("Coherent") other: block<S1>,
        ) workgroup(1) {
            f0(data, other)
        }

        fn f0(data: block<S0>, other: block<S1>) {
            let _ = data.*
            let _ = other.*
        }
    "#]]
    .assert_eq(&kir("opengl", &module));
}

#[test]
fn bindings_make_room_for_arrays_and_sets_on_opengl() {
    let mut annotations = String::new();
    for (name, set, binding) in [("array", 0, 0), ("covered", 0, 1), ("later", 1, 0)] {
        annotations += &format!(
            r#"OpName %{name} "{name}" OpDecorate %{name} DescriptorSet {set}
            OpDecorate %{name} Binding {binding} "#
        );
    }
    let module = module(
        "GLCompute",
        &annotations,
        "%Image = OpTypeImage %f32 2D 0 0 0 2 R32f %three = OpConstant %u32 3
        %Images = OpTypeArray %Image %three %to_images = OpTypePointer UniformConstant %Images
        %to_image = OpTypePointer UniformConstant %Image %later = OpVariable %to_image UniformConstant
        %covered = OpVariable %to_image UniformConstant %array = OpVariable %to_images UniformConstant",
        "",
    );
    expect![[r#"
        @relaxed
        kernel main(
            @binding(0) array: array<3, image<2d, f32, storage, r32f, not_depth>>,
            @binding(3) covered: image<2d, f32, storage, r32f, not_depth>,
            @binding(4) later: image<2d, f32, storage, r32f, not_depth>,
        ) workgroup(1) {
            f0()
        }

        fn f0() {
        }
    "#]]
    .assert_eq(&kir("opengl", &module));
}

#[test]
fn modes_are_kept_or_refused_by_name() {
    let module = |mode| {
        module(
            &format!("Fragment OpExecutionMode %main {mode}"),
            "",
            "",
            "",
        )
    };
    expect![[r#"
        @mode("EarlyFragmentTests")
        @relaxed
        fragment main() {
            f0()
        }

        fn f0() {
        }
    "#]]
    .assert_eq(&kir("vulkan", &module("EarlyFragmentTests")));
    expect!["refused: in the entry point `main`: Vulkan has no execution mode OriginLowerLeft"]
        .assert_eq(&kir("vulkan", &module("OriginLowerLeft")));
    expect!["refused: in the entry point `main`: the execution mode DenormFlushToZero cannot be retargeted"].assert_eq(&kir("vulkan", &module("DenormFlushToZero 16")));
}

#[test]
fn a_name_that_is_taken_falls_back_to_the_id() {
    let module = with_shared_binding(&[]);
    expect![[r#"
        type S0 = struct { m0: u32 }
        type S1 = struct { m0: f32 }

        @relaxed
        kernel main(@binding(0) data: block<S0>, @binding(0) @overlaps _g5: block<S1>) workgroup(1) {
            f0(data, _g5)
        }

        fn f0(data: block<S0>, _g5: block<S1>) {
            let _ = data.*
            let _ = _g5.*
        }
    "#]].assert_eq(&kir("vulkan", &module.replace("\"other\"", "\"data\"")));
}
