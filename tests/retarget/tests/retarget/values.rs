//! What retargeted shaders compute where their interface or the width of a number is unusual.

use anyhow::{Context, Error, Result, ensure};
use spvc_drivers::{Binding, Driver, Resource};
use spvc_harness::{bytes, words};
use spvc_retarget::{Compiler, Module, request};

use crate::{contract, kept::glsl};

pub(crate) const DRIVERS: [(Driver, &str); 3] = [
    (Driver::SwiftShader, "vulkan1.0"),
    (Driver::Lavapipe, "vulkan1.3"),
    (Driver::Llvmpipe, "opengl"),
];

pub(crate) fn compile(
    compiler: &Compiler,
    stage: &str,
    source: &str,
    target: &str,
) -> Result<Module> {
    glsl(compiler, stage, source, target)?
        .map_err(Error::msg)
        .with_context(|| target.to_owned())
}

/// Runs one workgroup with `given` at binding 0, and checks that the buffer then holds `wanted`.
pub(crate) fn expect(module: &Module, driver: Driver, given: &[u32], wanted: &[u32]) -> Result<()> {
    let buffer = Binding::new(0, Resource::StorageBuffer, bytes(given));
    let found = module.dispatch(vec![buffer], [1; 3], driver)?;
    let found = words(&found[0]);
    ensure!(found == wanted, "{driver} gives {found:?}, not {wanted:?}");
    Ok(())
}

pub(crate) fn a_stage_reads_only_its_own_push_constants(compiler: &Compiler) -> Result<()> {
    let source = "layout(push_constant) uniform Own { layout(offset = 66) uint16_t a; uint8_t b[3]; uvec2 c; uint8_t d; };
        layout(binding = 0) buffer Data { uvec4 data; };
        void main() { data = uvec4(a, b[data.x], c.y, d); }";
    for (driver, target) in &DRIVERS[..2] {
        let module = compile(compiler, "compute", source, target)?;
        ensure!(contract::of(&module.words)?.contains("push constants 64..84"));
        let bindings = vec![
            Binding::new(0, Resource::StorageBuffer, bytes(&[2, 0, 0, 0])),
            Binding::new(0, Resource::Value, (0..84).collect()),
        ];
        let found = module.dispatch(bindings, [1; 3], *driver)?;
        ensure!(
            found[0] == bytes(&[0x4342, 70, 0x4f4e_4d4c, 80]),
            "{driver}: {:?}",
            found[0]
        );
    }
    Ok(())
}

pub(crate) fn blocks_share_a_binding_on_opengl(compiler: &Compiler) -> Result<()> {
    let source =
        "layout(binding = 0) buffer A { uint a[]; }; layout(binding = 0) buffer B { uvec2 b[]; };
        void main() { a[0] = a[1] + b[1].y; a[1] = a.length() * 10 + b.length(); }";
    let module = compile(compiler, "compute", source, "opengl")?;
    expect(
        &module,
        Driver::Llvmpipe,
        &[0, 1, 2, 3, 4, 5],
        &[4, 63, 2, 3, 4, 5],
    )?;

    let kernel = "kernel k(@binding(0) a: buffer<u32>, @binding(0) @overlaps b: buffer<vec<2, u32>, read>) workgroup(1) {
        a[0] = add(a[1], b[1][1]) }";
    let module = compiler.compile(request("kir", kernel, "opengl"))?;
    expect(&module, Driver::Llvmpipe, &[0, 1, 2, 3], &[4, 1, 2, 3])
}

pub(crate) fn a_binding_that_an_array_would_cover_moves_on_opengl(
    compiler: &Compiler,
) -> Result<()> {
    let source = "layout(binding = 0) buffer Several { uint x; } several[2]; layout(binding = 1) buffer One { uint y; };
        void main() { y = several[0].x * 10 + several[1].x; }";
    let vulkan = compile(compiler, "compute", source, "vulkan1.0 all")?;
    let module = compiler.compile(request("spirv", bytes(&vulkan.words), "opengl"))?;
    let parameters = module.reflection.entry_points[0].parameters.iter();
    let bindings: Vec<_> = parameters
        .filter_map(|it| Some(it.descriptor?.binding))
        .collect();
    ensure!(bindings == [0, 2], "{bindings:?}");
    let buffers = (0..3).map(|it| Binding::new(it, Resource::StorageBuffer, bytes(&[it + 3])));
    let found = module.dispatch(buffers.collect(), [1; 3], Driver::Llvmpipe)?;
    ensure!(found[2] == bytes(&[34]), "{found:?}");

    // In a source for OpenGL, the two are meant to be the same memory.
    let message = glsl(compiler, "compute", source, "opengl")?
        .err()
        .unwrap_or_default();
    ensure!(
        message.contains("another block has the binding 1 too"),
        "{message}"
    );
    Ok(())
}

