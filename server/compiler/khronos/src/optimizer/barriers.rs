//! Hides an operand from the optimizer's folding rules.
//!
//! A barrier is a copy of a value, written as an `OpIsInf` whose result has its operand's type. No
//! valid module has that, and no rule looks through it, but the optimizer still moves, shares and
//! removes it like any operation that works lane by lane.

use foldhash::{HashMap, HashSet};
use rspirv::spirv::Op;
use spvc_spirv::{Binary, Instruction, Patch, scan, scan_for};

const BARRIER: Op = Op::IsInf;

/// Passes an operand of `user` through a barrier at `offset`, unless it comes from one already.
pub(super) fn insert(
    module: &Binary,
    patch: &mut Patch,
    offset: u32,
    user: &Instruction,
    operand: usize,
) {
    if let Some(value) = user.operands.get(operand).and_then(|id| module.get(*id))
        && value.ty != 0
        && !is_barrier(module, &value)
    {
        let barrier = patch.insert_value(offset, BARRIER, value.ty, &[value.id]);
        patch.set_operand(user, operand, barrier);
    }
}

pub(super) fn remove_all(words: Vec<u32>) -> Vec<u32> {
    if scan_for(&words, BARRIER).next().is_none() {
        return words;
    }
    let module = Binary::new(&words);
    let found = module.all(BARRIER).filter(|it| is_barrier(&module, it));
    let barriers: HashMap<_, _> = found.map(|it| (it.id, it)).collect();
    let original = |mut id| {
        while let Some(barrier) = barriers.get(&id) {
            id = barrier.operands[0];
        }
        id
    };
    let mut patch = Patch::new(&words);
    // A word that may not be an id must not be changed. A barrier that it may name becomes a copy.
    let mut kept = HashSet::default();
    for it in scan(&words).skip_while(|it| it.op != Op::Function) {
        for (position, is_id) in it.possible_ids() {
            let word = it.operands[position];
            match (barriers.contains_key(&word), is_id) {
                (true, true) => patch.set_operand(&it, position, original(word)),
                (true, false) => _ = kept.insert(word),
                (false, _) => {}
            }
        }
    }
    for it in barriers.values() {
        match kept.contains(&it.id) {
            true => patch.replace(it.offset, Op::CopyObject, &[it.ty, it.id, original(it.id)]),
            false => patch.remove(it.offset),
        }
    }
    patch.finish()
}

/// The optimizer may have replaced a barrier's operand with an integer of the other sign.
fn is_barrier(module: &Binary, it: &Instruction) -> bool {
    let (BARRIER, &[operand]) = (it.op, it.operands) else {
        return false;
    };
    module.type_id(operand) == Some(it.ty)
        || module.number_type(it.ty).is_some_and(|ty| ty.is_integer())
}
