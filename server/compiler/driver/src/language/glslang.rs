//! What GLSL and HLSL have in common: our preprocessor reduces them, and glslang compiles the result.

mod invocation;
mod memo;
mod reduce;

use spvc_frontend::{
    SourceLocation, plain_file,
    preprocess::{self, Program},
};
use spvc_khronos::glslang::{Language as Syntax, Stage, is_newer_than_validator};

pub(super) use self::invocation::{Invocation, Lines, Output};
pub(crate) use self::memo::Memo;
pub use self::memo::PredefinedMacro;
use self::reduce::Reducer;
use super::{
    Budget, Form, LanguageTraits, ReduceError, Reduced, SourceMap, Tool, Translation,
    invalid_source,
};
use crate::{
    BuildError, Diagnostic, Error, ErrorKind, Job, Note, Preprocessed, Severity, Source,
    TranslationUnit, cached::Position,
};

pub(super) const TRAITS: LanguageTraits = LanguageTraits {
    has_glslang_options: true,
    ..LanguageTraits::FRONT_END
};

#[derive(Clone)]
pub(super) struct Glslang {
    version: &'static str,
    memo: Memo,
}

impl Glslang {
    pub(super) fn new(version: &'static str, memo: &Memo) -> Self {
        let memo = memo.clone();
        Self { version, memo }
    }

    pub(super) fn tool(&self) -> Tool {
        Tool {
            name: "glslang",
            version: self.version.into(),
        }
    }

    pub(super) fn reduce(
        &self,
        syntax: Syntax,
        job: &Job,
        budget: &mut Budget,
    ) -> Result<Reduced, ReduceError> {
        let (program, stage) = self.reducer(syntax, job, false).run(budget)?;
        let Some(stage) = stage else {
            let advice = "the shader's stage is not known: give one (--stage, or stage= in a URL), \
                          or write #pragma shader_stage(STAGE)";
            let file = job.file_name.clone();
            let error = Diagnostic::error(
                SourceLocation {
                    file,
                    ..SourceLocation::default()
                },
                advice.into(),
            );
            return Err(Error::diagnosed(ErrorKind::UnknownStage, vec![error]).into());
        };
        let unit = unit_of(job, &program, stage);
        let form = Form::Text(Box::new(program));
        Ok(Reduced { unit, form })
    }

    pub(super) fn preprocess(
        &self,
        syntax: Syntax,
        job: &Job,
        budget: &mut Budget,
    ) -> Result<Preprocessed, ReduceError> {
        let (program, stage) = self.reducer(syntax, job, true).run(budget)?;
        let unit = unit_of(job, &program, stage.unwrap_or(Stage::VERTEX));
        let output = match unsupported_extension(&unit) {
            Some(error) => Output::failed(vec![error]),
            None => Invocation::new(syntax, &unit, Lines::of(&unit)).preprocess(),
        };
        let Output { product, notes } = output.with_few_notes();
        let diagnostics = crate::prepared::diagnostics(&program, &notes);
        let Some(text) = product else {
            return Err(Error::diagnosed(ErrorKind::InvalidSource, diagnostics).into());
        };
        Ok(Preprocessed {
            text: with_file_names(&text, &program),
            warnings: diagnostics,
            included: SourceMap::included(&program, &[]),
        })
    }

    fn reducer<'a>(&'a self, syntax: Syntax, job: &'a Job, prints_text: bool) -> Reducer<'a> {
        Reducer {
            job,
            is_hlsl: syntax == Syntax::Hlsl,
            prints_text,
            memo: &self.memo,
        }
    }
}

/// Runs `compile`, unless the unit requires an extension that no valid module can have.
pub(super) fn translate(
    unit: &TranslationUnit,
    compile: impl FnOnce() -> Result<Output<Vec<u32>>, Error>,
) -> Result<Translation, BuildError> {
    if let Some(error) = unsupported_extension(unit) {
        return Err(invalid_source(vec![error]));
    }
    let Output { product, notes } = compile()?.with_few_notes();
    match product {
        Some(words) => Ok(Translation::with_warnings(words, notes)),
        None => Err(invalid_source(notes)),
    }
}

fn unit_of(job: &Job, program: &Program, stage: Stage) -> TranslationUnit {
    let mut options = job.options.clone();
    options.target.forget_room();
    options.glslang.stage = Some(crate::Stage(stage));
    options.glslang.preamble.clear();
    let implied = program
        .implied_extensions
        .iter()
        .filter(|_| options.glslang.glslang_defaults);
    let implied_extensions = implied.map(|it| it.to_string()).collect();
    let debug_files = program.files().filter(|_| job.options.debug_info);
    let debug_files = debug_files.map(|file| preprocess::File {
        name: job.debug_name(&file.name),
        text: plain_file(&file.text),
    });
    let extensions = program.required_extensions.iter();
    TranslationUnit {
        language: job.language.clone(),
        options,
        source: Source::File(program.text.clone()),
        defines: Vec::new(),
        preamble: program.preamble.clone(),
        required_extensions: extensions.map(|(name, _)| name.clone()).collect(),
        implied_extensions,
        debug_files: debug_files.collect(),
        headers: Default::default(),
    }
}

fn unsupported_extension(unit: &TranslationUnit) -> Option<Note> {
    let name = (unit.required_extensions.iter()).find(|name| is_newer_than_validator(name))?;
    let cause = "is newer than this server's SPIR-V validator";
    Some(Note {
        severity: Severity::Error,
        position: Position::Extension(name.clone()),
        message: format!("'#extension' : extension not supported: {name} {cause}"),
    })
}

/// Puts the job's file names in the `#line` directives that glslang's preprocessor has written.
fn with_file_names(text: &str, program: &Program) -> String {
    let renamed = |line: &str| {
        let (directive, marker) = line.strip_suffix('"')?.split_once(" \"")?;
        directive.starts_with("#line ").then(|| {
            let file = program.locate(marker, 0, 0).file;
            format!("{directive} \"{}\"\n", file.replace(['"', '\n', '\r'], "_"))
        })
    };
    let lines = text.trim_start().lines();
    (lines.map(|line| renamed(line).unwrap_or_else(|| format!("{line}\n")))).collect()
}

impl SourceMap for Program {
    fn locate(&self, position: &Position) -> SourceLocation {
        match position {
            Position::Text { file, line, column } => self.locate(file, *line, *column),
            Position::Extension(name) => {
                let required = self.required_extensions.iter().find(|it| it.0 == *name);
                required.map(|it| it.1.clone()).unwrap_or_default()
            }
        }
    }

    fn own_file(&self) -> &'static str {
        "0"
    }

    fn size(&self) -> usize {
        self.size()
    }

    fn warnings(&self) -> Vec<Diagnostic> {
        let warning = self.warning.iter().cloned();
        (warning.map(|(text, at)| Diagnostic::new(Severity::Warning, at, text))).collect()
    }

    fn included(&self, _: &[usize]) -> Vec<String> {
        self.included().map(String::from).collect()
    }
}
