//! Checks one function of a module with some of the module's declarations replaced. This is how
//! the library has generic functions in a language that has no generics.

use super::declarations::Lazy;
use super::{Checker, Spelled};
use crate::syntax::{self, Name};
use crate::{Diagnostic, Location, Module, SourceMap, TypeId, Types};

/// What stands in for some of a module's declarations. A name that it does not declare is ignored.
#[derive(Debug, Default)]
pub struct Overrides<'a> {
    /// The table that `aliases` refers to.
    pub types: Types,
    /// Each alias, and the type that it is to stand for.
    pub aliases: &'a [(&'a str, TypeId)],
    /// Each function, and the one that is to be called in its place.
    pub functions: &'a [(&'a str, &'a str)],
}

/// One function, with all that it uses.
#[derive(Debug)]
pub struct Instance<'s> {
    /// It has no entry point, and the function is its first.
    pub module: Module,
    pub function_names: Vec<&'s str>,
    pub source_map: SourceMap,
}

/// Checks the function `name` and what it uses, and nothing else.
pub fn check_function<'s>(
    syntax: &'s syntax::Module<'s>,
    name: &str,
    overrides: Overrides<'_>,
) -> Result<Instance<'s>, Vec<Diagnostic>> {
    let mut checker = Checker::new(syntax);
    checker.program.module.types = overrides.types;
    checker.collect_declarations();
    let declarations = &mut checker.declarations;
    for (alias, ty) in overrides.aliases {
        if let Some(declared) = declarations.aliases.get_mut(*alias) {
            *declared = Lazy::Done(Ok(Spelled::plain(*ty)));
        }
    }
    for (old, new) in overrides.functions {
        let new = declarations.functions.get(*new).cloned();
        if let (Some(declared), Some(new)) = (declarations.functions.get_mut(*old), new) {
            *declared = new;
        }
    }

    let name = Name {
        text: name,
        location: Location::default(),
    };
    if checker.signature(name).is_none() {
        checker.unknown("function", name, &[]);
    }
    checker.check_queued_functions();
    checker.check_call_graph();
    if !checker.errors.is_empty() {
        return Err(checker.errors);
    }
    let names = checker.declarations.queue.iter().map(|it| it.0.name.text);
    Ok(Instance {
        module: checker.program.module,
        function_names: names.collect(),
        source_map: checker.program.source_map,
    })
}
