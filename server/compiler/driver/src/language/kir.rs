//! KIR, as text or as a syntax tree.

use serde::{Deserialize, Serialize};
use spvc_device::{Excess, Subject};
use spvc_ir::{DiagnosticKind, Program, Site, Space, syntax};

use super::{Budget, Form, Language, LanguageTraits, ReduceError, Reduced, Tool, Translation};
use crate::{
    BuildError, DEFAULT_FILE_NAME, Diagnostic, Error, ErrorKind, Job, Severity, Source,
    TranslationUnit, error::internal,
};

/// The largest source that is checked within [`Budget::Fixed`].
const BUDGET_BYTES: usize = 1 << 20;
/// The checker's fuel within [`Budget::Fixed`] is this, and one more for each byte of the source.
const BASE_FUEL: u64 = 16_000;

/// Decodes a [`Source::Tree`] and passes its module to the callback, or says what is wrong with it.
pub type TreeReader = fn(
    &[u8],
    &mut dyn FnMut(&syntax::Module),
) -> Result<Box<dyn NodePaths>, Vec<spvc_ir::Diagnostic>>;

/// Names the nodes of a syntax tree, which need not have lines.
pub trait NodePaths: Send + Sync {
    /// Adds the path of its node to each diagnostic that has no line.
    fn add_to(&self, diagnostics: Vec<spvc_ir::Diagnostic>) -> Vec<spvc_ir::Diagnostic>;
}

pub(super) struct Kir {
    read_tree: TreeReader,
}

/// A program, and what it takes to point into its source.
pub(crate) struct CheckedProgram {
    pub(crate) program: Program,
    locator: Locator,
}

struct Locator {
    file_name: String,
    /// `None` for text.
    paths: Option<Box<dyn NodePaths>>,
}

/// Something that the target cannot do. It has no names or lines, so it holds for every program of
/// the same structure.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Refusal {
    site: u32,
    is_over_limit: bool,
    message: String,
}

/// Parses either form of KIR, and passes the module to `visit`. Needs a stack of
/// `spvc_ir::limits::STACK_BYTES`.
pub fn read_kir<T>(
    source: &Source,
    file_name: &str,
    read_tree: TreeReader,
    visit: impl FnOnce(&syntax::Module) -> T,
) -> Result<T, Error> {
    Ok(read(source, file_name, read_tree, visit)?.0)
}

fn read<T>(
    source: &Source,
    file_name: &str,
    read_tree: TreeReader,
    visit: impl FnOnce(&syntax::Module) -> T,
) -> Result<(T, Locator), Error> {
    let mut locator = Locator {
        file_name: file_name.into(),
        paths: None,
    };
    let result = match source {
        Source::File(text) => visit(&spvc_ir::parse(text).map_err(|it| locator.error(it))?),
        Source::Tree(bytes) => {
            let (mut visit, mut result) = (Some(visit), None);
            let paths = read_tree(bytes, &mut |module| {
                result = visit.take().map(|it| it(module))
            });
            locator.paths = Some(paths.map_err(|found| {
                let mut error = locator.error(found);
                // A tree that is not even a module is a fault of the request, not of a program.
                if error.kind == ErrorKind::InvalidSource {
                    error.kind = ErrorKind::Malformed;
                }
                error
            })?);
            result.ok_or_else(|| ErrorKind::Internal.because("the tree's reader gave no module"))?
        }
    };
    Ok((result, locator))
}

impl Kir {
    pub(super) fn new(read_tree: TreeReader) -> Self {
        Self { read_tree }
    }

    /// `None` if the fuel runs out.
    fn check(
        &self,
        unit: &TranslationUnit,
        file_name: &str,
        fuel: u64,
    ) -> Result<Option<Box<CheckedProgram>>, Error> {
        let entry = unit.options.entry.as_deref();
        let check = |module: &syntax::Module| spvc_ir::check_within(module, entry, fuel);
        let (checked, locator) = read(&unit.source, file_name, self.read_tree, check)?;
        let program = checked.transpose().map_err(|found| locator.error(found))?;
        Ok(program.map(|program| Box::new(CheckedProgram { program, locator })))
    }
}

