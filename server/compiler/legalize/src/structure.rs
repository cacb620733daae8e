//! Turns each function's graph of blocks into KIR's nested `if`s, loops, blocks and switches.
//!
//! In KIR a value can be used only inside the construct that defines it. So data that is used after
//! its construct has ended goes through a variable. A pointer or a handle cannot, and is computed
//! again where it is used. So is an address, which keeps what is known of its alignment.

mod graph;
mod nesting;
mod single_entries;
#[cfg(test)]
mod tests;

use crate::Builder;
use foldhash::HashMap;
use graph::Graph;
use nesting::Step;
use smallvec::SmallVec;
use spvc_codegen::Target;
use spvc_import::{ImportedModule, Refusal, Result};
use spvc_ir::build::Context;
use spvc_ir::{Function, Instruction, Math, Op, TypeId, Types, Uses, Value};

pub(crate) fn run(imported: &mut ImportedModule, _: &Target) -> Result<()> {
    for index in 0..imported.functions.len() {
        let function = &mut imported.functions[index];
        if function.uses().contains(Uses::LABEL) {
            let old = std::mem::replace(function, Function::new(TypeId::VOID, function.site));
            imported.functions[index] =
                structure(imported, &old).map_err(|it| it.within(old.site))?;
        }
    }
    Ok(())
}

fn structure(imported: &mut ImportedModule, old: &Function) -> Result<Function> {
    let mut reducible = None;
    let graph = match Graph::of(old, &imported.constants) {
        Ok(graph) => graph,
        Err(_) if !imported.is_kernel => {
            return Err(Refusal::malformed("a loop has more than one way in"));
        }
        Err(graph) => {
            let function = reducible.insert(single_entries::rebuild(imported, old, &graph)?);
            Graph::of(function, &imported.constants)
                .ok()
                .expect("each loop now has one way in")
        }
    };
    let old = reducible.as_ref().unwrap_or(old);
    let steps = nesting::arrange(&graph, !imported.is_kernel)?;
    let escapes = escaping_values(old, &graph, &steps, &imported.types);
    let mut writer = Writer {
        b: Builder::new(imported, old.result, old.site),
        old,
        scopes: Scopes::new(old, &graph),
        values: vec![None; old.instructions().len()],
        variables: HashMap::default(),
        recomputed: HashMap::default(),
        openers: HashMap::default(),
        rows: HashMap::default(),
    };
    writer.b.function.reserve(old.instructions().len());
    writer.prologue(graph.nodes[0].code.start - 1, &escapes, &steps)?;
    for (position, step) in steps.iter().enumerate() {
        writer.scopes.enter(step);
        match *step {
            Step::Code(number) => writer.code(graph.nodes[number].code.clone())?,
            _ => writer.construct(position, step)?,
        }
    }
    writer.epilogue();
    Ok(writer.b.function)
}

/// Follows the steps, and tells which values are out of scope.
struct Scopes {
    /// By instruction: its block, or for the prologue one past the last.
    block_of: Vec<u32>,
    has_ended: Vec<bool>,
    /// The blocks that are in scope, and how many of them precede each open construct.
    open_blocks: Vec<usize>,
    starts: Vec<usize>,
}

impl Scopes {
    fn new(function: &Function, graph: &Graph) -> Self {
        let mut block_of = vec![graph.nodes.len() as u32; function.instructions().len()];
        for (number, node) in (0..).zip(&graph.nodes) {
            block_of[node.code.clone()].fill(number);
        }
        Self {
            block_of,
            has_ended: vec![false; graph.nodes.len() + 1],
            open_blocks: Vec::new(),
            starts: Vec::new(),
        }
    }

    fn enter(&mut self, step: &Step) {
        match step {
            Step::Code(number) => self.open_blocks.push(*number),
            Step::If { .. } | Step::IfChosen(..) | Step::Switch(_) | Step::Block | Step::Loop => {
                self.starts.push(self.open_blocks.len())
            }
            Step::Else | Step::Case(_) | Step::End => {
                for number in self.open_blocks.drain(*self.starts.last().unwrap_or(&0)..) {
                    self.has_ended[number] = true;
                }
                if *step == Step::End {
                    self.starts.pop();
                }
            }
            _ => {}
        }
    }

    /// The index of the value's instruction, if that is out of scope.
    fn ended(&self, value: Value) -> Option<usize> {
        (value.as_instruction()).filter(|index| self.has_ended[self.block_of[*index] as usize])
    }
}

fn is_recomputed(it: &Instruction, types: &Types) -> bool {
    match it.op {
        Op::Variable => false,
        Op::Imported(op) if op.is_address_arithmetic() => true,
        // These cost nothing, and an image's offset has to be one.
        Op::Specialization(_) => true,
        _ => types.is_reference(it.ty),
    }
}

/// By instruction: whether its result is needed after its construct has ended.
fn escaping_values(function: &Function, graph: &Graph, steps: &[Step], types: &Types) -> Vec<bool> {
    let (instructions, mut scopes) = (function.instructions(), Scopes::new(function, graph));
    let mut escapes = vec![false; instructions.len()];
    for step in steps {
        scopes.enter(step);
        if let Step::Code(number) = *step {
            let node = &graph.nodes[number];
            let code = instructions[node.code.clone()].iter();
            let used = code
                .flat_map(|it| function.operands(it))
                .chain(&node.chooser);
            used.filter_map(|it| scopes.ended(*it))
                .for_each(|it| escapes[it] = true);
        }
    }
    for (index, it) in instructions.iter().enumerate().rev() {
        if escapes[index] && is_recomputed(it, types) {
            let operands = function.operands(it).iter();
            let operands = operands.filter_map(|it| it.as_instruction());
            operands
                .filter(|it| scopes.has_ended[scopes.block_of[*it] as usize])
                .for_each(|it| escapes[it] = true);
        }
    }
    escapes
}

