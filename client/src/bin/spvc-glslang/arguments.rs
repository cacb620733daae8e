//! glslang's command line. Long options take any letter case, and some take a varying number of words.

use std::{iter::Peekable, vec};

use spvc_client::{
    drop_in::{STAGE_EXTENSIONS, file_name, least_vulkan},
    proto::{BindingBase, CompileRequest, ShaderOptions},
};

/// The names of each kind of binding shift, and what the service calls the kind.
const SHIFTS: [(&str, &str, &str); 9] = [
    ("sampler", "ssb", "sampler"),
    ("texture", "stb", "texture"),
    ("combined-sampler", "scsb", "combined-sampler"),
    ("image", "sib", "image"),
    ("ubo", "sub", "ubo"),
    ("cbuffer", "scb", "ubo"),
    ("ssbo", "sbb", "ssbo"),
    ("uav", "suavb", "uav"),
    ("as", "sab", "as"),
];

#[derive(Default)]
pub(crate) struct Arguments {
    pub(crate) question: Option<Question>,
    pub(crate) files: Vec<String>,
    pub(crate) reads_standard_input: bool,
    pub(crate) is_hlsl: bool,
    pub(crate) include_folders: Vec<String>,
    pub(crate) output: Option<String>,
    pub(crate) is_hexadecimal: bool,
    pub(crate) array_name: Option<String>,
    pub(crate) depfile: Option<String>,
    pub(crate) is_quiet: bool,
    pub(crate) hides_warnings: bool,
    pub(crate) hides_messages: bool,
    pub(crate) shows_columns: bool,
    request: CompileRequest,
    shader: ShaderOptions,
    never_optimizes: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Question {
    Help,
    Versions,
    BareVersion,
}

type Words = Peekable<vec::IntoIter<String>>;

impl Arguments {
    pub(crate) fn parse(words: Vec<String>) -> Result<Self, String> {
        let (mut parsed, mut words) = (Self::default(), words.into_iter().peekable());
        while let Some(word) = words.next() {
            let result = match word.strip_prefix("--") {
                Some(name) => parsed.long_option(&name.to_lowercase(), &mut words),
                None if word.starts_with('-') => parsed.short_option(&word, &mut words),
                None if word.ends_with(".conf") => Err("a file of limits is not supported".into()),
                None => {
                    parsed.files.push(file_name(&word));
                    continue;
                }
            };
            result.map_err(|cause| format!("{word}: {cause}"))?;
        }
        Ok(parsed)
    }

    /// What all the files' requests have in common.
    pub(crate) fn request(&self) -> Result<CompileRequest, String> {
        let (mut request, shader) = (self.request.clone(), self.shader.clone());
        let least = least_vulkan(&request.spirv_version);
        if request.target.is_empty() {
            return Err("only SPIR-V can be made, so give -V or -G".into());
        } else if request.target.starts_with("vulkan") && *request.target < *least {
            request.target = least.into();
        }
        if self.reads_standard_input && request.stage.is_empty() {
            return Err("must provide -S when --stdin is given".into());
        } else if self.files.len() > 1 && (shader.auto_bind_uniforms || shader.auto_map_locations) {
            return Err(
                "automatic bindings and locations are supported for one file at a time".into(),
            );
        }
        if self.never_optimizes {
            request.optimize.clear();
        }
        request.features = vec!["all".into()];
        request.shader = Some(ShaderOptions {
            glslang_defaults: true,
            remove_unused_bindings: true,
            ..shader
        });
        Ok(request)
    }

    fn short_option(&mut self, option: &str, words: &mut Words) -> Result<(), String> {
        match option.split_at_checked(2).unwrap_or((option, "")) {
            ("-h", "") => self.question = Some(Question::Help),
            ("-v", "") => self.question = Some(Question::Versions),
            ("-d", "umpversion" | "umpfullversion") => self.question = Some(Question::BareVersion),
            ("-V", "" | "100") => self.choose_client("vulkan1.0"),
            ("-G", "" | "100") => self.choose_client("opengl4.5"),
            ("-D", "") => self.is_hlsl = true,
            ("-I" | "-P" | "-U", "") => {
                return Err("its value must immediately follow option (no spaces)".into());
            }
            ("-D", define) => self.define(define),
            ("-U", name) => self.undefine(name),
            ("-P", text) => self.shader.preamble.push(text.into()),
            ("-I", folder) => self.include_folders.push(folder.into()),
            ("-S", "") => self.request.stage = stage(value(words)?)?,
            ("-e", "") => self.request.entry = value(words)?,
            ("-o", "") => self.output = Some(file_name(&value(words)?)),
            ("-x", "") => self.is_hexadecimal = true,
            ("-O", "") => self.request.optimize = "performance".into(),
            ("-O", "s") => self.request.optimize = "size".into(),
            ("-O", "d") => self.never_optimizes = true,
            ("-g", "0") => self.set_debug_level("", true),
            ("-g", "") => self.set_debug_level("lines", false),
            ("-g", "V") => self.set_debug_level("variables", false),
            ("-g", "VS") => self.set_debug_level("source", false),
            ("-w", "") => self.hides_warnings = true,
            ("-s", "") => self.hides_messages = true,
            ("-l" | "-C", "") => {}
            _ => return Err(unsupported()),
        }
        Ok(())
    }

