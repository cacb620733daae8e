//! Vulkan now allows one way to spell each ordering of memory, where it used to take several.
//! Compilers of before 2026 write the others, so their modules are respelled, with the same meaning.

use crate::{Api, Target};
use foldhash::HashMap;
use rspirv::spirv::{MemorySemantics as Semantics, Op};
use spvc_spirv::{Patch, scan};

const ORDERS: Semantics = (Semantics::ACQUIRE.union(Semantics::RELEASE))
    .union(Semantics::ACQUIRE_RELEASE.union(Semantics::SEQUENTIALLY_CONSISTENT));
/// The kinds of memory that Vulkan has.
const MEMORIES: Semantics = (Semantics::UNIFORM_MEMORY.union(Semantics::WORKGROUP_MEMORY))
    .union(Semantics::IMAGE_MEMORY.union(Semantics::OUTPUT_MEMORY));

/// Changes a shader only where the newest validator would refuse it. The words may be anything.
pub fn mend_memory_semantics(words: &mut Vec<u32>, target: &Target) {
    if target.api() != Api::Vulkan {
        return;
    }
    // The type and the value of each constant that could be semantics, which have 16 bits.
    let mut constants = HashMap::default();
    // The constants that have been added, by type and value.
    let mut added = HashMap::default();
    let (mut patch, mut first_function) = (Patch::new(words), None);
    for it in scan(words) {
        match (it.op, it.operands) {
            (Op::Constant, &[value @ ..=0xffff]) => {
                constants.insert(it.id, (it.ty, Semantics::from_bits_retain(value)));
            }
            (Op::Function, _) => _ = first_function.get_or_insert(it.offset),
            (op, _)
                if let (Some(position), Some(at)) = (position_of_semantics(op), first_function) =>
            {
                let stated = |position| constants.get(it.operands.get(position)?).copied();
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
                        let declare = || patch.insert_value(at, Op::Constant, ty, &[new.bits()]);
                        let id = *added.entry((ty, new.bits())).or_insert_with(declare);
                        patch.set_operand(&it, position, id);
                    }
                }
            }
            _ => {}
        }
    }
    if !patch.is_empty() {
        *words = patch.finish();
    }
}

/// The operand before it is the memory's scope.
pub(crate) fn position_of_semantics(op: Op) -> Option<usize> {
    match op {
        Op::MemoryBarrier => Some(1),
        Op::ControlBarrier | Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => Some(2),
        _ => (Op::AtomicLoad..=Op::AtomicXor).contains(&op).then_some(2),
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
        // Vulkan has always treated sequential consistency as the strongest of the other orders.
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
