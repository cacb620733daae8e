//! What tests check after every pass.

use crate::Error;
use crate::listing::print;
use crate::unit::Unit;
use foldhash::HashSet;
use spvc_ir::{Function, FunctionId, Site, SourceMap, verify_lowered};

/// The sites that the next pass may give to its instructions.
pub(super) fn sites(unit: &Unit<'_>) -> HashSet<Site> {
    let of_instructions = |functions: &[Function]| {
        let instructions = functions.iter().flat_map(Function::instructions);
        instructions.map(|it| it.site).collect::<HashSet<_>>()
    };
    if !unit.functions.is_empty() {
        return of_instructions(&unit.functions);
    }
    // The code that `specialize` adds belongs to the declarations of entry points and variables.
    let mut sites = of_instructions(&unit.source.functions);
    sites.extend(unit.source.functions.iter().map(|it| it.site));
    sites.extend(unit.source.globals.iter().map(|it| it.site));
    sites
}

/// Checks that the IR is valid, and that each instruction has the site of code that it came from.
pub(super) fn after_pass(
    unit: &Unit<'_>,
    pass: &str,
    sites_before: &HashSet<Site>,
    source_map: &SourceMap,
) -> Result<(), Error> {
    let with_new_site = |(id, function): (u32, &Function)| {
        let mut instructions = function.instructions().iter();
        Some((
            FunctionId(id),
            instructions.position(|it| !sites_before.contains(&it.site))?,
        ))
    };
    let (problem, instruction) = match verify_lowered(unit, unit.source) {
        Err(error) => (error.to_string(), error.instruction),
        Ok(()) => match (0..).zip(&unit.functions).find_map(with_new_site) {
            Some(found) => ("an instruction has lost its site".to_owned(), Some(found)),
            None => return Ok(()),
        },
    };
    let listing = print(unit, source_map, instruction);
    Err(Error::Internal(format!(
        "the pass `{pass}` left invalid IR: {problem}\n{listing}"
    )))
}
