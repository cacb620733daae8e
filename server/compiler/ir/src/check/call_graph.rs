//! Checks what only the whole module shows: recursion, and operations reached from the wrong stage.

use super::Checker;
use crate::syntax::Name;
use crate::{FunctionId, Stage, callees_first, rules};

/// A function's use of an operation that only one stage has.
#[derive(Clone, Copy)]
pub(super) struct StageRule<'s> {
    function: FunctionId,
    stage: Stage,
    operation: Name<'s>,
}

impl<'s> Checker<'s> {
    pub(super) fn only_in(&mut self, stage: Stage, operation: Name<'s>) {
        if let Some(function) = self.body.id.filter(|_| self.body.stage != Some(stage)) {
            self.stage_rules.push(StageRule {
                function,
                stage,
                operation,
            });
        }
    }

    pub(super) fn check_call_graph(&mut self) {
        let functions = &self.program.module.functions;
        let mut cycles = Vec::new();
        let all = (0..functions.len() as u32).map(FunctionId);
        let order = callees_first(functions, all, |callee, site| cycles.push((callee, site)));

        // For each function and stage, one operation of that stage that it reaches.
        let mut reached = vec![[None; Stage::ALL.len()]; functions.len()];
        for rule in &self.stage_rules {
            reached[rule.function.index()][rule.stage as usize].get_or_insert(*rule);
        }
        for id in order {
            for (callee, _) in functions[id.index()].callees() {
                let (own, theirs) = (reached[id.index()], reached[callee.index()]);
                reached[id.index()] = std::array::from_fn(|stage| own[stage].or(theirs[stage]));
            }
        }

        for (callee, site) in cycles {
            let name = self.declarations.queue[callee.index()].0.name.text;
            let message = rules::recursion(name);
            self.error(self.program.locate(site), message);
        }
        for (index, rules) in reached.into_iter().enumerate() {
            let entry = self.declarations.queue[index].0;
            let Some(stage) = entry.stage else { continue };
            for rule in rules.into_iter().flatten().filter(|it| it.stage != stage) {
                let message =
                    rules::wrong_stage(rule.operation.text, rule.stage, stage, entry.name.text);
                self.error(rule.operation.location, message);
            }
        }
    }
}
