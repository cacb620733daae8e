use super::{module, with_block};
use crate::testing::after;
use expect_test::expect;

#[test]
fn shapes_orders_members_by_offset() {
    let module = with_block(
        "OpMemberDecorate %Block 0 Offset 8 OpMemberDecorate %Block 1 Offset 0",
        "%Block = OpTypeStruct %u32 %f32 %to_u32 = OpTypePointer StorageBuffer %u32",
        "%first = OpAccessChain %to_u32 %data %zero OpStore %first %one %whole = OpLoad %Block %data",
    );
    expect![[r#"
        type S0 = struct { f0: f32, @offset(8) f1: u32 }
        type S1 = struct { f0: u32, f1: f32 }

        fn f0() {
            resource<block<S0>>().f1 = 1
            let _ = f1(resource<block<S0>>().*)
        }

        fn f1(p0: S0) -> S1 {
            return make<S1>(p0.f1, p0.f0)
        }
    "#]]
    .assert_eq(&after("shapes", "vulkan", &module));
}

#[test]
fn shapes_gathers_a_column_of_a_row_major_matrix() {
    let module = with_block(
        "OpMemberDecorate %Block 0 Offset 0 OpMemberDecorate %Block 0 RowMajor
        OpMemberDecorate %Block 0 MatrixStride 16",
        "%matrix = OpTypeMatrix %vec2 3 %Block = OpTypeStruct %matrix
        %to_column = OpTypePointer StorageBuffer %vec2",
        "%column = OpAccessChain %to_column %data %zero %one %value = OpLoad %vec2 %column",
    );
    expect![[r#"
        type S0 = struct { f0: array<2, vec<3, f32>> }

        fn f0() {
            let v0 = &resource<block<S0>>().f0
            let v1 = &v0[0][1]
            let v2 = &v0[1][1]
            let _ = make<vec<2, f32>>(v1.*, v2.*)
        }
    "#]]
    .assert_eq(&after("shapes", "vulkan", &module));
}

#[test]
fn shapes_unpacks_vectors_whose_alignment_would_overlap_a_member() {
    let module = |offset| {
        with_block(
            &format!(
                "OpMemberDecorate %Inner 0 Offset 0 OpMemberDecorate %Block 0 Offset 0
                OpMemberDecorate %Block 1 Offset {offset}"
            ),
            "%Inner = OpTypeStruct %vec3 %Block = OpTypeStruct %Inner %u32
            %to_vec3 = OpTypePointer StorageBuffer %vec3",
            "%vector = OpAccessChain %to_vec3 %data %zero %zero %value = OpLoad %vec3 %vector",
        )
    };
    expect![[r#"
        type S0 = struct { f0: array<3, f32> }
        type S1 = struct { f0: S0, f1: u32 }

        fn f0() {
            let v0 = resource<block<S1>>().f0.f0
            let _ = make<vec<3, f32>>(v0[0], v0[1], v0[2])
        }
    "#]]
    .assert_eq(&after("shapes", "vulkan", &module(12)));
    expect![
        "refused: in the variable `data`: a member of a block starts in the padding of another"
    ]
    .assert_eq(&after("shapes", "vulkan", &module(8)));
}

#[test]
fn shapes_widens_and_splits_inputs_and_outputs() {
    let module = module(
        "Vertex %narrow %wide",
        r#"OpName %narrow "narrow" OpName %wide "wide""#,
        "%to_f16 = OpTypePointer Input %f16 %narrow = OpVariable %to_f16 Input
        %to_u64 = OpTypePointer Output %u64 %wide = OpVariable %to_u64 Output",
        "%half = OpLoad %f16 %narrow %long = OpConvertFToU %u64 %half OpStore %wide %long",
    );
    expect![[r#"
        @storage(input) var g0: f32
        @storage(output) var g1: vec<2, u32>

        fn f0() {
            g1 = bitcast<vec<2, u32>>(cast_unchecked<u64>(cast<f16>(g0)))
        }
    "#]]
    .assert_eq(&after("shapes", "vulkan", &module));
    let capable = "vulkan Int64 StorageInputOutput16";
    expect![[r#"
        @storage(input) var g0: f16
        @storage(output) var g1: u64

        fn f0() {
            g1 = cast_unchecked<u64>(g0)
        }
    "#]]
    .assert_eq(&after("shapes", capable, &module));
}

#[test]
fn physical_pointers_keep_their_declared_layout() {
    let module = module(
        "GLCompute",
        "OpMemberDecorate %Node 0 Offset 8",
        "%Node = OpTypeStruct %u64 %to_node = OpTypePointer PhysicalStorageBuffer %Node
        %to_u64 = OpTypePointer PhysicalStorageBuffer %u64 %address = OpConstant %u64 64",
        "%node = OpConvertUToPtr %to_node %address %next = OpAccessChain %to_u64 %node %zero
        %number = OpConvertPtrToU %u64 %next OpStore %next %number Aligned 8",
    );
    expect![[r#"
        type S0 = struct { @offset(8) f0: u64 }

        fn f0() {
            let v0 = &cast<ptr<physical, S0>>(u64(64)).f0
            v0.* = cast<u64>(v0)
        }
    "#]]
    .assert_eq(&after("physical_pointers", "vulkan", &module));
}

#[test]
fn interpolation_has_the_width_of_its_input() {
    let module = module(
        "Fragment %narrow",
        "",
        "%to_f16 = OpTypePointer Input %f16 %narrow = OpVariable %to_f16 Input",
        "%value = OpExtInst %f16 %glsl InterpolateAtCentroid %narrow",
    );
    expect![[r#"
        @storage(input) var g0: f32

        fn f0() {
            let _ = cast<f16>(spirv<f32>("GLSL.std.450.InterpolateAtCentroid", &g0))
        }
    "#]]
    .assert_eq(&after("interpolation", "vulkan", &module));
    let target = "vulkan StorageInputOutput16";
    expect!["refused: in the function `main`: `GLSL.std.450.InterpolateAtCentroid` takes no input of 16 bits: give it 32, or compile both stages without the feature StorageInputOutput16"].assert_eq(&after("interpolation", target, &module));
}

#[test]
fn interface_blocks_are_copied_member_by_member() {
    let module = module(
        "Vertex %output",
        "OpDecorate %Block Block OpMemberDecorate %Block 0 Location 0
        OpMemberDecorate %Block 1 Location 1",
        "%Block = OpTypeStruct %f32 %u32 %to_block = OpTypePointer Output %Block
        %output = OpVariable %to_block Output",
        "%whole = OpLoad %Block %output OpStore %output %whole",
    );
    expect![[r#"
        type S0 = struct { f0: f32, f1: u32 }

        @decorate("Block") @decorate("member 0 Location 0") @decorate("member 1 Location 1") @storage(output) var g0: S0

        fn f0() {
            let v0 = &g0
            let v1 = &v0.f0
            let v2 = &v0.f1
            let v3 = v1.*
            let v4 = v2.*
            let _ = make<S0>(v3, v4)
            let v5 = &g0
            let v6 = &v5.f0
            let v7 = &v5.f1
            v6.* = v3
            v7.* = v4
        }
    "#]].assert_eq(&after("interface_blocks", "vulkan", &module));
}

#[test]
fn texel_pointers_pass_through() {
    let module = module(
        "GLCompute",
        "",
        "%Image = OpTypeImage %u32 1D 0 0 0 2 R32ui %to_image = OpTypePointer UniformConstant %Image
        %image = OpVariable %to_image UniformConstant %to_texel = OpTypePointer Image %u32",
        "%texel = OpImageTexelPointer %to_texel %image %one %zero
        %old = OpAtomicIAdd %u32 %texel %one %zero %one",
    );
    expect![[r#"
        fn f0() {
            let v0 = spirv<u32>("OpImageTexelPointer", resource<image<1d, u32, storage, r32ui, not_depth>>(), 1, 0)
            let _ = spirv<u32>("OpAtomicIAdd", v0, 1, 0, 1)
        }
    "#]].assert_eq(&after("texel_pointers", "vulkan", &module));
}

#[test]
fn constant_indices_are_brought_into_range() {
    // The library's code for `UMax` folds only after the importer has read the index.
    let module = module(
        "GLCompute",
        "",
        "%nine = OpConstant %u32 9 %array = OpTypeArray %u32 %one
        %to_array = OpTypePointer Function %array %to_u32 = OpTypePointer Function %u32",
        "%local = OpVariable %to_array Function %index = OpExtInst %u32 %glsl UMax %one %nine
        %element = OpAccessChain %to_u32 %local %index OpStore %element %one",
    );
    expect![[r#"
        fn f0() {
            var x0 = undefined<array<1, u32>>()
            x0[9] = 1
        }
    "#]]
    .assert_eq(&after("texel_pointers", "opencl", &module));
    expect![[r#"
        fn f0() {
            var x0 = undefined<array<1, u32>>()
            x0[0] = 1
        }
    "#]]
    .assert_eq(&after("constant_indices", "opencl", &module));
}
