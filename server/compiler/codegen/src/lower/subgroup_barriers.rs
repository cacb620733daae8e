//! Mesa's CPU drivers take a subgroup's barrier for the workgroup's, so one that only some subgroups
//! reach lets the others pass the next real one. Their subgroups have at most 16 lanes. On every device
//! such a subgroup runs in lockstep, and needs only its memory ordered.

#[cfg(test)]
mod tests;

use super::queries;
use crate::Workaround;
use crate::unit::Unit;
use spvc_ir::rewrite::rewrite_instructions;
use spvc_ir::{Function, Lowered, Op, Query, Stage, TypeId, Uses, formula};

const MOST_LANES_IN_LOCKSTEP: u32 = 16;

pub(super) fn lower(unit: &mut Unit<'_>) {
    let kernel = (unit.source.entry_points.iter()).find(|it| it.stage == Stage::Kernel);
    let Some(kernel) = kernel.filter(|_| unit.needs(Workaround::FenceForSmallSubgroups)) else {
        return;
    };
    let is_concerned = |function: &Function| function.uses().contains(Uses::SUBGROUP_BARRIER);
    let [least, most] = unit.target.tensor_cores.subgroup_sizes.unwrap_or([1, 128]);
    if least > MOST_LANES_IN_LOCKSTEP {
        return;
    }
    rewrite_instructions(unit, is_concerned, |b, step| {
        if step.op != Op::SubgroupBarrier {
            return step.copy(b);
        }
        if most <= MOST_LANES_IN_LOCKSTEP {
            return b.push(Op::Lowered(Lowered::SubgroupFence), TypeId::VOID, &[]);
        }
        let size = queries::lower(b, Query::SubgroupSize, 0, kernel);
        let must_wait = formula!(b, Gt(size, MOST_LANES_IN_LOCKSTEP));
        b.when(must_wait, |b| {
            // Mesa runs a short arm with no lane active, barrier and all, but skips one that has arms of its own.
            let is_wide = formula!(b, Gt(size, 32));
            b.when(is_wide, |b| {
                step.copy(b);
                b.effect(Op::Else, &[]);
                step.copy(b);
            });
            b.effect(Op::Else, &[]);
            b.effect(Op::Lowered(Lowered::SubgroupFence), &[]);
        });
        must_wait
    });
}
