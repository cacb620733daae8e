//! A routine that has been checked for particular types, and the process's cache of those.

use crate::generics::TypeArguments;
use crate::source::{Source, describe};
use crate::{LinkError, Routine};
use foldhash::HashMap;
use spvc_ir::{Module, Overrides, Types};
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

/// Modules choose the types, so the cache is emptied when it has this many instances.
const MAX_CACHED: usize = 4096;

pub struct Instance {
    /// The routine is function 0, and the rest are what it calls.
    pub module: Module,
    /// By function.
    pub names: Vec<&'static str>,
}

pub(crate) fn get(routine: Routine, types: TypeArguments) -> Result<Arc<Instance>, LinkError> {
    type Cache = HashMap<(Routine, TypeArguments), Arc<Instance>>;
    static CACHE: LazyLock<RwLock<Cache>> = LazyLock::new(RwLock::default);

    let key = (routine, types);
    if let Some(cached) = (CACHE.read().unwrap_or_else(PoisonError::into_inner)).get(&key) {
        return Ok(cached.clone());
    }
    let instance = Arc::new(check(routine, types)?);
    let mut cache = CACHE.write().unwrap_or_else(PoisonError::into_inner);
    if cache.len() == MAX_CACHED {
        cache.clear();
    }
    cache.insert(key, instance.clone());
    Ok(instance)
}

fn check(routine: Routine, arguments: TypeArguments) -> Result<Instance, LinkError> {
    let (source, mut types) = (Source::get(), Types::default());
    let aliases = arguments.aliases(&mut types);
    let is_taken =
        |suffix| arguments.takes_version(suffix) || (routine.uses_fma && suffix == "fused");
    let versions = source.versions.iter().filter(|it| is_taken(it.2));
    let overrides = Overrides {
        types,
        aliases: &aliases,
        functions: &Vec::from_iter(versions.map(|it| (it.0, it.1))),
    };
    match spvc_ir::check_function(&source.syntax, routine.name(), overrides) {
        Ok(it) => Ok(Instance {
            module: it.module,
            names: it.function_names,
        }),
        Err(errors) => Err(LinkError::Invalid(describe(&errors[0]))),
    }
}
