//! Statements that branch, and whether what follows them can be reached.

use super::{Checked, Checker, Spelled};
use crate::limits::{MAX_BLOCK_DEPTH, MAX_BRANCHES, MAX_CASE_VALUES};
use crate::rules::message;
use crate::syntax::{Arm, Case, Expression, Name, Statement};
use crate::{Location, Op, TypeId, Value};
use foldhash::HashSet;

/// An `if` with more arms than this becomes a row of `if`s in a block, and not a nest of them.
const MAX_NESTED_ARMS: usize = 8;

pub(super) struct Construct<'s> {
    op: Op,
    opener: Value,
    label: Option<&'s str>,
    /// Whether control comes out at its end from anywhere but the last statement in it.
    left: bool,
}

impl<'s> Checker<'s> {
    pub(super) fn conditional(
        &mut self,
        arms: &'s [Arm<'s>],
        otherwise: &'s [Statement<'s>],
        at: Location,
    ) -> Checked<()> {
        if arms.len() > MAX_NESTED_ARMS {
            return self.row_of_arms(arms, otherwise, at);
        }
        let Some((arm, rest)) = arms.split_first() else {
            self.statements(otherwise);
            return Ok(());
        };
        let reachable = self.body.reachable;
        self.open_arm(arm)?;
        self.leave(self.body.constructs.len() - 1);
        self.body.reachable = reachable;
        if !rest.is_empty() || !otherwise.is_empty() {
            self.effect(Op::Else, &[], at)?;
            self.conditional(rest, otherwise, at)?;
        }
        self.close(at)
    }

    pub(super) fn labelled(
        &mut self,
        op: Op,
        label: Option<Name<'s>>,
        body: &'s [Statement<'s>],
        at: Location,
    ) -> Checked<()> {
        self.open(op, &[], label.map(|it| it.text), at)?;
        self.statements(body);
        self.body.reachable &= op != Op::Loop;
        self.close(at)
    }

    pub(super) fn switch(
        &mut self,
        selector: Expression,
        cases: &'s [Case<'s>],
        at: Location,
    ) -> Checked<()> {
        let count = cases.iter().map(|case| case.values.len()).sum();
        self.limit(count, MAX_CASE_VALUES, at, message::MANY_CASES)?;
        let operand = self.operand(selector)?;
        let selector = self.typed_or(operand, Spelled::plain(TypeId::U32))?;
        let integer = self.types().is_int(selector.ty) && self.types().lanes(selector.ty) == 1;
        self.require(integer, operand.location, message::SWITCH_SELECTOR)?;

        let reachable = self.body.reachable;
        let switch = self.open(Op::Switch, &[selector.value], None, at)?;
        let (mut seen, mut has_default) = (HashSet::default(), false);
        for case in cases {
            let value = |it: &Expression| self.case_value(*it, selector.spelled(), &mut seen).ok();
            let values: Vec<_> = case.values.iter().filter_map(value).collect();
            if case.values.is_empty() && std::mem::replace(&mut has_default, true) {
                self.error(case.location, message::SECOND_DEFAULT);
            }
            self.count_branch(case.location)?;
            self.effect(Op::Case, &values, case.location)?;
            self.body.reachable = reachable;
            self.statements(&case.body);
            self.leave(switch);
        }
        self.body.reachable = reachable && !has_default;
        self.close(at)
    }

    /// `break` or `continue`.
    pub(super) fn jump(&mut self, op: Op, label: Option<Name<'s>>, at: Location) -> Checked<()> {
        let is_target = |construct: &Construct<'_>| match label {
            Some(label) => construct.label == Some(label.text),
            None => construct.op == Op::Loop,
        };
        let Some(depth) = self.body.constructs.iter().rposition(is_target) else {
            let known: Vec<_> = self
                .body
                .constructs
                .iter()
                .filter_map(|it| it.label)
                .collect();
            return Err(match label {
                Some(label) => self.unknown("label", label, &known),
                None => self.error(at, "this is not in a `loop`; to leave a `block`, label it"),
            });
        };
        let Construct { opener, .. } = self.body.constructs[depth];
        if op == Op::Break {
            self.leave(depth);
        } else {
            let is_loop = self.body.constructs[depth].op == Op::Loop;
            self.require(is_loop, at, message::CONTINUED_BLOCK)?;
        }
        self.body.reachable = false;
        self.effect(op, &[opener], at).map(drop)
    }

    fn row_of_arms(
        &mut self,
        arms: &'s [Arm<'s>],
        otherwise: &'s [Statement<'s>],
        at: Location,
    ) -> Checked<()> {
        let reachable = self.body.reachable;
        let block = self.open(Op::Block, &[], None, at)?;
        for arm in arms {
            self.open_arm(arm)?;
            self.leave(block);
            self.effect(Op::Break, &[self.body.constructs[block].opener], at)?;
            self.body.reachable = reachable;
            self.close(at)?;
        }
        self.statements(otherwise);
        self.close(at)
    }

    /// Opens an `If` and checks its first arm, also after a wrong condition.
    fn open_arm(&mut self, arm: &'s Arm<'s>) -> Checked<()> {
        let condition = self.value_as(arm.condition, Spelled::plain(TypeId::BOOL));
        let condition = condition.unwrap_or_else(|_| self.scalar(TypeId::BOOL, 0));
        self.open(
            Op::If,
            &[condition.value],
            None,
            self.syntax[arm.condition].location,
        )?;
        self.statements(&arm.body);
        Ok(())
    }

    fn case_value(
        &mut self,
        it: Expression,
        ty: Spelled,
        seen: &mut HashSet<Value>,
    ) -> Checked<Value> {
        let value = self
            .outside_function(|checker| checker.value_as(it, ty))?
            .value;
        let at = self.syntax[it].location;
        let message = "a case cannot depend on a specialization constant";
        self.require(value.as_constant().is_some(), at, message)?;
        self.require(seen.insert(value), at, message::REPEATED_CASE)?;
        Ok(value)
    }

    /// Gives the new construct's depth. Only a limit fails here, and a limit ends the check.
    fn open(
        &mut self,
        op: Op,
        operands: &[Value],
        label: Option<&'s str>,
        at: Location,
    ) -> Checked<usize> {
        let depth = self.body.constructs.len();
        self.limit(depth + 1, MAX_BLOCK_DEPTH, at, message::DEEP_BLOCKS)?;
        self.count_branch(at)?;
        let opener = self.effect(op, operands, at)?.value;
        self.body.constructs.push(Construct {
            op,
            opener,
            label,
            left: false,
        });
        Ok(depth)
    }

    /// Notes that control goes from here to the end of the construct at `depth`.
    fn leave(&mut self, depth: usize) {
        self.body.constructs[depth].left |= self.body.reachable;
    }

    fn close(&mut self, at: Location) -> Checked<()> {
        self.body.reachable |= self.body.constructs.pop().is_some_and(|it| it.left);
        self.effect(Op::End, &[], at).map(drop)
    }

    fn count_branch(&mut self, at: Location) -> Checked<()> {
        self.body.branches += 1;
        self.limit(self.body.branches, MAX_BRANCHES, at, message::MANY_BRANCHES)
    }
}
