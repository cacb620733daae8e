//! Declares constants and specialization constants.

use super::Emitter;
use super::globals::DeclarationKey;
use super::writer::Section;
use crate::Workaround;
use rspirv::spirv::{Decoration, Op, Word};
use smallvec::{SmallVec, smallvec};
use spvc_ir::limits::MAX_OPERANDS;
use spvc_ir::{Constant, ConstantId, Math, Origin, Traits, TypeId, Value};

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

    /// Declares every specialization constant that a shader's reflection lists, even if no live
    /// code reads it.
    pub(super) fn declare_specializations(&mut self) {
        let source = self.unit.source;
        for (index, it) in source.specializations.iter().enumerate() {
            let ty = source.constants.ty(it.default);
            if matches!(it.origin, Origin::Host(_))
                && self.unit.is_native(ty)
                && !self.unit.is_kernel()
            {
                self.specialization(index as u32, ty);
            }
        }
    }

    /// `ty` may be wider than the constant was declared.
    pub(super) fn specialization(&mut self, index: u32, ty: TypeId) -> Word {
        if let Some(id) = self.variables.get(&DeclarationKey::Specialization(index)) {
            return *id;
        }
        let (unit, declared) = (&mut *self.unit, index as usize);
        let specialization = &unit.source.specializations[declared];
        let host_id = match &specialization.origin {
            Origin::Host(id) => *id,
            Origin::Derived(..) => return self.derived(index),
        };
        let value = unit.constants.integer(&unit.types, specialization.default);
        let default = unit.constants.wrapped(&unit.types, ty, &value);
        let bits = unit.constants.bits(default).unwrap_or(0);
        let id = match (ty, bits) {
            (TypeId::BOOL, 0) => self.declare(Op::SpecConstantFalse, ty, &[]),
            (TypeId::BOOL, _) => self.declare(Op::SpecConstantTrue, ty, &[]),
            _ => self.declare(Op::SpecConstant, ty, &self.literal(ty, bits)),
        };
        self.decorate(id, Decoration::SpecId, &[host_id]);
        self.name_specialization(id, index);
        self.variables
            .insert(DeclarationKey::Specialization(index), id);
        id
    }

    /// Declares the derived specialization constants up to this one. It does so in order and
    /// without recursion, since a chain of them may be long.
    fn derived(&mut self, last: u32) -> Word {
        let source = self.unit.source;
        let is_declared = |index: &u32| {
            let is_derived = matches!(
                source.specializations[*index as usize].origin,
                Origin::Derived(..)
            );
            is_derived
                && self
                    .variables
                    .contains_key(&DeclarationKey::Specialization(*index))
        };
        let first = (0..last).rfind(is_declared).map_or(0, |it| it + 1);
        for index in first..=last {
            let it = &source.specializations[index as usize];
            let Origin::Derived(math, operands) = &it.origin else {
                continue;
            };
            let default = |value: Value| match value.as_instruction() {
                Some(earlier) => source.specializations[earlier].default,
                None => value.as_constant().expect("a value is one or the other"),
            };
            let [ty, from] = [it.default, default(operands[0])].map(|it| source.constants.ty(it));
            // A shader has no bitcast of specialization constants, but adding zero can change the
            // sign of the type.
            let is_cast = matches!(math, Math::Cast | Math::Bitcast);
            let mut words =
                vec![self.derivation(if is_cast { Math::Add } else { *math }, from) as u32];
            for operand in operands {
                let default = default(*operand);
                words.push(match operand.as_instruction() {
                    Some(earlier) => {
                        self.specialization(earlier as u32, source.constants.ty(default))
                    }
                    None => self.constant(default),
                });
            }
            words.extend(is_cast.then(|| self.word(0)));
            let id = self.declare(Op::SpecConstantOp, ty, &words);
            self.variables
                .insert(DeclarationKey::Specialization(index), id);
        }
        self.variables[&DeclarationKey::Specialization(last)]
    }

    /// The id of a constant that has this value, if it is made of constants that the host may set.
    pub(super) fn specialized(&mut self, value: Value) -> Option<Word> {
        let function = self.function;
        let Some(step) = function.definition(value) else {
            return Some(self.id(value));
        };
        let copies = match step.op {
            spvc_ir::Op::Specialization(_) => return Some(self.id(value)),
            spvc_ir::Op::Make => 1,
            spvc_ir::Op::Math(Math::Splat) => self.unit.types.lanes(step.ty).into(),
            _ => return None,
        };
        let parts = function
            .operands(step)
            .iter()
            .map(|it| self.specialized(*it));
        let parts = parts.collect::<Option<Vec<_>>>()?.repeat(copies);
        let is_whole = self.unit.types.part_count(step.ty) == Some(parts.len() as u32);
        is_whole.then(|| self.declare(Op::SpecConstantComposite, step.ty, &parts))
    }

    /// The id of a length or a workgroup's size.
    pub(super) fn size(&mut self, default: u32, from: Option<u32>) -> Word {
        match from {
            Some(index) => self.specialization(index, TypeId::U32),
            None => self.word(default),
        }
    }

    fn declare_constant(&mut self, constant: ConstantId) -> Word {
        let ty = self.unit.constants.ty(constant);
        match self.unit.constants[constant].clone() {
            Constant::Bits(0) if ty == TypeId::BOOL => self.declare(Op::ConstantFalse, ty, &[]),
            Constant::Bits(_) if ty == TypeId::BOOL => self.declare(Op::ConstantTrue, ty, &[]),
            Constant::Bits(bits) if self.unit.types.bits(ty) > 0 => {
                self.declare(Op::Constant, ty, &self.literal(ty, bits))
            }
            Constant::Bits(_) if let Some(matrix) = self.unit.types.coop_matrix(ty) => {
                let zero = self.zero(matrix.element);
                self.declare(Op::ConstantComposite, ty, &[zero])
            }
            Constant::Zero if let Some(count) = self.parts_of_nested_zero(ty) => {
                let zeros = (0..count).map(|index| self.zero(self.unit.types.part(ty, index).ty));
                let zeros: Vec<_> = zeros.collect();
                self.declare(Op::ConstantComposite, ty, &zeros)
            }
            Constant::Zero | Constant::Bits(_) => self.declare(Op::ConstantNull, ty, &[]),
            Constant::Parts(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.constant(*part)).collect();
                self.declare(Op::ConstantComposite, ty, &parts)
            }
            wide @ Constant::WideBits(_) => self.unexpected(wide),
        }
    }

    /// The number of parts, if this zero must be written part by part. NVIDIA's OpenGL driver
    /// crashes on a nested `OpConstantNull`, and no front end writes one for cooperative matrices.
    fn parts_of_nested_zero(&self, ty: TypeId) -> Option<u32> {
        let types = &self.unit.types;
        let is_wanted = self.unit.needs(Workaround::NoNestedNull)
            || types.traits(ty).contains(Traits::COOPERATIVE);
        let count = types.part_count(ty).filter(|_| is_wanted)?;
        let is_flat = types
            .element(ty)
            .is_some_and(|(it, _)| types.is_scalar_or_vector(it));
        let is_fixed = !types.traits(ty).contains(Traits::SPECIALIZED);
        (!is_flat && is_fixed && count as usize <= MAX_OPERANDS).then_some(count)
    }

    /// The words of a literal. A narrow number is sign-extended if its SPIR-V type is signed, which
    /// on OpenCL it never is.
    fn literal(&self, ty: TypeId, bits: u64) -> SmallVec<[u32; 2]> {
        let is_signed = self.unit.types.is_signed(ty) && !self.unit.is_kernel();
        match self.unit.types.bits(ty) {
            33.. => smallvec![bits as u32, (bits >> 32) as u32],
            width if is_signed => smallvec![((bits as i32) << (32 - width) >> (32 - width)) as u32],
            _ => smallvec![bits as u32],
        }
    }

    pub(super) fn declare(&mut self, op: Op, ty: TypeId, operands: &[u32]) -> Word {
        let head = [self.ty(ty), self.new_id()];
        self.writer
            .write(Section::Declarations, op, &head, operands);
        head[1]
    }
}