    fn long_option(&mut self, name: &str, words: &mut Words) -> Result<(), String> {
        let shader = &mut self.shader;
        match name {
            "help" => self.question = Some(Question::Help),
            "version" => self.question = Some(Question::Versions),
            "client" => match &*value(words)? {
                "vulkan100" => self.choose_client("vulkan1.0"),
                "opengl100" => self.choose_client("opengl4.5"),
                _ => return Err("expects vulkan100 or opengl100".into()),
            },
            "target-env" => self.target_environment(&value(words)?)?,
            "d" | "define-macro" => self.define(&value(words)?),
            "u" | "undef-macro" => self.undefine(&value(words)?),
            "p" | "preamble-text" => shader.preamble.push(value(words)?),
            "glsl-version" => shader.glsl_version = value(words)?,
            "entry-point" => self.request.entry = value(words)?,
            "source-entrypoint" | "sep" => shader.source_entry = value(words)?,
            "stdin" => self.reads_standard_input = true,
            "variable-name" | "vn" => {
                (self.array_name, self.is_hexadecimal) = (Some(value(words)?), true)
            }
            "depfile" => self.depfile = Some(file_name(&value(words)?)),
            "auto-map-bindings" | "auto-map-binding" | "amb" => shader.auto_bind_uniforms = true,
            "auto-map-locations" | "aml" => shader.auto_map_locations = true,
            "invert-y" | "iy" => shader.invert_y = true,
            "nan-clamp" => shader.nan_clamp = true,
            "hlsl-offsets" => shader.hlsl_offsets = true,
            "hlsl-enable-16bit-types" => shader.hlsl_16bit_types = true,
            "quiet" => self.is_quiet = true,
            "suppress-warnings" => self.hides_warnings = true,
            "error-column" => self.shows_columns = true,
            "spirv-val" => {}
            _ => {
                let long = name
                    .trim_end_matches('s')
                    .strip_prefix("shift-")
                    .and_then(|it| it.strip_suffix("-binding"));
                let shift = SHIFTS.iter().find(|it| Some(it.0) == long || it.1 == name);
                self.shift(shift.ok_or_else(unsupported)?.2, words)?;
            }
        }
        Ok(())
    }

    /// Keeps the version, if the API stays the same.
    fn choose_client(&mut self, first: &str) {
        if self.request.target.get(..6) != first.get(..6) {
            self.request.target = first.into();
        }
    }

    fn target_environment(&mut self, name: &str) -> Result<(), String> {
        let is_one_of =
            |prefix: &str, last: u8| (0..=last).any(|minor| name == format!("{prefix}1.{minor}"));
        match name {
            "opengl" => self.request.target = "opengl4.5".into(),
            _ if is_one_of("vulkan", 4) => self.request.target = name.into(),
            _ if is_one_of("spirv", 6) => self.request.spirv_version = name["spirv".len()..].into(),
            _ => {
                return Err(
                    "expected one of: vulkan1.0 to vulkan1.4, opengl, spirv1.0 to spirv1.6".into(),
                );
            }
        }
        Ok(())
    }

    /// For glslang, a macro without a value is empty. The defines come before the preamble, so one that is to
    /// come after a line of that joins it.
    fn define(&mut self, define: &str) {
        let (name, value) = define.split_once('=').unwrap_or((define, ""));
        match self.shader.preamble.is_empty() {
            true => self.request.defines.push(format!("{name}={value}")),
            false => self.shader.preamble.push(format!("#define {name} {value}")),
        }
    }

    fn undefine(&mut self, name: &str) {
        self.shader.preamble.push(format!("#undef {name}"));
    }

    fn set_debug_level(&mut self, level: &str, strips_names: bool) {
        (self.request.debug_level, self.shader.strip_names) = (level.into(), strips_names);
    }

    /// Reads `[STAGE] BASE`, or `[STAGE] BASE SET BASE SET...`.
    fn shift(&mut self, kind: &str, words: &mut Words) -> Result<(), String> {
        let is_number = |word: &String| word.parse::<u32>().is_ok();
        let stage = words
            .next_if(|it| !is_number(it))
            .map(stage)
            .transpose()?
            .unwrap_or_default();
        let numbers = Vec::from_iter(std::iter::from_fn(|| {
            words.next_if(is_number)?.parse().ok()
        }));
        if numbers.is_empty() || (numbers.len() > 1 && numbers.len() % 2 == 1) {
            return Err("expects a number, or pairs of a number and a set".into());
        }
        let base = |pair: &[u32]| BindingBase {
            kind: kind.into(),
            stage: stage.clone(),
            base: pair[0],
            set: pair.get(1).copied(),
        };
        self.shader
            .binding_bases
            .extend(numbers.chunks(2).map(base));
        Ok(())
    }
}

fn value(words: &mut Words) -> Result<String, String> {
    words.next().ok_or("no value provided".into())
}

pub(crate) fn stage(name: String) -> Result<String, String> {
    match STAGE_EXTENSIONS.contains(&&*name) {
        true => Ok(name),
        false => Err(format!(
            "the stage is one of {}, not {name:?}",
            STAGE_EXTENSIONS.join(", ")
        )),
    }
}

fn unsupported() -> String {
    "unsupported command-line option".into()
}
