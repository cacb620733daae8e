//! Reads the `//!` comments of a case file. `docs/testing.md` lists them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use spvc_codegen::{Api, Target};
use spvc_drivers::{Driver, Format, Image, Sampler, Shape};
use spvc_harness::{Argument, Launch};

use super::{Case, Code, Refusal, Run, data::Data};

pub(super) fn parse(file_name: &str, text: &str) -> Result<Vec<Case>> {
    let mut cases = vec![Case {
        name: file_name.to_owned(),
        ..Case::default()
    }];
    for (line, number) in text.lines().zip(1..) {
        let (code, directive) = line.split_once("//!").unwrap_or((line, ""));
        if let Some(name) = directive.trim().strip_prefix("case ") {
            // The text before the first case is included in every case. Each line keeps its line
            // number.
            let mut case = Case {
                name: format!("{file_name}::{name}"),
                ..cases[0].clone()
            };
            case.text += &"\n".repeat(number as usize - case.text.lines().count());
            cases.push(case);
            continue;
        }
        let case = cases.last_mut().expect("the list starts with one");
        case.text += line;
        case.text.push('\n');
        let line = (!code.trim().is_empty()).then_some(number);
        apply(case, directive, line).with_context(|| format!("{file_name}:{number}"))?;
    }
    if cases.len() > 1 {
        cases.remove(0);
    }
    Ok(cases)
}

/// `line` is set if the directive shares its line with code.
fn apply(case: &mut Case, directive: &str, line: Option<u32>) -> Result<()> {
    let (head, body) = directive
        .split_once(": ")
        .unwrap_or((directive.trim_end_matches(':'), ""));
    let words = body.split_whitespace();
    match head.split_whitespace().collect::<Vec<_>>()[..] {
        [] => {}
        ["apis"] => case.apis = Some(words.map(api).collect::<Result<_>>()?),
        ["needs"] => case.needs.extend(words.map(|name| (None, name.to_owned()))),
        ["needs", only] => {
            let only = api(only)?;
            case.needs
                .extend(words.map(|name| (Some(only), name.to_owned())));
        }
        ["also"] => case
            .also
            .extend(words.map(str::parse).collect::<Result<Vec<Driver>>>()?),
        ["fault", ref drivers @ ..] => case.faulty.extend(
            drivers
                .iter()
                .map(|name| name.parse())
                .collect::<Result<Vec<Driver>>>()?,
        ),
        ["run", ref entries @ ..] => {
            let entries = entries.iter().map(|&name| name.to_owned()).collect();
            let launch = Launch {
                entries,
                size: extent(words)?,
                arguments: BTreeMap::new(),
            };
            case.runs.push(Run {
                launch,
                expected: BTreeMap::new(),
            });
        }
        ["given", name, ref form @ ..] => {
            let argument = current_run(case)
                .launch
                .arguments
                .entry(name.to_owned())
                .or_default();
            describe_argument(argument, form)?;
            let mut data = Data::default();
            data.extend(words)?;
            argument.bytes.extend(data.bytes());
        }
        ["expect", name] => current_run(case)
            .expected
            .entry(name.to_owned())
            .or_default()
            .extend(words)?,
        ["refuse", ref targets @ ..] => {
            case.refusals.push(Refusal {
                targets: select(targets)?,
                words: body.trim().to_owned(),
                line,
            });
        }
        ["code", ref targets @ ..] => {
            for claim in body.split(';') {
                let (count, pattern) = claim
                    .trim()
                    .split_once(' ')
                    .context("write a count, then an instruction")?;
                let counts = match count.split_once("..") {
                    Some((least, "")) => least.parse()?..=usize::MAX,
                    Some((least, most)) => least.parse()?..=most.parse()?,
                    None => count.parse()?..=count.parse()?,
                };
                case.code.push(Code {
                    targets: select(targets)?,
                    counts,
                    pattern: pattern.to_owned(),
                });
            }
        }
        _ => bail!("unknown directive `{}`", head.trim()),
    }
    Ok(())
}

fn current_run(case: &mut Case) -> &mut Run {
    if case.runs.is_empty() {
        case.runs.push(Run {
            launch: Launch::new([1; 3], []),
            expected: BTreeMap::new(),
        });
    }
    case.runs.last_mut().expect("one was just added")
}

fn describe_argument(argument: &mut Argument, mut form: &[&str]) -> Result<()> {
    loop {
        match form {
            [] => return Ok(()),
            ["address", ..] => argument.by_address = true,
            ["nearest", ..] => argument.sampler = Some(Sampler::Nearest),
            ["linear", ..] => argument.sampler = Some(Sampler::Linear),
            [shape, format, size, ..] => {
                argument.image = Some(image(shape, format, size)?);
                form = &form[2..];
            }
            [word, ..] => bail!("unknown word `{word}`"),
        }
        form = &form[1..];
    }
}

fn image(shape: &str, format: &str, size: &str) -> Result<Image> {
    let shape = match shape {
        "1d" => Shape::Line,
        "1d_array" => Shape::LineArray,
        "2d" => Shape::Plane,
        "2d_array" => Shape::PlaneArray,
        "3d" => Shape::Volume,
        "cube" => Shape::Cube,
        _ => bail!("unknown shape `{shape}`"),
    };
    let format = match format {
        "rgba8" => Format::Rgba8,
        "rgba32f" => Format::Rgba32f,
        "rgba32i" => Format::Rgba32i,
        "rgba32ui" => Format::Rgba32ui,
        "r32f" => Format::R32f,
        "r32ui" => Format::R32ui,
        _ => bail!("unknown format `{format}`"),
    };
    Ok(Image {
        shape,
        format,
        extent: extent(size.split('x'))?,
    })
}

fn extent<'a>(sizes: impl Iterator<Item = &'a str>) -> Result<[u32; 3]> {
    let mut extent = [1; 3];
    for (axis, size) in extent.iter_mut().zip(sizes) {
        *axis = size.parse()?;
    }
    Ok(extent)
}

/// Parses a comma-separated list of environments, followed by features. With no environment, it takes
/// one for each API.
fn select(words: &[&str]) -> Result<Vec<Target>> {
    let (environments, features) = words
        .split_first()
        .unwrap_or((&"vulkan,opengl,opencl", &[]));
    let target = |environment| Ok(Target::new(environment, None, features.iter().copied())?);
    environments.split(',').map(target).collect()
}

fn api(name: &str) -> Result<Api> {
    Ok(Target::new(name, None, [])?.api())
}
