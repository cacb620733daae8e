//! Replaces each load of a built-in variable, such as the one behind `get_global_id`.

use crate::builtins::grid_builtin;
use crate::{Builder, try_rewrite};
use foldhash::HashMap;
use rspirv::spirv::BuiltIn;
use spvc_codegen::{Api, Target};
use spvc_import::kernel::AllocationKind;
use spvc_import::{ImportedModule, Result};
use spvc_ir::{GlobalVariable, Imported, Op, Space, TypeId, Value};

pub(super) fn run(module: &mut ImportedModule, target: &Target) -> Result<()> {
    let is_builtin = |it: &AllocationKind| matches!(it, AllocationKind::BuiltIn { .. });
    if !module
        .kernel
        .allocations
        .iter()
        .any(|it| is_builtin(&it.kind))
    {
        return Ok(());
    }
    let (emulated, mut inputs) = (spvc_codegen::emulated(target), HashMap::default());
    try_rewrite(module, super::has_addresses, |b, step| {
        if let Op::Imported(Imported::Load(_)) = step.op
            && let Some(allocation) = super::allocation_at(&b.function, step.operands[0])
            && let AllocationKind::BuiltIn { number, ty } = b.kernel.allocations[allocation].kind
            && ty == step.ty
        {
            // OpenCL's own variable is kept, since there a grid may have an offset and a partial
            // workgroup, which KIR's queries know nothing of.
            if target.api() == Api::OpenCl && !b.types.traits(ty).intersects(emulated) {
                let input = (inputs.entry(allocation))
                    .or_insert_with(|| declare_input(b, allocation, number, ty));
                let pointer = super::global_pointer(b, *input);
                return Ok(b.load(pointer));
            }
            return query(b, number, ty);
        }
        Ok(b.push_exactly(step.op, step.ty, step.operands))
    })
}

fn query(b: &mut Builder, number: u32, ty: TypeId) -> Result<Value> {
    match BuiltIn::from_u32(number).and_then(|builtin| grid_builtin(b, builtin, ty)) {
        Some(value) => Ok(value),
        None => refuse!("the built-in {} cannot be retargeted", name(number)),
    }
}

/// Gives the index of the new global.
fn declare_input(module: &mut ImportedModule, allocation: usize, number: u32, ty: TypeId) -> u32 {
    let input = GlobalVariable {
        space: Space::Input,
        ty,
        site: module.kernel.allocations[allocation].site,
        initial: None,
        decorations: vec![format!("BuiltIn {}", name(number)), "Constant".to_owned()],
    };
    module.globals.push(input);
    module.globals.len() as u32 - 1
}

fn name(number: u32) -> String {
    BuiltIn::from_u32(number).map_or(number.to_string(), |it| format!("{it:?}"))
}
