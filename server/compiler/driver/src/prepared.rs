//! A job that has been reduced, and that can tell its key and describe its result.

use spvc_device::Excess;
use spvc_frontend::plain_text;
use spvc_spirv::reflection::{self, Reflection};

use crate::{
    Answer, BuildError, Built, CacheKey, Compiler, Devices, Diagnostic, Error, ErrorKind,
    IncludeDirective, Job, Key, KeyPart, MissingInclude, Note, Severity, TranslationUnit,
    error::Cause,
    language::{Form, OneFile, Reduced, SourceMap},
    locate,
    retarget::dropped_printf,
};

pub struct Prepared {
    pub(crate) unit: TranslationUnit,
    pub(crate) form: Form,
    file: OneFile,
    devices: Devices,
}

impl Prepared {
    pub(crate) fn new(Reduced { unit, form }: Reduced, job: &Job) -> Self {
        let file = OneFile(job.file_name.clone());
        let devices = job.devices.clone();
        Self {
            unit,
            form,
            file,
            devices,
        }
    }

    pub fn unit(&self) -> &TranslationUnit {
        &self.unit
    }

    /// About how much memory it takes, besides the job's own files.
    pub fn size(&self) -> usize {
        match &self.form {
            // Names, types and the paths of a tree's nodes grow with the source.
            Form::Program(checked) => checked.size() + 2 * self.unit.source.bytes().len(),
            Form::Binary => 0,
            Form::Text(map) => map.size(),
        }
    }

    pub fn key(&self, compiler: &Compiler) -> Result<CacheKey, Error> {
        if let Some(parts) = self.module_key_parts(compiler)? {
            return Ok(CacheKey::Module(Key::of(&parts)));
        }
        let mut parts = vec![
            ("unit", self.unit.hash()?.to_string()),
            ("compiler", compiler.fingerprint().into()),
        ];
        let tool = compiler.find(&self.unit.language.0)?.tool();
        parts.extend(tool.map(|tool| (tool.name, tool.version)));
        Ok(CacheKey::Source(Key::of(&parts)))
    }

    /// All that decides the module's bytes, or `None` if a front end has to run first.
    pub fn module_key_parts(&self, compiler: &Compiler) -> Result<Option<Vec<KeyPart>>, Error> {
        let unit = &self.unit;
        Ok(match &self.form {
            Form::Program(checked) => {
                // The choice of entry point is part of the structure.
                let structure = checked.program.structure_hash();
                let mut parts = unit.options.key_parts(structure, compiler.fingerprint());
                if let Some(file_name) = unit.debug_name() {
                    let names_and_lines = Key(checked.program.debug_hash()).to_string();
                    parts.push(("names_and_lines", names_and_lines));
                    parts.push(("file_name", file_name.into()));
                }
                Some(parts)
            }
            Form::Binary => Some(spirv_key_parts(compiler, unit, unit.source.bytes())?),
            Form::Text(_) => None,
        })
    }

    /// Describes a module with this job's names and lines, whichever job of the same key it was built
    /// for, and fails if one of the job's devices cannot load it. The answer has no disassembly.
    pub fn answer(&self, built: Built) -> Result<Answer, Error> {
        let lost = || ErrorKind::Internal.because("a cached module has no reflection");
        let (stored, target) = (
            built.module.reflection().ok_or_else(lost)?,
            &self.unit.options.target,
        );
        let (mut reflection, mut warnings, included) = match &self.form {
            Form::Program(checked) => {
                let mut reflection = spvc_codegen::reflect(&checked.program, target);
                reflection::add_facts_of_module(&mut reflection, stored);
                (reflection, checked.warnings(), Vec::new())
            }
            Form::Binary | Form::Text(_) => {
                let (map, mut notes) = (self.source_map(), built.remarks.warnings);
                // A binary has no record of its warnings.
                if let Form::Binary = self.form {
                    let words = spvc_spirv::from_bytes(self.unit.source.bytes());
                    notes.extend(dropped_printf(&words, target));
                }
                (
                    stored,
                    diagnostics(map, &notes),
                    map.included(&built.remarks.unread),
                )
            }
        };
        warnings.extend(self.check_devices(&reflection)?);
        reflection.vulkan = self.devices.setup(&reflection.needs, target);
        Ok(Answer {
            key: built.key,
            module: built.module,
            reflection,
            warnings,
            included,
            disassembly: None,
        })
    }

