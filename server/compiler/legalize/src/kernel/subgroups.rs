//! Emulates a kernel's subgroups in shared memory, if it requires a size of them or the target lacks what
//! it does with them.
//!
//! A shader cannot require a size, and a kernel that does is wrong at any other. So its subgroups are runs
//! of that many invocations, whatever the device's are.

use super::collectives::{Exchange, identity};
use super::{lockstep, simplify};
use crate::Builder;
use crate::builtins::{invocation_count, invocation_index};
use crate::rewrite::try_rebuild;
use rspirv::spirv::{Capability, ExecutionMode, Scope};
use spvc_codegen::{Api, Target};
use spvc_import::{ImportedModule, Refusal, Result};
use spvc_ir::{
    Function, Instruction, Math, Module, Op, Query, Scan, Subgroup, TypeId, Value, formula,
};
use spvc_optimize::{Urge, inline};

/// The size where the kernel requires none. It is the commonest among GPUs.
const DEFAULT_SIZE: u32 = 32;

/// The most that a ballot can count.
const MAX_SIZE: u32 = 128;

pub(super) fn run(module: &mut ImportedModule, target: &Target) -> Result<()> {
    let sizes: Vec<_> = (0..module.entry_points.len())
        .map(|it| emulated_size(module, it, target))
        .collect();
    if sizes.iter().all(Option::is_none) {
        return Ok(());
    }
    let (roots, has_meeting) = (
        simplify::kernels(module),
        |module: &Module, it: &Function| {
            it.instructions()
                .iter()
                .any(|instruction| is_meeting(module, it, instruction))
        },
    );
    inline(&mut module.editor, &roots, &|editor, it| {
        if has_meeting(editor, it) {
            Urge::Must
        } else {
            Urge::None
        }
    });
    module.check_size()?;
    for (entry, size) in sizes
        .into_iter()
        .enumerate()
        .filter_map(|(entry, it)| Some((entry, it?)))
    {
        let (site, kernel) = (module.entry_points[entry].site, roots[entry].index());
        if !(1..=MAX_SIZE).contains(&size) {
            return Err(Refusal::over_limit(
                "the required subgroups are too large",
                MAX_SIZE as usize,
            )
            .within(site));
        }
        for index in module.entry_points[entry].functions.clone() {
            if index != kernel && has_meeting(module, &module.functions[index]) {
                let message = "a function with subgroup operations is too large to inline, so they cannot be emulated";
                return Err(Refusal::at(module.functions[index].site, message));
            }
            try_rebuild(module, index, |b, it, _| Ok(query(b, it.op, size)))?;
        }
        let function = &module.functions[kernel];
        let meetings: Vec<_> = function
            .instructions()
            .iter()
            .map(|it| is_meeting(module, function, it))
            .collect();
        if meetings.contains(&true) {
            lockstep::run(
                module,
                kernel,
                &meetings,
                &mut Emulation {
                    exchange: Exchange::new(entry),
                    size,
                },
            );
        }
    }
    Ok(())
}

fn emulated_size(module: &ImportedModule, entry: usize, target: &Target) -> Option<u32> {
    let entry = Some(&module.entry_points[entry]).filter(|_| target.api() != Api::OpenCl)?;
    let required = entry
        .modes
        .iter()
        .find(|it| it.mode == ExecutionMode::SubgroupSize);
    let is_lacking = |function: &Function| {
        let is_lacking = |it: &Instruction| match it.op {
            Op::Query(query, _) if query.has_axes() => false,
            Op::Subgroup(op) => !target.has(capability(op)),
            op => {
                (matches!(op, Op::Query(..)) || is_meeting(module, function, it))
                    && !target.has(Capability::GroupNonUniform)
            }
        };
        function.instructions().iter().any(is_lacking)
    };
    let default = || {
        module.functions[entry.functions.clone()]
            .iter()
            .any(is_lacking)
            .then_some(DEFAULT_SIZE)
    };
    required
        .and_then(|it| it.operands.first().copied())
        .or_else(default)
}

fn capability(op: Subgroup) -> Capability {
    use Subgroup::*;
    match op {
        Elect => Capability::GroupNonUniform,
        All | Any => Capability::GroupNonUniformVote,
        Ballot | BroadcastFirst | Broadcast => Capability::GroupNonUniformBallot,
        Shuffle | ShuffleXor => Capability::GroupNonUniformShuffle,
        ShuffleUp | ShuffleDown => Capability::GroupNonUniformShuffleRelative,
        Combine(..) => Capability::GroupNonUniformArithmetic,
    }
}

