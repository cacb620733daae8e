//! glslc's command line. Some options hold only for the files after them, and some take an optional
//! word, so no general parser reads it. Paths are held as names, which `name_to_path` turns back.

use std::vec;

use spvc_client::{
    drop_in::{STAGE_EXTENSIONS, file_name, least_vulkan},
    proto::{BindingBase, CompileRequest, ShaderOptions},
};

use crate::messages::Messages;

const VERSION: &str = concat!(
    "spvc-glslc ",
    env!("CARGO_PKG_VERSION"),
    "\n\nTarget: SPIR-V 1.0\n"
);
const STAGE_NAMES: &str = "vertex fragment compute tesscontrol tesseval geometry";

pub(crate) enum Invocation {
    Print(&'static str),
    Run(Box<Arguments>),
}

#[derive(Default)]
pub(crate) struct Arguments {
    pub(crate) inputs: Vec<Input>,
    /// What all the files' requests have in common.
    pub(crate) request: CompileRequest,
    pub(crate) include_folders: Vec<String>,
    pub(crate) product: Product,
    pub(crate) output: Option<String>,
    pub(crate) word_format: Option<WordFormat>,
    /// `-MD`.
    pub(crate) writes_depfile: bool,
    pub(crate) depfile: Option<String>,
    pub(crate) depfile_target: Option<String>,
    shader: ShaderOptions,
    preserves_bindings: bool,
    /// For the next file.
    pending: Input,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Input {
    pub(crate) path: String,
    pub(crate) language: Option<String>,
    pub(crate) stage: String,
    pub(crate) entry: String,
}

/// Of several that are asked for, the latest in this list is made.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Product {
    #[default]
    Linked,
    Module,
    Assembly,
    Preprocessed,
    Rule,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WordFormat {
    Binary,
    C,
    Numbers,
}

type Words = vec::IntoIter<String>;

impl Arguments {
    pub(crate) fn parse(words: Vec<String>, messages: &mut Messages) -> Result<Invocation, String> {
        let (mut parsed, mut words) = (Self::default(), words.into_iter());
        while let Some(word) = words.next() {
            let shader = &mut parsed.shader;
            match &*word {
                "-h" | "--help" => return Ok(Invocation::Print(include_str!("help.txt"))),
                "--version" => return Ok(Invocation::Print(VERSION)),
                "-c" => parsed.product = parsed.product.max(Product::Module),
                "-S" => parsed.product = parsed.product.max(Product::Assembly),
                "-E" => parsed.product = parsed.product.max(Product::Preprocessed),
                "-M" | "-MM" => (parsed.product, messages.hides_warnings) = (Product::Rule, true),
                "-MD" => parsed.writes_depfile = true,
                "-O" => parsed.request.optimize = "performance".into(),
                "-Os" => parsed.request.optimize = "size".into(),
                "-O0" => parsed.request.optimize.clear(),
                "-g" => parsed.request.debug_info = true,
                "-w" => messages.hides_warnings = true,
                "-Werror" => messages.warnings_are_errors = true,
                "-fpreserve-bindings" => parsed.preserves_bindings = true,
                "-fauto-bind-uniforms" => shader.auto_bind_uniforms = true,
                "-fauto-map-locations" => shader.auto_map_locations = true,
                "-finvert-y" => shader.invert_y = true,
                "-fnan-clamp" => shader.nan_clamp = true,
                "-fhlsl-offsets" => shader.hlsl_offsets = true,
                "-fhlsl-16bit-types" => shader.hlsl_16bit_types = true,
                option if option.starts_with('-') && option != "-" => {
                    parsed.option_with_value(option, &mut words)?
                }
                _ => parsed.inputs.push(Input {
                    path: file_name(&word),
                    ..parsed.pending.clone()
                }),
            }
        }
        parsed.check()?;
        parsed.complete_request();
        Ok(Invocation::Run(parsed.into()))
    }

