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
    expect![[]].assert_eq(&after("import", "vulkan", &kernel("", RECORD, body)));
}

#[test]
fn doubles_become_integers_only_if_nothing_computes_with_them() {
    let declarations = "%f64 = OpTypeFloat 64 %doubles = OpTypePointer CrossWorkgroup %f64
        %half = OpConstant %f64 0.5";
    let with = |operation: &str| {
        let body = format!(
            "%p = OpBitcast %doubles %a %x = OpLoad %f64 %p %is = OpIEqual %bool %n %one
            %y = {operation} OpStore %p %y"
        );
        after("doubles", "vulkan", &kernel("", declarations, &body))
    };
    expect![[]].assert_eq(&with("OpSelect %f64 %is %x %half"));
    assert!(with("OpFAdd %f64 %x %half").contains("f64"));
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
    expect![[]].assert_eq(&with("NumSubgroups", "vulkan"));
    expect![[]].assert_eq(&with("NumSubgroups", "opencl"));
    expect![[]].assert_eq(&with("SubgroupEqMask", "vulkan"));
}

#[test]
fn a_variable_is_promoted_unless_its_address_is_used() {
    let body = "%holder = OpVariable %pointers Function %indexed = OpVariable %private Function
        OpStore %holder %a %p = OpLoad %global %holder
        %q = OpPtrAccessChain %private %indexed %n %x = OpLoad %u32 %q OpStore %p %x";
    let module = kernel("", "%pointers = OpTypePointer Function %global", body);
    expect![[]].assert_eq(&after("promote", "vulkan", &module));
}

#[test]
fn a_variable_may_hold_one_sampler() {
    let declarations = "%sampler = OpTypeSampler %samplers = OpTypePointer Function %sampler";
    let with = |more: &str| {
        let body = format!(
            "%holder = OpVariable %samplers Function OpStore %holder %s {more}
            %held = OpLoad %sampler %holder"
        );
        let module = with_arguments("", declarations, &["%sampler s", "%sampler t"], &body);
        after("promote", "vulkan", &module)
    };
    expect![[]].assert_eq(&with(""));
    expect![[]].assert_eq(&with("OpStore %holder %t"));
}

#[test]
fn what_the_passes_cannot_follow_is_refused() {
    let declarations = "%pointers = OpTypePointer CrossWorkgroup %global
        %wide = OpTypePointer CrossWorkgroup %u64 %holders = OpTypePointer Function %global
        %kept = OpVariable %global CrossWorkgroup %one
        %constant = OpTypePointer UniformConstant %u32 %fixed = OpVariable %constant UniformConstant %one";
    let refusals = [
        "%p = OpBitcast %pointers %a OpStore %p %b",
        "%p = OpConvertUToPtr %global %n",
        "%p = OpBitcast %wide %a %x = OpAtomicLoad %u64 %p %one %zero",
        "%unset = OpVariable %holders Function %p = OpLoad %global %unset OpStore %p %n",
        "OpStore %kept %n",
        "OpStore %fixed %n",
    ]
    .map(|body| {
        let names = r#"OpName %kept "kept" OpName %fixed "fixed""#;
        after("indices", "vulkan", &kernel(names, declarations, body))
    });
    expect![[]].assert_eq(&refusals.join("\n"));
}

#[test]
fn an_aggregate_is_moved_part_by_part() {
    let declarations = "%pair = OpTypeStruct %u8 %u32 %pairs = OpTypePointer CrossWorkgroup %pair";
    let body = "%from = OpBitcast %pairs %a %to = OpBitcast %pairs %b
        %x = OpLoad %pair %from Aligned 8 OpStore %to %x";
    let module = kernel("OpDecorate %pair CPacked", declarations, body);
    expect![[]].assert_eq(&after("aggregates", "vulkan", &module));
}

#[test]
fn a_copy_is_as_wide_as_its_addresses_are_known_to_be_aligned() {
    let body = "OpCopyMemorySized %a %b %eight
        %start_of_b = OpBitcast %bytes %b %odd = OpPtrAccessChain %bytes %start_of_b %n
        OpCopyMemorySized %a %odd %hundred";
    let declarations = "%eight = OpConstant %u32 8 %hundred = OpConstant %u32 100";
    expect![[]].assert_eq(&after("copies", "vulkan", &kernel("", declarations, body)));
}

#[test]
fn an_aligned_address_is_an_index_with_no_division() {
    let body = "%p = OpPtrAccessChain %global %a %n %q = OpPtrAccessChain %global %p %two
        %x = OpLoad %u32 %q
        %first = OpBitcast %bytes %b %r = OpPtrAccessChain %bytes %first %n
        %s = OpBitcast %global %r OpStore %s %x Aligned 2";
    expect![[]].assert_eq(&after("indices", "vulkan", &kernel("", "", body)));
}

#[test]
fn an_address_in_either_of_two_allocations_has_a_tag() {
    let body = "%is = OpIEqual %bool %n %one %next = OpPtrAccessChain %global %b %one
        %p = OpSelect %global %is %a %next %x = OpAtomicIAdd %u32 %p %one %zero %n";
    expect![[]].assert_eq(&after("indices", "vulkan", &kernel("", "", body)));
}

#[test]
fn a_constant_variable_is_laid_out_as_words() {
    let declarations = "%pair = OpTypeStruct %u8 %u32 %seven = OpConstant %u8 7
        %value = OpConstantComposite %pair %seven %two
        %pairs = OpTypePointer UniformConstant %pair %table = OpVariable %pairs UniformConstant %value
        %constant = OpTypePointer UniformConstant %u32
        %second = OpSpecConstantOp %constant InBoundsPtrAccessChain %table %zero %one";
    let module = kernel("", declarations, "%x = OpLoad %u32 %second OpStore %a %x");
    expect![[]].assert_eq(&after("indices", "vulkan", &module));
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
    expect![[]].assert_eq(&with(65));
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
    expect![[]].assert_eq(&text);
    expect![[]].assert_eq(&after("launch_sizes", "opencl", &module));
}
