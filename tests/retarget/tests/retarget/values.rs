//! What retargeted shaders compute where their interface, their nesting or their size is unusual.

use std::fmt::Write;

use anyhow::{Context, Error, Result, ensure};
use spvc_drivers::{Binding, Device, Driver, Job, Resource, Work};
use spvc_retarget::{Module, Rig, request};

use crate::{contract, kept::glsl};

const DRIVERS: [(Driver, &str); 3] = [
    (Driver::SwiftShader, "vulkan1.0"),
    (Driver::Lavapipe, "vulkan1.3"),
    (Driver::Llvmpipe, "opengl"),
];

fn compile(rig: &Rig, stage: &str, source: &str, target: &str) -> Result<Module> {
    glsl(rig, stage, source, target)?
        .map_err(Error::msg)
        .with_context(|| target.to_owned())
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|it| it.to_le_bytes()).collect()
}

/// Runs one workgroup on binding 0, and compares what it leaves there.
fn expect(
    rig: &mut Rig,
    module: &Module,
    driver: Driver,
    given: &[u32],
    wanted: &[u32],
) -> Result<()> {
    let buffer = Binding::new(0, Resource::StorageBuffer, bytes(given));
    let found = module.dispatch(vec![buffer], [1; 3], rig.device(driver)?)?;
    let found: Vec<_> = found[0]
        .as_chunks()
        .0
        .iter()
        .map(|it| u32::from_le_bytes(*it))
        .collect();
    ensure!(found == wanted, "{driver} gives {found:?}, not {wanted:?}");
    Ok(())
}

pub(crate) fn a_stage_reads_only_its_own_push_constants(rig: &mut Rig) -> Result<()> {
    let source = "layout(push_constant) uniform Own { layout(offset = 66) uint16_t a; uint8_t b[3]; uvec2 c; uint8_t d; };
        layout(binding = 0) buffer Data { uvec4 data; };
        void main() { data = uvec4(a, b[data.x], c.y, d); }";
    for (driver, target) in &DRIVERS[..2] {
        let module = compile(rig, "compute", source, target)?;
        ensure!(contract::of(&module.words)?.contains("push constants 64..84"));
        let bindings = vec![
            Binding::new(0, Resource::StorageBuffer, bytes(&[2, 0, 0, 0])),
            Binding::new(0, Resource::Value, (0..84).collect()),
        ];
        let found = module.dispatch(bindings, [1; 3], rig.device(*driver)?)?;
        ensure!(
            found[0] == bytes(&[0x4342, 70, 0x4f4e_4d4c, 80]),
            "{driver}: {:?}",
            found[0]
        );
    }
    Ok(())
}

pub(crate) fn blocks_share_a_binding_on_opengl(rig: &mut Rig) -> Result<()> {
    let source =
        "layout(binding = 0) buffer A { uint a[]; }; layout(binding = 0) buffer B { uvec2 b[]; };
        void main() { a[0] = a[1] + b[1].y; a[1] = a.length() * 10 + b.length(); }";
    let module = compile(rig, "compute", source, "opengl")?;
    expect(
        rig,
        &module,
        Driver::Llvmpipe,
        &[0, 1, 2, 3, 4, 5],
        &[4, 63, 2, 3, 4, 5],
    )?;

    let kernel = "kernel k(@binding(0) a: buffer<u32>, @binding(0) @overlaps b: buffer<vec<2, u32>, read>) workgroup(1) {
        a[0] = add(a[1], b[1][1]) }";
    let module = rig.compile(request("kir", kernel, "opengl"))?;
    expect(rig, &module, Driver::Llvmpipe, &[0, 1, 2, 3], &[4, 1, 2, 3])
}

