//! Accesses a stage's 16-bit inputs and outputs.
//!
//! The next stage must find the very type that the program states. So the variable keeps that type
//! where the lowerings have widened its numbers or split its matrices, and each access converts.

use super::Emitter;
use super::types::Layout;
use rspirv::spirv::{self, StorageClass, Word};
use spvc_ir::{Op, Space, TypeId, Value};

impl Emitter<'_, '_> {
    /// The stated type of a global, if it is an input or output at the top of the module.
    pub(super) fn stated_type(&self, global: u32) -> Option<TypeId> {
        let variable = self.unit.source.globals.get(global as usize)?;
        matches!(variable.space, Space::Input | Space::Output).then_some(variable.ty)
    }

    /// The stated type of a place in such a variable.
    pub(super) fn stated_pointee(&self, pointer: Value, class: StorageClass) -> Option<TypeId> {
        if Layout::of(class) != Layout::Stage {
            return None;
        }
        let step = self.function.definition(pointer)?;
        let whole = || self.stated_pointee(self.function.operands(step)[0], class);
        match step.op {
            Op::Global(index) => self.stated_type(index),
            Op::Field(index) => Some(self.unit.types.part(whole()?, index).ty),
            Op::Element => Some(self.unit.types.element(whole()?)?.0),
            _ => None,
        }
    }

    /// Loads a `stated` as the `lowered` that stands for it.
    pub(super) fn load_stated(
        &mut self,
        place: (Word, StorageClass),
        stated: TypeId,
        lowered: TypeId,
    ) -> Word {
        if stated == lowered {
            return self.compute(spirv::Op::Load, lowered, &[place.0]);
        } else if self.unit.types.is_scalar_or_vector(stated) {
            let narrow = self.type_in(stated, Layout::Stage);
            let loaded = self.compute_as(spirv::Op::Load, narrow, &[place.0]);
            return self.compute(self.resizing(stated), lowered, &[loaded]);
        }
        let parts = (0..self.fixed_part_count(stated)).map(|index| {
            let [stated, lowered] = [stated, lowered].map(|it| self.unit.types.part(it, index).ty);
            let place = self.part_of(place, index, stated);
            self.load_stated(place, stated, lowered)
        });
        let parts: Vec<_> = parts.collect();
        self.compute(spirv::Op::CompositeConstruct, lowered, &parts)
    }

    /// Stores a `lowered` as the `stated` that it stands for.
    pub(super) fn store_stated(
        &mut self,
        place: (Word, StorageClass),
        stated: TypeId,
        (value, lowered): (Word, TypeId),
    ) {
        if stated == lowered {
            return self.perform(spirv::Op::Store, &[place.0, value]);
        } else if self.unit.types.is_scalar_or_vector(stated) {
            let narrow = self.type_in(stated, Layout::Stage);
            let value = self.compute_as(self.resizing(stated), narrow, &[value]);
            return self.perform(spirv::Op::Store, &[place.0, value]);
        }
        for index in 0..self.fixed_part_count(stated) {
            let [stated, lowered] = [stated, lowered].map(|it| self.unit.types.part(it, index).ty);
            let place = self.part_of(place, index, stated);
            let part = self.compute(spirv::Op::CompositeExtract, lowered, &[value, index]);
            self.store_stated(place, stated, (part, lowered));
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
