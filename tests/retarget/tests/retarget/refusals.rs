//! A construct that cannot be retargeted gets an error that names it.

use anyhow::{Result, bail, ensure};
use spvc_client::proto::CompileRequest;
use spvc_codegen::Target;
use spvc_harness::words;
use spvc_retarget::{Compiler, cases, request};

use crate::interfaces::opencl;

pub(crate) fn each_names_its_construct_and_place(compiler: &Compiler) -> Result<()> {
    let kernel = |source| anyhow::Ok(request("spirv", opencl(source)?, "vulkan"));
    let shader = |body: &str, target| {
        request(
            "glsl",
            format!("#version 460\n#extension GL_ARB_gpu_shader_int64 : require\n{body}"),
            target,
        )
    };
    let refused = [
        (
            kernel("kernel void forged(ulong address) { *(global int *)address = 1; }")?,
            "in the function `forged`: a pointer is used that is not known to point into",
        ),
        (
            kernel(
                "int again(int n) { return n ? again(n - 1) : 0; } kernel void k(global int *p) { *p = again(*p); }",
            )?,
            "in the function `again`: recursion",
        ),
        (
            kernel("int elsewhere(void); kernel void k(global int *p) { *p = elsewhere(); }")?,
            "the function `elsewhere` is declared but not defined",
        ),
        (
            shader(
                "#extension GL_KHR_shader_subgroup_arithmetic : require
                 layout(binding = 0) buffer B { double d; }; void main() { d = subgroupAdd(d); }",
                "vulkan GroupNonUniformArithmetic",
            ),
            "in the function `main`: a subgroup's `add` of doubles needs the feature Float64",
        ),
        (
            shader(
                "#extension GL_EXT_shader_atomic_int64 : require
                 layout(binding = 0) buffer B { uint64_t n; }; void main() { atomicAdd(n, 1ul); }",
                "vulkan",
            ),
            "in the function `main`: a 64-bit atomic needs the feature Int64Atomics",
        ),
        (
            shader(
                "layout(constant_id = 4) const uint64_t N = 1; layout(binding = 0) buffer B { uint64_t n; }; void main() { n = N; }",
                "vulkan",
            ),
            "the specialization constant 4 is a `u64`",
        ),
        (
            CompileRequest {
                stage: "geometry".into(),
                ..shader(
                    "layout(points) in; layout(points, max_vertices = 1) out; void main() { gl_Layer = int(uint64_t(gl_PrimitiveIDIn)); }",
                    "vulkan Geometry",
                )
            },
            "in the entry point `main`: the Geometry stage cannot be retargeted",
        ),
    ];
    let stated = |line: &str| {
        let module = format!(
            r#"OpCapability Kernel OpCapability Addresses OpCapability SubgroupDispatch
            OpCapability FPGAMemoryAttributesINTEL OpExtension "SPV_INTEL_fpga_memory_attributes"
            OpMemoryModel Physical32 OpenCL OpEntryPoint Kernel %k "k" {line}
            %void = OpTypeVoid %signature = OpTypeFunction %void
            %k = OpFunction %void None %signature %start = OpLabel OpReturn OpFunctionEnd"#
        );
        request("spirv", module, "vulkan")
    };
    let captured =
        "layout(location = 0, xfb_offset = 0) out u64vec3 wide; void main() { wide = u64vec3(1); }";
    let lost = [
        (
            stated("OpExecutionMode %k SubgroupsPerWorkgroup 8"),
            "the execution mode SubgroupsPerWorkgroup cannot",
        ),
        (
            stated("OpDecorate %k SinglepumpINTEL"),
            "the decoration Singlepump",
        ),
        (
            CompileRequest {
                stage: "vertex".into(),
                ..shader(captured, "vulkan TransformFeedback")
            },
            "in the variable `wide`: transform feedback captures this output",
        ),
        (
            shader(
                "layout(constant_id = 0) const uint N = 1; shared int tile[int((uint64_t(N) << 33) >> 32)]; void main() { tile[0] = 1; }",
                "vulkan",
            ),
            "in the variable `tile`: a size follows from a specialization constant",
        ),
    ];
    for (request, words) in refused.into_iter().chain(lost) {
        match compiler
            .client
            .compile(request)
            .err()
            .as_ref()
            .and_then(|it| it.problem())
        {
            Some(problem) if problem.status == 422 && problem.detail.contains(words) => {}
            other => bail!("expected {words:?}, found {other:?}"),
        }
    }

    let tracing = "#extension GL_EXT_ray_query : require\nvoid main() { rayQueryEXT query; rayQueryProceedEXT(query); }";
    let module = compiler
        .client
        .compile(shader(tracing, "vulkan all"))?
        .module;
    let message = compiler
        .try_compile(request("spirv", module, "opencl"))?
        .err()
        .unwrap_or_default();
    ensure!(
        message.contains("in the function `main`: `OpRayQueryProceedKHR` has no meaning in KIR"),
        "{message}"
    );
    Ok(())
}

/// The server validates a module before it imports it, but the importer must not rely on that.
pub(crate) fn damage_never_causes_a_panic(compiler: &Compiler) -> Result<()> {
    let targets = ["vulkan", "opencl"].map(|name| Target::new(name, None, []).expect("a target"));
    let (mut random, mut imported) = (fastrand::Rng::with_seed(3), 0);
    for path in cases::paths()? {
        let bytes = cases::modules(compiler, &path)?.remove(1);
        let sound = words(&bytes);
        for round in 0..100 {
            let (mut words, at) = (sound.clone(), random.usize(5..sound.len()));
            words[at] = match round % 3 {
                0 => sound[random.usize(..sound.len())],
                1 => random.u32(..sound[3]),
                _ => words[at] ^ 1 << random.u32(..32),
            };
            imported +=
                usize::from(spvc_legalize::retarget(&words, &targets[round % 2], false).is_ok());
        }
    }
    ensure!(
        (50..1000).contains(&imported),
        "{imported} of the damaged modules were imported"
    );
    Ok(())
}
