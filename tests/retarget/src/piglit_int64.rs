//! piglit's compute tests of 64-bit integers, on OpenGL without Int64. Each takes its operands in
//! uniforms that are in no block, and writes texels that the test then checks.

use std::{collections::HashMap, fs};

use anyhow::{Context, Result};
use spvc_client::proto::ShaderOptions;
use spvc_drivers::{Binding, Driver, Format, Image, Resource, Shape};
use spvc_harness::corpora::fetch::debian_folder;

use crate::{Compiler, Module, Tally, Verdict, request};

const FOLDER: &str = "usr/lib/x86_64-linux-gnu/piglit/generated_tests/spec/arb_gpu_shader_int64/execution/built-in-functions";

/// Only the first `dispatches` dispatches of each test are run.
pub fn run(compiler: &Compiler, every: usize, dispatches: usize, driver: Driver) -> Result<Tally> {
    let files = fs::read_dir(debian_folder("piglit", FOLDER)?)?.flatten();
    let mut paths: Vec<_> = files
        .filter(|it| it.file_name().to_string_lossy().starts_with("cs-"))
        .map(|it| it.path())
        .collect();
    paths.sort();
    let mut tally = Tally::default();
    for path in paths.iter().step_by(every) {
        let text = fs::read_to_string(path)?;
        let sections = text
            .split_once("[compute shader]")
            .and_then(|it| it.1.split_once("[test]"));
        let (shader, script) = sections.context("not a compute test")?;
        let mut request = request(
            "glsl",
            format!("#version 450{shader}"),
            "opengl StorageImageWriteWithoutFormat",
        );
        request.shader = Some(ShaderOptions {
            auto_bind_uniforms: true,
            auto_map_locations: true,
            ..ShaderOptions::default()
        });
        let verdict = match compiler.try_compile(request)? {
            Ok(module) => match follow(script, &module, driver, dispatches) {
                Ok(()) => Verdict::Passed,
                Err(error) => Verdict::Wrong(format!("{error:#}")),
            },
            Err(reason) => Verdict::Refused(reason),
        };
        tally.add(path.file_stem().unwrap_or_default().display(), verdict);
    }
    Ok(tally)
}

fn follow(script: &str, module: &Module, driver: Driver, mut dispatches: usize) -> Result<()> {
    let (mut uniforms, mut texels, mut probes) = (HashMap::new(), Vec::new(), 0);
    for line in script.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["uniform", ty, name, ref values @ ..] if name != "tex" => {
                _ = uniforms.insert(name, uniform(ty, values)?)
            }
            ["compute", ..] if dispatches == 0 => break,
            ["compute", ..] => {
                texels = dispatch(module, &uniforms, driver)?;
                dispatches -= 1;
            }
            ["probe", "rgb", x, _, red, green, blue, ..] => {
                let expected = [red, green, blue].map(|it| if it == "1.0" { 255 } else { 0 });
                let found = &texels[x.parse::<usize>()? * 4..][..3];
                anyhow::ensure!(found == expected, "`{line}` finds {found:?}");
                probes += 1;
            }
            ["probe" | "relative", ..] => anyhow::bail!("`{line}` is not understood"),
            _ => {}
        }
    }
    anyhow::ensure!(probes > 0, "nothing was probed");
    Ok(())
}

/// A host without Int64 gives each 64-bit lane as two words.
fn uniform(ty: &str, values: &[&str]) -> Result<(Resource, Vec<u8>)> {
    let size = if ty.contains("64") { 8 } else { 4 };
    let mut bytes = Vec::new();
    for value in values {
        bytes.extend(&value.parse::<i128>()?.to_le_bytes()[..size]);
    }
    if bytes.len() > 16 {
        bytes.resize(32, 0);
    }
    Ok((
        Resource::LooseUniform {
            signed: size == 4 && ty.starts_with('i'),
        },
        bytes,
    ))
}

fn dispatch(
    module: &Module,
    uniforms: &HashMap<&str, (Resource, Vec<u8>)>,
    driver: Driver,
) -> Result<Vec<u8>> {
    let entry = &module.reflection.entry_points[0];
    let texels = entry.workgroup_size[0];
    let image = Image {
        shape: Shape::Plane,
        format: Format::Rgba8,
        extent: [texels, 1, 1],
    };
    let unit = entry
        .parameters
        .iter()
        .find_map(|it| it.descriptor)
        .context("no image")?
        .binding;
    let mut bindings = vec![Binding::new(
        unit,
        Resource::StorageImage(image),
        [0, 0, 255, 0].repeat(texels as usize),
    )];
    for parameter in &entry.parameters {
        if let (Some(location), Some((resource, bytes))) =
            (parameter.location, uniforms.get(&*parameter.name))
        {
            // glslang keeps a bool in an unsigned word, and piglit states it as an `int`.
            let resource = if parameter.type_name.contains("u32") {
                Resource::LooseUniform { signed: false }
            } else {
                *resource
            };
            bindings.push(Binding::new(location, resource, bytes.clone()));
        }
    }
    let mut contents = module.dispatch(bindings, [texels, 1, 1], driver)?;
    Ok(contents.swap_remove(0))
}
