//! Writes the functions that are called, callees first.
//!
//! An OpenCL kernel's arguments are globals in the IR. Here they become parameters again: of the
//! kernel, and of each function that uses them or calls one that does. Shared memory is passed in the
//! same way: PoCL gives each workgroup its own only where the kernel itself names it.

use super::Emitter;
use super::control_flow::Construct;
use super::liveness::{Liveness, liveness};
use super::volatile;
use super::writer::Section;
use crate::unit::Role;
use rspirv::spirv::{
    self, Decoration, FunctionControl, FunctionParameterAttribute, StorageClass, Word,
};
use smallvec::SmallVec;
use spvc_ir::limits::MAX_PARAMETERS;
use spvc_ir::{DiagnosticKind, EntryPoint, FunctionId, Op, Space, TypeId, Value, callees_first};
use std::collections::BTreeMap;

/// What callers and entry points need to know of a function.
#[derive(Default)]
pub(super) struct EmittedFunction {
    pub id: Word,
    /// The module's variables that it uses, itself or through calls.
    pub variables: BTreeMap<Word, StorageClass>,
    /// The kernel arguments that it takes after its parameters: each one's global, and its id here.
    arguments: Vec<(u32, Word)>,
}

#[derive(Default)]
pub(super) struct Body {
    /// By instruction.
    pub ids: Vec<Word>,
    pub emitted: EmittedFunction,
    pub constructs: Vec<Construct>,
    pub is_entry_point: bool,
    /// Whether a driver may fuse its floats.
    pub is_relaxed: bool,
    /// By instruction: whether a load must be volatile, if its memory may change. May be empty.
    pub live_across_barriers: Vec<bool>,
    /// Whether a block has its label and not yet its terminator.
    pub in_block: bool,
}

impl Emitter<'_, '_> {
    pub(super) fn all_functions(&mut self) {
        let entry_points = self.unit.source.entry_points.len();
        let roots = (0..entry_points as u32).map(FunctionId);
        let order = callees_first(self.functions, roots, |_, _| {});
        let mut live = Vec::new();
        live.resize_with(self.functions.len(), Liveness::default);
        for id in &order {
            live[id.index()] = liveness(self.unit, &self.functions[id.index()], &live);
        }

        let mut called = vec![false; self.functions.len()];
        called[..entry_points].fill(true);
        for id in order.iter().rev() {
            for callee in &live[id.index()].callees {
                called[callee.index()] |= called[id.index()];
            }
        }
        self.emitted
            .resize_with(self.functions.len(), EmittedFunction::default);
        let mut live_across_barriers =
            volatile::live_across_barriers(self.unit, self.functions, &order);
        for id in order.into_iter().filter(|id| called[id.index()]) {
            self.body.live_across_barriers = live_across_barriers
                .get_mut(id.index())
                .map(std::mem::take)
                .unwrap_or_default();
            self.emitted[id.index()] = self.function(id.index(), &live[id.index()].instructions);
        }
    }

    pub(super) fn call(&mut self, callee: FunctionId, ty: TypeId, operands: &[Value]) -> Word {
        let mut words = SmallVec::<[Word; 8]>::from_slice(&[self.emitted[callee.index()].id]);
        for operand in operands {
            words.push(self.operand(*operand));
        }
        for position in 0..self.emitted[callee.index()].arguments.len() {
            words.push(
                self.global(self.emitted[callee.index()].arguments[position].0)
                    .0,
            );
        }
        self.body
            .emitted
            .variables
            .extend(&self.emitted[callee.index()].variables);
        self.compute(spirv::Op::FunctionCall, ty, &words)
    }

    /// The parameter through which the current function has a kernel's argument.
    pub(super) fn argument(&mut self, global: u32) -> Word {
        let known = self.body.emitted.arguments.iter().find(|it| it.0 == global);
        known.map(|it| it.1).unwrap_or_else(|| {
            let id = self.new_id();
            self.body.emitted.arguments.push((global, id));
            id
        })
    }