pub(crate) fn a_binding_that_an_array_would_cover_moves_on_opengl(rig: &mut Rig) -> Result<()> {
    let source = "layout(binding = 0) buffer Several { uint x; } several[2]; layout(binding = 1) buffer One { uint y; };
        void main() { y = several[0].x * 10 + several[1].x; }";
    let vulkan = compile(rig, "compute", source, "vulkan1.0 all")?;
    let module = rig.compile(request("spirv", bytes(&vulkan.words), "opengl"))?;
    let parameters = module.reflection.entry_points[0].parameters.iter();
    let bindings: Vec<_> = parameters
        .filter_map(|it| Some(it.descriptor?.binding))
        .collect();
    ensure!(bindings == [0, 2], "{bindings:?}");
    let buffers = (0..3).map(|it| Binding::new(it, Resource::StorageBuffer, bytes(&[it + 3])));
    let found = module.dispatch(buffers.collect(), [1; 3], rig.device(Driver::Llvmpipe)?)?;
    ensure!(found[2] == bytes(&[34]), "{found:?}");
    Ok(())
}

pub(crate) fn a_constant_is_widened_in_every_version(rig: &mut Rig) -> Result<()> {
    let source = "layout(constant_id = 0) const uint M = 0x80000003u;
        layout(binding = 0) buffer Data { uint64_t x; uint y; u64vec2 z; };
        void main() { x *= M; y = uint16_t(M); z = u64vec2(uvec2(1, M)); }";
    let wanted = [6, 1, 3, 0, 1, 0, 0x8000_0003, 0];
    for (driver, target) in [(Driver::Lavapipe, "vulkan1.1 all")]
        .into_iter()
        .chain(DRIVERS)
    {
        let module = compile(rig, "compute", source, target)?;
        expect(rig, &module, driver, &[2, 0, 0, 0, 0, 0, 0, 0], &wanted)?;
    }
    Ok(())
}

pub(crate) fn halves_keep_their_matrices_and_their_rounding(rig: &mut Rig) -> Result<()> {
    let source = "layout(binding = 0) buffer Data { vec4 v; uint64_t n; };
        void main() { f16mat2 m = f16mat2(v); v.xy = vec2(determinant(m), inverse(m)[1].x); n += 1; }";
    let module = compile(rig, "compute", source, "vulkan1.2 Float16")?;
    let words = |it: [f32; 4], n| [&it.map(f32::to_bits)[..], &[n, 0]].concat();
    expect(
        rig,
        &module,
        Driver::Lavapipe,
        &words([1.0, 2.0, 3.0, 4.0], 0),
        &words([-2.0, 1.5, 3.0, 4.0], 1),
    )?;

    // RoundingModeRTZ for 32 bits. To nearest, 2^33 - 1 would be 2^33.
    let source = "#extension GL_EXT_spirv_intrinsics : require
        spirv_execution_mode(capabilities = [4468], 4463, 32);
        layout(binding = 0) buffer Data { uint64_t n; float f; }; void main() { f = float(n); }";
    let module = compile(rig, "compute", source, "vulkan1.2 RoundingModeRTZ")?;
    expect(
        rig,
        &module,
        Driver::Lavapipe,
        &[u32::MAX, 1, 0],
        &[u32::MAX, 1, 0x4fff_ffff],
    )
}

/// No driver here has `StorageInputOutput16`, so the stages are run with their 16-bit types, which
/// only their inputs and outputs have, changed to 32 bits.
pub(crate) fn stages_agree_on_16_bits(rig: &mut Rig) -> Result<()> {
    let varyings = |way| {
        format!(
            "layout(location = 0) {way} f16vec2 shade; layout(location = 1) flat {way} int16_t codes[2];"
        )
    };
    let vertex = varyings("out")
        + "void main() {
          gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, 0, 1);
          shade = f16vec2(0.5, 0.125) * float16_t(gl_Position.w + 1);
          codes = int16_t[](-7s, 300s);
        }";
    let fragment = varyings("in")
        + "layout(location = 0) out vec4 color;
        void main() { color = vec4(shade * 1.0hf, float(-codes[0]) / 255, float(codes[1] - 100s) / 255); }";
    let stage = |name, source| {
        let mut stage = compile(rig, name, source, "vulkan1.2 StorageInputOutput16")?.stage();
        let (mut at, mut narrow) = (5, 0);
        while let Some(&first) = stage.words.get(at) {
            // OpTypeInt and OpTypeFloat.
            if matches!(first & 0xffff, 21 | 22) && stage.words[at + 2] == 16 {
                (stage.words[at + 2], narrow) = (32, narrow + 1);
            }
            at += first as usize >> 16;
        }
        ensure!(
            narrow == 2,
            "the {name} stage has {narrow} types of 16 bits"
        );
        Ok(stage)
    };
    let (vertex, fragment) = (stage("vertex", &vertex)?, stage("fragment", &fragment)?);
    let work = Work::Draw {
        vertex,
        fragment,
        vertices: 3,
        attributes: Vec::new(),
        size: [1, 1],
    };
    let job = Job {
        work,
        bindings: Vec::new(),
        specialization: Vec::new(),
        runs: 1,
    };
    let pixel = rig.device(Driver::Lavapipe)?.run(&job)?.pixels;
    ensure!(pixel == [255, 64, 7, 200], "{pixel:?}");
    Ok(())
}

