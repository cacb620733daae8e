//! Writes functions. A result is `_ID`: a `let`, or a `var` if it is used past the end of its
//! construct. A pointer is written out again at each use, and so has no name.

use crate::graph::Graph;
use crate::importer::{Expression, Importer};
use crate::instruction::{Id, Instruction};
use crate::kernel::Address;
use crate::refusal::{Refusal, Result};
use crate::shader::Place;
use crate::source::Function;
use crate::structure::{Step, arrange};
use foldhash::{HashMap, HashSet};
use rspirv::spirv::Op;
use spvc_ir::TypeId;
use std::collections::BTreeSet;
use std::fmt::{Display, Write};

#[derive(Default)]
pub(crate) struct Body {
    pub text: String,
    /// What each handle stands for.
    pub handles: HashMap<Id, Expression>,
    /// By handle: the resources that it was made from.
    pub handle_resources: HashMap<Id, Vec<Id>>,
    pub places: HashMap<Id, Place>,
    pub addresses: HashMap<Id, Address>,
    pub resources: BTreeSet<Id>,
    variables: String,
    outliving: HashSet<Id>,
    depth: usize,
    temporaries: usize,
}

impl<'s, 'a> Importer<'s, 'a> {
    /// The functions that an entry point reaches, each after those that it calls.
    pub(crate) fn reached_functions(&self, entry: Id) -> Result<Vec<&'s Function<'a>>> {
        let source = self.source;
        let (mut order, mut path, mut is_open) = (Vec::new(), Vec::new(), HashMap::default());
        let mut next = Some(entry);
        loop {
            if let Some(id) = next {
                let place = || source.describe("function", id);
                let function = source.functions.get(&id).filter(|it| !it.blocks.is_empty());
                match (is_open.get(&id), function) {
                    (Some(true), _) => {
                        return Err(
                            Refusal::new("recursion cannot be retargeted".to_owned()).within(place)
                        );
                    }
                    (Some(false), _) => {}
                    (None, None) => refuse!(
                        "{} is declared but not defined: link the module first",
                        place()
                    ),
                    (None, Some(function)) => {
                        is_open.insert(id, true);
                        let calls = function
                            .instructions()
                            .filter(|it| it.op == Op::FunctionCall);
                        path.push((function, calls.filter_map(|it| it.word(0).ok())));
                    }
                }
            }
            let Some((function, calls)) = path.last_mut() else {
                return Ok(order);
            };
            next = calls.next();
            if next.is_none() {
                is_open.insert(function.id, false);
                order.push(*function);
                path.pop();
            }
        }
    }

