//! Guards against a fault of the pass that turns variables into phis.
//!
//! That pass gives a loop a phi for a variable when it first needs one, and completes the phis in that
//! order. If an inner loop's phi turns out to be needless, it writes the value from before that loop
//! into each block that read the phi, even over a later store of that block. An outer loop's phi that
//! is completed after this has lost the store:
//!
//! ```text
//! for (..) { if (..) use(x); else { x = 0; for (..) {..} x |= y; } }
//! ```
//!
//! A load at the top of the outer loop makes its phi come first. The load is dead, and soon removed.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use rspirv::spirv::{Op, StorageClass};

use super::{
    flow::Flow,
    module::{Edit, Module},
    passes::Guard,
};

pub(super) const GUARD: Guard = Guard { may_apply, apply };

/// Two loops can come to be nested when a function is inlined.
fn may_apply(module: &Module) -> bool {
    let local = [StorageClass::Function, StorageClass::Private].map(|it| it as u32);
    module.all(Op::LoopMerge).count() > 1
        && module.all(Op::Variable).any(|it| local.contains(&it.1[2]))
}

fn apply<'a>(module: &'a Module<'a>) -> Edit<'a> {
    let flow = Flow::new(module);
    let variables = variables(module, &flow);
    let mut live = HashMap::default();
    let mut edit = module.edit();
    for outer in &flow.loops {
        let (mut stores, mut loops) = (BTreeMap::new(), 0);
        for instruction in flow.places(outer).map(|it| module.instructions[it]) {
            match (instruction.op(), instruction.operands()) {
                (Some(Op::Store), [pointer, ..]) => *stores.entry(*pointer).or_insert(0) += 1,
                (Some(Op::LoopMerge), _) => loops += 1,
                _ => {}
            }
        }
        // Without a store before the inner loop too, that loop's phi asks for the outer one's.
        for (id, _) in stores.into_iter().filter(|it| loops > 1 && it.1 > 1) {
            if let Some(variable) = variables.get(&id)
                && let Some(ty) = variable.loaded_type
                && (live.entry(id).or_insert_with(|| variable.live_at(&flow)))
                    .contains(&outer.blocks[0])
            {
                let top = (flow.blocks[outer.blocks[0]].places.start..outer.place).rev();
                let top = top.take_while(|it| module.instructions[*it].op() != Some(Op::Phi));
                edit.add(top.last().unwrap_or(outer.place), Op::Load, ty, id);
            }
        }
    }
    edit
}

#[derive(Default)]
struct Variable {
    loaded_type: Option<u32>,
    /// The blocks that load it before they store to it.
    readers: Vec<usize>,
    writers: HashSet<usize>,
}

impl Variable {
    /// The blocks at whose start it has a value that may yet be loaded.
    fn live_at(&self, flow: &Flow) -> HashSet<usize> {
        let (mut live, mut pending) = (HashSet::default(), self.readers.clone());
        while let Some(block) = pending.pop() {
            if live.insert(block) {
                let before = flow.blocks[block].predecessors.iter();
                pending.extend(before.filter(|it| !self.writers.contains(it)));
            }
        }
        live
    }
}

fn variables(module: &Module, flow: &Flow) -> HashMap<u32, Variable> {
    let declared = module.all(Op::Variable).map(|it| it.1);
    let mut variables: HashMap<_, _> = declared
        .filter(|it| it[2] == StorageClass::Function as u32)
        .map(|it| (it[1], Variable::default()))
        .collect();
    for (number, block) in flow.blocks.iter().enumerate() {
        for instruction in &module.instructions[block.places.clone()] {
            match (instruction.op(), instruction.operands()) {
                (Some(Op::Store), [pointer, ..]) => {
                    (variables.entry(*pointer)).and_modify(|it| _ = it.writers.insert(number));
                }
                (Some(Op::Load), [ty, _, pointer, ..]) => {
                    if let Some(variable) = variables.get_mut(pointer)
                        && !variable.writers.contains(&number)
                    {
                        variable.loaded_type = Some(*ty);
                        variable.readers.push(number);
                    }
                }
                _ => {}
            }
        }
    }
    variables
}
