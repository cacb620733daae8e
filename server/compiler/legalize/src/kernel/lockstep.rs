//! Rewrites a kernel so that its whole workgroup reaches each place where a subgroup meets. Only then may
//! a barrier stand there.
//!
//! A construct that holds such a meeting is taken apart, and every invocation walks through all of it. One
//! that has branched past some code *waits* meanwhile: a variable holds the place where it goes on, and the
//! code between meetings runs only while that is 0. A loop goes round until all are waiting for its end.

use crate::Builder;
use foldhash::HashMap;
use spvc_import::ImportedModule;
use spvc_ir::{Function, Instruction, Op, Value, formula};

/// What every invocation of the workgroup does together.
pub(super) trait Workgroup {
    /// Whether the flag holds for any.
    fn any(&mut self, b: &mut Builder, flag: Value) -> Value;

    /// Builds a meeting. The operands of an invocation that is not active mean nothing.
    fn meet(&mut self, b: &mut Builder, op: Op, operands: &[Value], is_active: Value) -> Value;
}

/// The place of an invocation that has returned. Any other is an instruction's index plus one.
const NOWHERE: u32 = u32::MAX;

/// `meetings` is by instruction of the kernel's function.
pub(super) fn run(
    module: &mut ImportedModule,
    kernel: usize,
    meetings: &[bool],
    workgroup: &mut impl Workgroup,
) {
    let old = module.functions[kernel].clone();
    let plan = Plan::of(&old, meetings);
    let mut b = Builder::new(module, old.result, old.site);
    let mut values = vec![b.word(0); meetings.len()];
    let mut carriers = HashMap::default();
    for (index, it) in old.instructions().iter().enumerate() {
        b.site = it.site;
        if matches!(it.op, Op::Parameter | Op::Variable) {
            values[index] = b.push_exactly(it.op, it.ty, &[]);
        } else if plan.outlives_its_stretch[index] {
            let zero = b.zero(it.ty);
            carriers.insert(index, b.variable(zero));
        }
    }
    let zero = b.word(0);
    let mut writer = Writer {
        place: b.variable(zero),
        old: &old,
        plan: &plan,
        values,
        carriers,
        stretch: None,
    };
    for (index, it) in old.instructions().iter().enumerate() {
        b.site = it.site;
        if plan.stretches[index].is_none() {
            writer.end_stretch(&mut b);
            writer.together(&mut b, index, workgroup);
        } else if !matches!(it.op, Op::Parameter | Op::Variable) {
            writer.alone(&mut b, index);
        }
    }
    writer.end_stretch(&mut b);
    b.effect(Op::Return, &[]);
    module.functions[kernel] = b.function;
}

struct Plan {
    /// By instruction: the number of the stretch of code between meetings that it is in. `None` for a
    /// meeting, and for the brackets of a construct that holds one.
    stretches: Vec<Option<usize>>,
    /// By bracket: its construct's opener, and the next bracket of that construct.
    brackets: HashMap<usize, (usize, usize)>,
    /// By opener: its `End`.
    ends: HashMap<usize, usize>,
    outlives_its_stretch: Vec<bool>,
}

impl Plan {
    fn of(function: &Function, meetings: &[bool]) -> Self {
        let (mut is_together, mut brackets, mut ends) =
            (meetings.to_vec(), HashMap::default(), HashMap::default());
        // For each open construct: its brackets so far, and whether it holds a meeting.
        let mut open = Vec::<(Vec<usize>, bool)>::new();
        for (index, it) in function.instructions().iter().enumerate() {
            if it.op.opens_construct() {
                open.push((vec![index], false));
            } else if let Some((own, holds)) = open.last_mut() {
                own.extend(matches!(it.op, Op::Else | Op::Case | Op::End).then_some(index));
                *holds |= meetings[index];
            }
            if let Some((own, true)) = open.pop_if(|_| it.op == Op::End) {
                ends.insert(own[0], index);
                for (position, bracket) in own.iter().enumerate() {
                    is_together[*bracket] = true;
                    brackets.insert(*bracket, (own[0], *own.get(position + 1).unwrap_or(&index)));
                }
                open.last_mut().into_iter().for_each(|outer| outer.1 = true);
            }
        }
        let stretches: Vec<_> = (is_together.iter())
            .scan(0, |count, together| {
                *count += usize::from(*together);
                Some((!together).then_some(*count))
            })
            .collect();
        let mut outlives_its_stretch = vec![false; stretches.len()];
        for (it, stretch) in function.instructions().iter().zip(&stretches) {
            for operand in function
                .operands(it)
                .iter()
                .filter_map(|it| it.as_instruction())
            {
                outlives_its_stretch[operand] |=
                    stretches[operand].is_some() && stretches[operand] != *stretch;
            }
        }
        Self {
            stretches,
            brackets,
            ends,
            outlives_its_stretch,
        }
    }
}

