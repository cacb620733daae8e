//! SPIR-V itself, as a binary or as assembly.

use spvc_frontend::plain_text;

use super::{
    Budget, Form, Language, LanguageTraits, OneFile, ReduceError, Reduced, Tool, Translation,
    invalid_source,
};
use crate::{BuildError, ErrorKind, Job, Note, TranslationUnit, validate::universal_environment};

pub(super) struct Spirv;

impl Language for Spirv {
    fn name(&self) -> &'static str {
        "spirv"
    }

    fn traits(&self) -> LanguageTraits {
        LanguageTraits::FRONT_END
    }

    fn tool(&self) -> Option<Tool> {
        Some(Tool {
            name: "spirv-tools",
            version: spvc_khronos::version().into(),
        })
    }

    fn reduce(&self, job: &Job, _: &mut Budget) -> Result<Reduced, ReduceError> {
        // A module has its own debug info, so the job's file name makes no difference to it.
        let unit = TranslationUnit {
            debug_files: Vec::new(),
            ..TranslationUnit::of_one_file(job)
        };
        let form = match spvc_spirv::is_binary(job.source.bytes()) {
            true => Form::Binary,
            false => Form::Text(Box::new(OneFile(job.file_name.clone()))),
        };
        Ok(Reduced { unit, form })
    }

    fn translate(&self, unit: &TranslationUnit) -> Result<Translation, BuildError> {
        let source = unit.source.bytes();
        let words = if !spvc_spirv::is_binary(source) {
            assemble(source, unit.options.target.spirv_version().minor)?
        } else if source.len().is_multiple_of(4) && source.len() / 4 >= spvc_spirv::HEADER_WORDS {
            spvc_spirv::from_bytes(source)
        } else {
            return Err((ErrorKind::InvalidSource.because("the module is cut short")).into());
        };
        Ok(Translation::without_warnings(words))
    }

    fn keeps_all_entry_points(&self) -> bool {
        true
    }
}

/// The module has the version in the comment that `spirv-dis` writes, or else `default_minor`.
fn assemble(source: &[u8], default_minor: u8) -> Result<Vec<u32>, BuildError> {
    let text = plain_text(source);
    if text.contains('\0') {
        let message = "this is not SPIR-V: it has no magic number, and is not text";
        return Err(invalid_source(vec![Note::error(0, 0, message.into())]));
    }
    let mut header = text.lines().take_while(|line| line.starts_with(';'));
    let stated = header.find_map(|line| line.strip_prefix("; Version: 1.")?.trim().parse().ok());
    let minor = stated.filter(|minor| *minor <= 6).unwrap_or(default_minor);
    spvc_khronos::assemble(&text, universal_environment(minor)?).map_err(|error| {
        let (line, column) = error.place().unwrap_or_default();
        invalid_source(vec![Note::error(line, column, error.to_string())])
    })
}