struct Writer<'m, 'f> {
    b: Builder<'m>,
    old: &'f Function,
    scopes: Scopes,
    /// By old instruction.
    values: Vec<Option<Value>>,
    /// By old instruction: the variable that carries its result, or for a variable, itself.
    variables: HashMap<usize, Value>,
    /// By old instruction: what the current block has computed again.
    recomputed: HashMap<usize, Value>,
    /// By position among the steps: each `Block` and `Loop`.
    openers: HashMap<usize, Value>,
    /// By row: the variable that holds its choice.
    rows: HashMap<usize, Value>,
}

impl Writer<'_, '_> {
    /// Copies what precedes the first label, and declares the variables that structuring needs.
    fn prologue(&mut self, end: usize, escapes: &[bool], steps: &[Step]) -> Result<()> {
        self.code(0..end)?;
        for (index, it) in self.old.instructions().iter().enumerate() {
            if escapes[index] && !is_recomputed(it, &self.b.types) {
                self.b.site = it.site;
                let variable = match it.op {
                    Op::Variable => self.b.push_exactly(it.op, it.ty, &[]),
                    _ => self.b.undefined_variable(it.ty),
                };
                self.variables.insert(index, variable);
            }
        }
        for step in steps {
            if let Step::Row(row) = *step {
                self.rows
                    .insert(row, self.b.undefined_variable(TypeId::U32));
            }
        }
        Ok(())
    }

    /// Every path has returned, but after a row or a `block` the verifier cannot always tell.
    fn epilogue(&mut self) {
        let (b, result) = (&mut self.b, self.old.result);
        if !(b.function.instructions().last()).is_some_and(|it| it.op.is_terminator()) {
            let value = (result != TypeId::VOID).then(|| b.zero(result));
            b.effect(Op::Return, value.as_slice());
        }
    }

    fn code(&mut self, range: std::ops::Range<usize>) -> Result<()> {
        self.recomputed.clear();
        for index in range {
            let it = &self.old.instructions()[index];
            let variable = self.variables.get(&index).copied();
            self.b.site = it.site;
            self.values[index] = Some(match variable {
                Some(variable) if it.op == Op::Variable => variable,
                _ => self.copy(it)?,
            });
            if let (Some(variable), Some(value)) = (variable, self.values[index])
                && variable != value
            {
                self.b.store(variable, value);
            }
        }
        self.b.check_size()
    }

    fn copy(&mut self, it: &Instruction) -> Result<Value> {
        let mut operands = SmallVec::<[Value; 4]>::new();
        for operand in self.old.operands(it) {
            operands.push(self.value(*operand)?);
        }
        Ok(self.b.push_exactly(it.op, it.ty, &operands))
    }

    #[inline]
    fn value(&mut self, old: Value) -> Result<Value> {
        let Some(index) = old.as_instruction() else {
            return Ok(old);
        };
        match (self.values[index], self.scopes.ended(old)) {
            (Some(value), None) => Ok(value),
            (Some(_), Some(_)) => self.out_of_scope(index),
            (None, _) => Err(Refusal::malformed(
                "a value is used where it may not be defined",
            )),
        }
    }

    fn out_of_scope(&mut self, index: usize) -> Result<Value> {
        let instructions = self.old.instructions();
        // A chain of pointers can be too long to follow by recursion.
        let mut pending = vec![index];
        while let Some(&next) = pending.last().filter(|_| !self.b.is_exhausted()) {
            let it = &instructions[next];
            let value = match self.variables.get(&next) {
                _ if let Some(known) = self.recomputed.get(&next) => *known,
                Some(&variable) if it.op == Op::Variable => variable,
                Some(&variable) => self.b.load(variable),
                None => {
                    let operands = self.old.operands(it).iter();
                    let mut missing = operands.filter_map(|it| self.scopes.ended(*it));
                    if let Some(operand) = missing.find(|it| !self.recomputed.contains_key(it)) {
                        pending.push(operand);
                        continue;
                    }
                    self.copy(it)?
                }
            };
            self.recomputed.insert(next, value);
            pending.pop();
        }
        self.b.check_size()?;
        Ok(self.recomputed[&index])
    }

    fn construct(&mut self, position: usize, step: &Step) -> Result<()> {
        let (op, operand) = match *step {
            Step::If { condition, holds } => {
                let condition = self.value(condition)?;
                let negated = (!holds).then(|| self.b.math(Math::Not, &[condition]));
                (Op::If, negated.or(Some(condition)))
            }
            Step::IfChosen(row, block) => {
                let (choice, block) = (self.b.load(self.rows[&row]), self.b.word(block as u32));
                (Op::If, Some(self.b.compare(Math::Eq, choice, block)))
            }
            Step::Choose(row, block) => {
                let block = self.b.word(block as u32);
                self.b.store(self.rows[&row], block);
                return Ok(());
            }
            Step::Case(ref values) => {
                self.b.effect(Op::Case, values);
                return Ok(());
            }
            Step::Else => (Op::Else, None),
            Step::Switch(selector) => (Op::Switch, Some(self.value(selector)?)),
            Step::Block => (Op::Block, None),
            Step::Loop => (Op::Loop, None),
            Step::End => (Op::End, None),
            Step::Break(opener) => (Op::Break, Some(self.openers[&opener])),
            Step::Continue(opener) => (Op::Continue, Some(self.openers[&opener])),
            Step::Code(_) | Step::Row(_) | Step::Nothing => return Ok(()),
        };
        let instruction = self.b.effect(op, operand.as_slice());
        if matches!(op, Op::Block | Op::Loop) {
            self.openers.insert(position, instruction);
        }
        Ok(())
    }
}
