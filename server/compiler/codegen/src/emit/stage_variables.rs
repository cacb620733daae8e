//! Loads and stores a stage's 16-bit inputs and outputs.
//!
//! The next stage must see exactly the type that the program declares. So the variable keeps that
//! type even if the lowerings have widened its numbers or split its matrices, and each access
//! converts.

use super::Emitter;
use super::types::Layout;
use rspirv::spirv::{self, StorageClass, Word};
use spvc_ir::{Op, Space, TypeId, Value};

impl Emitter<'_, '_> {
    /// The declared type of a global, if it is a module-level input or output.
    pub(super) fn interface_type(&self, global: u32) -> Option<TypeId> {
        let variable = self.unit.source.globals.get(global as usize)?;
        matches!(variable.space, Space::Input | Space::Output).then_some(variable.ty)
    }

    /// The declared type of the part of such a variable that a pointer points to.
    pub(super) fn interface_pointee(&self, pointer: Value, class: StorageClass) -> Option<TypeId> {
        if Layout::of(class) != Layout::Stage {
            return None;
        }
        let step = self.function.definition(pointer)?;
        let whole = || self.interface_pointee(self.function.operands(step)[0], class);
        match step.op {
            Op::Global(index) => self.interface_type(index),
            Op::Field(index) => Some(self.unit.types.part(whole()?, index).ty),
            Op::Element => Some(self.unit.types.element(whole()?)?.0),
            _ => None,
        }
    }

    /// Loads a value of the `declared` type, and converts it to the `lowered` one.
    pub(super) fn load_interface(
        &mut self,
        place: (Word, StorageClass),
        declared: TypeId,
        lowered: TypeId,
    ) -> Word {
        if declared == lowered {
            return self.compute(spirv::Op::Load, lowered, &[place.0]);
        } else if self.unit.types.is_scalar_or_vector(declared) {
            let narrow = self.type_in(declared, Layout::Stage);
            let loaded = self.compute_as(spirv::Op::Load, narrow, &[place.0]);
            return self.compute(self.resizing(declared), lowered, &[loaded]);
        }
        let parts = (0..self.fixed_part_count(declared)).map(|index| {
            let [declared, lowered] =
                [declared, lowered].map(|it| self.unit.types.part(it, index).ty);
            let place = self.part_of(place, index, declared);
            self.load_interface(place, declared, lowered)
        });
        let parts: Vec<_> = parts.collect();
        self.compute(spirv::Op::CompositeConstruct, lowered, &parts)
    }

    /// Converts a value of the `lowered` type to the `declared` one, and stores it.
    pub(super) fn store_interface(
        &mut self,
        place: (Word, StorageClass),
        declared: TypeId,
        (value, lowered): (Word, TypeId),
    ) {
        if declared == lowered {
            return self.perform(spirv::Op::Store, &[place.0, value]);
        } else if self.unit.types.is_scalar_or_vector(declared) {
            let narrow = self.type_in(declared, Layout::Stage);
            let value = self.compute_as(self.resizing(declared), narrow, &[value]);
            return self.perform(spirv::Op::Store, &[place.0, value]);
        }
        for index in 0..self.fixed_part_count(declared) {
            let [declared, lowered] =
                [declared, lowered].map(|it| self.unit.types.part(it, index).ty);
            let place = self.part_of(place, index, declared);
            let part = self.compute(spirv::Op::CompositeExtract, lowered, &[value, index]);
            self.store_interface(place, declared, (part, lowered));
        }
    }

    fn fixed_part_count(&mut self, ty: TypeId) -> u32 {
        if let spvc_ir::Type::Array {
            length_from: Some(_),
            ..
        } = self.unit.types[ty]
        {
            self.refuse(
                "on this target, a 16-bit input or output whose length the host sets can only be \
                 accessed element by element",
            );
        }
        self.unit.types.part_count(ty).unwrap_or(0)
    }

    fn part_of(
        &mut self,
        (whole, class): (Word, StorageClass),
        index: u32,
        part: TypeId,
    ) -> (Word, StorageClass) {
        let (part, index) = (self.type_in(part, Layout::Stage), self.word(index));
        let pointer = self.pointer_type(class, part);
        let id = self.compute_as(spirv::Op::AccessChain, pointer, &[whole, index]);
        (id, class)
    }

    /// A lowered number has the value of the narrow one, so both directions are exact.
    fn resizing(&self, ty: TypeId) -> spirv::Op {
        match (self.unit.types.is_float(ty), self.unit.types.is_signed(ty)) {
            (true, _) => spirv::Op::FConvert,
            (_, true) => spirv::Op::SConvert,
            _ => spirv::Op::UConvert,
        }
    }
}
