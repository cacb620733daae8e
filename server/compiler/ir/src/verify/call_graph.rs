//! Checks what only the whole module shows: recursion, and operations reached from the wrong stage.

use super::{Verified, Verifier};
use crate::rules::{self, message};
use crate::{FunctionId, Instruction, Op, Space, Stage, callees_first};

impl Verifier<'_> {
    /// Every function, after all that it calls.
    pub(super) fn call_order(&mut self) -> Verified<Vec<FunctionId>> {
        let all = (0..self.functions.len() as u32).map(FunctionId);
        let mut cycle = None;
        let order = callees_first(self.functions, all, |callee, site| {
            cycle.get_or_insert((callee.index(), site));
        });
        let Some((callee, site)) = cycle else {
            return Ok(order);
        };
        self.site = site;
        let name = self.name(self.functions[callee].site, "f", callee);
        Err(self.error(rules::recursion(&name)))
    }

    pub(super) fn call_graph(&mut self) -> Verified {
        let (functions, entry_points) = (self.functions, &self.module.entry_points);
        // By function and stage: an instruction that it reaches and that only that stage has.
        let mut reached = vec![[None::<&Instruction>; Stage::ALL.len()]; functions.len()];
        for id in self.call_order()? {
            let mut own = reached[id.index()];
            for instruction in functions[id.index()].instructions() {
                if let Op::Call(callee) = instruction.op {
                    self.site = instruction.site;
                    self.require(callee.index() >= entry_points.len(), message::CALLED_ENTRY)?;
                    own = std::array::from_fn(|it| own[it].or(reached[callee.index()][it]));
                } else if let Some(stage) = self.only_stage(instruction.op) {
                    own[stage as usize].get_or_insert(instruction);
                }
            }
            reached[id.index()] = own;
        }
        for (entry, reached) in entry_points.iter().zip(reached) {
            let mut others = Stage::ALL.iter().filter(|it| **it != entry.stage);
            if let Some((stage, found)) = others.find_map(|it| Some((*it, reached[*it as usize]?)))
            {
                self.site = found.site;
                let name = match found.op {
                    Op::Global(index) => self.name(
                        self.module.globals[index as usize].site,
                        "g",
                        index as usize,
                    ),
                    op => op.to_string(),
                };
                let entry_name = entry.name.escape_debug().to_string();
                return Err(self.error(rules::wrong_stage(&name, stage, entry.stage, &entry_name)));
            }
        }
        Ok(())
    }

    fn only_stage(&self, op: Op) -> Option<Stage> {
        match op {
            Op::Barrier | Op::SubgroupBarrier => Some(Stage::Kernel),
            Op::Cooperative(it) if it.is_only_for_kernels() => Some(Stage::Kernel),
            Op::Discard | Op::Derivative(_) => Some(Stage::Fragment),
            Op::Query(query, _) if query.is_only_for_kernels() => Some(Stage::Kernel),
            Op::Global(index) if self.module.globals[index as usize].space == Space::Shared => {
                Some(Stage::Kernel)
            }
            _ => None,
        }
    }
}
