//! The checker: resolves the names and types of a syntax tree, and builds the typed module.
//!
//! Its result would pass [`verify`](crate::verify), so that is not run on it.
//!
//! The order of functions, sites, globals and specialization constants follows from the structure
//! alone: checking starts at the entry points, by name, and takes up a function at its first call.

mod attributes;
mod body;
mod call_graph;
mod calls;
mod control_flow;
mod cooperative;
mod declarations;
mod entry_points;
mod expressions;
mod handle_types;
mod images;
mod instance;
mod intrinsics;
mod literals;
mod math;
mod places;
mod specializations;
mod statements;
mod types;
mod variables;

pub use instance::{Instance, Overrides, check_function};

use crate::limits::{MAX_DEFINITION_DEPTH, MAX_DIAGNOSTICS};
use crate::{
    Diagnostic, DiagnosticKind, Location, Program, Severity, SourceMap, Spelling, TypeId, Types,
    Value, syntax,
};
use body::Body;
use declarations::Declarations;

/// Checks every declaration, and keeps what the entry points reach: all of them, or the one named.
pub fn check(syntax: &syntax::Module<'_>, entry: Option<&str>) -> Result<Program, Vec<Diagnostic>> {
    check_within(syntax, entry, u64::MAX).expect("no module uses that much fuel")
}

/// Like [`check`], but gives up with `None` once it has used its `fuel`.
///
/// Most of the checker's work is proportional to the size of the source. Fuel bounds the rest, which
/// is computing constants. One unit is about one operation on one lane of up to 64 bits.
pub fn check_within(
    syntax: &syntax::Module<'_>,
    entry: Option<&str>,
    fuel: u64,
) -> Option<Result<Program, Vec<Diagnostic>>> {
    let mut checker = Checker::new(syntax);
    checker.fuel = Some(fuel);
    checker.module(entry);
    checker.fuel?;

    let Checker {
        mut program,
        mut errors,
        ..
    } = checker;
    if errors.is_empty() {
        program.warnings.sort_by_key(|it| it.location);
        return Some(Ok(program));
    }
    errors.sort_by_key(|it| it.location);
    Some(Err(errors))
}

/// Whether KIR has an operation or a type of this name, which a declaration would hide.
pub(crate) fn is_built_in(name: &str) -> bool {
    let is_integer = |digits: &str| digits.parse::<u64>().is_ok();
    let mut known = calls::known_operations()
        .chain(calls::TYPED)
        .chain(types::BUILT_IN);
    known.any(|it| it == name)
        || intrinsics::subgroup_named(name).is_some()
        || name.strip_prefix(['u', 'i']).is_some_and(is_integer)
}

struct Checker<'s> {
    syntax: &'s syntax::Module<'s>,
    program: Program,
    declarations: Declarations<'s>,
    specializations: specializations::Specializations<'s>,
    /// The function, or the constant's value, that is being checked.
    body: Body<'s>,
    /// The names that the host knows entry points by.
    exported: foldhash::HashSet<(crate::Stage, String)>,
    pending: Vec<literals::Pending<'s>>,
    stage_rules: Vec<call_graph::StageRule<'s>>,
    overflow_spelling: Option<Spelling>,
    errors: Vec<Diagnostic>,
    depth: usize,
    /// `None` once it has run out.
    fuel: Option<u64>,
}

/// Proof that an error has been recorded, so that code that depends on the failed part need not
/// report another.
#[derive(Clone, Copy, Debug)]
struct Reported;

type Checked<T> = Result<T, Reported>;

/// A type, with the field names that it was written with.
#[derive(Clone, Copy, Debug)]
struct Spelled {
    ty: TypeId,
    spelling: Spelling,
}

#[derive(Clone, Copy, Debug)]
struct Typed {
    value: Value,
    ty: TypeId,
    spelling: Spelling,
}

impl Spelled {
    fn plain(ty: TypeId) -> Self {
        let spelling = Spelling::NONE;
        Self { ty, spelling }
    }

    /// A type around or inside this one, with no struct between them.
    fn as_type(self, ty: TypeId) -> Self {
        Self { ty, ..self }
    }

    fn of(self, value: impl Into<Value>) -> Typed {
        Typed {
            value: value.into(),
            ty: self.ty,
            spelling: self.spelling,
        }
    }
}

impl Typed {
    fn spelled(self) -> Spelled {
        Spelled {
            ty: self.ty,
            spelling: self.spelling,
        }
    }
}

