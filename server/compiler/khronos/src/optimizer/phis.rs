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
use spvc_spirv::{Binary, Patch, scan_for};

use super::{flow::Flow, passes::Guard};

pub(super) const GUARD: Guard = Guard { may_apply, apply };

/// Two loops can come to be nested when a function is inlined.
fn may_apply(words: &[u32]) -> bool {
    let local = [StorageClass::Function, StorageClass::Private].map(|it| it as u32);
    scan_for(words, Op::LoopMerge).nth(1).is_some()
        && scan_for(words, Op::Variable).any(|it| local.contains(&it.operands[0]))
}

fn apply<'a>(module: &Binary<'a>) -> Patch<'a> {
    let flow = Flow::new(module);
    let variables = variables(module, &flow);
    let mut live = HashMap::default();
    let mut patch = Patch::new(module.words);
    for outer in &flow.loops {
        let (mut stores, mut loops) = (BTreeMap::new(), 0);
        for instruction in flow.instructions(outer) {
            match (instruction.op, instruction.operands) {
                (Op::Store, [pointer, ..]) => *stores.entry(*pointer).or_insert(0) += 1,
                (Op::LoopMerge, _) => loops += 1,
                _ => {}
            }
        }
        // The fault needs two stores. With no store before the inner loop, that loop's phi reads the
        // outer loop's phi, which is then made first.
        for (id, _) in stores.into_iter().filter(|it| loops > 1 && it.1 > 1) {
            if let Some(variable) = variables.get(&id)
                && let Some(ty) = variable.loaded_type
                && (live.entry(id).or_insert_with(|| variable.live_at(&flow)))
                    .contains(&outer.blocks[0])
            {
                let header = &flow.blocks[outer.blocks[0]].instructions;
                let after_phis = header.iter().rev().take_while(|it| it.op != Op::Phi);
                let top = after_phis.last().unwrap_or(&outer.declaration);
                patch.insert_value(top.offset, Op::Load, ty, &[id]);
            }
        }
    }
    patch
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

fn variables(module: &Binary, flow: &Flow) -> HashMap<u32, Variable> {
    let declared = module.all(Op::Variable);
    let mut variables: HashMap<_, _> = declared
        .filter(|it| it.operands[0] == StorageClass::Function as u32)
        .map(|it| (it.id, Variable::default()))
        .collect();
    for (number, block) in flow.blocks.iter().enumerate() {
        for instruction in &block.instructions {
            match (instruction.op, instruction.operands) {
                (Op::Store, [pointer, ..]) => {
                    (variables.entry(*pointer)).and_modify(|it| _ = it.writers.insert(number));
                }
                (Op::Load, [pointer, ..]) => {
                    if let Some(variable) = variables.get_mut(pointer)
                        && !variable.writers.contains(&number)
                    {
                        variable.loaded_type = Some(instruction.ty);
                        variable.readers.push(number);
                    }
                }
                _ => {}
            }
        }
    }
    variables
}