    pub(crate) fn functions(&mut self, functions: &[&Function<'a>]) -> Result<()> {
        functions.iter().try_for_each(|function| {
            let written = self.function(function);
            written.map_err(|it| it.within(|| self.source.describe("function", function.id)))
        })
    }

    /// A call of a function that has been written.
    pub(crate) fn call(&mut self, callee: Id, mut arguments: Vec<String>) -> String {
        let resources = self.resources_used.get(&callee).into_iter().flatten();
        arguments.extend(resources.clone().map(|it| self.resource_names[it].clone()));
        self.body.resources.extend(resources);
        format!("_function{callee}_{}({})", self.entry, arguments.join(", "))
    }

    pub(crate) fn value(&mut self, id: Id) -> Result<Expression> {
        if let Some(constant) = self.constants.get(&id) {
            return constant.clone();
        }
        let ty = self.value_type(self.source.definition(id)?.ty)?;
        if self.types.is_reference(ty)
            && let Some(handle) = self.body.handles.get(&id)
        {
            return Ok(handle.clone());
        }
        let text = match self.source.is_pointer(id) {
            true if self.source.is_kernel => self.packed_address(id)?,
            true if self.body.places.contains_key(&id) => {
                format!("cast<u64>({})", self.pointer(id)?)
            }
            _ => format!("_{id}"),
        };
        Ok(Expression { text, ty })
    }

    pub(crate) fn values(&mut self, ids: &[Id]) -> Result<Vec<Expression>> {
        ids.iter().map(|id| self.value(*id)).collect()
    }

    pub(crate) fn line(&mut self, line: impl Display) {
        let _ = writeln!(self.body.text, "{:1$}{line}", "", self.body.depth * 2 + 2);
    }

    pub(crate) fn open(&mut self, head: impl Display) {
        self.line(format_args!("{head} {{"));
        self.body.depth += 1;
    }

    pub(crate) fn close(&mut self) {
        self.body.depth -= 1;
        self.line("}");
    }

    /// Names a value for the rest of one instruction.
    pub(crate) fn bind(&mut self, value: &str) -> String {
        self.temporary("let", value)
    }

    pub(crate) fn temporary(&mut self, keyword: &str, value: &str) -> String {
        self.body.temporaries += 1;
        let name = format!("_t{}", self.body.temporaries);
        self.line(format_args!("{keyword} {name} = {value}"));
        name
    }

    /// Gives an instruction its result or, if it has none, makes `text` a statement.
    pub(crate) fn define(&mut self, it: &Instruction, text: String) -> Result<()> {
        let ty = if it.ty == 0 {
            TypeId::VOID
        } else {
            self.value_type(it.ty)?
        };
        let id = it.id;
        if ty == TypeId::VOID {
            self.line(text);
        } else if self.types.is_reference(ty) {
            self.body.handles.insert(id, Expression { text, ty });
        } else if self.body.outliving.contains(&id) {
            self.variable(format_args!("_{id}"), ty);
            self.line(format_args!("_{id} = {text}"));
        } else {
            let ty = self.spell(ty);
            self.line(format_args!("let _{id}: {ty} = {text}"));
        }
        Ok(())
    }

    /// Declares a variable for the whole function.
    pub(crate) fn variable(&mut self, name: impl Display, ty: TypeId) {
        let ty = self.spell(ty);
        let _ = writeln!(self.body.variables, "  var {name} = undefined<{ty}>()");
    }

    fn function(&mut self, function: &Function<'a>) -> Result<()> {
        let graph = Graph::of(self.source, function)?;
        let steps = arrange(&graph, !self.source.is_kernel)?;
        let moves = phi_moves(&graph);
        self.body = Body {
            outliving: self.outliving(&graph, &steps, &moves),
            ..Body::default()
        };
        let mut parameters = Vec::new();
        for it in &function.parameters {
            let ty = match self.source.is_kernel {
                true => self.kernel_parameter(it)?,
                false => self.shader_parameter(it)?,
            };
            parameters.push(format!("_{}: {ty}", it.id));
        }
        let result = self.value_type(function.result)?;
        for (position, step) in steps.iter().enumerate() {
            match *step {
                Step::Code(number) => self.code(&graph, number)?,
                Step::Edge(from, to) => {
                    for (phi, value) in moves.get(&(from, to)).into_iter().flatten() {
                        let value = self.value(*value)?.text;
                        self.line(format_args!("_phi{phi} = {value}"));
                    }
                }
                Step::Exit(number) => self.exit(&graph.nodes[number].block.terminator, result)?,
                _ => self.construct(position, step)?,
            }
        }

        let Body {
            text,
            variables,
            resources,
            ..
        } = std::mem::take(&mut self.body);
        parameters.extend(
            resources
                .iter()
                .map(|id| format!("{}: _resource{id}", self.resource_names[id])),
        );
        let result = match result {
            TypeId::VOID => String::new(),
            ty => format!(" -> {}", self.spell(ty)),
        };
        self.note_origin("function", function.id);
        let (id, entry, parameters) = (function.id, self.entry, parameters.join(", "));
        let _ = writeln!(
            self.text,
            "fn _function{id}_{entry}({parameters}){result} {{\n{variables}{text}}}"
        );
        self.resources_used
            .insert(id, resources.into_iter().collect());
        Ok(())
    }

    fn code(&mut self, graph: &Graph<'_, 'a>, number: usize) -> Result<()> {
        let block = graph.nodes[number].block;
        for phi in &block.phis {
            let ty = self.value_type(phi.ty)?;
            self.variable(format_args!("_phi{}", phi.id), ty);
            self.define(phi, format!("_phi{}", phi.id))?;
        }
        block.body.iter().try_for_each(|it| {
            self.check_size()?;
            self.instruction(it)
        })
    }

    fn construct(&mut self, position: usize, step: &Step) -> Result<()> {
        match step {
            Step::If { condition, holds } => match (self.value(*condition)?.text, holds) {
                (condition, true) => self.open(format_args!("if {condition}")),
                (condition, false) => self.open(format_args!("if not({condition})")),
            },
            Step::Row(row) => self.variable(format_args!("_row{row}"), TypeId::U32),
            Step::Choose(row, block) => self.line(format_args!("_row{row} = {block}")),
            Step::IfChosen(row, block) => self.open(format_args!("if eq(_row{row}, {block})")),
            Step::Else => {
                self.body.depth -= 1;
                self.open("} else");
            }
            Step::Switch(selector) => {
                let selector = self.value(*selector)?;
                let unsigned = self.with_sign(&selector, false).text;
                self.open(format_args!("switch {unsigned}"));
            }
            Step::Case(values) if values.is_empty() => self.open("default"),
            Step::Case(values) => {
                let values: Vec<_> = values.iter().map(u64::to_string).collect();
                self.open(format_args!("case {}", values.join(", ")));
            }
            Step::Block => self.open(format_args!("_label{position}: block")),
            Step::Loop => self.open(format_args!("_label{position}: loop")),
            Step::End => self.close(),
            Step::Break(label) => self.line(format_args!("break _label{label}")),
            Step::Continue(label) => self.line(format_args!("continue _label{label}")),
            _ => {}
        }
        Ok(())
    }

    fn exit(&mut self, it: &Instruction, result: TypeId) -> Result<()> {
        let line = match it.op {
            Op::ReturnValue => format!("return {}", self.value(it.word(0)?)?.text),
            Op::Unreachable if result != TypeId::VOID => {
                format!("return undefined<{}>()", self.spell(result))
            }
            Op::Return | Op::Unreachable => "return".to_owned(),
            Op::Kill | Op::TerminateInvocation => "discard()".to_owned(),
            other => refuse!("`Op{other:?}` cannot be retargeted"),
        };
        self.line(line);
        Ok(())
    }

    /// The results that are used after the construct that defines them has ended.
    fn outliving(&self, graph: &Graph, steps: &[Step], moves: &Moves) -> HashSet<Id> {
        let (mut ended, mut outliving) = (HashSet::<Id>::default(), HashSet::default());
        let (mut open_blocks, mut scopes) = (Vec::<usize>::new(), Vec::new());
        for step in steps {
            match *step {
                Step::Code(number) => {
                    let block = graph.nodes[number].block;
                    let used = block
                        .body
                        .iter()
                        .chain([&block.terminator])
                        .flat_map(|it| it.ids());
                    outliving.extend(used.filter(|id| ended.contains(id)));
                    open_blocks.push(number);
                }
                Step::Edge(from, to) => {
                    let used = moves.get(&(from, to)).into_iter().flatten().map(|it| it.1);
                    outliving.extend(used.filter(|id| ended.contains(id)));
                }
                Step::If { .. }
                | Step::IfChosen(..)
                | Step::Switch(_)
                | Step::Case(_)
                | Step::Block
                | Step::Loop => scopes.push(open_blocks.len()),
                Step::Else | Step::End => {
                    for number in open_blocks.drain(scopes.pop().unwrap_or(0)..) {
                        ended.extend(graph.nodes[number].block.instructions().map(|it| it.id));
                    }
                    scopes.extend((*step == Step::Else).then_some(open_blocks.len()));
                }
                _ => {}
            }
        }
        // Whatever is written out again at its uses takes its operands there.
        for it in graph
            .nodes
            .iter()
            .rev()
            .flat_map(|it| it.block.body.iter().rev())
        {
            let is_handle = || matches!(self.value_types.get(&it.ty), Some(Ok(ty)) if self.types.is_reference(*ty));
            if outliving.contains(&it.id) && (self.source.is_pointer(it.id) || is_handle()) {
                outliving.extend(it.ids());
            }
        }
        outliving
    }
}

/// By edge: each phi at its end, and the value that it gets.
type Moves = HashMap<(usize, usize), Vec<(Id, Id)>>;

fn phi_moves(graph: &Graph) -> Moves {
    let mut moves = Moves::default();
    for (to, node) in graph.nodes.iter().enumerate() {
        for phi in &node.block.phis {
            for &[value, label] in phi.operands.as_chunks().0 {
                if let Some(from) = graph.number(label) {
                    moves.entry((from, to)).or_default().push((phi.id, value));
                }
            }
        }
    }
    moves
}