struct Writer<'a> {
    old: &'a Function,
    plan: &'a Plan,
    /// The variable that says where this invocation is waiting for.
    place: Value,
    values: Vec<Value>,
    /// By old instruction: the variable that carries its result out of its stretch.
    carriers: HashMap<usize, Value>,
    /// The block around the stretch that is being written.
    stretch: Option<Value>,
}

impl Writer<'_> {
    fn operands(&self, b: &mut Builder, index: usize, it: &Instruction) -> Vec<Value> {
        let operand = |old: &Value| match old.as_instruction() {
            Some(from)
                if self.plan.stretches[from] != self.plan.stretches[index]
                    && self.carriers.contains_key(&from) =>
            {
                b.load(self.carriers[&from])
            }
            Some(from) => self.values[from],
            None => *old,
        };
        self.old.operands(it).iter().map(operand).collect()
    }

    fn is_active(&self, b: &mut Builder) -> Value {
        let place = b.load(self.place);
        formula!(b, Eq(place, 0))
    }

    /// Has each invocation that is at `from` wait for `to`. Either may be 0, for running.
    fn redirect(&self, b: &mut Builder, from: u32, to: Value) {
        let place = b.load(self.place);
        let place = formula!(b, Select(Eq(place, from), to, place));
        b.store(self.place, place);
    }

    fn end_stretch(&mut self, b: &mut Builder) {
        if self.stretch.take().is_some() {
            b.effect(Op::End, &[]);
            b.effect(Op::End, &[]);
        }
    }

    /// An instruction between meetings.
    fn alone(&mut self, b: &mut Builder, index: usize) {
        let block = self.stretch.unwrap_or_else(|| {
            let is_active = self.is_active(b);
            b.effect(Op::If, &[is_active]);
            b.effect(Op::Block, &[])
        });
        self.stretch = Some(block);
        let it = &self.old.instructions()[index];
        let target = self
            .old
            .operands(it)
            .first()
            .and_then(|it| it.as_instruction());
        let place = match (
            it.op,
            target.and_then(|opener| Some((opener, *self.plan.ends.get(&opener)?))),
        ) {
            (Op::Return, _) => NOWHERE,
            (Op::Break, Some((_, end))) => end as u32 + 1,
            (Op::Continue, Some((opener, _))) => opener as u32 + 1,
            _ => {
                let operands = self.operands(b, index, it);
                self.values[index] = b.push_exactly(it.op, it.ty, &operands);
                if let Some(carrier) = self.carriers.get(&index) {
                    b.store(*carrier, self.values[index]);
                }
                return;
            }
        };
        let place = b.word(place);
        b.store(self.place, place);
        b.effect(Op::Break, &[block]);
    }

    /// A meeting, or a bracket of a construct that holds one.
    fn together(&mut self, b: &mut Builder, index: usize, workgroup: &mut impl Workgroup) {
        let it = &self.old.instructions()[index];
        let operands = self.operands(b, index, it);
        let Some(&(opener, next)) = self.plan.brackets.get(&index) else {
            let is_active = self.is_active(b);
            self.values[index] = workgroup.meet(b, it.op, &operands, is_active);
            return;
        };
        let (here, running, end) = (
            index as u32 + 1,
            b.word(0),
            b.word(self.plan.ends[&opener] as u32 + 1),
        );
        match it.op {
            Op::If => {
                let other = formula!(b, Select({ operands[0] }, running, { next as u32 + 1 }));
                self.redirect(b, 0, other);
            }
            Op::Switch => {
                let case = self.case_for(b, operands[0], next, end);
                self.redirect(b, 0, case);
            }
            Op::Else | Op::Case => {
                self.redirect(b, 0, end);
                self.redirect(b, here, running);
            }
            Op::Loop => {
                let repetition = b.effect(Op::Loop, &[]);
                self.redirect(b, here, running);
                let is_active = self.is_active(b);
                let goes_on = workgroup.any(b, is_active);
                let is_done = formula!(b, Not(goes_on));
                b.when(is_done, |b| _ = b.effect(Op::Break, &[repetition]));
            }
            Op::End => {
                if self.old.instructions()[opener].op == Op::Loop {
                    b.effect(Op::End, &[]);
                }
                self.redirect(b, here, running);
            }
            _ => {}
        }
    }

    /// The place of the case that a selector chooses, among those from `first` on.
    fn case_for(&self, b: &mut Builder, selector: Value, first: usize, end: Value) -> Value {
        let brackets = std::iter::successors(Some(first), |it| Some(self.plan.brackets[it].1));
        let cases = brackets.take_while(|it| self.old.instructions()[*it].op == Op::Case);
        let cases: Vec<_> = cases
            .map(|it| {
                (
                    it as u32 + 1,
                    self.old.operands(&self.old.instructions()[it]),
                )
            })
            .collect();
        let mut chosen = cases
            .iter()
            .find(|it| it.1.is_empty())
            .map_or(end, |it| b.word(it.0));
        for (place, values) in cases {
            for &value in values {
                chosen = formula!(b, Select(Eq(selector, value), place, chosen));
            }
        }
        chosen
    }
}