impl Language for Kir {
    fn name(&self) -> &'static str {
        "kir"
    }

    fn traits(&self) -> LanguageTraits {
        LanguageTraits {
            has_front_end: false,
            ..LanguageTraits::FRONT_END
        }
    }

    fn tool(&self) -> Option<Tool> {
        None
    }

    fn reduce(&self, job: &Job, budget: &mut Budget) -> Result<Reduced, ReduceError> {
        let fuel = match job.source.bytes().len() {
            _ if !budget.is_fixed() => u64::MAX,
            size @ ..=BUDGET_BYTES => BASE_FUEL + size as u64,
            _ => return Err(ReduceError::OverBudget),
        };
        let mut unit = TranslationUnit::of_one_file(job);
        let checked = self.check(&unit, &job.file_name, fuel)?;
        let checked = checked.ok_or(ReduceError::OverBudget)?;
        unit.options.target.narrow_to_program(&checked.program);
        let form = Form::Program(checked);
        Ok(Reduced { unit, form })
    }

    /// A program cannot be sent to another process, so the worker checks the source again.
    fn translate(&self, unit: &TranslationUnit) -> Result<Translation, BuildError> {
        let checked = self.check(unit, DEFAULT_FILE_NAME, u64::MAX);
        let checked = checked.and_then(|it| it.ok_or(ErrorKind::Internal.because("out of fuel")));
        let checked = checked.map_err(internal("a source that was checked fails now"))?;
        Ok(Translation::Program(checked))
    }
}

impl CheckedProgram {
    /// About how much memory it takes.
    pub(crate) fn size(&self) -> usize {
        let module = self.program.module();
        let instructions = module.functions.iter().map(|it| it.instructions().len());
        let items = instructions.sum::<usize>() + module.constants.count();
        64 * items + 512 * module.functions.len()
    }

    pub(crate) fn warnings(&self) -> Vec<Diagnostic> {
        self.locator.locate(self.program.warnings().to_vec())
    }

    /// An error at the declaration that a device has no room for.
    pub(crate) fn diagnose(&self, excess: &Excess) -> Diagnostic {
        let (program, module) = (&self.program, self.program.module());
        let entry = module
            .entry_points
            .iter()
            .find(|it| it.name == excess.entry_point);
        let function = &module.functions[entry.map_or(0, |it| it.function.index())];
        let site = match &excess.subject {
            Subject::Named(name) => (function.parameters().iter().map(|it| it.site))
                .find(|site| program.declared_at(*site).is_some_and(|it| it.0 == name)),
            Subject::Shared(_) => {
                let shared = module.globals.iter().filter(|it| it.space == Space::Shared);
                shared
                    .max_by_key(|it| module.types.size(it.ty))
                    .map(|it| it.site)
            }
            _ => None,
        };
        let location = program.locate(site.unwrap_or(function.site));
        let error =
            spvc_ir::Diagnostic::error(DiagnosticKind::Unsupported, location, &excess.message);
        self.locator.locate(vec![error]).remove(0)
    }

    /// Puts the refusals at this source's lines, whichever source of the same structure was compiled.
    pub(crate) fn error(&self, refusals: &[Refusal]) -> Error {
        let locate = |refusal: &Refusal| {
            let kind = match refusal.is_over_limit {
                true => DiagnosticKind::Limit,
                false => DiagnosticKind::Unsupported,
            };
            let location = self.program.locate(Site(refusal.site));
            spvc_ir::Diagnostic::error(kind, location, &refusal.message)
        };
        self.locator.error(refusals.iter().map(locate).collect())
    }
}

impl From<spvc_codegen::Refusal> for Refusal {
    fn from(refusal: spvc_codegen::Refusal) -> Self {
        Self {
            site: refusal.site.0,
            is_over_limit: refusal.kind == DiagnosticKind::Limit,
            message: refusal.message,
        }
    }
}

impl Locator {
    fn locate(&self, diagnostics: Vec<spvc_ir::Diagnostic>) -> Vec<Diagnostic> {
        let diagnostics = match &self.paths {
            Some(paths) => paths.add_to(diagnostics),
            None => diagnostics,
        };
        let convert = |diagnostic: spvc_ir::Diagnostic| Diagnostic {
            severity: match diagnostic.severity {
                spvc_ir::Severity::Error => Severity::Error,
                spvc_ir::Severity::Warning => Severity::Warning,
            },
            message: diagnostic.message,
            file: self.file_name.clone(),
            line: diagnostic.location.line,
            column: diagnostic.location.column,
        };
        diagnostics.into_iter().map(convert).collect()
    }

    /// Takes its kind and message from the most serious of the errors.
    fn error(&self, diagnostics: Vec<spvc_ir::Diagnostic>) -> Error {
        let most_serious_first = [
            (DiagnosticKind::Limit, ErrorKind::OverLimit),
            (DiagnosticKind::Invalid, ErrorKind::InvalidSource),
            (DiagnosticKind::Unsupported, ErrorKind::Unsupported),
        ];
        let found = most_serious_first.into_iter().find_map(|(wanted, kind)| {
            let matches = |it: &spvc_ir::Diagnostic| {
                it.severity == spvc_ir::Severity::Error && it.kind == wanted
            };
            Some((diagnostics.iter().position(matches)?, kind))
        });
        let Some((index, kind)) = found else {
            return ErrorKind::Internal.because("the compiler refused the source without a reason");
        };
        let diagnostics = self.locate(diagnostics);
        let error = kind.because(diagnostics[index].summary());
        Error {
            diagnostics,
            ..error
        }
    }
}
