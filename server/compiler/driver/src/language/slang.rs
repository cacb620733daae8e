//! Slang, through its own library. It takes HLSL too.

mod files;
mod messages;
mod options;

use spvc_frontend::plain_file;

pub use self::{files::SlangFiles, options::SlangOptions};
use super::{
    Budget, Form, Language, LanguageTraits, ReduceError, Reduced, Tool, Translation,
    dialect::Dialect, headers::Headers,
};
use crate::{
    BuildError, DebugLevel, Error, Job, Remarks, Source, TranslationUnit,
    validate::validate_any_flavour,
};

const MAX_FILES: usize = 4096;

/// What Slang writes unless a profile says otherwise, and the oldest that it supports in full.
const USUAL_SPIRV_MINOR: u8 = 5;
const OLDEST_SPIRV_MINOR: u8 = 3;

/// How the driver, which does no I/O, reaches Slang.
pub trait Slang: Send + Sync {
    /// What tells this Slang from any other, or else why there is none.
    fn identity(&self) -> Result<&str, &str>;

    /// Compiles as `slangc` would with these arguments. It must see no files but these, and write none. It
    /// fails if it is not the Slang of this identity, which the process that made the unit has found.
    fn compile(
        &self,
        identity: &str,
        arguments: &[String],
        files: &SlangFiles,
    ) -> Result<SlangOutput, Error>;
}

pub struct SlangOutput {
    /// The module, if it succeeded.
    pub product: Option<Vec<u8>>,
    pub messages: String,
}

pub(super) struct SlangLanguage(pub(super) &'static dyn Slang);

impl Language for SlangLanguage {
    fn name(&self) -> &'static str {
        "slang"
    }

    fn traits(&self) -> LanguageTraits {
        LanguageTraits {
            has_slang_options: true,
            ..LanguageTraits::FRONT_END
        }
    }

    fn tool(&self) -> Option<Tool> {
        let version = self.0.identity().ok()?.into();
        Some(Tool {
            name: "slang",
            version,
        })
    }

    fn why_missing(&self) -> Option<&str> {
        self.0.identity().err()
    }

    fn reduce(&self, job: &Job, _: &mut Budget) -> Result<Reduced, ReduceError> {
        job.check_defines()?;
        let (headers, names) = Headers::of(job, files::scan, MAX_FILES)?;
        let shows_names = job.options.debug_info || reads_names(job, &headers);
        let mut unit = TranslationUnit {
            defines: job.defines.clone(),
            debug_files: if shows_names {
                names.for_debug_info(job)
            } else {
                Vec::new()
            },
            headers,
            source: Source::File(plain_file(job.source.bytes())),
            ..TranslationUnit::of_one_file(job)
        };
        unit.options.target.forget_room();
        unit.options.slang.choose_syntax(&job.file_name);
        unit.options.slang.identity = self.0.identity().unwrap_or_default().into();
        let form = Form::Text(Box::new(names));
        Ok(Reduced { unit, form })
    }

    fn translate(&self, unit: &TranslationUnit) -> Result<Translation, BuildError> {
        let files = SlangFiles::new(unit, &unit.debug_files);
        let (words, remarks) = self.compile(unit, &files, unit.options.debug_level())?;
        Ok(Translation::Spirv { words, remarks })
    }

    fn translate_with_lines(&self, unit: &TranslationUnit) -> Option<Vec<u32>> {
        let files = SlangFiles::new(unit, &[]);
        Some(self.compile(unit, &files, Some(DebugLevel::Lines)).ok()?.0)
    }
}

impl SlangLanguage {
    fn compile(
        &self,
        unit: &TranslationUnit,
        files: &SlangFiles,
        debug: Option<DebugLevel>,
    ) -> Result<(Vec<u32>, Remarks), BuildError> {
        let run = |profile| {
            let arguments = arguments(unit, files.source(), profile, debug);
            let output = self
                .0
                .compile(&unit.options.slang.identity, &arguments, files)?;
            messages::read(output, files)
                .map(|(product, warnings)| (spvc_spirv::from_bytes(&product), warnings))
        };
        let minor = Dialect::of(&unit.options.target).spirv_minor;
        let older = (minor < USUAL_SPIRV_MINOR && !unit.options.slang.has_profile())
            .then_some(minor.max(OLDEST_SPIRV_MINOR));
        let (words, warnings) = match run(older)? {
            // Slang may write what only a later version has, such as a selection of vectors by one condition.
            (words, _) if older.is_some() && validate_any_flavour(&words).is_err() => run(None)?,
            made => made,
        };
        Ok((
            words,
            Remarks {
                warnings,
                unread: files.unread(),
            },
        ))
    }
}

/// Whether a file's name can change the module: through `__FILE__`, or as the name of a module that states none.
fn reads_names(job: &Job, headers: &Headers) -> bool {
    let (source, others) = (
        job.source.bytes(),
        headers.contents.iter().map(|it| &it[..]),
    );
    let has = |text: &[u8], word: &str| memchr::memmem::find(text, word.as_bytes()).is_some();
    let mut texts = others
        .clone()
        .chain([&source[..]])
        .chain(job.defines.iter().map(String::as_bytes));
    let states_name = || {
        source
            .split(|it| *it == b'\n')
            .any(|it| it.trim_ascii_start().starts_with(b"module "))
    };
    texts.any(|it| has(it, "__FILE__")) || (has(source, "__include") && !states_name())
}

/// `spirv_minor` is a version to ask for, where the job has named no profile.
fn arguments(
    unit: &TranslationUnit,
    source: &str,
    spirv_minor: Option<u8>,
    debug: Option<DebugLevel>,
) -> Vec<String> {
    let options = &unit.options;
    // Slang's optimizer is the Khronos one, which the driver runs itself.
    let mut text = format!(
        "-target spirv -whole-program -O0 -enable-machine-readable-diagnostics -I{} {}",
        files::SEARCHED,
        options.slang.defaults()
    );
    if let Some(minor) = spirv_minor {
        // Slang would warn whenever it goes past the profile.
        text += &format!(" -profile spirv_1_{minor} -warnings-disable 41012");
    }
    text += match debug {
        None => "",
        Some(DebugLevel::Lines) => " -g1",
        Some(DebugLevel::Variables | DebugLevel::Source) => " -g2",
    };
    let mut all = Vec::from_iter(text.split_whitespace().map(String::from));
    all.extend(unit.defines.iter().map(|it| match it.contains('=') {
        true => format!("-D{it}"),
        false => format!("-D{it}=1"),
    }));
    if let Some(entry) = &options.entry {
        all.extend([
            "-fvk-use-entrypoint-name".into(),
            "-entry".into(),
            entry.clone(),
        ]);
    }
    all.extend(options.slang.words().iter().cloned());
    all.extend(["--", source].map(String::from));
    all
}