    fn function(&mut self, index: usize, live: &[bool]) -> EmittedFunction {
        let function = &self.functions[index];
        (self.function, self.site) = (function, function.site);
        let is_entry_point = index < self.unit.source.entry_points.len();
        self.body.is_entry_point = is_entry_point;
        self.body.is_relaxed = self.unit.relaxed && !self.unit.exact_functions.contains(&index);
        self.body.emitted.id = self.new_id();
        for global in 0..self.unit.globals.len() * usize::from(is_entry_point) {
            let it = self.unit.globals[global];
            if it.entry_point == Some(index) && matches!(it.role, Role::Argument(_)) {
                self.argument(global as u32);
            }
        }
        let globals = &self.unit.globals;
        self.body
            .emitted
            .arguments
            .sort_by_key(|it| match globals[it.0 as usize].role {
                Role::Argument(position) => position,
                _ => 0,
            });

        self.body.ids.clear();
        self.body.ids.reserve(live.len());
        self.body.in_block = true;
        let label = self.new_id();
        for (instruction, live) in function.instructions().iter().zip(live) {
            self.site = instruction.site;
            let id = match instruction.op {
                Op::Parameter => self.new_id(),
                _ if !live => 0,
                _ => self.instruction(instruction, function.operands(instruction)),
            };
            self.body.ids.push(id);
        }
        if self.body.in_block {
            self.perform(spirv::Op::Unreachable, &[]);
        }

        self.header(self.unit.source.entry_points.get(index));
        self.writer
            .write(Section::Functions, spirv::Op::Label, &[label], &[]);
        self.writer.flush(Section::Variables);
        self.writer.flush(Section::Body);
        self.writer
            .write(Section::Functions, spirv::Op::FunctionEnd, &[], &[]);
        std::mem::take(&mut self.body.emitted)
    }

    fn header(&mut self, entry_point: Option<&EntryPoint>) {
        let (function, id) = (self.function, self.body.emitted.id);
        let declared = function.parameters().iter().zip(&self.body.ids);
        let declared = declared.map(|(it, id)| (it.ty, *id, it.site));
        let is_own = |it: &&(u32, Word)| {
            entry_point.is_some() && self.unit.globals[it.0 as usize].role == Role::Private
        };
        let (own, passed): (Vec<_>, Vec<_>) = self.body.emitted.arguments.iter().partition(is_own);
        let arguments = passed.iter().map(|&(global, id): &(u32, Word)| {
            let global = &self.unit.globals[global as usize];
            (global.ty, id, global.site)
        });
        let parameters: SmallVec<[_; 8]> = declared.chain(arguments).collect();
        for (global, id) in own {
            let head = [
                self.ty(self.unit.globals[global as usize].ty),
                id,
                StorageClass::Function as u32,
            ];
            self.writer
                .write(Section::Variables, spirv::Op::Variable, &head, &[]);
        }
        if parameters.len() > MAX_PARAMETERS {
            let message = format!(
                "with its indices, lengths and buffers, this function has too many parameters for \
                 the target: the limit is {MAX_PARAMETERS}"
            );
            self.unit
                .record(function.site, DiagnosticKind::Limit, message);
        }

        let mut signature = SmallVec::<[Word; 8]>::from_slice(&[self.ty(function.result)]);
        for &(ty, id, site) in &parameters {
            self.site = site;
            signature.push(self.ty(ty));
            self.name(id, site);
            if entry_point.is_some()
                && matches!(self.unit.types.target_of(ty), Some((Space::Values, _)))
            {
                let by_value = FunctionParameterAttribute::ByVal as u32;
                self.decorate(id, Decoration::FuncParamAttr, &[by_value]);
            }
        }
        let (ty, _) = self.unique(spirv::Op::TypeFunction, &signature, &[]);
        self.name_function(id, function.site, entry_point.map(|it| &*it.name));
        let head = [signature[0], id, FunctionControl::NONE.bits(), ty];
        self.writer
            .write(Section::Functions, spirv::Op::Function, &head, &[]);
        for (ty, (_, id, _)) in signature[1..].iter().zip(parameters) {
            self.writer.write(
                Section::Functions,
                spirv::Op::FunctionParameter,
                &[*ty, id],
                &[],
            );
        }
    }
}
