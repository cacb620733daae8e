//! Checks a function's brackets, the scopes of its values, and where its control can go.

use super::{Verified, Verifier};
use crate::limits::{
    MAX_BLOCK_DEPTH, MAX_BRANCHES, MAX_CASE_VALUES, MAX_INSTRUCTIONS, MAX_OPERANDS, MAX_PARAMETERS,
};
use crate::rules::message;
use crate::{Function, FunctionId, Op, Space, Traits, Type, TypeId, Value};
use foldhash::HashSet;

/// The state of the walk through one function.
#[derive(Default)]
struct Walk {
    /// By instruction: the arm that it is in.
    arms: Vec<u32>,
    /// By arm. The function's own statements are arm 0.
    is_open: Vec<bool>,
    constructs: Vec<Construct>,
    branches: usize,
    is_reachable: bool,
}

struct Construct {
    op: Op,
    opener: usize,
    /// The arm that is open in it.
    arm: u32,
    is_reachable: bool,
    /// Whether a `Break`, or the end of an earlier arm, leads to its end.
    is_left: bool,
    /// Whether it has had its `Else` or its default.
    has_default: bool,
    /// For a `Switch`: the type of its selector, and the values of its cases so far.
    selector: TypeId,
    values: HashSet<Value>,
}

impl Walk {
    fn new_arm(&mut self) -> u32 {
        self.is_open.push(true);
        self.is_open.len() as u32 - 1
    }
}

