//! piglit's fragment tests of doubles, on OpenGL without Float64. Each takes its operands and its expected
//! value in uniforms that are in no block, and draws a colour that the test then checks.

use std::{collections::BTreeMap, fs};

use anyhow::{Context, Result, bail, ensure};
use spvc_client::proto::{CompileRequest, ShaderOptions};
use spvc_drivers::{Binding, Driver, Job, Resource, Work};
use spvc_harness::{corpora::fetch::debian_folder, run_job};

use crate::{Compiler, Module, Tally, Verdict, request};

const ROOT: &str = "usr/lib/x86_64-linux-gnu/piglit/generated_tests/spec";
const VERTEX: &str = "void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }";

/// Only the first `draws` draws of each test are run.
pub fn run(compiler: &Compiler, every: usize, draws: usize, driver: Driver) -> Result<Tally> {
    let mut paths = Vec::new();
    for set in ["arb_gpu_shader_fp64", "glsl-4.00"] {
        let folder = debian_folder(
            "piglit",
            &format!("{ROOT}/{set}/execution/built-in-functions"),
        )?;
        let files = fs::read_dir(folder)?.flatten();
        paths.extend(
            files
                .filter(|it| it.file_name().to_string_lossy().starts_with("fs-"))
                .map(|it| it.path()),
        );
    }
    paths.sort();
    let vertex = compiler.compile(stage("vertex", VERTEX))?;
    let mut tally = Tally::default();
    for path in paths.iter().step_by(every) {
        let text = fs::read_to_string(path)?;
        let section = |name| text.split_once(name)?.1.split("\n[").next();
        let (shader, script) = section("[fragment shader]")
            .zip(section("[test]"))
            .context("not a fragment test")?;
        let shader = shader
            .replace("gl_FragColor", "color")
            .replace("void main", "out vec4 color;\nvoid main");
        let verdict = match compiler.try_compile(stage("fragment", &shader))? {
            Ok(fragment) => match follow(script, [&vertex, &fragment], driver, draws) {
                Ok(()) => Verdict::Passed,
                Err(error) => Verdict::Wrong(format!("{error:#}")),
            },
            Err(reason) => Verdict::Refused(reason),
        };
        tally.add(path.file_stem().unwrap_or_default().display(), verdict);
    }
    Ok(tally)
}

fn stage(name: &str, text: &str) -> CompileRequest {
    CompileRequest {
        stage: name.into(),
        shader: Some(ShaderOptions {
            auto_map_locations: true,
            ..ShaderOptions::default()
        }),
        ..request("glsl", format!("#version 450\n{text}"), "opengl")
    }
}

fn follow(
    script: &str,
    [vertex, fragment]: [&Module; 2],
    driver: Driver,
    draws: usize,
) -> Result<()> {
    ensure!(
        fragment.reflection.emulated == ["Float64"],
        "doubles are not emulated"
    );
    let (mut uniforms, mut pixel, mut probes) = (BTreeMap::new(), Vec::new(), 0);
    for line in script.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["uniform", ty, name, ref values @ ..] => {
                let mut parameters = fragment.reflection.entry_points[0].parameters.iter();
                let location = parameters
                    .find(|it| it.name == name)
                    .and_then(|it| it.location);
                uniforms.insert(
                    name,
                    bindings(location.context("no location")?, ty, values)?,
                );
            }
            ["draw", ..] if probes == draws => break,
            ["draw", ..] => {
                let job = Job {
                    work: Work::Draw {
                        vertex: vertex.stage(),
                        fragment: fragment.stage(),
                        vertices: 3,
                        attributes: Vec::new(),
                        size: [1, 1],
                    },
                    bindings: uniforms.values().flatten().cloned().collect(),
                    specialization: Vec::new(),
                    runs: 1,
                };
                pixel = run_job(driver, &job)?.pixels;
            }
            ["probe", "rgba", _, _, red, green, blue, alpha] => {
                let expected =
                    [red, green, blue, alpha].map(|it| if it == "1.0" { 255 } else { 0 });
                ensure!(pixel == expected, "`{line}` finds {pixel:?}");
                probes += 1;
            }
            ["probe", ..] => bail!("`{line}` is not understood"),
            _ => {}
        }
    }
    ensure!(probes > 0, "nothing was probed");
    Ok(())
}

/// A host without Float64 gives each double as two words, and up to four words at each location. Each column
/// of a matrix starts at a new one.
fn bindings(location: u32, ty: &str, values: &[&str]) -> Result<Vec<Binding>> {
    let signed = !ty.starts_with('d');
    let columns = ty
        .strip_prefix("dmat")
        .map_or(Ok(1), |size| size[..1].parse())?;
    let mut pieces = Vec::new();
    for column in values.chunks(values.len() / columns) {
        let mut bytes = Vec::new();
        for value in column {
            match signed {
                true => bytes.extend(value.parse::<i32>()?.to_le_bytes()),
                false => bytes.extend(value.parse::<f64>()?.to_le_bytes()),
            }
        }
        if bytes.len() > 16 {
            bytes.resize(32, 0);
        }
        pieces.extend(bytes.chunks(16).map(<[u8]>::to_vec));
    }
    let binding = |(at, bytes)| Binding::new(at, Resource::LooseUniform { signed }, bytes);
    Ok((location..).zip(pieces).map(binding).collect())
}
