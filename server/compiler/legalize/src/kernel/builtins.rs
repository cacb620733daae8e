//! Replaces each load of a built-in variable, such as the one behind `get_global_id`.

use super::offsets::constant_index;
use super::sizes::host_constant;
use crate::builtins::{grid_builtin, invocation_count, query};
use crate::{Builder, try_rewrite};
use foldhash::HashMap;
use rspirv::spirv::BuiltIn;
use spvc_codegen::{Api, Target};
use spvc_import::kernel::AllocationKind;
use spvc_import::{ImportedModule, Result};
use spvc_ir::{GlobalVariable, Imported, Op, Query, Space, TypeId, Value, formula};

const OFFSETS: [&str; 3] = ["global_offset_x", "global_offset_y", "global_offset_z"];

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
        let Some((allocation, lane)) = matches!(step.op, Op::Imported(Imported::Load(_)))
            .then(|| lane_of(b, step.operands[0], step.ty))
            .flatten()
        else {
            return Ok(step.copy(b));
        };
        let AllocationKind::BuiltIn { number, ty } = b.kernel.allocations[allocation].kind else {
            return Ok(step.copy(b));
        };
        // OpenCL's own variable is kept, since there a grid may have a partial workgroup, which KIR's
        // queries know nothing of.
        let whole = if target.api() == Api::OpenCl && !b.types.traits(ty).intersects(emulated) {
            let input = (inputs.entry(allocation))
                .or_insert_with(|| declare_input(b, allocation, number, ty));
            let pointer = super::global_pointer(b, *input);
            b.load(pointer)
        } else {
            match BuiltIn::from_u32(number).and_then(|it| builtin(b, it, ty, target)) {
                Some(value) => value,
                None => refuse!("the built-in {} cannot be retargeted", name(number)),
            }
        };
        Ok(match lane.map(|it| (it, constant_index(b, it))) {
            _ if ty == step.ty => whole,
            _ if b.lanes(whole) == 1 || b.element_type(whole) != step.ty => {
                refuse!("a built-in is read as another type")
            }
            None => b.extract(whole, 0),
            Some((_, Some(lane))) => b.extract(whole, lane.min(2)),
            Some((lane, None)) => {
                let lane = b.cast(lane, TypeId::U32);
                b.push(Op::ExtractDynamic, step.ty, &[whole, lane])
            }
        })
    })
}

/// The allocation that an address starts, or in which it is the `ty` with this index.
fn lane_of(b: &Builder, address: Value, ty: TypeId) -> Option<(usize, Option<Value>)> {
    let (start, lane) = match b.definition(address)? {
        (Op::Imported(Imported::Offset(stride)), &[start, index]) if stride == b.types.size(ty) => {
            (start, Some(index))
        }
        _ => (address, None),
    };
    match b.definition(start)?.0 {
        Op::Imported(Imported::Allocation(index)) => Some((index as usize, lane)),
        _ => None,
    }
}

/// The built-ins as OpenCL defines them. A shader API has no offset and no count of dimensions, so its
/// host gives those as specialization constants.
fn builtin(b: &mut Builder, builtin: BuiltIn, ty: TypeId, target: &Target) -> Option<Value> {
    let (lanes, element) = (b.types.lanes(ty), b.types.scalar(ty));
    let value = match (builtin, lanes) {
        _ if !b.types.is_int(ty) || target.api() == Api::OpenCl => {
            return grid_builtin(b, builtin, ty);
        }
        (BuiltIn::GlobalInvocationId | BuiltIn::GlobalOffset, 3) => {
            let lanes = [0, 1, 2].map(|axis| {
                let mut lane = host_constant(b, None, OFFSETS[usize::from(axis)], 0);
                if builtin == BuiltIn::GlobalInvocationId {
                    let id = query(b, Query::GlobalId, axis);
                    lane = formula!(b, Add(id, lane));
                }
                b.cast(lane, element)
            });
            return Some(b.concatenate(&lanes));
        }
        (BuiltIn::WorkDim, 1) => host_constant(b, None, "work_dim", 3),
        // The last subgroup may be short.
        (BuiltIn::SubgroupSize, 1) => {
            let [size, id] = [Query::SubgroupSize, Query::SubgroupId].map(|it| query(b, it, 0));
            let count = invocation_count(b);
            formula!(b, Min(size, Sub(count, Mul(id, size))))
        }
        _ => return grid_builtin(b, builtin, ty),
    };
    Some(b.cast(value, element))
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
