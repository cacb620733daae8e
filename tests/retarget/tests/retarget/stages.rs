//! What retargeted vertex and fragment stages draw.

use anyhow::{Result, ensure};
use spvc_drivers::{Driver, Job, Stage, Work};
use spvc_harness::run_job;
use spvc_retarget::Compiler;

use crate::{contract, kept::glsl, values::compile};

/// A triangle that covers the viewport.
const CORNERS: &str =
    "gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, 0, 1);";

/// Draws to an image of one pixel, and gives that pixel.
fn draw([vertex, fragment]: [Stage; 2], driver: Driver) -> Result<Vec<u8>> {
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
    Ok(run_job(driver, &job)?.pixels)
}

/// No driver here has `StorageInputOutput16`, so the stages are run with their 16-bit types, which
/// only their inputs and outputs have, changed to 32 bits.
pub(crate) fn stages_agree_on_16_bits(compiler: &Compiler) -> Result<()> {
    let varyings = |way| {
        format!(
            "layout(location = 0) {way} f16vec2 shade; layout(location = 1) flat {way} int16_t codes[2];"
        )
    };
    let vertex = varyings("out")
        + "void main() {"
        + CORNERS
        + "
          shade = f16vec2(0.5, 0.125) * float16_t(gl_Position.w + 1);
          codes = int16_t[](-7s, 300s);
        }";
    let fragment = varyings("in")
        + "layout(location = 0) out vec4 color;
        void main() { color = vec4(shade * 1.0hf, float(-codes[0]) / 255, float(codes[1] - 100s) / 255); }";
    let stage = |name, source| {
        let mut stage = compile(compiler, name, source, "vulkan1.2 StorageInputOutput16")?.stage();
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
    let stages = [stage("vertex", &vertex)?, stage("fragment", &fragment)?];
    let pixel = draw(stages, Driver::Lavapipe)?;
    ensure!(pixel == [255, 64, 7, 200], "{pixel:?}");
    Ok(())
}

pub(crate) fn halves_have_derivatives_and_are_interpolated(compiler: &Compiler) -> Result<()> {
    let vertex = format!(
        "layout(location = 0) out float16_t x; void main() {{ {CORNERS} x = float16_t(gl_Position.x); }}"
    );
    let fragment = "layout(location = 0) in float16_t x; layout(location = 0) out vec4 color;
        void main() { color = vec4(dFdx(x) / 8.0hf, fwidth(x) / 2.0hf, interpolateAtCentroid(x) + 1.0hf, 0); }";
    for target in [
        "vulkan1.1 InterpolationFunction",
        "vulkan1.1 InterpolationFunction,Float16",
    ] {
        let stages = [
            compile(compiler, "vertex", &vertex, target)?,
            compile(compiler, "fragment", fragment, target)?,
        ];
        let pixel = draw(stages.map(|it| it.stage()), Driver::Lavapipe)?;
        ensure!(pixel == [64, 255, 255, 0], "{target}: {pixel:?}");
    }
    let message = glsl(compiler, "fragment", fragment, "vulkan1.1 all")?
        .err()
        .unwrap_or_default();
    ensure!(
        message.contains("InterpolateAtCentroid` takes no input of 16 bits"),
        "{message}"
    );
    Ok(())
}

pub(crate) fn opengl_adds_the_first_instance_where_it_can(compiler: &Compiler) -> Result<()> {
    let vertex = format!(
        "layout(location = 0) out float x; void main() {{ {CORNERS} x = gl_InstanceIndex + 1; }}"
    );
    let fragment = "layout(location = 0) in float x; layout(location = 0) out vec4 color; void main() { color = vec4(x); }";
    let stages = [
        compile(compiler, "vertex", &vertex, "opengl DrawParameters")?,
        compile(compiler, "fragment", fragment, "opengl")?,
    ];
    ensure!(
        contract::of(&stages[0].words)?
            .iter()
            .any(|it| it.contains("BaseInstance"))
    );
    ensure!(draw(stages.map(|it| it.stage()), Driver::Llvmpipe)? == [255; 4]);
    Ok(())
}
