//! Records which allocations are accessed, and how.

use super::origins::{Allocations, Origin, Origins, Purpose};
use super::{images, units};
use spvc_import::kernel::{AllocationKind, Parts};
use spvc_import::{ImportedModule, Result};
use spvc_ir::{Atomic, Function, FunctionId, Imported, Instruction, Op, TypeId};

pub(super) fn record(module: &mut ImportedModule, origins: &Origins) -> Result<()> {
    for index in 0..module.functions.len() {
        if super::has_addresses(&module.functions[index]) {
            let placeholder = Function::new(TypeId::VOID, module.functions[index].site);
            let function = std::mem::replace(&mut module.functions[index], placeholder);
            let outcome = function.instructions().iter().try_for_each(|it| {
                let origin = function
                    .operands(it)
                    .first()
                    .map(|it| origins.of(FunctionId(index as u32), *it));
                let recorded =
                    origin.map_or(Ok(()), |origin| instruction(module, &function, it, origin));
                recorded.map_err(|refusal| refusal.within(it.site))
            });
            module.functions[index] = function;
            outcome?;
        }
    }
    Ok(())
}

/// The allocations that a load, a store or an atomic may be in, and its alignment.
pub(super) fn reach(
    module: &ImportedModule,
    op: Op,
    origin: &Origin,
) -> Result<(Allocations, u32)> {
    let (purpose, promised) = match op {
        Op::Imported(Imported::Load(access)) => (Purpose::Load(access.space), access.alignment()),
        Op::Imported(Imported::Store(access)) => (Purpose::Store(access.space), access.alignment()),
        _ => (Purpose::Atomic, 8),
    };
    Ok((
        origin.allocations_for(module, purpose)?,
        promised.max(origin.alignment()),
    ))
}

/// Whether an access of this type can only be beside a variable, and not in one.
fn is_in_lost_array(
    module: &ImportedModule,
    allocations: &Allocations,
    origin: &Origin,
    ty: TypeId,
) -> bool {
    let kernel = &module.kernel;
    let is_one_element = |index: &u32| {
        let it = &kernel.allocations[*index as usize];
        let layout = it.layout.map(|it| &kernel.layouts[it as usize]);
        matches!(it.kind, AllocationKind::Workgroup)
            && it.size.is_some_and(|it| it.from.is_none())
            && layout.is_some_and(|it| {
                matches!(it.parts, Parts::Leaf(_)) && it.size <= module.types.size(ty)
            })
    };
    kernel.may_have_lost_arrays
        && origin.may_have_moved()
        && !allocations.is_empty()
        && allocations.iter().all(is_one_element)
}

/// `origin` is that of the first operand.
fn instruction(
    module: &mut ImportedModule,
    function: &Function,
    it: &Instruction,
    origin: &Origin,
) -> Result<()> {
    let (writes, is_volatile) = match it.op {
        Op::Imported(Imported::Load(access)) => (false, access.is_volatile),
        Op::Imported(Imported::Store(access)) => (true, access.is_volatile),
        Op::Atomic(atomic) => (atomic != Atomic::Load, false),
        Op::Imported(Imported::Instruction(_)) => {
            return images::record(module, function, it, origin);
        }
        _ => return Ok(()),
    };
    let (allocations, alignment) = reach(module, it.op, origin)?;
    if origin.is_foreign {
        refuse!(
            "a pointer that the host wrote into an argument is followed, which needs shared virtual memory"
        );
    } else if allocations.is_empty() && origin.is_computed {
        refuse!("a pointer is used that is not known to point into an argument or a variable");
    }
    let ty = function
        .operands(it)
        .get(1)
        .map_or(it.ty, |it| function.type_of(*it, &module.constants));
    if is_in_lost_array(module, &allocations, origin, ty) {
        refuse!(
            "a `local` variable is indexed that is declared as one element. clang 22 loses the length of some arrays, so send the source"
        );
    }
    let unit = match (it.op, module.types.bits(ty)) {
        // A view of words can have either sign.
        (Op::Atomic(_), 32) => None,
        (Op::Atomic(_), 64) => Some(ty),
        (Op::Atomic(_), bits) => refuse!("an atomic of {bits} bits cannot be retargeted"),
        _ => Some(units::natural(module, ty, alignment)),
    };
    for allocation in allocations {
        let mut storage = module.kernel.allocations[allocation as usize].storage;
        storage.is_accessed = true;
        storage.is_written |= writes;
        storage.has_volatile_access |= is_volatile;
        storage.needs_words |= unit.is_none();
        if let Some(unit) = unit {
            storage.needs_words |= storage
                .unit
                .is_some_and(|it| module.types.bits(it) != module.types.bits(unit));
            storage.unit = Some(units::common(module, storage.unit.unwrap_or(unit), unit));
        }
        module.kernel.allocations[allocation as usize].storage = storage;
    }
    Ok(())
}
