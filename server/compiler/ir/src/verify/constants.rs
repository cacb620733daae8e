//! Checks constants and specialization constants.

use super::{Verified, Verifier};
use crate::limits::MAX_OPERANDS;
use crate::rules::message;
use crate::{Constant, ConstantId, Op, Origin, Specialization, TypeId};

impl Verifier<'_> {
    /// Gives the constant's type.
    #[inline]
    pub(super) fn constant(&mut self, constant: ConstantId) -> Verified<TypeId> {
        if !self.valid_constants.contains(constant.index()) {
            self.new_constant(constant)?;
        }
        Ok(self.constants.ty(constant))
    }

    pub(super) fn specializations(&mut self) -> Verified {
        self.site = self.functions.first().map(|it| it.site).unwrap_or_default();
        let all = &self.module.specializations;
        for (index, it) in all.iter().enumerate() {
            let ty = self.constant(it.default)?;
            let Origin::Derived(math, operands) = &it.origin else {
                let is_scalar = self.types.is_scalar_or_vector(ty) && self.types.lanes(ty) == 1;
                let fits = is_scalar && self.types.bits(ty) <= 64;
                self.require(fits, message::SPECIALIZATION_TYPE)?;
                continue;
            };
            let mut types = Vec::new();
            for operand in operands {
                let earlier = operand.as_instruction().and_then(|it| all[..index].get(it));
                let Some(default) = operand.as_constant().or(earlier.map(|it| it.default)) else {
                    return Err(self.error("a specialization constant depends on a later one"));
                };
                types.push(self.constant(default)?);
            }
            let is_derivable = Specialization::is_derivable(self.types, *math, ty, &types);
            self.require(is_derivable, message::NOT_DERIVABLE)?;
            if !self.math(*math, ty, &types)? {
                return Err(self.mismatch(Op::Math(*math), ty, &types));
            }
        }
        Ok(())
    }

    /// Checks that an array's length or a workgroup's size is the default of the specialization
    /// constant that gives it.
    pub(super) fn size_from(&self, size: u32, specialization: Option<u32>) -> Verified {
        let Some(index) = specialization else {
            return Ok(());
        };
        let specialization = self.module.specializations.get(index as usize);
        let default = (specialization.map(|it| it.default))
            .filter(|it| self.constants.has(*it) && self.constants.ty(*it) == TypeId::U32);
        let Some(&Constant::Bits(default)) = default.map(|it| &self.constants[it]) else {
            return Err(self.error(message::SPECIALIZED_SIZE));
        };
        let message = "a size differs from the default of its specialization constant";
        self.require(u64::from(size) == default.max(1), message)
    }

    fn new_constant(&mut self, id: ConstantId) -> Verified {
        let (types, constants) = (self.types, self.constants);
        self.require(constants.has(id), "a constant is from another module")?;
        let ty = constants.ty(id);
        self.ty(ty)?;
        if self.is_strict {
            self.require_value(ty, "a constant")?;
        }
        let is_scalar = types.is_scalar_or_vector(ty) && types.lanes(ty) == 1;
        let fits = match &constants[id] {
            Constant::Bits(bits) if is_scalar => {
                u64::BITS - bits.leading_zeros() <= types.bits(ty).into()
            }
            // Zero also stands for an array whose length the host sets.
            Constant::Bits(bits) => {
                types.part_count(ty).is_none() && (*bits == 0 || types.target_of(ty).is_some())
            }
            Constant::WideBits(bits) => is_scalar && bits.bits() <= types.bits(ty).into(),
            Constant::Zero => types.part_count(ty).is_some() || types.element(ty).is_some(),
            Constant::Parts(parts) => {
                self.limit(parts.len(), MAX_OPERANDS, message::MANY_OPERANDS)?;
                let has_type = |(index, part): (u32, &ConstantId)| {
                    constants.has(*part) && constants.ty(*part) == types.part(ty, index).ty
                };
                let fits = types.part_count(ty) == Some(parts.len() as u32)
                    && (0..).zip(parts).all(has_type);
                // Each part has a shallower type, which bounds the recursion.
                for part in parts.iter().filter(|_| fits) {
                    self.constant(*part)?;
                }
                fits
            }
        };
        if !fits {
            return Err(self.error(format!("a constant is not a {}", self.show(ty))));
        }
        self.valid_constants.insert(id.index());
        Ok(())
    }
}
