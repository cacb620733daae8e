//! Records which allocations are accessed, and how.

use super::origins::Origins;
use spvc_import::{ImportedModule, Refusal, Result};
use spvc_ir::{Atomic, FunctionId, Imported, Op};

pub(super) fn record(module: &mut ImportedModule, origins: &Origins) -> Result<()> {
    let functions = (0..).map(FunctionId).zip(&module.editor.module.functions);
    for (id, function) in functions.filter(|it| super::has_addresses(it.1)) {
        for it in function.instructions() {
            let (writes, is_volatile) = match it.op {
                Op::Imported(Imported::Load(access)) => (false, access.is_volatile),
                Op::Imported(Imported::Store(access)) => (true, access.is_volatile),
                Op::Atomic(atomic) => (atomic != Atomic::Load, false),
                _ => continue,
            };
            let origin = origins.of(id, function.operands(it)[0]);
            if !origin.is_known() {
                let message =
                    "a pointer is used that is not known to point into an argument or a variable";
                return Err(Refusal::at(it.site, message));
            }
            for allocation in origin.allocations() {
                let storage = &mut module.kernel.allocations[allocation as usize].storage;
                storage.is_accessed = true;
                storage.is_written |= writes;
                storage.has_volatile_access |= is_volatile;
            }
        }
    }
    Ok(())
}