    fn option_with_value(&mut self, option: &str, words: &mut Words) -> Result<(), String> {
        if let Some(name) = ["-o", "-I", "-D", "-x", "-MF", "-MT"]
            .into_iter()
            .find(|it| option.starts_with(it))
        {
            let attached = Some(option[name.len()..].to_owned()).filter(|it| !it.is_empty());
            let missing = || format!("argument to '{name}' is missing (expected 1 value)");
            let value = attached.or_else(|| words.next()).ok_or_else(missing)?;
            match name {
                "-o" => self.output = Some(file_name(&value)),
                "-I" => self.include_folders.push(value),
                "-MF" => self.depfile = Some(value),
                "-MT" => self.depfile_target = Some(value),
                "-x" if matches!(&*value, "glsl" | "hlsl") => self.pending.language = Some(value),
                "-x" => return Err(format!("language not recognized: '{value}'")),
                _ if value.starts_with("GL_") => {
                    return Err(format!(
                        "names beginning with 'GL_' cannot be defined: -D{value}"
                    ));
                }
                // For glslc, a macro without a value is empty.
                _ if !value.contains('=') => self.request.defines.push(value + "="),
                _ => self.request.defines.push(value),
            }
            return Ok(());
        }
        if let Some(kind) = option
            .strip_prefix("-f")
            .and_then(|it| it.strip_suffix("-binding-base"))
        {
            return self.binding_base(option, kind, words);
        }
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let is_one_of =
            |prefix: &str, last: u8| (0..=last).any(|minor| value == format!("{prefix}1.{minor}"));
        match name {
            "-fshader-stage" if is_stage(value) => self.pending.stage = value.into(),
            "-fshader-stage" => return Err(format!("stage not recognized: '{value}'")),
            "-fentry-point" if !value.is_empty() => self.pending.entry = value.into(),
            "-ffile-prefix-map" | "-fdebug-prefix-map" if value.contains('=') => {
                self.request.path_prefix_map.push(file_name(value))
            }
            "-std" if is_version(value) => self.shader.glsl_version = value.into(),
            "--target-env" if value == "vulkan" => self.request.target.clear(),
            "--target-env" if is_one_of("vulkan", 4) || matches!(value, "opengl" | "opengl4.5") => {
                self.request.target = value.into()
            }
            "--target-spv" if is_one_of("spv", 6) => {
                self.request.spirv_version = value["spv".len()..].into()
            }
            "-mfmt" if value == "bin" => self.word_format = Some(WordFormat::Binary),
            "-mfmt" if value == "c" => self.word_format = Some(WordFormat::C),
            "-mfmt" if value == "num" => self.word_format = Some(WordFormat::Numbers),
            "-fentry-point" | "-ffile-prefix-map" | "-fdebug-prefix-map" | "-std"
            | "--target-env" | "--target-spv" | "-mfmt" => {
                return Err(format!("invalid value '{value}' in '{option}'"));
            }
            _ if let Some(level) = option.strip_prefix("-O") => {
                return Err(format!("invalid value '{level}' in '{option}'"));
            }
            _ => return Err(format!("unsupported option: '{option}'")),
        }
        Ok(())
    }

    fn binding_base(&mut self, option: &str, kind: &str, words: &mut Words) -> Result<(), String> {
        let kind = match kind {
            "cbuffer" => "ubo",
            "sampler" | "texture" | "image" | "ubo" | "ssbo" | "uav" => kind,
            _ => return Err(format!("unsupported option: '{option}'")),
        };
        let mut next = || {
            words
                .next()
                .ok_or_else(|| format!("Option {option} requires at least one argument"))
        };
        let (stage, base) = match next()? {
            stage if is_stage(&stage) => (stage, next()?),
            base => (String::new(), base),
        };
        let base = base
            .parse()
            .map_err(|_| format!("invalid offset value {base} for {option}"))?;
        let kind = kind.into();
        self.shader.binding_bases.push(BindingBase {
            kind,
            stage,
            base,
            set: None,
        });
        Ok(())
    }

    fn check(&self) -> Result<(), String> {
        let several = self.inputs.len() > 1;
        let names_rule = self.depfile.is_some() || self.depfile_target.is_some();
        let only_rule = self.product == Product::Rule;
        Err(if self.inputs.is_empty() {
            "no input files"
        } else if several && self.product == Product::Linked {
            "linking multiple files is not supported yet. Use -c to compile files individually."
        } else if several && self.output.is_some() {
            "cannot specify -o when generating multiple output files"
        } else if only_rule && self.writes_depfile {
            "both -M (or -MM) and -MD are specified. Only one should be used at one time."
        } else if names_rule && !only_rule && !self.writes_depfile {
            "to generate dependencies you must specify either -M (-MM) or -MD"
        } else if names_rule && several {
            "to specify dependency info file name or dependency info target, only one input file is allowed."
        } else if self.word_format.is_some() && self.product >= Product::Assembly {
            "cannot emit output in the format of -mfmt when only preprocessing or disassembling"
        } else {
            return Ok(());
        }
        .into())
    }

    fn complete_request(&mut self) {
        let request = &mut self.request;
        let least = least_vulkan(&request.spirv_version);
        if !request.target.starts_with("opengl") && *request.target < *least {
            request.target = least.into();
        }
        request.features = vec!["all".into()];
        request.disassemble = self.product == Product::Assembly;
        request.shader = Some(ShaderOptions {
            strip_names: !request.optimize.is_empty() && !request.debug_info,
            remove_unused_bindings: !self.preserves_bindings,
            ..self.shader.clone()
        });
    }
}

fn is_stage(word: &str) -> bool {
    STAGE_EXTENSIONS
        .into_iter()
        .chain(STAGE_NAMES.split(' '))
        .any(|it| it == word)
}

fn is_version(word: &str) -> bool {
    let numbers = "100 110 120 130 140 150 300 310 320 330 400 410 420 430 440 450 460";
    let mut profiles = numbers
        .split(' ')
        .filter_map(|number| word.strip_prefix(number));
    profiles.any(|profile| matches!(profile, "" | "core" | "compatibility" | "es"))
}
