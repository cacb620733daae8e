//! A request in any language but KIR, as the daemon prepares it for the workers.

use bytes::Bytes;
use prost::Message;
use spvc_frontend::{Place, preprocess::Program};
use spvc_khronos::glslang::{Stage, is_newer_than_validator};
use spvc_proto::v1::{CompileRequest, Diagnostic, Include};

use super::{
    Language, Note, SOURCE_BYTES,
    options::{Options, map_prefix, stated},
    predefined::{Predefined, Probe},
    reduce::preprocess,
    translate::binding_bases,
};
use crate::{
    failure::{Failure, Kind},
    key::{Key, KeyPart, fingerprint},
};

pub(crate) struct Shader {
    options: Options,
    /// For GLSL and HLSL.
    program: Option<Program>,
    /// The front end's job. It holds nothing that makes no difference to the module, as far as can
    /// be told without compiling. For glslang its one define is the preamble, and its includes are
    /// the files that debug info shows.
    pub(crate) job: CompileRequest,
}

/// A front end's module, as the job that finishes it.
pub(crate) struct Unfinished {
    pub(crate) job: CompileRequest,
    pub(crate) key_parts: Vec<KeyPart>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Compile,
    Import,
    Preprocess,
}

pub(crate) enum Unready {
    /// Try again when [`Predefined`] has learnt these.
    Asks(Probe),
    Failed(Failure),
}

impl Shader {
    /// Each include must have its hash, and its content if that is known.
    pub(crate) fn new(
        request: &CompileRequest,
        purpose: Purpose,
        predefined: &Predefined,
    ) -> Result<Self, Unready> {
        let options = Options::new(request)?;
        Failure::if_over("the source", request.source.len(), SOURCE_BYTES)?;
        if request.kir.is_some() {
            return Err(Kind::Malformed
                .because("a `kir` message has the language kir")
                .into());
        }
        let job = CompileRequest {
            file_name: String::new(),
            path_prefix_map: Vec::new(),
            includes: Vec::new(),
            require_compiler: String::new(),
            disassemble: false,
            ..request.clone()
        };
        let mut shader = Self {
            options,
            program: None,
            job,
        };
        match shader.options.language {
            Language::Glsl | Language::Hlsl => shader.reduce(request, purpose, predefined)?,
            Language::Kir if purpose == Purpose::Import => {
                return Err(Kind::Malformed.because("the source is KIR already").into());
            }
            _ if purpose == Purpose::Preprocess => {
                return Err(Kind::Malformed
                    .because("only GLSL and HLSL have a preprocessor")
                    .into());
            }
            _ => shader.job.file_name = shader.options.debug_file().unwrap_or_default().into(),
        }
        Ok(shader)
    }

    /// Names the front end's job. Requests that have the same one get the same module.
    pub(crate) fn job_key(&self) -> Key {
        let job = blake3::hash(&self.job.encode_to_vec());
        Key::of(&[("job", job.to_string()), ("compiler", fingerprint().into())])
    }

    /// The source, if it needs no front end.
    pub(crate) fn binary(&self) -> Option<Bytes> {
        let source = &self.job.source;
        (self.options.language == Language::Spirv && spvc_spirv::is_binary(source))
            .then(|| source.clone())
    }

    pub(crate) fn with_module(&self, module: Bytes) -> Unfinished {
        let mut key_parts = self.options.key_parts(blake3::hash(&module).to_string());
        // The other front ends have chosen the entry point already.
        let entry = stated(&self.job.entry).filter(|_| self.options.language == Language::Spirv);
        key_parts.push(("module_entry", entry.unwrap_or_default().into()));
        let job = CompileRequest {
            source: module,
            entry: entry.unwrap_or_default().into(),
            includes: Vec::new(),
            defines: Vec::new(),
            ..self.job.clone()
        };
        Unfinished { job, key_parts }
    }