pub(crate) fn a_constant_is_widened_in_every_version(compiler: &Compiler) -> Result<()> {
    let source = "layout(constant_id = 0) const uint M = 0x80000003u;
        layout(binding = 0) buffer Data { uint64_t x; uint y; u64vec2 z; };
        void main() { x *= M; y = uint16_t(M); z = u64vec2(uvec2(1, M)); }";
    let wanted = [6, 1, 3, 0, 1, 0, 0x8000_0003, 0];
    for (driver, target) in [(Driver::Lavapipe, "vulkan1.1 all")]
        .into_iter()
        .chain(DRIVERS)
    {
        let module = compile(compiler, "compute", source, target)?;
        expect(&module, driver, &[2, 0, 0, 0, 0, 0, 0, 0], &wanted)?;
    }
    Ok(())
}

pub(crate) fn halves_keep_their_matrices_and_their_rounding(compiler: &Compiler) -> Result<()> {
    let source = "layout(binding = 0) buffer Data { vec4 v; uint64_t n; };
        void main() { f16mat2 m = f16mat2(v); v.xy = vec2(determinant(m), inverse(m)[1].x); n += 1; }";
    let module = compile(compiler, "compute", source, "vulkan1.2 Float16")?;
    let words = |it: [f32; 4], n| [&it.map(f32::to_bits)[..], &[n, 0]].concat();
    expect(
        &module,
        Driver::Lavapipe,
        &words([1.0, 2.0, 3.0, 4.0], 0),
        &words([-2.0, 1.5, 3.0, 4.0], 1),
    )?;

    // RoundingModeRTZ for 32 bits. To nearest, 2^33 - 1 would be 2^33.
    let source = "#extension GL_EXT_spirv_intrinsics : require
        spirv_execution_mode(capabilities = [4468], 4463, 32);
        layout(binding = 0) buffer Data { uint64_t n; float f; }; void main() { f = float(n); }";
    let module = compile(compiler, "compute", source, "vulkan1.2 RoundingModeRTZ")?;
    expect(
        &module,
        Driver::Lavapipe,
        &[u32::MAX, 1, 0],
        &[u32::MAX, 1, 0x4fff_ffff],
    )
}

/// glslang writes these at widths that Vulkan has no instruction for, whatever the device's features.
pub(crate) fn bits_are_counted_at_every_width(compiler: &Compiler) -> Result<()> {
    let source = "layout(binding = 0) buffer Data { uint64_t wide; int found[8]; };
        void main() {
          int16_t narrow = int16_t(wide >> 32);
          found = int[](int(bitCount(wide)), int(findMSB(wide)), int(findLSB(wide)), int(findMSB(-int64_t(wide))),
            bitCount(narrow), findMSB(narrow), int(findMSB(uint8_t(narrow))), bitfieldReverse(narrow));
        }";
    let (given, wanted) = (
        [0, 0xff14, 0, 0, 0, 0, 0, 0, 0, 0],
        [0, 0xff14, 10, 47, 34, 47, 10, 7, 4, 0x28ff],
    );
    for (driver, target) in [(Driver::Lavapipe, "vulkan1.1 all")]
        .into_iter()
        .chain(DRIVERS)
    {
        let module = compile(compiler, "compute", source, target)?;
        expect(&module, driver, &given, &wanted)?;
    }
    Ok(())
}

pub(crate) fn volatile_local_memory_stays_volatile(compiler: &Compiler) -> Result<()> {
    let kernel = crate::interfaces::opencl(
        "kernel __attribute__((reqd_work_group_size(1, 1, 1))) void k(global int *p) {
           volatile local int flags[2]; flags[1] = 7; *p = flags[*p]; }",
    )?;
    let module = compiler.compile(request("spirv", kernel, "vulkan1.0"))?;
    let text = spvc_khronos::disassemble(&module.words)?;
    let volatile = text.lines().filter(|it| it.ends_with("Volatile"));
    ensure!(
        volatile.filter(|it| !it.contains("Decorate")).count() == 2,
        "{text}"
    );
    expect(&module, Driver::SwiftShader, &[1], &[7])
}

pub(crate) fn an_image_is_as_coherent_as_a_function_takes_it(compiler: &Compiler) -> Result<()> {
    let source = "layout(binding = 0) writeonly uniform image2D seen;
        layout(binding = 1) writeonly uniform image2D plain;
        void fill(coherent writeonly image2D it) { imageStore(it, ivec2(0), vec4(uint16_t(gl_LocalInvocationIndex))); }
        void main() { fill(seen); imageStore(plain, ivec2(0), vec4(0)); }";
    let facts = contract::of(&compile(compiler, "compute", source, "vulkan1.1 all,-Int16")?.words)?;
    let coherent: Vec<_> = facts.iter().filter(|it| it.contains("Coherent")).collect();
    ensure!(
        matches!(coherent[..], [only] if only.contains("Binding 0")),
        "{facts:#?}"
    );
    Ok(())
}
