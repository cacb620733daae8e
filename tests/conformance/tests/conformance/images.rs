//! Every image type, under every operation, is refused or gives a valid module.

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use spvc_codegen::Target;
use spvc_conformance::{Refused, Source};
use spvc_ir::Format;

use crate::trial;

pub(crate) fn trials() -> Vec<Trial> {
    let check = |environment| {
        trial(format!("images::{environment}"), move || {
            every_image(environment)
        })
    };
    ["vulkan1.0", "vulkan1.3", "opengl", "opencl1.2", "opencl2.0"]
        .map(check)
        .into()
}

fn every_image(environment: &str) -> Result<()> {
    let targets = [
        Target::new(environment, None, [])?,
        Target::new(environment, None, ["all"])?,
        Target::new(environment, None, ["all,-Int64"])?,
    ];
    let (mut valid, mut failures) = (0, Vec::new());
    for text in kernels() {
        let Ok(source) = Source::new(&text, None) else {
            continue;
        };
        for target in &targets {
            match source.compile(target) {
                Ok(_) => valid += 1,
                Err(error) if error.is::<Refused>() => {}
                Err(error) => failures.push(format!("{text}\n{error:#}")),
            }
        }
    }
    ensure!(
        failures.is_empty(),
        "{} invalid, such as\n{}",
        failures.len(),
        failures[0]
    );
    ensure!(valid > 500, "only {valid} were accepted");
    Ok(())
}

fn kernels() -> Vec<String> {
    let mut kernels = Vec::new();
    for (dimension, axes) in [("1d", 1), ("2d", 2), ("3d", 3), ("cube", 3)] {
        for usage in ["sampled", "storage, rgba8", "storage", "unknown"] {
            for access in [
                "",
                ", read",
                ", write, depth",
                ", read_write, not_depth",
                ", depth",
            ] {
                for shape in ["", ", arrayed", ", multisampled", ", arrayed, multisampled"] {
                    let attributes = format!("{usage}{access}{shape}");
                    let axes = axes + usize::from(shape.contains("arrayed"));
                    kernels.extend(uses(dimension, axes, "f32", &attributes));
                }
            }
        }
    }
    for channel in ["f32", "i32", "u32", "u64", "i64", "f16", "u8"] {
        for format in Format::ALL {
            kernels.extend(uses("2d", 2, channel, &format!("storage, {format}")));
        }
        kernels.extend(uses("2d", 2, channel, "sampled"));
        kernels.extend(uses("2d", 2, channel, "sampled, depth"));
    }
    kernels
}

/// A kernel for each operation on one type.
fn uses(dimension: &str, axes: usize, channel: &str, attributes: &str) -> Vec<String> {
    let image = format!("image<{dimension}, {channel}, {attributes}>");
    let sample = if attributes.contains("multisampled") {
        ", 1"
    } else {
        ""
    };
    let size = if axes == 1 {
        "image_size(it)"
    } else {
        "image_size(it)[0]"
    };
    let bodies = [
        String::new(),
        format!("out[0][0] = cast<{channel}>({size})"),
        format!("out[0] = image_fetch(it, 1{sample})"),
        format!("out[0] = image_load(it, 1{sample})"),
        format!("image_store(it, 1, out[0]{sample})"),
    ];
    let sampled = (
        format!("sampled_image<{image}>"),
        "out[0] = image_sample(it, 0.5)".to_owned(),
    );
    let kernel = |(ty, body)| {
        format!("kernel k(it: {ty}, out: buffer<vec<4, {channel}>>) workgroup(1) {{ {body} }}")
    };
    bodies
        .map(|body| (image.clone(), body))
        .into_iter()
        .chain([sampled])
        .map(kernel)
        .collect()
}
