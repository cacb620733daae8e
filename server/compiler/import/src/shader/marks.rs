//! What a module says of single accesses, and KIR says of the whole variable: that they are coherent
//! or volatile, or that the descriptor differs between invocations.

use super::places::{Place, Root};
use crate::decorations::decorate;
use crate::importer::Importer;
use crate::instruction::{Id, Instruction};
use crate::refusal::Result;
use rspirv::spirv::{Decoration, MemoryAccess};

/// Stands among the marked resources for any that a function's parameter may be.
pub(super) const ANY_HANDLE: Id = 0;

impl Importer<'_, '_> {
    pub(crate) fn shared_decorations(&self, variable: Id) -> String {
        match self.source.has_volatile_shared || self.source.has(variable, Decoration::Volatile) {
            true => decorate("", Decoration::Volatile, &[]),
            false => String::new(),
        }
    }

    /// The place of a load or store, noting what its memory operands ask of the resource.
    pub(super) fn accessed(&mut self, pointer: Id, operands: &[u32]) -> Result<Place> {
        let place = self.place(pointer)?;
        let access = MemoryAccess::from_bits_retain(operands.first().copied().unwrap_or(0));
        let shared = MemoryAccess::MAKE_POINTER_AVAILABLE
            | MemoryAccess::MAKE_POINTER_VISIBLE
            | MemoryAccess::NON_PRIVATE_POINTER;
        for (flags, decoration) in [
            (shared, Decoration::Coherent),
            (MemoryAccess::VOLATILE, Decoration::Volatile),
        ] {
            match place.root {
                _ if !access.intersects(flags) => {}
                Root::Resource(resource) => _ = self.shader.marks.insert((resource, decoration)),
                Root::Physical => refuse!(
                    "a coherent or volatile access through a physical pointer cannot be retargeted"
                ),
                _ => {}
            }
        }
        Ok(place)
    }

    /// A function may take an image as coherent or volatile, although its variable is not.
    pub(crate) fn note_arguments(&mut self, call: &Instruction) -> Result<()> {
        let source = self.source;
        let callee = source
            .functions
            .get(&call.word(0)?)
            .filter(|_| !source.is_kernel);
        for (parameter, &argument) in callee
            .iter()
            .flat_map(|it| &it.parameters)
            .zip(call.from(1))
        {
            let stated = [Decoration::Coherent, Decoration::Volatile].into_iter();
            for decoration in stated.filter(|it| source.has(parameter.id, *it)) {
                self.mark_handle(argument, decoration);
                if source.is_pointer(argument) {
                    let place = self.place(argument)?;
                    let resource = self.resource_of(&place);
                    self.shader
                        .marks
                        .extend(resource.map(|it| (it, decoration)));
                }
            }
        }
        Ok(())
    }

    /// For an instruction that makes one handle from others.
    pub(crate) fn note_handle(&mut self, it: &Instruction) {
        let parts = it
            .ids()
            .filter_map(|id| self.body.handle_resources.get(&id));
        let resources = parts.flatten().copied().collect();
        self.body.handle_resources.insert(it.id, resources);
        if self.source.has(it.id, Decoration::NonUniform) {
            self.mark_handle(it.id, Decoration::NonUniform);
        }
    }

    pub(crate) fn mark_handle(&mut self, handle: Id, decoration: Decoration) {
        let resources = self
            .body
            .handle_resources
            .get(&handle)
            .into_iter()
            .flatten();
        self.shader
            .marks
            .extend(resources.map(|it| (*it, decoration)));
    }

    pub(super) fn resource_of(&self, place: &Place) -> Option<Id> {
        match place.root {
            Root::Resource(resource) => Some(resource),
            _ => self
                .types
                .is_reference(place.stored.ty)
                .then_some(ANY_HANDLE),
        }
    }

    pub(super) fn note_uniformity(&mut self, it: &Instruction, place: &Place) {
        if let Some(resource) = self.resource_of(place)
            && it
                .ids()
                .chain([it.id])
                .any(|id| self.source.has(id, Decoration::NonUniform))
        {
            self.shader.marks.insert((resource, Decoration::NonUniform));
        }
    }
}
