//! Prints the body of a function.
//!
//! A value that is used once, by the instruction that comes next in order of evaluation, is written
//! inside its user. Any other gets a `let`. So the text runs in the same order as the instructions.

use super::Printer;
use super::expressions::{Expression, Form, has_only_literals, takes_bare_literal};
use crate::{Function, FunctionId, Instruction, Math, Op, Spelling, TypeId, Value};

/// An expression that is longer than this gets a `let`.
const LONGEST_NESTED: usize = 60;

pub(super) struct Body<'p, 'a> {
    printer: &'p mut Printer<'a>,
    id: FunctionId,
    function: &'a Function,
    /// By instruction: how many use it, and the operation of one of them.
    uses: Vec<(usize, Op)>,
    /// By instruction. Lowerings leave many unused values, which would only clutter the text.
    is_hidden: Vec<bool>,
    /// By instruction, so far.
    values: Vec<Expression>,
    /// The instructions that wait to be written inside their users, in order.
    waiting: Vec<usize>,
    /// For each brace that is open, the instruction that it is from.
    open: Vec<Op>,
    text: String,
}

impl<'p, 'a> Body<'p, 'a> {
    pub(super) fn new(
        printer: &'p mut Printer<'a>,
        id: FunctionId,
        parameters: Vec<Expression>,
    ) -> Self {
        let function = &printer.code.functions[id.index()];
        let mut uses = vec![(0, Op::End); function.instructions().len()];
        let hides_unused = printer.code.lowered_globals.is_some() && printer.code.marked.is_none();
        let mut is_hidden = vec![false; uses.len()];
        for (index, instruction) in function.instructions().iter().enumerate().rev() {
            is_hidden[index] = hides_unused && uses[index].0 == 0 && is_pure(instruction.op);
            let operands = function
                .operands(instruction)
                .iter()
                .filter(|_| !is_hidden[index]);
            for operand in operands.filter_map(|it| it.as_instruction()) {
                if let Some(entry) = uses.get_mut(operand) {
                    *entry = (entry.0 + 1, instruction.op);
                }
            }
        }
        Self {
            printer,
            id,
            function,
            uses,
            is_hidden,
            values: parameters,
            waiting: Vec::new(),
            open: Vec::new(),
            text: String::new(),
        }
    }

    /// The last `outputs` parameters are an entry point's outputs.
    pub(super) fn statements(mut self, outputs: usize) -> String {
        // KIR stores zero to each output by itself.
        for output in self.values.len() - outputs..self.values.len() {
            let stored = self
                .stored_next(output, self.values.len())
                .and_then(Value::as_constant);
            if stored.is_some_and(|it| self.printer.code.constants.is_zero(it)) {
                self.values.push(unnamed());
            }
        }
        while let Some(instruction) = self.function.instructions().get(self.values.len()) {
            if self.printer.code.marked == Some((self.id, self.values.len())) {
                self.statement("// The error is in the next instruction.");
            }
            self.instruction(instruction);
        }
        self.name_waiting();
        self.text
    }

    fn instruction(&mut self, instruction: &Instruction) {
        let (index, op) = (self.values.len(), instruction.op);
        if self.is_hidden[index] {
            return self.values.push(unnamed());
        } else if op == Op::Variable {
            return self.variable(instruction);
        }
        let operands = self.operands(op, self.function.operands(instruction));
        let is_last = index + 1 == self.function.instructions().len();
        let mut value = unnamed();
        match (op, &operands[..]) {
            (Op::Store, [to, from]) => {
                self.statement(&format!("{} = {}", to.place(), from.value()))
            }
            (Op::If | Op::Switch, [it]) => self.open(op, &format!("{op} {} {{", it.value())),
            (Op::Loop | Op::Block, []) if self.uses[index].0 == 0 => {
                self.open(op, &format!("{op} {{"))
            }
            (Op::Loop | Op::Block, []) => {
                value.text = self.printer.value_names.local("", "L");
                self.open(op, &format!("{}: {op} {{", value.text));
            }
            (Op::Else, []) => {
                self.close();
                self.text.pop();
                self.text += " else {\n";
                self.open.push(op);
            }
            (Op::Case, values) => {
                self.close_case();
                match super::list(values.iter().map(Expression::value)) {
                    none if none.is_empty() => self.open(op, "default {"),
                    values => self.open(op, &format!("case {values} {{")),
                }
            }
            (Op::End, []) => {
                self.close_case();
                self.close();
            }
            (Op::Return, []) if is_last => {}
            (Op::Return | Op::Discard, []) => self.statement(&op.to_string()),
            (Op::Return | Op::Break | Op::Continue, [it]) => {
                self.statement(&format!("{op} {}", it.value()));
            }
            _ => {
                let expression = self
                    .printer
                    .expression(self.function, instruction, &operands);
                return self.result(instruction, expression);
            }
        }
        self.values.push(value);
    }

