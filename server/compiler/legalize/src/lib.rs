//! Turns an imported module into a KIR [`Program`] for one target.
//!
//! [`passes`] lists the passes. Each takes out one thing that KIR or the target lacks, and the
//! verifier then checks the result as strictly as a kernel written by hand.

#[macro_use]
extern crate spvc_import;

mod builtins;
mod instructions;
mod kernel;
mod parameters;
mod requirements;
mod rewrite;
mod shader;
mod specializations;
mod structure;
#[cfg(test)]
mod testing;

pub use kernel::PROGRAM_VARIABLES;
pub use spvc_import::LocatedRefusal;

use rewrite::try_rewrite;
use spvc_codegen::{Api, Options, Target};
use spvc_import::{ImportedModule, Owners, Refusal, Result};
use spvc_ir::{Listing, Program};
use spvc_spirv::reflection::MovedBinding;

type Builder<'m> = spvc_ir::build::Builder<'m, ImportedModule>;

/// A pass's name, and the pass.
type Pass = (&'static str, fn(&mut ImportedModule, &Target) -> Result<()>);

fn passes(is_kernel: bool) -> impl Iterator<Item = &'static Pass> {
    let (before_instructions, memory_and_interface) = match is_kernel {
        true => (kernel::EARLY_PASSES, kernel::PASSES),
        false => (&[][..], shader::PASSES),
    };
    const FIRST: &[Pass] = &[("structure", structure::run)];
    // Last, since it changes types that the descriptions of the interface also name.
    const LAST: &[Pass] = &[("specializations", specializations::run)];
    // The instruction passes come before those for memory, since they leave atomics and marks for them.
    [
        FIRST,
        before_instructions,
        instructions::PASSES,
        memory_and_interface,
        LAST,
    ]
    .into_iter()
    .flatten()
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(#[from] LocatedRefusal),
    /// A fault of the compiler.
    #[error("{0}")]
    Internal(String),
}

/// A module as a KIR program that suits one target: it binds as the target's API does, and names
/// directly the SPIR-V instructions that the target can keep.
pub struct Legalized {
    pub program: Program,
    /// What the parameter [`PROGRAM_VARIABLES`] must hold at first, if a kernel has it.
    pub program_variables: Vec<u8>,
    pub moved_bindings: Vec<MovedBinding>,
    owners: Owners,
}

impl Legalized {
    /// Imports a module and legalizes it. With `verify_passes`, which is for tests, the verifier runs
    /// after every pass. Needs a stack of `spvc_ir::limits::STACK_BYTES`.
    pub fn import(words: &[u32], target: &Target, verify_passes: bool) -> Result<Self, Error> {
        let mut imported = read(words)?;
        for (name, pass) in passes(imported.is_kernel) {
            run(&mut imported, target, *pass)?;
            if verify_passes {
                verify(&imported, name)?;
            }
        }
        let program_variables = kernel::program_variables(&mut imported);
        let moved_bindings = shader::moved_bindings(&imported, target);
        let ImportedModule {
            editor,
            source_map,
            owners,
            ..
        } = imported;
        match Program::from_module(editor.module, source_map) {
            Ok(program) => Ok(Self {
                program,
                program_variables,
                moved_bindings,
                owners,
            }),
            Err(invalid) => {
                let found = invalid.diagnostic;
                Err(Error::Refused(LocatedRefusal {
                    owner: owners.describe(invalid.site),
                    file: invalid.file,
                    location: found.location,
                    ..Refusal::of_diagnostic(invalid.site, found.kind, &found.message).into()
                }))
            }
        }
    }

    /// The module for the same target, which has yet to be validated. It has the original's lines,
    /// if there were any.
    pub fn compile(&self, target: &Target, settings: Options) -> Result<Vec<u32>, Error> {
        let source_map = self.program.source_map();
        let file = source_map.files().first();
        let options = Options {
            debug_file: file.map(|it| &it.name[..]),
            names_interface: true,
            ..settings
        };
        spvc_codegen::compile(&self.program, target, &options).map_err(|error| match error {
            spvc_codegen::Error::Internal(message) => Error::Internal(message),
            spvc_codegen::Error::Refused(all) => {
                let refusal = Refusal::of_diagnostic(all[0].site, all[0].kind, &all[0].message);
                self.owners.locate(refusal, source_map).into()
            }
        })
    }
}

/// The module for another target, which has yet to be validated.
pub fn retarget(words: &[u32], target: &Target, verify_passes: bool) -> Result<Vec<u32>, Error> {
    let settings = Options {
        verify_passes,
        ..Options::default()
    };
    Legalized::import(words, target, verify_passes)?.compile(target, settings)
}

/// Whether the module and the target are both for shaders or both for kernels, so that an
/// instruction can pass through as it is.
fn is_same_family(imported: &ImportedModule, target: &Target) -> bool {
    imported.is_kernel == (target.api() == Api::OpenCl)
}

fn read(words: &[u32]) -> Result<ImportedModule, LocatedRefusal> {
    spvc_import::read(&spvc_spirv::Module::read(words).map_err(Refusal::from)?)
}

fn run(
    imported: &mut ImportedModule,
    target: &Target,
    pass: fn(&mut ImportedModule, &Target) -> Result<()>,
) -> Result<(), LocatedRefusal> {
    spvc_ir::build::Context::state_mut(imported).start_pass();
    let result = pass(imported, target);
    (imported.check_size().and(result)).map_err(|it| imported.locate(it))
}

fn verify(imported: &ImportedModule, pass: &str) -> Result<(), Error> {
    spvc_ir::verify_lowered(imported, imported).map_err(|error| {
        let code = listing(imported, error.instruction);
        Error::Internal(format!("after the pass `{pass}`: {error}\n{code}"))
    })
}

fn listing(imported: &ImportedModule, marked: Option<(spvc_ir::FunctionId, usize)>) -> String {
    let name = |op| {
        let instruction = imported.instruction_of(op)?;
        Some(instruction.opcode.to_string())
    };
    let listing = Listing::new(imported, &imported.source_map);
    listing.naming(&name).marking(marked).to_string()
}
