//! Declares the entry points, with their interfaces and execution modes.

use super::Emitter;
use super::writer::Section;
use crate::Api;
use crate::unit::Role;
use rspirv::spirv::{ExecutionMode, ExecutionModel, Op, StorageClass};
use spvc_ir::{Builtin, EntryPoint, Passing, Stage, Varying};

impl Emitter<'_, '_> {
    pub(super) fn entry_points(&mut self) {
        for (index, entry) in self.unit.source.entry_points.iter().enumerate() {
            self.entry_point(index, entry);
        }
    }

    fn entry_point(&mut self, index: usize, entry: &EntryPoint) {
        let function = self.emitted[index].id;
        let mut variables = std::mem::take(&mut self.emitted[index].variables);
        // The stage before and the host go by what is declared, whether or not it is read.
        for global in 0..self.unit.globals.len() {
            let it = self.unit.globals[global];
            if it.entry_point == Some(index) && matches!(it.role, Role::Input(_)) {
                variables.insert(self.declared_global(global as u32), StorageClass::Input);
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

        let mut mode = |mode: ExecutionMode, operands: &[u32]| {
            let head = [function, mode as u32];
            self.writer
                .write(Section::ExecutionModes, Op::ExecutionMode, &head, operands);
        };
        match (entry.stage, api) {
            (Stage::Kernel, _) => mode(ExecutionMode::LocalSize, &entry.workgroup),
            (Stage::Vertex, _) => {}
            // On both, `frag_coord` then counts rows as they lie in memory.
            (Stage::Fragment, Api::OpenGl) => mode(ExecutionMode::OriginLowerLeft, &[]),
            (Stage::Fragment, _) => mode(ExecutionMode::OriginUpperLeft, &[]),
        }
        if api == Api::OpenCl {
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
