//! Declares constants and specialization constants.

use super::Emitter;
use super::globals::Key;
use super::writer::Section;
use rspirv::spirv::{Decoration, Op, Word};
use smallvec::{SmallVec, smallvec};
use spvc_ir::{Constant, ConstantId, TypeId};

impl Emitter<'_, '_> {
    #[inline]
    pub(super) fn constant(&mut self, constant: ConstantId) -> Word {
        match self.constants.get(constant.index()) {
            Some(&id @ 1..) => id,
            _ => {
                let id = self.declare_constant(constant);
                let known = self.constants.len().max(constant.index() + 32);
                self.constants.resize(known, 0);
                self.constants[constant.index()] = id;
                id
            }
        }
    }

    /// A constant `u32`.
    pub(super) fn word(&mut self, value: u32) -> Word {
        let constant = self.unit.constants.scalar(TypeId::U32, value.into());
        self.constant(constant)
    }

    pub(super) fn zero(&mut self, ty: TypeId) -> Word {
        let constant = self.unit.constants.zero(&self.unit.types, ty);
        self.constant(constant)
    }

    /// `ty` may be wider than the constant was declared.
    pub(super) fn specialization(&mut self, index: u32, ty: TypeId) -> Word {
        if let Some(id) = self.variables.get(&Key::Specialization(index)) {
            return *id;
        }
        let (unit, declared) = (&mut *self.unit, index as usize);
        let specialization = unit.source.specializations[declared];
        let value = unit.constants.integer(&unit.types, specialization.default);
        let default = unit.constants.wrapped(&unit.types, ty, &value);
        let bits = unit.constants.bits(default).unwrap_or(0);
        let id = match (ty, bits) {
            (TypeId::BOOL, 0) => self.declare(Op::SpecConstantFalse, ty, &[]),
            (TypeId::BOOL, _) => self.declare(Op::SpecConstantTrue, ty, &[]),
            _ => self.declare(Op::SpecConstant, ty, &self.literal(ty, bits)),
        };
        self.decorate(id, Decoration::SpecId, &[specialization.id]);
        self.variables.insert(Key::Specialization(index), id);
        id
    }

    fn declare_constant(&mut self, constant: ConstantId) -> Word {
        let ty = self.unit.constants.ty(constant);
        match self.unit.constants[constant].clone() {
            Constant::Bits(0) if ty == TypeId::BOOL => self.declare(Op::ConstantFalse, ty, &[]),
            Constant::Bits(_) if ty == TypeId::BOOL => self.declare(Op::ConstantTrue, ty, &[]),
            Constant::Bits(bits) if self.unit.types.bits(ty) > 0 => {
                self.declare(Op::Constant, ty, &self.literal(ty, bits))
            }
            Constant::Zero | Constant::Bits(_) => self.declare(Op::ConstantNull, ty, &[]),
            Constant::Parts(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.constant(*part)).collect();
                self.declare(Op::ConstantComposite, ty, &parts)
            }
            wide @ Constant::WideBits(_) => self.unexpected(wide),
        }
    }

    /// A narrow number fills its word with its sign, if SPIR-V knows that it has one.
    fn literal(&self, ty: TypeId, bits: u64) -> SmallVec<[u32; 2]> {
        let is_signed = self.unit.types.is_signed(ty) && !self.unit.is_kernel();
        match self.unit.types.bits(ty) {
            33.. => smallvec![bits as u32, (bits >> 32) as u32],
            width if is_signed => smallvec![((bits as i32) << (32 - width) >> (32 - width)) as u32],
            _ => smallvec![bits as u32],
        }
    }

    fn declare(&mut self, op: Op, ty: TypeId, operands: &[u32]) -> Word {
        let head = [self.ty(ty), self.new_id()];
        self.writer
            .write(Section::Declarations, op, &head, operands);
        head[1]
    }
}