    /// Describes a failure with this job's names and lines, whichever job of the same key met it.
    pub fn error(&self, BuildError(cause): &BuildError) -> Error {
        use ErrorKind::{InvalidSource, OverLimit, Unsupported};
        match (cause, &self.form) {
            (Cause::Refusals(refusals), Form::Program(checked)) => checked.error(refusals),
            (Cause::Refusals(_), _) => ErrorKind::Internal.because("a shader was refused as KIR"),
            (Cause::Notes(kind, notes), _) => {
                Error::diagnosed(*kind, diagnostics(self.source_map(), notes))
            }
            (Cause::MissingInclude(names, note), _) => {
                let diagnostics = diagnostics(self.source_map(), std::slice::from_ref(note));
                // A front end does not say which brackets it had, and either search comes to the client's folders.
                let missing = |name: &String, angled| MissingInclude {
                    name: name.clone(),
                    directive: Some(IncludeDirective {
                        name: name.clone(),
                        includer: diagnostics[0].file.clone(),
                        angled,
                    }),
                    hash: None,
                };
                Error {
                    missing_includes: names
                        .iter()
                        .flat_map(|it| [missing(it, false), missing(it, true)])
                        .collect(),
                    ..Error::diagnosed(ErrorKind::MissingIncludes, diagnostics)
                }
            }
            (Cause::Unlocated(error), Form::Binary | Form::Text(_))
                if matches!(error.kind, InvalidSource | Unsupported | OverLimit) =>
            {
                Error {
                    diagnostics: vec![Diagnostic::error(self.file.whole(), error.message.clone())],
                    ..error.clone()
                }
            }
            (Cause::Unlocated(error), _) => error.clone(),
        }
    }

    /// Gives the warnings.
    fn check_devices(&self, reflection: &Reflection) -> Result<Vec<Diagnostic>, Error> {
        let verdict = self.devices.check(reflection);
        if !verdict.refusals.is_empty() {
            let errors = verdict.refusals.iter().map(|it| self.diagnose(it));
            return Err(Error::diagnosed(ErrorKind::Unsupported, errors.collect()));
        }
        let warning = |excess| Diagnostic {
            severity: Severity::Warning,
            ..self.diagnose(excess)
        };
        Ok(verdict.warnings.iter().map(warning).collect())
    }

    fn diagnose(&self, excess: &Excess) -> Diagnostic {
        let location = match &self.form {
            Form::Program(checked) => return checked.diagnose(excess),
            Form::Binary => None,
            Form::Text(map) => {
                let text = plain_text(self.unit.source.bytes());
                let found = locate::declaration(
                    &text,
                    map.own_file(),
                    &excess.entry_point,
                    &excess.subject,
                );
                found.map(|it| map.locate(&it))
            }
        };
        Diagnostic::error(
            location.unwrap_or_else(|| self.file.whole()),
            excess.message.clone(),
        )
    }

    fn source_map(&self) -> &dyn SourceMap {
        match &self.form {
            Form::Text(map) => map.as_ref(),
            Form::Program(_) | Form::Binary => &self.file,
        }
    }
}

/// The parts of the key of a module that is to be finished from this SPIR-V.
pub(crate) fn spirv_key_parts(
    compiler: &Compiler,
    unit: &TranslationUnit,
    spirv: &[u8],
) -> Result<Vec<KeyPart>, Error> {
    let structure = blake3::hash(spirv).into();
    let unit = unit.narrowed(|| spvc_spirv::from_bytes(spirv).into());
    let mut parts = unit.options.key_parts(structure, compiler.fingerprint());
    let entry = unit.entry_to_keep(compiler.find(&unit.language.0)?);
    parts.push(("module_entry", entry.unwrap_or_default().into()));
    Ok(parts)
}

/// The source map's own warnings, and then the notes at the job's lines.
pub(crate) fn diagnostics(map: &dyn SourceMap, notes: &[Note]) -> Vec<Diagnostic> {
    let located = notes.iter().map(|note| {
        Diagnostic::new(
            note.severity,
            map.locate(&note.position),
            note.message.clone(),
        )
    });
    map.warnings().into_iter().chain(located).collect()
}