    /// Declares a variable, together with a store to it that follows at once.
    fn variable(&mut self, instruction: &Instruction) {
        let index = self.values.len();
        let initial = self.stored_next(index, index + 1);
        let initial = initial.map(|it| self.operands(Op::Return, &[it]).remove(0));
        let (wanted, spelling) = self.printer.declared_local(instruction.site);
        let held = self.printer.code.types.target_of(instruction.ty);
        let ty = self
            .printer
            .ty(held.map_or(instruction.ty, |it| it.1), spelling);
        self.name_waiting();
        let name = self.printer.value_names.local(wanted, "x");
        self.statement(&match initial.as_ref().map(Expression::value) {
            Some(zero) if zero == format!("zero<{ty}>()") => format!("var {name}: {ty}"),
            Some(initial) => format!("var {name}: {ty} = {initial}"),
            None if spelling == Spelling::NONE => format!("var {name} = undefined<{ty}>()"),
            None => format!("var {name}: {ty} = undefined<{ty}>()"),
        });
        self.values
            .push(Expression::new(name, Form::Place).spelled(spelling));
        self.values.extend(initial.map(|_| unnamed()));
    }

    /// What the instruction at `position` stores, if it is a store through `pointer`.
    fn stored_next(&self, pointer: usize, position: usize) -> Option<Value> {
        let next = self.function.instructions().get(position)?;
        match (next.op, self.function.operands(next)) {
            (Op::Store, &[to, value]) if to == Value::of_instruction(pointer) => Some(value),
            _ => None,
        }
    }

    fn operands(&mut self, op: Op, operands: &[Value]) -> Vec<Expression> {
        let mut must_name = false;
        for index in operands.iter().rev().filter_map(|it| it.as_instruction()) {
            let is_next = self.waiting.pop_if(|it| *it == index).is_some();
            must_name |= !is_next && self.waiting.binary_search(&index).is_ok();
        }
        if must_name {
            self.name_waiting();
        }
        let operand = |(position, value): (usize, &Value)| {
            let Some(constant) = value.as_constant() else {
                let known = value.as_instruction().and_then(|it| self.values.get(it));
                return known
                    .cloned()
                    .unwrap_or(Expression::new(format!("{value:?}"), Form::Value));
            };
            let is_word = self.printer.code.constants.ty(constant) == TypeId::U32;
            let text = match op {
                Op::AddressOf => self.printer.named_constant(constant),
                Op::Raw(_) | Op::Switch => self.printer.constant(constant, is_word),
                _ => self
                    .printer
                    .constant(constant, takes_bare_literal(op, position, operands)),
            };
            Expression::new(text, Form::Value)
        };
        operands.iter().enumerate().map(operand).collect()
    }

    fn result(&mut self, instruction: &Instruction, expression: Expression) {
        let index = self.values.len();
        let (uses, user) = self.uses[index];
        let is_short = expression.text.len() <= LONGEST_NESTED;
        let can_nest = match instruction.op {
            // Inside its user, the checker would read these as other instructions.
            Op::AddressOf => false,
            Op::ConvertPointer => !self.printer.code.types.is_reference(instruction.ty),
            Op::Load => !matches!(user, Op::Extract(_) | Op::ExtractDynamic),
            Op::Math(Math::Cast | Math::CastUnchecked | Math::Bitcast | Math::Splat) => true,
            Op::Math(math) if math.keeps_type() => {
                !has_only_literals(math, self.function.operands(instruction))
            }
            _ => instruction.ty != TypeId::VOID,
        };
        self.values.push(expression);
        match instruction.op {
            Op::Global(_) if uses == 1 || self.printer.code.lowered_globals.is_some() => {}
            _ if instruction.ty == TypeId::VOID && uses == 0 => {
                self.statement(&self.values[index].value());
            }
            _ if uses == 1 && can_nest && is_short => self.waiting.push(index),
            _ => {
                self.waiting.push(index);
                self.name_waiting();
            }
        }
    }

    /// Gives each waiting instruction a `let`.
    fn name_waiting(&mut self) {
        for index in std::mem::take(&mut self.waiting) {
            let Instruction { op, ty, .. } = self.function.instructions()[index];
            let name = match self.uses[index].0 {
                0 => "_".to_owned(),
                _ => self.printer.value_names.local("", "v"),
            };
            let annotation =
                match op == Op::ConvertPointer && self.printer.code.types.is_reference(ty) {
                    true => format!(": {}", self.printer.ty(ty, Spelling::NONE)),
                    false => String::new(),
                };
            self.line(&format!(
                "let {name}{annotation} = {}",
                self.values[index].value()
            ));
            self.values[index] = self.values[index].derive(name, Form::Value);
        }
    }

    fn statement(&mut self, text: &str) {
        self.name_waiting();
        self.line(text);
    }

    fn open(&mut self, op: Op, text: &str) {
        self.statement(text);
        self.open.push(op);
    }

    fn close(&mut self) {
        self.name_waiting();
        self.open.pop();
        self.line("}");
    }

    fn close_case(&mut self) {
        if self.open.last() == Some(&Op::Case) {
            self.close();
        }
    }

    fn line(&mut self, text: &str) {
        // Deeper code is indented no further, so that the text grows linearly.
        const DEEPEST: usize = 24;
        self.text.extend(std::iter::repeat_n(
            "    ",
            self.open.len().min(DEEPEST) + 1,
        ));
        self.text += text;
        self.text.push('\n');
    }
}

fn is_pure(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Math(_) | Make | Extract(_) | Shuffle | Global(_) | Contents | Field(_) | Element
    )
}

/// What stands for an instruction that has no result.
fn unnamed() -> Expression {
    Expression::new("_".to_owned(), Form::Value)
}
