//! Vulkan now allows one way to spell each ordering of memory, where it used to take several.
//! Compilers of before 2026 write the others, so their modules are respelled, with the same meaning.

use crate::declarations::{HEADER_WORDS, instructions};
use crate::{Api, Target};
use foldhash::HashMap;
use rspirv::spirv::{MemorySemantics as Semantics, Op};

const BOUND: usize = 3;
const ORDERS: Semantics = (Semantics::ACQUIRE.union(Semantics::RELEASE))
    .union(Semantics::ACQUIRE_RELEASE.union(Semantics::SEQUENTIALLY_CONSISTENT));
/// The kinds of memory that Vulkan has.
const MEMORIES: Semantics = (Semantics::UNIFORM_MEMORY.union(Semantics::WORKGROUP_MEMORY))
    .union(Semantics::IMAGE_MEMORY.union(Semantics::OUTPUT_MEMORY));

/// For a shader, which need not be valid. It changes only if the newest validator would refuse it.
pub fn mend_memory_semantics(words: &mut Vec<u32>, target: &Target) {
    if target.api() != Api::Vulkan {
        return;
    }
    // By id, each constant's type and value. Semantics have no bits above the lowest 16.
    let mut constants = HashMap::default();
    let (mut at, mut first_function, mut changes) = (HEADER_WORDS, None, Vec::new());
    for (op, operands) in instructions(words) {
        match (op, operands) {
            (Op::Constant, &[ty, id, value @ ..=0xffff]) => {
                constants.insert(id, (ty, Semantics::from_bits_retain(value)));
            }
            (Op::Function, _) => _ = first_function.get_or_insert(at),
            _ if let Some(position) = position_of_semantics(op) => {
                let stated = |position| constants.get(operands.get(position)?).copied();
                let unequal = stated(position + 1).filter(|_| op == Op::AtomicCompareExchange);
                let on_failure =
                    unequal.map_or(Semantics::empty(), |it| respelled(Op::AtomicLoad, it.1));
                let own = stated(position).map(|it| at_least(respelled(op, it.1), on_failure));
                for (position, old, new) in [
                    (position, stated(position), own),
                    (position + 1, unequal, Some(on_failure)),
                ] {
                    if let (Some((ty, old)), Some(new)) = (old, new)
                        && old != new
                    {
                        changes.push((at + 1 + position, ty, new.bits()));
                    }
                }
            }
            _ => {}
        }
        at += 1 + operands.len();
    }

    let Some(first_function) = first_function.filter(|_| !changes.is_empty()) else {
        return;
    };
    let (mut ids, mut declarations) = (HashMap::default(), Vec::new());
    for (at, ty, value) in changes {
        words[at] = *ids.entry((ty, value)).or_insert_with(|| {
            let id = words[BOUND];
            words[BOUND] = id.saturating_add(1);
            declarations.extend([4 << 16 | Op::Constant as u32, ty, id, value]);
            id
        });
    }
    words.splice(first_function..first_function, declarations);
}

fn position_of_semantics(op: Op) -> Option<usize> {
    match op {
        Op::MemoryBarrier => Some(1),
        Op::ControlBarrier | Op::AtomicStore => Some(2),
        Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => Some(4),
        _ => (Op::AtomicLoad..=Op::AtomicXor).contains(&op).then_some(4),
    }
}

fn respelled(op: Op, semantics: Semantics) -> Semantics {
    let order = semantics & ORDERS;
    let strongest = match op {
        Op::AtomicLoad => Semantics::ACQUIRE,
        Op::AtomicStore => Semantics::RELEASE,
        _ => Semantics::ACQUIRE_RELEASE,
    };
    match (order.is_empty(), semantics.intersects(MEMORIES)) {
        // A barrier that names memory is there to order it. A relaxed atomic orders none.
        (true, true) if op == Op::ControlBarrier => semantics | strongest,
        (true, true) => semantics - MEMORIES,
        (false, false) => semantics - ORDERS,
        // Vulkan has always given this no more than the strongest of the others.
        _ if order == Semantics::SEQUENTIALLY_CONSISTENT => (semantics - ORDERS) | strongest,
        _ => semantics,
    }
}

/// An exchange that succeeds must order all that it would if it failed.
fn at_least(semantics: Semantics, on_failure: Semantics) -> Semantics {
    if !on_failure.contains(Semantics::ACQUIRE) {
        return semantics;
    }
    let order = match semantics.intersects(Semantics::RELEASE | Semantics::ACQUIRE_RELEASE) {
        true => Semantics::ACQUIRE_RELEASE,
        false => Semantics::ACQUIRE,
    };
    ((semantics | on_failure) - ORDERS) | order
}
