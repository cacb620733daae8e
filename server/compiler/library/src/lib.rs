//! Functions written in KIR, which passes link into a module on demand.
//!
//! The files in `kir/` form one module, which is parsed once, on first use. `kir/generic.kir`
//! declares the type aliases through which its functions are generic. Linking a [`Routine`] infers
//! those types from the call, runs the checker on just the functions needed, caches that instance
//! for the process, and copies it into the caller's module.
//!
//! To add a function, write it in one of the files; nothing needs to be registered. It must return
//! a value, and its signature must mention the generic type if its body does. The tests check it
//! for every type that its signature accepts.

mod generics;
mod instance;
mod lanes;
mod link;
mod source;
#[cfg(test)]
mod tests;

pub use instance::Instance;

use source::Source;
use spvc_ir::build::{Builder, Context};
use spvc_ir::{Math, TypeId, Types, Value};
use std::sync::Arc;

/// One function of the library, not yet given its types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Routine {
    index: usize,
    uses_fma: bool,
}

/// How a routine's code gets into the caller's module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// At the call, so that constant arguments fold. A function that has control flow is still
    /// shared.
    Inline,
    /// As a function that all calls in the current pass share. Small callees are inlined into it.
    Shared,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    /// The routine does not take this many arguments, or arguments of these types.
    #[error("the operands have the wrong types")]
    WrongOperands,
    /// The checker refused the library's own code, which is a fault of the compiler.
    #[error("the library is invalid: {0}")]
    Invalid(String),
}

impl Routine {
    pub fn named(name: &str) -> Option<Self> {
        let (index, uses_fma) = (Source::get().position(name)?, false);
        Some(Self { index, uses_fma })
    }

    /// The function that defines this operation on floats, if the library has one.
    pub fn defining(math: Math) -> Option<Self> {
        Self::named(&format!("accurate_{math}"))
    }

    /// The same function, for a target on which `fma` is cheap. It gives the same bits.
    pub fn with_fma(self) -> Self {
        let uses_fma = true;
        Self { uses_fma, ..self }
    }

    pub fn name(self) -> &'static str {
        Source::get().signatures[self.index].name
    }

    /// The code for one float of this width.
    pub fn for_float(self, bits: u16) -> Result<Arc<Instance>, LinkError> {
        let mut types = Types::default();
        let float = types.float(bits);
        let arguments = Source::get().signatures[self.index].infer(&types, |_| float);
        instance::get(self, arguments.ok_or(LinkError::WrongOperands)?)
    }

    /// Calls the routine. All the code that this adds has the builder's current site.
    ///
    /// An integer argument is cast to its parameter's width and sign; any other must match. The
    /// result has the type that the routine declares. `result_hint` is used only where no parameter
    /// gives the generic type.
    pub fn call<C: Context>(
        self,
        b: &mut Builder<'_, C>,
        linkage: Linkage,
        arguments: &[Value],
        result_hint: TypeId,
    ) -> Result<Value, LinkError> {
        let signature = &Source::get().signatures[self.index];
        if arguments.len() != signature.parameter_count {
            return Err(LinkError::WrongOperands);
        }
        let link = |b: &mut Builder<'_, C>, arguments: &[Value]| {
            let type_at =
                |position: usize| arguments.get(position).map_or(result_hint, |it| b.ty(*it));
            let types = signature.infer(b.types(), type_at);
            let instance = instance::get(self, types.ok_or(LinkError::WrongOperands)?)?;
            link::call(b, &instance, linkage, arguments)
        };
        match signature
            .position_of_real()
            .and_then(|it| arguments.get(it))
        {
            Some(&floats) if b.types().is_float(b.ty(floats)) => {
                lanes::each(b, b.ty(floats), arguments, link)
            }
            _ => link(b, arguments),
        }
    }
}