impl<'s> Checker<'s> {
    fn new(syntax: &'s syntax::Module<'s>) -> Self {
        Self {
            syntax,
            program: Program {
                source_map: SourceMap::with_room(),
                ..Program::default()
            },
            declarations: Declarations::default(),
            specializations: Default::default(),
            body: Body::default(),
            exported: Default::default(),
            pending: Vec::new(),
            stage_rules: Vec::new(),
            overflow_spelling: None,
            errors: Vec::new(),
            depth: 0,
            fuel: Some(u64::MAX),
        }
    }

    fn types(&self) -> &Types {
        &self.program.module.types
    }

    fn types_mut(&mut self) -> &mut Types {
        &mut self.program.module.types
    }

    fn show(&self, spelled: Spelled) -> String {
        format!("`{}`", self.program.describe(spelled.ty, spelled.spelling))
    }

    #[cold]
    fn error(&mut self, location: Location, message: impl Into<String>) -> Reported {
        self.report(Diagnostic::invalid(location, message))
    }

    /// Fails with `message` unless the condition holds.
    fn require(&mut self, holds: bool, location: Location, message: &str) -> Checked<()> {
        match holds {
            true => Ok(()),
            false => Err(self.error(location, message)),
        }
    }

    /// Fails if there is more of `what` than `limit`.
    fn limit<N>(&mut self, count: N, limit: N, location: Location, what: &str) -> Checked<()>
    where
        N: PartialOrd + std::fmt::Display,
    {
        match count <= limit {
            true => Ok(()),
            false => Err(self.report(Diagnostic::over_limit(location, what, limit))),
        }
    }

    /// Stops the checker if less than `cost` is left of the fuel.
    fn use_fuel(&mut self, cost: u64, location: Location) -> Checked<()> {
        self.fuel = self.fuel.and_then(|left| left.checked_sub(cost));
        match self.fuel {
            Some(_) => Ok(()),
            None => Err(self.report(Diagnostic::error(DiagnosticKind::Limit, location, ""))),
        }
    }

    #[cold]
    fn report(&mut self, error: Diagnostic) -> Reported {
        if !self.has_stopped() {
            self.errors.push(error);
        }
        Reported
    }

    fn has_stopped(&self) -> bool {
        let at_limit = |last: &Diagnostic| last.kind == DiagnosticKind::Limit;
        self.errors.len() == MAX_DIAGNOSTICS || self.errors.last().is_some_and(at_limit)
    }

    fn warn(&mut self, location: Location, message: &str) {
        if self.program.warnings.len() < MAX_DIAGNOSTICS {
            self.program.warnings.push(Diagnostic {
                severity: Severity::Warning,
                ..Diagnostic::invalid(location, message)
            });
        }
    }

    /// Reports an unknown name, with the known one that it is most like.
    #[cold]
    fn unknown(&mut self, what: &str, name: syntax::Name<'_>, known: &[&str]) -> Reported {
        const LONGEST_WORTH_COMPARING: usize = 64;
        let allowed = (name.text.len() / 3).clamp(1, 3);
        let comparable = |it: &&&str| {
            it.len() <= LONGEST_WORTH_COMPARING && it.len().abs_diff(name.text.len()) <= allowed
        };
        let distance = |it: &&str| (strsim::osa_distance(it, name.text), it.to_string());
        let closest = known
            .iter()
            .filter(comparable)
            .take(1000)
            .map(distance)
            .min();
        let closest = closest.filter(|it| it.0 <= allowed && it.0 < name.text.len());
        let meant = crate::hints::instead_of_name(what, name.text).or(closest.map(|it| it.1));
        let hint = match meant {
            Some(it) => format!("; did you mean `{it}`?"),
            None if what == "entry point" => {
                format!(
                    "; the module has `{}`",
                    known[..known.len().min(8)].join("`, `")
                )
            }
            None => String::new(),
        };
        self.error(
            name.location,
            format!("unknown {what} `{}`{hint}", name.text),
        )
    }

    /// Runs `check` one level deeper. Everything that recurses without a bound in the syntax does so
    /// through here.
    #[inline(always)]
    fn deeper<T>(
        &mut self,
        location: Location,
        check: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        let what = "too many definitions depend on one another";
        self.limit(self.depth, MAX_DEFINITION_DEPTH, location, what)?;
        self.depth += 1;
        let result = check(self);
        self.depth -= 1;
        result
    }
}
