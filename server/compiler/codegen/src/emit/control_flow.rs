//! Turns bracketed constructs into blocks and branches. A shader states each construct's merge
//! block; a kernel just branches.

use super::Emitter;
use rspirv::spirv::{self, LoopControl, SelectionControl, Word};
use spvc_ir::{Op, Value};

pub(super) struct Construct {
    op: Op,
    opener: Value,
    merge: Word,
    /// Whether any branch goes to `merge`.
    merged: bool,
    /// For an `If` or `Switch`: the labels of the arms to come, the next one last.
    arms: Vec<Word>,
    /// For a `Loop`: its header, and the block that branches back to it.
    header: Word,
    back: Word,
}

impl Emitter<'_, '_> {
    pub(super) fn open(&mut self, op: Op, operands: &[Value]) {
        let index = self.body.ids.len();
        let mut it = Construct {
            op,
            opener: Value::of_instruction(index),
            merge: self.new_id(),
            merged: false,
            arms: Vec::new(),
            header: 0,
            back: 0,
        };
        let (first, is_shader) = (self.new_id(), !self.unit.is_kernel());
        match op {
            Op::If => {
                let has_else = self.arms_of(index).next().is_some();
                it.arms.extend(has_else.then(|| self.new_id()));
                it.merged = !has_else;
                let operands = [
                    self.id(operands[0]),
                    first,
                    *it.arms.first().unwrap_or(&it.merge),
                ];
                self.select(it.merge, spirv::Op::BranchConditional, &operands);
                self.label(first);
            }
            Op::Loop => {
                (it.header, it.back) = (first, self.new_id());
                self.branch(it.header);
                self.label(it.header);
                if is_shader {
                    let body = self.new_id();
                    self.perform(
                        spirv::Op::LoopMerge,
                        &[it.merge, it.back, LoopControl::NONE.bits()],
                    );
                    self.branch(body);
                    self.label(body);
                }
            }
            // In a shader, a switch with only a default is the one construct other than a loop that
            // can be broken out of.
            Op::Block if is_shader => {
                let selector = self.word(0);
                self.select(it.merge, spirv::Op::Switch, &[selector, first]);
                self.label(first);
            }
            Op::Switch => {
                let mut words = vec![self.id(operands[0]), it.merge];
                for values in self.arms_of(index).collect::<Vec<_>>() {
                    let label = self.new_id();
                    it.arms.push(label);
                    if values.is_empty() {
                        words[1] = label;
                    }
                    let constants = values.iter().filter_map(|it| it.as_constant());
                    let literals = constants.filter_map(|it| self.unit.constants.bits(it));
                    words.extend(literals.flat_map(|literal| [literal as u32, label]));
                }
                it.arms.reverse();
                it.merged = words[1] == it.merge;
                self.select(it.merge, spirv::Op::Switch, &words);
            }
            _ => {}
        }
        self.body.constructs.push(it);
    }

    /// `Else` or `Case`.
    pub(super) fn next_arm(&mut self) {
        self.leave(self.body.constructs.len() - 1);
        let label = self.body.constructs.last_mut().and_then(|it| it.arms.pop());
        self.label(label.expect("each arm was given a label"));
    }

    pub(super) fn close(&mut self) {
        let depth = self.body.constructs.len() - 1;
        let is_shader = !self.unit.is_kernel();
        if let Construct {
            op: Op::Loop,
            header,
            back,
            ..
        } = self.body.constructs[depth]
        {
            if is_shader {
                self.branch(back);
                self.label(back);
            }
            self.branch(header);
        }
        self.leave(depth);
        let Construct { merge, merged, .. } = self.body.constructs.remove(depth);
        if merged || is_shader {
            self.label(merge);
        }
        if !merged && is_shader {
            self.terminate(spirv::Op::Unreachable, &[]);
        }
    }

    /// `Break` or `Continue`.
    pub(super) fn jump(&mut self, op: Op, target: Value) {
        let depth = self
            .body
            .constructs
            .iter()
            .rposition(|it| it.opener == target);
        let depth = depth.expect("a jump is inside its construct");
        let Construct { header, back, .. } = self.body.constructs[depth];
        match op {
            Op::Break => self.leave(depth),
            _ => self.branch(if self.unit.is_kernel() { header } else { back }),
        }
    }

    pub(super) fn terminate(&mut self, op: spirv::Op, operands: &[Word]) {
        if std::mem::take(&mut self.body.in_block) {
            self.perform(op, operands);
        }
    }

    fn leave(&mut self, depth: usize) {
        let construct = &mut self.body.constructs[depth];
        construct.merged |= self.body.in_block;
        let merge = construct.merge;
        self.branch(merge);
    }

    fn select(&mut self, merge: Word, op: spirv::Op, operands: &[Word]) {
        if !self.unit.is_kernel() {
            self.perform(
                spirv::Op::SelectionMerge,
                &[merge, SelectionControl::NONE.bits()],
            );
        }
        self.terminate(op, operands);
    }

    fn branch(&mut self, target: Word) {
        self.terminate(spirv::Op::Branch, &[target]);
    }

    fn label(&mut self, id: Word) {
        self.perform(spirv::Op::Label, &[id]);
        self.body.in_block = true;
        self.forget_line();
    }
}

impl<'u> Emitter<'u, '_> {
    /// The operands of each `Else` or `Case` of the construct that opens at `index`.
    fn arms_of(&self, index: usize) -> impl Iterator<Item = &'u [Value]> + use<'u> {
        let (function, mut depth) = (self.function, 1);
        let inside = function.instructions()[index + 1..]
            .iter()
            .map_while(move |it| {
                depth =
                    depth + usize::from(it.op.opens_construct()) - usize::from(it.op == Op::End);
                (depth > 0).then_some((it, depth))
            });
        let arms = inside.filter(|(it, depth)| *depth == 1 && matches!(it.op, Op::Else | Op::Case));
        arms.map(move |(it, _)| function.operands(it))
    }
}
