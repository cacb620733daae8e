//! Declares the entry points, with their interfaces and execution modes.

use super::Emitter;
use super::writer::Section;
use crate::Api;
use crate::unit::{Global, Role};
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};
use spvc_ir::{Builtin, EntryPoint, Passing, Stage, TypeId, Varying};

impl Emitter<'_, '_> {
    pub(super) fn entry_points(&mut self) {
        for (index, entry) in self.unit.source.entry_points.iter().enumerate() {
            self.site = self.functions[index].site;
            self.entry_point(index, entry);
        }
        if !self.unit.is_kernel() {
            self.specialized_workgroup();
        }
    }

    /// Declares a workgroup size that the host sets. A shader has one built-in constant for that,
    /// which applies to every kernel of the module.
    fn specialized_workgroup(&mut self) {
        let entry_points = self.unit.source.entry_points.iter();
        let mut kernels = entry_points.filter(|it| it.stage == Stage::Kernel);
        let Some(entry) = kernels.clone().find(|it| it.workgroup_from != [None; 3]) else {
            return;
        };
        let size = |it: &EntryPoint| (it.workgroup, it.workgroup_from);
        if let Some(other) = kernels.find(|it| size(it) != size(entry)) {
            self.site = self.functions[other.function.index()].site;
            self.refuse(
                "a workgroup size that the host sets holds for the whole module, and this kernel \
                 has another: compile one entry point at a time",
            );
        }
        let sizes =
            [0, 1, 2].map(|axis| self.size(entry.workgroup[axis], entry.workgroup_from[axis]));
        let ty = self.unit.types.vector(3, TypeId::U32);
        let id = self.declare(Op::SpecConstantComposite, ty, &sizes);
        self.decorate(id, Decoration::BuiltIn, &[BuiltIn::WorkgroupSize as u32]);
    }

    fn entry_point(&mut self, index: usize, entry: &EntryPoint) {
        let function = self.emitted[index].id;
        let mut variables = std::mem::take(&mut self.emitted[index].variables);
        // The previous stage and the host rely on the declared inputs, so those that are never read
        // are declared too.
        for global in 0..self.unit.globals.len() {
            let it = self.unit.globals[global];
            if it.entry_point == Some(index) && matches!(it.role, Role::Input(_)) {
                variables.insert(self.declared_global(global as u32), StorageClass::Input);
            }
        }
        for instruction in self.unit.source.functions[index].instructions() {
            if let spvc_ir::Op::Global(global) = instruction.op
                && let it @ Global {
                    role: Role::Decorated,
                    ..
                } = self.unit.globals[global as usize]
            {
                variables.insert(self.declared_global(global), self.storage(&it).0);
            }
        }
        let lists_all = self.unit.target.spirv_version().minor >= 4;
        variables.retain(|_, class| {
            lists_all || matches!(class, StorageClass::Input | StorageClass::Output)
        });
        let interface: Vec<_> = variables.into_keys().collect();

        let api = self.unit.target.api();
        let model = match entry.stage {
            Stage::Kernel if api == Api::OpenCl => ExecutionModel::Kernel,
            Stage::Kernel => ExecutionModel::GLCompute,
            Stage::Vertex => ExecutionModel::Vertex,
            Stage::Fragment => ExecutionModel::Fragment,
        };
        let head = [model as u32, function];
        self.writer.write_text(
            Section::EntryPoints,
            Op::EntryPoint,
            &head,
            &entry.name,
            &interface,
        );

        self.write_raw_modes(entry, function);
        let mut mode = |mode: ExecutionMode, operands: &[u32]| {
            let head = [function, mode as u32];
            self.writer
                .write(Section::ExecutionModes, Op::ExecutionMode, &head, operands);
        };
        match (entry.stage, api) {
            (Stage::Kernel, Api::OpenCl) if entry.workgroup_from != [None; 3] => {}
            (Stage::Kernel, _) => mode(ExecutionMode::LocalSize, &entry.workgroup),
            (Stage::Vertex, _) => {}
            _ if entry.modes.iter().any(|it| it.starts_with("Origin")) => {}
            // With these origins, `frag_coord` counts rows in memory order on both APIs.
            (Stage::Fragment, Api::OpenGl) => mode(ExecutionMode::OriginLowerLeft, &[]),
            (Stage::Fragment, _) => mode(ExecutionMode::OriginUpperLeft, &[]),
        }
        if api == Api::OpenCl && !(self.unit.relaxed && self.unit.exact_functions.is_empty()) {
            mode(ExecutionMode::ContractionOff, &[]);
        }
        if entry
            .passing
            .contains(&Passing::Output(Varying::Builtin(Builtin::FragDepth)))
        {
            mode(ExecutionMode::DepthReplacing, &[]);
        }
    }
}