    /// At this source's own lines, whichever source the front end was given.
    pub(crate) fn diagnostics(&self, notes: &[Note]) -> Vec<Diagnostic> {
        let own = self.program.as_ref().and_then(|it| it.warning.clone());
        let own = own.map(|(warning, place)| diagnostic(false, place, warning));
        let noted = notes.iter().map(|note| {
            let place = match &self.program {
                Some(program) => program.locate(&note.file, note.line, note.column),
                None => self.place(note.line, note.column),
            };
            diagnostic(note.is_error, place, note.text.clone())
        });
        own.into_iter().chain(noted).collect()
    }

    /// Names this source in a failure that is about its module as a whole.
    pub(crate) fn blame(&self, mut failure: Failure) -> Failure {
        let is_the_sources = matches!(
            failure.kind,
            Kind::InvalidSource
                | Kind::Unsupported
                | Kind::OverLimit
                | Kind::WorkerCrash
                | Kind::WorkerDeadline
                | Kind::WorkerMemory
        );
        if is_the_sources && failure.diagnostics.is_empty() {
            failure.diagnostics = vec![diagnostic(true, self.place(0, 0), failure.detail.clone())];
        }
        failure
    }

    pub(crate) fn included(&self) -> Vec<String> {
        self.program
            .iter()
            .flat_map(Program::included)
            .map(String::from)
            .collect()
    }

    /// What glslang's preprocessor gave, with the asker's names in its `#line` directives.
    pub(crate) fn with_file_names(&self, text: &[u8]) -> String {
        let text = String::from_utf8_lossy(text);
        let named = |line: &str| {
            let (directive, marker) = line
                .strip_suffix('"')?
                .split_once(" \"")
                .filter(|_| line.starts_with("#line "))?;
            let file = self.program.as_ref()?.locate(marker, 0, 0).file;
            Some(format!(
                "{directive} \"{}\"\n",
                file.replace(['"', '\n', '\r'], "_")
            ))
        };
        let lines = text.trim_start().lines();
        lines
            .map(|line| named(line).unwrap_or_else(|| format!("{line}\n")))
            .collect()
    }

    fn place(&self, line: u32, column: u32) -> Place {
        let file = self.options.file_name.clone();
        Place { file, line, column }
    }

    fn reduce(
        &mut self,
        request: &CompileRequest,
        purpose: Purpose,
        predefined: &Predefined,
    ) -> Result<(), Unready> {
        let (program, stage) = preprocess(request, &self.options, purpose, predefined)?;
        let mut required = program.required_extensions.iter();
        if let Some((name, place)) = required.find(|(name, _)| is_newer_than_validator(name)) {
            let cause = "is newer than this server's SPIR-V validator";
            let message = format!("'#extension' : extension not supported: {name} {cause}");
            let error = diagnostic(true, place.clone(), message);
            return Err(Failure::diagnosed(Kind::InvalidSource, vec![error]).into());
        }
        let stage = match stage {
            Some(stage) => stage,
            None if purpose == Purpose::Preprocess => Stage::VERTEX,
            None => {
                let advice = "the shader's stage is not known: give one (--stage, or stage= in a URL), or write #pragma shader_stage(STAGE)";
                let error = diagnostic(true, self.place(0, 0), advice.into());
                return Err(Failure::diagnosed(Kind::UnknownStage, vec![error]).into());
            }
        };
        if let Some(shader) = &request.shader {
            binding_bases(shader, stage)?;
        }
        self.job.source = program.text.clone();
        self.job.defines = vec![program.preamble.clone()];
        self.job.stage = stage.name().into();
        for file in program.files().filter(|_| request.debug_info) {
            self.job.includes.push(Include {
                name: map_prefix(&file.name, &request.path_prefix_map)?,
                content: file.text,
                ..Include::default()
            });
        }
        self.program = Some(program);
        Ok(())
    }
}

impl From<Failure> for Unready {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

pub(super) fn diagnostic(is_error: bool, place: Place, message: String) -> Diagnostic {
    Diagnostic {
        severity: if is_error { "error" } else { "warning" }.into(),
        message,
        file: place.file,
        line: place.line,
        column: place.column,
    }
}
