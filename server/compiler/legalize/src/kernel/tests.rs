//! One test for each pass, on small kernels in SPIR-V assembly.

use crate::testing::after;
use expect_test::expect;

/// A kernel `k` with two `global uint *` arguments, `%a` and `%b`, and a `uint`, `%n`.
fn kernel(annotations: &str, declarations: &str, body: &str) -> String {
    with_arguments(
        annotations,
        declarations,
        &["%global a", "%global b", "%u32 n"],
        body,
    )
}

/// Each argument is a type and a name.
fn with_arguments(annotations: &str, declarations: &str, arguments: &[&str], body: &str) -> String {
    let (mut names, mut types, mut parameters) = <(String, String, String)>::default();
    for (ty, name) in arguments.iter().filter_map(|it| it.split_once(' ')) {
        names += &format!(r#"OpName %{name} "{name}" "#);
        types += &format!("{ty} ");
        parameters += &format!("%{name} = OpFunctionParameter {ty} ");
    }
    format!(
        r#"OpCapability Addresses OpCapability Kernel OpCapability Int8 OpCapability Int64
        OpCapability Float64 %std = OpExtInstImport "OpenCL.std" OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k" OpName %k "k" {names} {annotations}
        %void = OpTypeVoid %bool = OpTypeBool %u8 = OpTypeInt 8 0 %u32 = OpTypeInt 32 0
        %u64 = OpTypeInt 64 0 %zero = OpConstant %u32 0 %one = OpConstant %u32 1
        %two = OpConstant %u32 2 %global = OpTypePointer CrossWorkgroup %u32
        %bytes = OpTypePointer CrossWorkgroup %u8 %private = OpTypePointer Function %u32
        {declarations} %signature = OpTypeFunction %void {types}
        %k = OpFunction %void None %signature {parameters} %start = OpLabel {body}
        OpReturn OpFunctionEnd"#
    )
}

const RECORD: &str = "%three = OpTypeVector %u32 3 %record = OpTypeStruct %u8 %three %u32
    %records = OpTypePointer CrossWorkgroup %record";

#[test]
fn pointer_arithmetic_counts_bytes_by_opencls_layout() {
    let body = "%first = OpBitcast %records %a
        %last = OpInBoundsPtrAccessChain %global %first %n %two
        %pair = OpExtInst %three %std vloadn %n %b 3
        %lane = OpCompositeExtract %u32 %pair 0 OpStore %last %lane Volatile";
    expect![[r#"
        fn k(a: (address), b: (address), n: u32) {
            store(offset<(address)>(offset<(address)>(a, n), u32(32)), load<vec<3, u32>>(offset<(address)>(b, n))[0])
        }
    "#]].assert_eq(&after("import", "vulkan", &kernel("", RECORD, body)));
}

#[test]
fn a_builtin_is_a_query_except_on_opencl() {
    let declarations = "%input = OpTypePointer Input %u32 %count = OpVariable %input Input";
    let with = |builtin: &str, target| {
        let annotations = format!("OpDecorate %count BuiltIn {builtin}");
        let module = kernel(
            &annotations,
            declarations,
            "%x = OpLoad %u32 %count OpStore %a %x",
        );
        after("kernel_builtins", target, &module)
    };
    expect![[r#"
        @id(0) const workgroup_size_x: u32 = 1
        @id(1) const workgroup_size_y: u32 = 1
        @id(2) const workgroup_size_z: u32 = 1

        fn k(a: (address), b: (address), n: u32) {
            let _ = workgroup_size_x
            let _ = workgroup_size_y
            let _ = workgroup_size_z
            let _ = allocation<(address)>()
            store(a, subgroup_count())
        }
    "#]]
    .assert_eq(&with("NumSubgroups", "vulkan"));
    expect![[r#"
        @id(0) const workgroup_size_x: u32 = 1
        @id(1) const workgroup_size_y: u32 = 1
        @id(2) const workgroup_size_z: u32 = 1

        @decorate("BuiltIn NumSubgroups") @decorate("Constant") @storage(input) var g0: u32

        fn k(a: (address), b: (address), n: u32) {
            let _ = workgroup_size_x
            let _ = workgroup_size_y
            let _ = workgroup_size_z
            let _ = allocation<(address)>()
            store(a, g0)
        }
    "#]]
    .assert_eq(&with("NumSubgroups", "opencl"));
    expect!["refused: in the function `k`: the built-in SubgroupEqMask cannot be retargeted"]
        .assert_eq(&with("SubgroupEqMask", "vulkan"));
}

#[test]
fn a_variable_is_promoted_unless_its_address_is_used() {
    let body = "%holder = OpVariable %pointers Function %indexed = OpVariable %private Function
        OpStore %holder %a %p = OpLoad %global %holder
        %q = OpPtrAccessChain %private %indexed %n %x = OpLoad %u32 %q OpStore %p %x";
    let module = kernel("", "%pointers = OpTypePointer Function %global", body);
    expect![[r#"
        @id(0) const workgroup_size_x: u32 = 1
        @id(1) const workgroup_size_y: u32 = 1
        @id(2) const workgroup_size_z: u32 = 1

        fn k(a: (address), b: (address), n: u32) {
            let _ = workgroup_size_x
            let _ = workgroup_size_y
            let _ = workgroup_size_z
            store(a, load<u32>(offset<(address)>(allocation<(address)>(), n)))
        }
    "#]]
    .assert_eq(&after("simplify", "vulkan", &module));
}

#[test]
fn what_the_passes_cannot_follow_is_refused() {
    let declarations = "%pointers = OpTypePointer CrossWorkgroup %global
        %constant = OpTypePointer UniformConstant %u32 %fixed = OpVariable %constant UniformConstant %one";
    let refusals = [
        "%p = OpConvertUToPtr %global %n OpStore %p %n",
        "%holder = OpBitcast %pointers %a %p = OpLoad %global %holder OpStore %p %n",
        "OpStore %fixed %n",
    ]
    .map(|body| {
        after(
            "indices",
            "vulkan",
            &kernel(r#"OpName %fixed "fixed""#, declarations, body),
        )
    });
    expect![[r#"
        refused: in the function `k`: a pointer is used that is not known to point into an argument or a variable
        refused: in the function `k`: a pointer that the host wrote into an argument is followed, which needs shared virtual memory
        refused: in the variable `fixed`: a constant is written to"#]].assert_eq(&refusals.join("\n"));
}

#[test]
fn an_aggregate_is_moved_part_by_part() {
    let declarations = "%pair = OpTypeStruct %u8 %u32 %pairs = OpTypePointer CrossWorkgroup %pair";
    let body = "%from = OpBitcast %pairs %a %to = OpBitcast %pairs %b
        %x = OpLoad %pair %from Aligned 8 OpStore %to %x";
    let module = kernel("OpDecorate %pair CPacked", declarations, body);
    expect![[r#"
        @id(0) const workgroup_size_x: u32 = 1
        @id(1) const workgroup_size_y: u32 = 1
        @id(2) const workgroup_size_z: u32 = 1

        fn k(a: (address), b: (address), n: u32) {
            let _ = workgroup_size_x
            let _ = workgroup_size_y
            let _ = workgroup_size_z
            let v0 = load<u8>(a)
            let v1 = load<u32>(offset<(address)>(a, u32(1)))
            store(b, v0)
            store(offset<(address)>(b, u32(1)), v1)
        }
    "#]]
    .assert_eq(&after("simplify", "vulkan", &module));
}

#[test]
fn a_copy_is_as_wide_as_its_addresses_are_known_to_be_aligned() {
    let body = "OpCopyMemorySized %a %b %eight
        %start_of_b = OpBitcast %bytes %b %odd = OpPtrAccessChain %bytes %start_of_b %n
        OpCopyMemorySized %a %odd %hundred";
    let declarations = "%eight = OpConstant %u32 8 %hundred = OpConstant %u32 100";
    expect![[r#"
        @id(0) const workgroup_size_x: u32 = 1
        @id(1) const workgroup_size_y: u32 = 1
        @id(2) const workgroup_size_z: u32 = 1

        fn k(a: (address), b: (address), n: u32) {
            let _ = workgroup_size_x
            let _ = workgroup_size_y
            let _ = workgroup_size_z
            store(a, load<vec<2, u32>>(b))
            let v0 = offset<(address)>(b, n)
            var x0: u32 = 0
            L0: loop {
                let v1 = x0
                if ge(v1, 100) {
                    break L0
                }
                store(offset<(address)>(a, v1), load<u8>(offset<(address)>(v0, v1)))
                x0 = add(v1, 1)
            }
        }
    "#]]
    .assert_eq(&after("copies", "vulkan", &kernel("", declarations, body)));
}

#[test]
fn an_aligned_address_is_an_index_with_no_division() {
    let body = "%p = OpPtrAccessChain %global %a %n %q = OpPtrAccessChain %global %p %two
        %x = OpLoad %u32 %q
        %first = OpBitcast %bytes %b %r = OpPtrAccessChain %bytes %first %n
        %s = OpBitcast %global %r OpStore %s %x Aligned 2";
    expect![[r#"
        @id(0) const workgroup_size_x: u32 = 1
        @id(1) const workgroup_size_y: u32 = 1
        @id(2) const workgroup_size_z: u32 = 1

        fn k(a: vec<2, u32>, b: vec<2, u32>, n: u32) {
            let _ = workgroup_size_x
            let _ = workgroup_size_y
            let _ = workgroup_size_z
            let _ = &resource<buffer<u32, read>>().*
            let v0 = &view<runtime_array<u32>>(resource<buffer<u32, read>>())[add(n, 2)]
            let v1 = v0.*
            let _ = &resource<buffer<u32>>().*
            let v2 = &view<runtime_array<u16>>(resource<buffer<u32>>())
            let v3 = shr_unchecked(n, 1)
            let v4 = &v2[v3]
            let v5 = &v2[add(v3, 1)]
            let v6 = bitcast<vec<2, u16>>(v1)
            v4.* = v6[0]
            v5.* = v6[1]
        }
    "#]]
    .assert_eq(&after("indices", "vulkan", &kernel("", "", body)));
}

#[test]
fn an_address_in_either_of_two_allocations_has_a_tag() {
    let body = "%is = OpIEqual %bool %n %one %next = OpPtrAccessChain %global %b %one
        %p = OpSelect %global %is %a %next %x = OpAtomicIAdd %u32 %p %one %zero %n";
    expect![[r#"
        @id(0) const workgroup_size_x: u32 = 1
        @id(1) const workgroup_size_y: u32 = 1
        @id(2) const workgroup_size_z: u32 = 1

        fn k(a: vec<2, u32>, b: vec<2, u32>, n: u32) {
            let _ = workgroup_size_x
            let _ = workgroup_size_y
            let _ = workgroup_size_z
            let v0 = select(eq(n, 1), a, make<vec<2, u32>>(4, 1))
            let v1 = v0[0]
            let v2 = v0[1]
            var x0 = undefined<u32>()
            switch v2 {
                case 2 {
                    let _ = &resource<buffer<u32>>().*
                    let _ = &view<runtime_array<u32>>(resource<buffer<u32>>())
                    let v3 = &view<runtime_array<u32>>(resource<buffer<u32>>())[shr_unchecked(v1, 2)]
                    x0 = atomic_add(v3, n)
                }
                case 1 {
                    let _ = &resource<buffer<u32>>().*
                    let _ = &view<runtime_array<u32>>(resource<buffer<u32>>())
                    let v4 = &view<runtime_array<u32>>(resource<buffer<u32>>())[shr_unchecked(v1, 2)]
                    x0 = atomic_add(v4, n)
                }
            }
            let _ = x0
        }
    "#]]
    .assert_eq(&after("indices", "vulkan", &kernel("", "", body)));
}

#[test]
fn a_constant_variable_is_laid_out_as_words() {
    let declarations = "%pair = OpTypeStruct %u8 %u32 %seven = OpConstant %u8 7
        %value = OpConstantComposite %pair %seven %two
        %pairs = OpTypePointer UniformConstant %pair %table = OpVariable %pairs UniformConstant %value
        %constant = OpTypePointer UniformConstant %u32
        %second = OpSpecConstantOp %constant InBoundsPtrAccessChain %table %zero %one";
    let module = kernel("", declarations, "%x = OpLoad %u32 %second OpStore %a %x");
    expect![[r#"
        @id(0) const workgroup_size_x: u32 = 1
        @id(1) const workgroup_size_y: u32 = 1
        @id(2) const workgroup_size_z: u32 = 1

        fn k(a: vec<2, u32>, b: vec<2, u32>, n: u32) {
            let _ = workgroup_size_x
            let _ = workgroup_size_y
            let _ = workgroup_size_z
            let _ = &resource<buffer<u32>>().*
            view<runtime_array<u32>>(resource<buffer<u32>>())[0] = 2
        }
    "#]]
    .assert_eq(&after("indices", "vulkan", &module));
}

#[test]
fn an_address_may_be_in_64_allocations() {
    let with = |count: usize| {
        let variables = (0..count).map(|it| format!("%v{it} = OpVariable %private Function "));
        let choices =
            (1..count).map(|it| format!("%p{it} = OpSelect %private %is %p{} %v{it} ", it - 1));
        let (variables, choices) = (String::from_iter(variables), String::from_iter(choices));
        let body = format!(
            "{variables} %is = OpIEqual %bool %n %one %p0 = OpCopyObject %private %v0 {choices}
            OpStore %p{} %n",
            count - 1
        );
        after("indices", "vulkan", &kernel("", "", &body))
    };
    assert_eq!(with(64).matches("case").count(), 64);
    expect!["refused: in the function `k`: a pointer may point into too many arguments and variables: the limit is 64"].assert_eq(&with(65));
}

#[test]
fn an_entry_point_takes_what_the_host_binds() {
    let declarations = format!(
        "{RECORD} %by_value = OpTypePointer Function %record %local = OpTypePointer Workgroup %u32
        %own = OpSpecConstant %u32 5 %buffers = OpConstant %u32 0x200"
    );
    let annotations = "OpDecorate %settings FuncParamAttr ByVal OpDecorate %own SpecId 6";
    let arguments = [
        "%global out",
        "%local tile",
        "%by_value settings",
        "%global unused",
    ];
    let body = "OpStore %tile %own OpMemoryBarrier %one %buffers OpStore %out %one";
    let module = with_arguments(annotations, &declarations, &arguments, body);
    let words = spvc_khronos::assemble(&module, "spv1.3".parse().unwrap()).unwrap();
    let target = spvc_codegen::Target::new("vulkan", None, []).unwrap();
    let program = crate::Legalized::import(&words, &target, true)
        .unwrap()
        .program;
    // The kernel's own function follows, and is mostly the copy of `settings`.
    let text = program.to_kir();
    expect![[r#"
        @id(6) const _g7: u32 = 5
        @id(7) const workgroup_size_x: u32 = 1
        @id(8) const workgroup_size_y: u32 = 1
        @id(9) const workgroup_size_z: u32 = 1
        @id(10) const tile_bytes: u32 = 16384
        const s0 = add(tile_bytes, 3)
        const s1 = div_unchecked(s0, 4)

        type S0 = struct { m0: u8, m1: vec<3, u32>, @offset(32) m2: u32 }

        shared tile: array<s1, u32>

        kernel k(
            @decorate("Coherent") out: buffer<u32>,
            settings: S0,
            unused: buffer<u32, read>,
        ) workgroup(workgroup_size_x, workgroup_size_y, workgroup_size_z) {
            let v0 = _g7
            tile[0] = v0
            spirv("OpMemoryBarrier", 1, 72)
            view<runtime_array<u32>>(out)[0] = 1
        }
    "#]]
    .assert_eq(&text);
    expect!["refused: in the entry point `k`: a `local` pointer as an argument cannot be retargeted to OpenCL"].assert_eq(&after("launch_sizes", "opencl", &module));
}
