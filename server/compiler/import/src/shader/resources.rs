//! An entry point's resources as its parameters, with their bindings and decorations.

use super::bindings::{self, Kind, Slot};
use super::marks::ANY_HANDLE;
use crate::decorations::{copied, decorate, takes_note};
use crate::importer::Importer;
use crate::instruction::Id;
use crate::refusal::{Refusal, Result};
use rspirv::spirv::{Decoration, Op};
use spvc_codegen::Api;
use spvc_ir::Traits;
use std::collections::BTreeSet;

impl Importer<'_, '_> {
    pub(super) fn slot(&self, variable: Id) -> Result<Slot> {
        let unknown = || Refusal::new("a resource of this kind cannot be retargeted".to_owned());
        bindings::slot(self.source, variable).ok_or_else(unknown)
    }

    /// In order of set and binding, which is the order of an OpenCL kernel's arguments.
    pub(super) fn resource_parameters(&mut self, resources: &BTreeSet<Id>) -> Result<Vec<String>> {
        let slots = resources.iter().map(|id| Ok((self.slot(*id)?, *id)));
        let mut sorted = slots.collect::<Result<Vec<_>>>()?;
        sorted.sort_unstable();
        let moved =
            (self.target.api() == Api::OpenGl).then(|| bindings::on_opengl(self.source, &sorted));
        let place = |slot: Slot| match &moved {
            Some(moved) => (0, moved[&slot]),
            None => (slot.set, slot.binding),
        };
        let (mut parameters, mut taken) = (Vec::new(), BTreeSet::new());
        for &(slot, id) in &sorted {
            let mut attributes = self.resource_decorations(id, slot)?;
            if !self.is_for_opencl() {
                let counter = self.source.decoration(id, None, Decoration::CounterBuffer);
                if let Some(counter) = counter.filter(|it| resources.contains(it))
                    && takes_note(self.target, Decoration::CounterBuffer)
                {
                    let (set, binding) = place(self.slot(counter)?);
                    attributes += &decorate("", Decoration::CounterBuffer, &[set, binding]);
                }
                let (set, binding) = place(slot);
                let overlaps = if taken.insert((set, binding)) {
                    ""
                } else {
                    "@overlaps "
                };
                attributes = format!("@set({set}) @binding({binding}) {overlaps}{attributes}");
            } else if std::mem::take(&mut attributes).contains("\"Volatile\"") {
                refuse!("volatile memory cannot be retargeted to OpenCL: use atomics");
            }
            let name = &self.resource_names[&id];
            parameters.push(format!("{attributes}{name}: _resource{id}"));
        }
        Ok(parameters)
    }

    fn resource_decorations(&mut self, id: Id, slot: Slot) -> Result<String> {
        use Decoration::*;
        let block = self.block_type(id)?.id;
        let contents = self.value_type(block)?;
        // An emulated narrow store reads the word that it is in.
        let narrow = Traits::INT8 | Traits::INT16 | Traits::FLOAT16;
        let is_narrow = self.types.traits(contents).intersects(narrow);
        // Other APIs have one variable for all the blocks of a binding.
        let alone = [id];
        let sharing = match self.shader.bound.get(&slot) {
            Some(all) if slot.kind.is_block() && self.target.api() != Api::Vulkan => &all[..],
            _ => &alone,
        };
        let is_array =
            self.source.definition(self.source.pointee(id)?)?.op != self.block_type(id)?.op;
        let is_marked = |id, decoration| self.shader.marks.contains(&(id, decoration));
        let holds = |decoration| match decoration {
            NonUniform => {
                is_marked(id, decoration)
                    || (is_array && !slot.kind.is_block() && is_marked(ANY_HANDLE, decoration))
            }
            _ if slot.kind == Kind::UniformBlock => false,
            Volatile | Coherent => {
                (slot.kind == Kind::StorageImage && is_marked(ANY_HANDLE, decoration))
                    || sharing.iter().any(|&id| {
                        let block = self.block_type(id).map_or(0, |it| it.id);
                        is_marked(id, decoration)
                            || self.source.has(id, decoration)
                            || self.has_anywhere(block, decoration)
                    })
            }
            // The type says so.
            NonWritable if slot.kind.is_block() => false,
            NonReadable if is_narrow => false,
            // OpenGL's buffers may always alias, and NVIDIA refuses to be told so.
            Aliased if self.target.api() == Api::OpenGl => false,
            _ => sharing
                .iter()
                .all(|id| self.has_throughout(*id, decoration)),
        };
        let all = [
            Restrict,
            Aliased,
            Volatile,
            Coherent,
            NonWritable,
            NonReadable,
            NonUniform,
        ];
        let held = all.into_iter().filter(|it| holds(*it));
        Ok(held.map(|it| decorate("", it, &[])).collect::<String>()
            + &copied(self.source, self.target, id, None)?)
    }

    /// Whether a variable has a decoration, itself or on every member of its block.
    pub(super) fn has_throughout(&self, variable: Id, decoration: Decoration) -> bool {
        let on_members = self.block_type(variable).is_ok_and(|it| {
            let has = |index| {
                self.source
                    .decoration(it.id, Some(index), decoration)
                    .is_some()
            };
            it.op == Op::TypeStruct && (0..it.operands.len() as u32).all(has)
        });
        on_members || self.source.has(variable, decoration)
    }

    /// Whether any member has a decoration, at any depth of a type.
    pub(super) fn has_anywhere(&self, ty: Id, decoration: Decoration) -> bool {
        self.source.structs_in(ty).iter().any(|it| {
            let has = |index| {
                self.source
                    .decoration(it.id, Some(index), decoration)
                    .is_some()
            };
            (0..it.operands.len() as u32).any(has)
        })
    }
}