/// Whether a subgroup's invocations meet at an instruction.
fn is_meeting(module: &Module, function: &Function, it: &Instruction) -> bool {
    let Op::Raw(name) = it.op else {
        return matches!(it.op, Op::Subgroup(_));
    };
    let scope = function
        .operands(it)
        .first()
        .and_then(|it| module.constants.bits(it.as_constant()?));
    module.raw_instructions[name as usize] == "OpControlBarrier"
        && scope == Some(Scope::Subgroup as u64)
}

fn query(b: &mut Builder, op: Op, size: u32) -> Option<Value> {
    let Op::Query(query, _) = op else {
        return None;
    };
    let (own, all) = (!query.has_axes()).then(|| (invocation_index(b), invocation_count(b)))?;
    Some(match query {
        Query::SubgroupLocalId => formula!(b, RemUnchecked(own, size)),
        Query::SubgroupId => formula!(b, DivUnchecked(own, size)),
        Query::SubgroupCount => formula!(b, DivUnchecked(Add(all, { size - 1 }), size)),
        _ => b.word(size),
    })
}

struct Emulation {
    exchange: Exchange,
    size: u32,
}

impl lockstep::Workgroup for Emulation {
    fn any(&mut self, b: &mut Builder, flag: Value) -> Value {
        self.exchange.any(b, flag)
    }

    fn meet(&mut self, b: &mut Builder, op: Op, operands: &[Value], is_active: Value) -> Value {
        let Op::Subgroup(op) = op else {
            return b.effect(Op::Barrier, &[]);
        };
        let (own, size) = (invocation_index(b), self.size);
        let lane = formula!(b, RemUnchecked(own, size));
        let source = match op {
            Subgroup::Combine(math, scan) => {
                return self.combine(b, math, scan, operands[0], is_active);
            }
            Subgroup::All => {
                return self.combine(b, Math::And, Scan::Whole, operands[0], is_active);
            }
            Subgroup::Any => return self.combine(b, Math::Or, Scan::Whole, operands[0], is_active),
            Subgroup::Ballot => {
                let bit = formula!(b, Cast({ operands[0] }, { TypeId::U32 }));
                let mut words = [b.word(0); 4];
                for (word, first) in words.iter_mut().zip((0..size).step_by(32)) {
                    let own = formula!(b, Shl(bit, Sub(lane, first)));
                    *word = self.combine(b, Math::Or, Scan::Whole, own, is_active);
                }
                return b.concatenate(&words);
            }
            Subgroup::Elect | Subgroup::BroadcastFirst => {
                self.combine(b, Math::Min, Scan::Whole, lane, is_active)
            }
            Subgroup::Broadcast | Subgroup::Shuffle => operands[1],
            Subgroup::ShuffleXor => formula!(b, Xor(lane, { operands[1] })),
            Subgroup::ShuffleUp => formula!(b, Sub(lane, { operands[1] })),
            Subgroup::ShuffleDown => formula!(b, Add(lane, { operands[1] })),
        };
        let Some(&value) = operands.first() else {
            return formula!(b, Eq(lane, source));
        };
        let index = formula!(b, Add(Sub(own, lane), source));
        b.map_lanes(value, |b, scalar| {
            self.exchange.publish(b, scalar).read(b, index)
        })
    }
}

impl Emulation {
    fn combine(
        &mut self,
        b: &mut Builder,
        math: Math,
        scan: Scan,
        value: Value,
        is_active: Value,
    ) -> Value {
        let (own, all, size) = (invocation_index(b), invocation_count(b), self.size);
        let lane = formula!(b, RemUnchecked(own, size));
        let first = formula!(b, Sub(own, lane));
        let count = match scan {
            Scan::Whole => formula!(b, Min(Sub(all, first), size)),
            Scan::Inclusive => formula!(b, Add(lane, 1)),
            Scan::Exclusive => lane,
        };
        b.map_lanes(value, |b, scalar| {
            let nothing = identity(b, math, b.ty(scalar));
            let given = b.select(is_active, scalar, nothing);
            self.exchange
                .publish(b, given)
                .fold(b, math, first, count, 1)
        })
    }
}
