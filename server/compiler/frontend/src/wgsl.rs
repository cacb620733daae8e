//! WGSL to SPIR-V, through naga.

mod layouts;

use naga::{
    Span,
    back::{PipelineConstants, pipeline_constants::process_overrides, spv},
    proc::{BoundsCheckPolicies, BoundsCheckPolicy},
    valid::{ValidationFlags, Validator},
};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// N, for SPIR-V 1.N.
    pub spirv_minor: u8,
    pub entry: Option<&'a str>,
    /// `NAME=VALUE`, by an override's name or id. Those that name no override make no difference.
    pub overrides: &'a [String],
    /// With a file's name, the module carries it, the source and its lines.
    pub debug_file: Option<&'a str>,
}

/// A line or column of 0 is unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Error {
    pub line: u32,
    pub column: u32,
    pub message: String,
}

/// Unlike naga's default, Y is not flipped: a position means what it does in GLSL.
pub fn compile(source: &[u8], options: &Options) -> Result<Vec<u32>, Error> {
    let source = &crate::plain_text(source);
    let module = naga::front::wgsl::parse_str(source).map_err(|error| {
        let labels = error
            .labels()
            .map(|(_, label)| label)
            .filter(|it| !it.is_empty() && *it != error.message());
        let lines: Vec<_> = [error.message()]
            .into_iter()
            .chain(labels)
            .chain(error.notes())
            .collect();
        Error::at(
            source,
            error.labels().next().map(|(span, _)| span),
            lines.join("\n"),
        )
    })?;
    let mut validator = Validator::new(ValidationFlags::all(), spv::supported_capabilities());
    let info = validator.validate(&module).map_err(|error| {
        // The spans go from the whole function to the fault itself.
        let span = error.spans().last().map(|(span, _)| *span);
        Error::at(source, span, with_causes(error.as_inner()))
    })?;

    let entry = match options.entry {
        Some(name) => {
            let found = module.entry_points.iter().find(|entry| entry.name == name);
            let missing = || Error::unplaced(format!("there is no entry point `{name}`"));
            Some((found.ok_or_else(missing)?.stage, name))
        }
        None => None,
    };
    let values = override_values(&module, options.overrides)?;
    let (module, info) = process_overrides(&module, &info, entry, &values)
        .map_err(|error| Error::unplaced(with_causes(&error)))?;
    let pipeline = entry.map(|(shader_stage, name)| spv::PipelineOptions {
        shader_stage,
        entry_point: name.into(),
    });
    let words = spv::write_vec(
        &module,
        &info,
        &writer_options(source, options),
        pipeline.as_ref(),
    )
    .map_err(|error| Error::unplaced(with_causes(&error)))?;
    layouts::repair(words).map_err(Error::unplaced)
}

impl Error {
    fn unplaced(message: String) -> Self {
        Self {
            message,
            ..Self::default()
        }
    }

    fn at(source: &str, span: Option<Span>, message: String) -> Self {
        let Some(before) = span.and_then(|span| source.get(..span.to_range()?.start)) else {
            return Self::unplaced(message);
        };
        Self {
            line: before.split('\n').count() as u32,
            column: before.chars().rev().take_while(|&it| it != '\n').count() as u32 + 1,
            message,
        }
    }
}

fn with_causes(error: &dyn std::error::Error) -> String {
    match error.source() {
        Some(cause) => format!("{error}: {}", with_causes(cause)),
        None => error.to_string(),
    }
}

fn override_values(module: &naga::Module, defines: &[String]) -> Result<PipelineConstants, Error> {
    let mut values = PipelineConstants::default();
    for define in defines {
        let (name, value) = define.split_once('=').unwrap_or((define, "true"));
        for (_, found) in module.overrides.iter() {
            // naga knows an override that has an id only by that.
            let key = found.id.map(|id| id.to_string()).or(found.name.clone());
            if found.name.as_deref() == Some(name) || key.as_deref() == Some(name) {
                let number = value.parse().or(value.parse::<bool>().map(f64::from));
                let wrong = |_| {
                    Error::unplaced(format!(
                        "the override `{name}` takes a number, true or false, not `{value}`"
                    ))
                };
                values.insert(key.unwrap_or_default(), number.map_err(wrong)?);
            }
        }
    }
    Ok(values)
}

fn writer_options<'a>(source_code: &'a str, options: &Options<'a>) -> spv::Options<'a> {
    use spv::WriterFlags as Flags;
    spv::Options {
        lang_version: (1, options.spirv_minor),
        // `DEBUG` alone gives only names, which reflection needs.
        flags: Flags::DEBUG | Flags::LABEL_VARYINGS | Flags::CLAMP_FRAG_DEPTH,
        // Buffers and images are left to the device's robust access.
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            ..BoundsCheckPolicies::default()
        },
        force_loop_bounding: false,
        debug_info: options.debug_file.map(|file_name| spv::DebugInfo {
            source_code,
            file_name,
            language: spv::SourceLanguage::WGSL,
        }),
        ..spv::Options::default()
    }
}