impl Verifier<'_> {
    pub(super) fn all_functions(&mut self) -> Verified {
        // A call needs its callee's types to be valid.
        for function in self.functions {
            self.signature(function)?;
        }
        let (mut walk, mut count) = (Walk::default(), 0);
        for (id, function) in (0..).zip(self.functions) {
            self.site = function.site;
            count += function.instructions().len();
            self.limit(count, MAX_INSTRUCTIONS, message::MANY_OPERATIONS)?;
            self.function(FunctionId(id), function, &mut walk)?;
        }
        Ok(())
    }

    fn signature(&mut self, function: &Function) -> Verified {
        self.site = function.site;
        let parameters = function.parameters();
        self.limit(parameters.len(), MAX_PARAMETERS, message::MANY_PARAMETERS)?;
        self.ty(function.result)?;
        if function.result != TypeId::VOID {
            self.require_value(function.result, "returned")?;
        }
        for parameter in parameters {
            self.site = parameter.site;
            self.ty(parameter.ty)?;
            match self.types.target_of(parameter.ty) {
                Some((Space::Local | Space::Shared | Space::Constant, pointee))
                    if self.is_strict && self.types.traits(pointee).contains(Traits::UNSIZED) =>
                {
                    self.require_data(pointee, "pointed to here")?;
                }
                _ if self.types.is_reference(parameter.ty) => {}
                _ => self.require_value(parameter.ty, "passed by value")?,
            }
        }
        Ok(())
    }

    fn function(&mut self, id: FunctionId, function: &Function, walk: &mut Walk) -> Verified {
        walk.arms.clear();
        walk.arms.reserve(function.instructions().len());
        walk.is_open.clear();
        walk.new_arm();
        (walk.branches, walk.is_reachable) = (0, true);
        let (parameters, mut types) = (function.parameters().len(), Vec::new());
        let mut previous = Op::Parameter;
        for (index, instruction) in function.instructions().iter().enumerate() {
            (self.site, self.instruction) = (instruction.site, Some((id, index)));
            let (op, ty, operands) = (
                instruction.op,
                instruction.ty,
                function.operands(instruction),
            );
            self.ty(ty)?;
            self.limit(operands.len(), MAX_OPERANDS, message::MANY_OPERANDS)?;
            types.clear();
            for operand in operands {
                types.push(self.operand(function, *operand, walk)?);
            }
            walk.arms
                .push(walk.constructs.last().map_or(0, |it| it.arm));
            if previous == Op::Switch {
                self.require(
                    matches!(op, Op::Case | Op::End),
                    "a switch holds only cases",
                )?;
            }
            previous = op;
            let fits = match op {
                Op::Parameter => index < parameters && operands.is_empty(),
                Op::If | Op::Loop | Op::Block | Op::Switch => self.open(op, index, &types, walk)?,
                Op::Else | Op::Case | Op::End => self.close_arm(op, operands, &types, walk)?,
                Op::Break | Op::Continue => self.jump(op, operands, walk)?,
                Op::Return if function.result == TypeId::VOID => types.is_empty(),
                Op::Return => types == [function.result],
                _ => self.operation(op, ty, operands, &types)?,
            };
            let is_statement = op.opens_construct()
                || op.is_terminator()
                || matches!(op, Op::Else | Op::Case | Op::End);
            if !fits || (is_statement && ty != TypeId::VOID) {
                return Err(self.mismatch(op, ty, &types));
            }
            walk.is_reachable &= !op.is_terminator();
        }
        (self.site, self.instruction) = (function.site, None);
        self.require(walk.constructs.is_empty(), "a construct has no end")?;
        if walk.is_reachable && self.is_strict {
            let name = self.name(function.site, "f", id.index());
            let result = match function.result {
                TypeId::VOID => String::new(),
                result => format!(" a {}", self.show(result)),
            };
            let message = format!("`{name}` can reach its end without returning{result}");
            return Err(self.error(message));
        }
        Ok(())
    }

    /// Gives the operand's type.
    #[inline]
    fn operand(&mut self, function: &Function, operand: Value, walk: &Walk) -> Verified<TypeId> {
        if let Some(constant) = operand.as_constant() {
            return self.constant(constant);
        }
        match operand.as_instruction().and_then(|it| walk.arms.get(it)) {
            Some(arm) if walk.is_open[*arm as usize] => {
                Ok(function.type_of(operand, self.constants))
            }
            Some(_) => {
                Err(self.error("a value is used after the end of the block that defines it"))
            }
            None => Err(self.error("a value is used before it is defined")),
        }
    }

    fn open(&self, op: Op, opener: usize, types: &[TypeId], walk: &mut Walk) -> Verified<bool> {
        let selector = match (op, types) {
            (Op::If, [TypeId::BOOL]) | (Op::Loop | Op::Block, []) => TypeId::VOID,
            (Op::Switch, &[selector]) => {
                let is_integer = matches!(self.types[selector], Type::Int { .. });
                self.require(is_integer, message::SWITCH_SELECTOR)?;
                selector
            }
            _ => return Ok(false),
        };
        self.limit(
            walk.constructs.len() + 1,
            MAX_BLOCK_DEPTH,
            message::DEEP_BLOCKS,
        )?;
        self.count_branch(walk)?;
        let arm = walk.new_arm();
        walk.constructs.push(Construct {
            op,
            opener,
            arm,
            is_reachable: walk.is_reachable,
            is_left: false,
            has_default: false,
            selector,
            values: HashSet::default(),
        });
        walk.is_reachable &= op != Op::Switch;
        Ok(true)
    }

    /// An `Else`, `Case` or `End`.
    fn close_arm(
        &self,
        op: Op,
        operands: &[Value],
        types: &[TypeId],
        walk: &mut Walk,
    ) -> Verified<bool> {
        let Some(mut construct) = walk.constructs.pop() else {
            return Err(self.error(format!("this `{op}` is in no construct")));
        };
        walk.is_open[construct.arm as usize] = false;
        construct.is_left |= walk.is_reachable && construct.op != Op::Loop;
        match (op, construct.op) {
            (Op::End, opener) => {
                let can_be_skipped =
                    matches!(opener, Op::If | Op::Switch) && !construct.has_default;
                walk.is_reachable = construct.is_left || (construct.is_reachable && can_be_skipped);
                return Ok(operands.is_empty());
            }
            (Op::Else, Op::If) if !construct.has_default => {}
            (Op::Case, Op::Switch) => {
                self.count_branch(walk)?;
                let is_second_default = operands.is_empty() && construct.has_default;
                self.require(!is_second_default, message::SECOND_DEFAULT)?;
                for value in operands {
                    self.require(
                        value.as_constant().is_some(),
                        "a case's value is a constant",
                    )?;
                    self.require(construct.values.insert(*value), message::REPEATED_CASE)?;
                }
                self.limit(construct.values.len(), MAX_CASE_VALUES, message::MANY_CASES)?;
            }
            (_, opener) => {
                return Err(self.error(format!("this `{op}` does not belong to the `{opener}`")));
            }
        }
        let fits = types
            .iter()
            .all(|it| op == Op::Case && *it == construct.selector);
        construct.has_default |= operands.is_empty();
        construct.arm = walk.new_arm();
        walk.is_reachable = construct.is_reachable;
        walk.constructs.push(construct);
        Ok(fits)
    }

    fn jump(&self, op: Op, operands: &[Value], walk: &mut Walk) -> Verified<bool> {
        let [target] = operands else {
            return Ok(false);
        };
        let constructs = &mut walk.constructs;
        let found = constructs.binary_search_by_key(&target.as_instruction(), |it| Some(it.opener));
        let Ok(depth) = found else {
            return Err(self.error(format!("this `{op}` is not inside its target")));
        };
        let target = &mut constructs[depth];
        target.is_left |= op == Op::Break && walk.is_reachable;
        self.require(
            op == Op::Break || target.op == Op::Loop,
            message::CONTINUED_BLOCK,
        )?;
        // A lowering may leave a switch as SPIR-V does.
        Ok(target.op != Op::If && (target.op != Op::Switch || !self.is_strict))
    }

    fn count_branch(&self, walk: &mut Walk) -> Verified {
        walk.branches += 1;
        self.limit(walk.branches, MAX_BRANCHES, message::MANY_BRANCHES)
    }
}
