//! Replaces each `Query` by a load of a built-in variable, or by a constant.

#[cfg(test)]
mod tests;

use crate::unit::{Builder, Global, Role};
use rspirv::spirv::BuiltIn;
use spvc_ir::{EntryPoint, Op, Query, Space, Stage, TypeId, Value};

pub(super) fn lower(b: &mut Builder<'_, '_>, query: Query, axis: u8, entry: &EntryPoint) -> Value {
    let builtin = match query {
        Query::GroupSize => match entry.workgroup_from[usize::from(axis)] {
            // On OpenCL, the host gives the size when it enqueues the kernel.
            Some(_) if b.is_kernel() => BuiltIn::WorkgroupSize,
            Some(index) => return b.push_exactly(Op::Specialization(index), TypeId::U32, &[]),
            None => return b.word(entry.workgroup[usize::from(axis)]),
        },
        Query::GlobalId => BuiltIn::GlobalInvocationId,
        Query::LocalId => BuiltIn::LocalInvocationId,
        Query::GroupId => BuiltIn::WorkgroupId,
        Query::GroupCount => BuiltIn::NumWorkgroups,
        Query::SubgroupSize => BuiltIn::SubgroupSize,
        Query::SubgroupLocalId => BuiltIn::SubgroupLocalInvocationId,
        Query::SubgroupId => BuiltIn::SubgroupId,
        Query::SubgroupCount => BuiltIn::NumSubgroups,
    };
    let ty = match query.has_axes() {
        true => {
            let lane = size_type(b);
            b.types.vector(3, lane)
        }
        false => TypeId::U32,
    };
    let role = Role::Query {
        builtin,
        flat: entry.stage == Stage::Fragment,
    };
    let pointer = b.types.pointer(Space::Input, ty, false);
    let index = b
        .globals
        .iter()
        .position(|it| it.role == role)
        .unwrap_or_else(|| {
            let global = Global {
                ty: pointer,
                role,
                entry_point: None,
                site: b.site,
            };
            b.globals.push(global);
            b.globals.len() - 1
        });
    let variable = b.push_exactly(Op::Global(index as u32), pointer, &[]);
    let all = b.load(variable);
    let lane = b.extract(all, axis.into());
    b.cast(lane, TypeId::U32)
}

/// The integer as wide as an address: OpenCL's `size_t`.
pub(super) fn size_type(b: &mut Builder<'_, '_>) -> TypeId {
    let wide = b.is_kernel() && !b.emulated.contains(spvc_ir::Traits::INT64);
    b.types.int(if wide { 64 } else { 32 }, false)
}
