//! SPIR-V from the kernel IR: [`compile`] lowers a checked program to what a [`Target`] has and
//! emits it, and [`reflect`] tells a host how to bind the result.

mod cooperative;
mod declarations;
mod emit;
mod interface;
mod listing;
mod lower;
mod newer_rules;
mod reflect;
mod target;
mod unit;
mod workaround;

pub use declarations::{
    Shortfall, check_declarations, complete_declarations, instruction_set_feature,
    undeclared_features, unlisted_matrix,
};
pub use interface::{OPENGL_PUSH_BINDING, least_push_bytes};
pub use newer_rules::{BrokenRule, check_newer_rules, mend_memory_semantics};
pub use reflect::reflect;
pub use rspirv::spirv::Capability;
pub use spvc_spirv::reflection::{self, Reflection};
pub use target::{
    Api, Environment, Feature, MatrixElement, MatrixShape, Room, SpirvVersion, Target, TargetError,
    TensorCores, are_subgroup_sizes, features_for_module, features_for_program,
};
pub use unit::{emulated, emulated_features};
pub use workaround::{Description, Workaround, Workarounds};

use spvc_ir::{DiagnosticKind, Program, Site};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// Asks for debug information: the program's names and lines. The lines are said to be in this
    /// file, unless the program has files of its own.
    pub debug_file: Option<&'a str>,
    /// Keeps the names of what a host sees, even without a file.
    pub names_interface: bool,
    /// Runs the IR's own optimizer first.
    pub optimize: bool,
    /// For tests: runs the verifier on the program and after every pass.
    pub verify_passes: bool,
    /// For tests: the workarounds to leave out.
    pub disabled_workarounds: Workarounds,
}

impl Options<'_> {
    fn workarounds(&self, target: &Target) -> Workarounds {
        Workarounds::of_api(target.api()).without(self.disabled_workarounds)
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// At least one.
    #[error("{}", .0[0].message)]
    Refused(Vec<Refusal>),
    /// A fault of the compiler.
    #[error("internal error: {0}")]
    Internal(String),
}

/// Why a target cannot run a program. The reason holds for every program of the same structure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub site: Site,
    pub kind: DiagnosticKind,
    pub message: String,
}

/// Whether a module's header says that [`compile`] made it.
pub fn is_own(words: &[u32]) -> bool {
    words.get(2) == Some(&rspirv::dr::ModuleHeader::new(0).generator)
}

/// The words of the module. Without debug information they depend only on the program's structure
/// and the target.
pub fn compile(program: &Program, target: &Target, options: &Options) -> Result<Vec<u32>, Error> {
    // The interface is the original's, whatever turns out to be unused.
    let interfaces = interface::interfaces(program.module(), target);
    let optimized = options.optimize.then(|| spvc_optimize::program(program));
    let optimized = optimized
        .unwrap_or(Ok(None))
        .map_err(|it| Error::Internal(format!("after optimization: {it}")))?;
    let program = optimized.as_ref().unwrap_or(program);
    let module = cooperative::lower(program, target, options)?;
    let mut unit = unit::Unit::new(&module, target, &interfaces, options);
    if options.verify_passes
        && let Err(error) = spvc_ir::verify(program.module())
    {
        let listing = listing::print(&unit, program.source_map(), error.instruction);
        return Err(Error::Internal(format!(
            "the program is invalid: {error}\n{listing}"
        )));
    }
    lower::run(
        &mut unit,
        lower::PASSES,
        program.source_map(),
        options.verify_passes,
    )?;
    let emitted = emit::emit(&mut unit, options, program);
    unit.fail_if_refused()?;
    let emit::Emitted { mut words, sites } = emitted.map_err(Error::Internal)?;
    // The emitter does not know every capability that a raw instruction needs, so the finished
    // words are checked.
    if program.has_raw_instructions() {
        mend_memory_semantics(&mut words, target);
        if let Err(shortfall) = complete_declarations(&mut words, target) {
            let site = shortfall.first_use().and_then(|id| sites.get(id as usize));
            let site = *site.unwrap_or(&program.module().functions[0].site);
            unit.refuse(site, shortfall.to_string());
            unit.fail_if_refused()?;
        }
    }
    Ok(words)
}

/// The names of the passes, in the order that they run.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    lower::PASSES.iter().map(|(name, _)| *name)
}

/// The IR as text, after the pass of this name. `None` if there is no such pass.
pub fn ir_after(
    program: &Program,
    target: &Target,
    options: &Options,
    pass: &str,
) -> Option<Result<String, Error>> {
    let passes = &lower::PASSES[..=pass_names().position(|it| it == pass)?];
    let interfaces = interface::interfaces(program.module(), target);
    let module = match cooperative::lower(program, target, options) {
        Ok(module) => module,
        Err(error) => return Some(Err(error)),
    };
    let mut unit = unit::Unit::new(&module, target, &interfaces, options);
    let lowered = lower::run(
        &mut unit,
        passes,
        program.source_map(),
        options.verify_passes,
    );
    Some(lowered.map(|()| listing::print(&unit, program.source_map(), None)))
}
