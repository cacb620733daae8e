//! WGSL, through naga.

use rspirv::spirv::Capability;
use spvc_frontend::{plain_file, wgsl};

use super::{
    Budget, Form, Language, LanguageTraits, OneFile, ReduceError, Reduced, Tool, Translation,
    dialect::Dialect, invalid_source,
};
use crate::{BuildError, Job, Note, Source, TranslationUnit};

pub(super) struct Wgsl {
    naga_version: &'static str,
}

impl Wgsl {
    pub(super) fn new(naga_version: &'static str) -> Self {
        Self { naga_version }
    }
}

impl Language for Wgsl {
    fn name(&self) -> &'static str {
        "wgsl"
    }

    fn traits(&self) -> LanguageTraits {
        LanguageTraits::FRONT_END
    }

    fn tool(&self) -> Option<Tool> {
        Some(Tool {
            name: "naga",
            version: self.naga_version.into(),
        })
    }

    fn reduce(&self, job: &Job, _: &mut Budget) -> Result<Reduced, ReduceError> {
        let mut unit = TranslationUnit {
            defines: job.defines.clone(),
            source: Source::File(plain_file(job.source.bytes())),
            ..TranslationUnit::of_one_file(job)
        };
        unit.options.target.forget_room();
        let form = Form::Text(Box::new(OneFile(job.file_name.clone())));
        Ok(Reduced { unit, form })
    }

    fn translate(&self, unit: &TranslationUnit) -> Result<Translation, BuildError> {
        match compile(unit, unit.debug_name()) {
            Ok(words) => Ok(Translation::without_warnings(words)),
            Err(it) => Err(invalid_source(vec![Note::error(
                it.line, it.column, it.message,
            )])),
        }
    }

    /// The empty name stands for the job's own file.
    fn translate_with_lines(&self, unit: &TranslationUnit) -> Option<Vec<u32>> {
        compile(unit, Some("")).ok()
    }
}

fn compile(unit: &TranslationUnit, debug_file: Option<&str>) -> Result<Vec<u32>, wgsl::Error> {
    let target = &unit.options.target;
    let options = wgsl::Options {
        spirv_minor: Dialect::of(target).spirv_minor,
        can_demote: target.has(Capability::DemoteToHelperInvocation),
        entry: unit.options.entry.as_deref(),
        overrides: &unit.defines,
        debug_file,
    };
    wgsl::compile(unit.source.bytes(), &options)
}
