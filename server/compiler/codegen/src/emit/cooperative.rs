//! Writes the instructions of tensor cores, for the matrices and vectors that the target has.

use super::Emitter;
use super::memory_model::Manner;
use crate::Capability;
use rspirv::spirv::{
    ComponentType, CooperativeMatrixOperands as Signs, Decoration, Op, Scope, StorageClass, Word,
};
use spvc_ir::{CoopMatrix, Cooperative, Math, MatrixScope, Order, Type, TypeId, Value};

impl Emitter<'_, '_> {
    pub(super) fn matrix_type(&mut self, matrix: CoopMatrix) -> Word {
        self.capability(Capability::CooperativeMatrixKHR, "a cooperative matrix");
        let scope = match matrix.scope {
            MatrixScope::Subgroup => Scope::Subgroup,
            MatrixScope::Workgroup => Scope::Workgroup,
        };
        let [rows, columns] =
            [0, 1].map(|axis| self.size(matrix.size[axis].into(), matrix.size_from[axis]));
        let operands = [
            self.ty(matrix.element),
            self.word(scope as u32),
            rows,
            columns,
            self.word(matrix.usage as u32),
        ];
        self.unique(Op::TypeCooperativeMatrixKHR, &operands, &[]).0
    }

    pub(super) fn cooperative(&mut self, op: Cooperative, ty: TypeId, operands: &[Value]) -> Word {
        let first = self.type_of(operands[0]);
        match op {
            Cooperative::Length => {
                let matrix = self.ty(first);
                self.compute(Op::CooperativeMatrixLengthKHR, ty, &[matrix])
            }
            Cooperative::MulAdd => self.mul_add(ty, operands),
            Cooperative::Each(Math::Splat) => self.direct(Op::CompositeConstruct, ty, operands),
            Cooperative::Each(math @ (Math::Cast | Math::CastUnchecked | Math::Bitcast)) => {
                let value = self.id(operands[0]);
                self.convert(math, value, first, ty)
            }
            Cooperative::Each(math) => {
                let element = self.unit.types.part(ty, 0).ty;
                let result = self.direct(self.derivation(math, element), ty, operands);
                if self.unit.types.is_float(element) && !self.body.is_relaxed && math != Math::Neg {
                    self.decorate(result, Decoration::NoContraction, &[]);
                }
                result
            }
            _ => self.unexpected(op),
        }
    }

    /// A load, or with a third operand a store.
    pub(super) fn matrix_access(&mut self, order: Order, ty: TypeId, operands: &[Value]) -> Word {
        let (pointer, class) = self.pointer(operands[0]);
        let mut words = vec![pointer];
        words.extend(operands.get(2).map(|it| self.id(*it)));
        words.extend([self.word(order as u32), self.id(operands[1])]);
        let manner = Manner {
            is_store: ty == TypeId::VOID,
            alignment: (class == StorageClass::PhysicalStorageBuffer).then_some(4),
            ..Manner::default()
        };
        let words = self.with_access(&words, (operands[0], class), manner);
        if !manner.is_store {
            return self.compute(Op::CooperativeMatrixLoadKHR, ty, &words);
        }
        self.perform(Op::CooperativeMatrixStoreKHR, &words);
        0
    }

    pub(super) fn vector_product(&mut self, order: Order, ty: TypeId, operands: &[Value]) -> Word {
        self.capability(Capability::CooperativeVectorNV, "a cooperative vector");
        let (lanes, rows) = (
            self.operands(&operands[3..]),
            self.unit.types.part_count(ty).unwrap_or(0),
        );
        let (factor, sum) = (self.type_of(operands[3]), self.unit.types.part(ty, 0).ty);
        let [input, output] =
            [(factor, lanes.len() as u32), (sum, rows)].map(|(element, count)| {
                let operands = [self.ty(element), self.word(count)];
                self.unique(Op::TypeCooperativeVectorNV, &operands, &[]).0
            });
        let meaning = match self.unit.types.is_float(factor) {
            true => self.word(ComponentType::Float16NV as u32),
            false => self.word(ComponentType::SignedInt8NV as u32),
        };
        let never = self.zero(TypeId::BOOL);
        let mut words = vec![
            self.compute_as(Op::CompositeConstruct, input, &lanes),
            meaning,
        ];
        words.extend([self.pointer(operands[0]).0, self.id(operands[1]), meaning]);
        words.extend([rows, lanes.len() as u32, order as u32].map(|it| self.word(it)));
        words.extend([never, self.id(operands[2])]);
        if self.unit.types.is_signed(factor) {
            words.push(
                (Signs::MATRIX_B_SIGNED_COMPONENTS_KHR
                    | Signs::MATRIX_RESULT_SIGNED_COMPONENTS_KHR)
                    .bits(),
            );
        }
        let product = self.compute_as(Op::CooperativeVectorMatrixMulNV, output, &words);
        let lanes: Vec<_> = (0..rows)
            .map(|it| self.compute(Op::CompositeExtract, sum, &[product, it]))
            .collect();
        self.compute(Op::CompositeConstruct, ty, &lanes)
    }

    fn mul_add(&mut self, ty: TypeId, operands: &[Value]) -> Word {
        let flags = [
            Signs::MATRIX_A_SIGNED_COMPONENTS_KHR,
            Signs::MATRIX_B_SIGNED_COMPONENTS_KHR,
            Signs::MATRIX_C_SIGNED_COMPONENTS_KHR | Signs::MATRIX_RESULT_SIGNED_COMPONENTS_KHR,
        ];
        let is_signed = |it: &Value| {
            matches!(
                self.unit.types[self.unit.types.part(self.type_of(*it), 0).ty],
                Type::Int { signed: true, .. }
            )
        };
        let signs: Signs = operands
            .iter()
            .zip(flags)
            .filter(|it| is_signed(it.0))
            .map(|it| it.1)
            .collect();
        let mut words = self.operands(operands);
        words.extend((!signs.is_empty()).then_some(signs.bits()));
        self.compute(Op::CooperativeMatrixMulAddKHR, ty, &words)
    }
}