/// Each shape of nesting, as its text and the value that it gives an `x`, with `arms` as its depth.
fn nests(arms: u32) -> [(String, Box<dyn Fn(u32) -> u32>); 4] {
    let (mut chain, mut choices, mut inside, mut falling) =
        <(String, String, String, String)>::default();
    for arm in 0..arms {
        let _ = write!(
            chain,
            "if (x == {arm}) {{ y = {arm} * 3; if (x == 70) continue; }} else "
        );
        let _ = write!(choices, "x == {arm} ? x * {arm} : ");
        let _ = write!(inside, "if (x > {arm}) {{ y += 1; ");
        let _ = write!(falling, "case {arm}: y += 2; ");
    }
    let looped = "for (uint k = 0; k < 2; ++k) y += k; y += 100; }";
    inside += &(0..arms)
        .map(|it| if it % 50 == 0 { looped } else { "y += 100; }" })
        .collect::<String>();
    let loops = move |x: u32| {
        (0..arms)
            .filter(|it| it % 50 == 0 && arms - it <= x)
            .count() as u32
    };
    [
        (
            chain + "y = 1;",
            Box::new(move |x| match x {
                70 => x,
                _ if x < arms => x * 3,
                _ => 1,
            }),
        ),
        (
            format!("y = {choices} 1;"),
            Box::new(move |x| if x < arms { x * x } else { 1 }),
        ),
        (inside, Box::new(move |x| x.min(arms) * 101 + loops(x))),
        (
            format!("switch (x) {{ {falling} }}"),
            Box::new(move |x| arms.saturating_sub(x) * 2),
        ),
    ]
}

pub(crate) fn nesting_past_the_limit_of_kir_is_laid_out_in_a_row(rig: &mut Rig) -> Result<()> {
    const ARMS: u32 = 260;
    let given = [0, 1, 63, 64, 65, 70, 71, 200, ARMS - 1, ARMS, 5000];
    for (index, (nest, value)) in nests(ARMS).into_iter().enumerate() {
        let source = format!(
            "layout(binding = 0) buffer Data {{ uint data[]; }};
            void main() {{ for (int i = 0; i < data.length(); ++i) {{ uint x = data[i], y = 0; {nest} data[i] = uint16_t(y >> 16) << 16u | y; }} }}"
        );
        let (driver, target) = DRIVERS[index % 2];
        let module = compile(rig, "compute", &source, target)?;
        expect(rig, &module, driver, &given, &given.map(&value))
            .with_context(|| format!("shape {index}"))?;
    }
    Ok(())
}

pub(crate) fn a_table_past_one_instruction_names_the_limit(rig: &mut Rig) -> Result<()> {
    let entries: String = (1..65_536).map(|it| format!(",{}u", it % 7)).collect();
    let glsl = format!(
        "#version 450\nconst uint table[] = uint[](0u{entries}); layout(binding = 0) buffer B {{ uint x; }};
        void main() {{ x = table[x]; }}"
    );
    let problem = rig.client.compile(request("glsl", glsl, "vulkan")).err();
    let message = problem.map(|it| it.to_string()).unwrap_or_default();
    ensure!(
        message.contains("65536 elements at once, and the limit is 65532"),
        "{message}"
    );
    Ok(())
}
