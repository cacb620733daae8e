//! What the operations of tensor cores take and give.

use super::OperandClass;
use crate::{
    CoopMatrix, Cooperative, Math, MatrixUse, Space, Spelling, Spellings, Type, TypeId, Types,
};

/// Whether a cooperative matrix can have this element.
pub(crate) fn is_element(types: &Types, ty: TypeId) -> bool {
    matches!(
        types[ty],
        Type::Float { .. }
            | Type::Int {
                bits: 8 | 16 | 32 | 64,
                ..
            }
    )
}

/// Why an operation cannot take operands of these types and give a `result`.
pub(crate) fn problem(
    types: &Types,
    op: Cooperative,
    result: TypeId,
    operands: &[TypeId],
) -> Option<String> {
    let rules = Rules { types, op };
    let verdict = match (op, operands) {
        (Cooperative::Load(_), &[array, TypeId::U32, stride]) => rules
            .access(array, stride)
            .and(rules.matrix(result).map(drop)),
        (Cooperative::Store(_), &[array, TypeId::U32, stride, matrix])
            if result == TypeId::VOID =>
        {
            let is_writable = matches!(types[array], Type::Pointer { writable: true, .. });
            (rules.access(array, stride).and(rules.matrix(matrix)))
                .and(require(is_writable, || super::message::READ_ONLY.into()))
        }
        (Cooperative::MatVec(_), &[array, TypeId::U32, TypeId::U32, vector]) => {
            (rules.access(array, TypeId::U32)).and(rules.vector_product(vector, result))
        }
        (Cooperative::MulAdd, &[a, b, c]) if result == c => rules.product([a, b, c]),
        (Cooperative::Each(math), [_, ..]) => rules.each(math, result, operands),
        (Cooperative::Length, &[matrix]) if result == TypeId::U32 => rules.matrix(matrix).map(drop),
        _ => Err(format!("this `{}` has the wrong operands", op.name())),
    };
    verdict.err()
}

struct Rules<'t> {
    types: &'t Types,
    op: Cooperative,
}

impl Rules<'_> {
    fn show(&self, ty: TypeId) -> String {
        Spellings::default().describe(self.types, ty, Spelling::NONE)
    }

    fn takes(&self, wanted: &str, found: TypeId) -> String {
        format!(
            "`{}` takes {wanted}, not `{}`",
            self.op.name(),
            self.show(found)
        )
    }

    fn matrix(&self, ty: TypeId) -> Result<CoopMatrix, String> {
        (self.types.coop_matrix(ty)).ok_or_else(|| self.takes("a `coop_matrix`", ty))
    }

    fn access(&self, pointer: TypeId, stride: TypeId) -> Result<(), String> {
        let types = self.types;
        let (space, array) = types.target_of(pointer).unwrap_or((Space::Local, pointer));
        let (element, step) = match types[array] {
            Type::Array {
                element, stride, ..
            }
            | Type::RuntimeArray { element, stride }
                if matches!(space, Space::Shared | Space::Global | Space::Physical) =>
            {
                (element, stride)
            }
            _ => return Err(self.takes("a buffer, or an array in one or in shared memory", array)),
        };
        let is_dense = types.is_scalar_or_vector(element)
            && is_element(types, types.scalar(element))
            && types.size(element) == step
            && matches!(step, 1 | 2 | 4 | 8 | 16);
        let wanted = "an array, with no padding, of numbers or vectors of 1, 2, 4, 8 or 16 bytes";
        require(is_dense, || self.takes(wanted, array))?;
        require(
            stride == TypeId::U32 || types.is_tensor_layout(stride),
            || self.takes("a `u32` stride or a `tensor_layout`", stride),
        )
    }

    fn product(&self, operands: [TypeId; 3]) -> Result<(), String> {
        let [a, b, c] = operands.map(|it| self.matrix(it));
        let [a, b, c] = [a?, b?, c?];
        let fits = [a, b, c].map(|it| it.usage)
            == [MatrixUse::A, MatrixUse::B, MatrixUse::Accumulator]
            && [a.scope, b.scope] == [c.scope; 2]
            && [a.extent(0), a.extent(1), b.extent(1)] == [c.extent(0), b.extent(0), c.extent(1)];
        require(fits, || {
            let [a, b, c] = operands.map(|it| self.show(it));
            format!(
                "`coop_mul_add` takes an M by K matrix of use `a`, a K by N one of use `b` and an M \
                 by N `accumulator`, all of one scope, not `{a}`, `{b}` and `{c}`"
            )
        })?;
        self.sum(a.element, c.element)
            .and(self.sum(b.element, c.element))
    }

    fn vector_product(&self, vector: TypeId, result: TypeId) -> Result<(), String> {
        let types = self.types;
        for ty in [vector, result] {
            let fits = types.lanes(ty) > 1 && is_element(types, types.scalar(ty));
            require(fits, || {
                self.takes(
                    "vectors of floats, or of integers of 8, 16, 32 or 64 bits",
                    ty,
                )
            })?;
        }
        self.sum(types.scalar(vector), types.scalar(result))
    }

    fn sum(&self, factor: TypeId, sum: TypeId) -> Result<(), String> {
        let types = self.types;
        let fits =
            types.is_float(factor) == types.is_float(sum) && types.bits(factor) <= types.bits(sum);
        require(fits, || {
            let (name, [factor, sum]) = (self.op.name(), [factor, sum].map(|it| self.show(it)));
            format!(
                "`{name}` adds up floats in floats and integers in integers, at least as wide, so not \
                 `{factor}` in `{sum}`"
            )
        })
    }

    fn each(&self, math: Math, result: TypeId, operands: &[TypeId]) -> Result<(), String> {
        use Math::*;
        let (types, to, first) = (self.types, self.matrix(result)?, operands[0]);
        let (class, count) = OperandClass::of(math);
        let wrong = || format!("this `{math}` has the wrong operands");
        require(operands.len() == count, wrong)?;
        match math.without_native() {
            Splat => require(first == to.element, wrong),
            Cast | CastUnchecked | Bitcast => {
                let from = self.matrix(first)?;
                let element = to.element;
                require(CoopMatrix { element, ..from } == to, || {
                    let [from, to] = [first, result].map(|it| self.show(it));
                    format!(
                        "`{math}` changes only the element of a matrix, so not `{from}` to `{to}`"
                    )
                })?;
                let keeps_bits = types.bits(from.element) == types.bits(element);
                require(math != Bitcast || keeps_bits, || {
                    "`bitcast` keeps the width of a matrix's element".into()
                })?;
                let truncates = types.is_float(from.element) && types.is_int(element);
                require(
                    first != result && (math != CastUnchecked || truncates),
                    wrong,
                )
            }
            plain => {
                let is_by_element =
                    math.keeps_type() && !matches!(plain, Select | Cross | MatMul | Transpose);
                require(is_by_element, || self.takes("scalars or vectors", result))?;
                require(class.includes(types, to.element), || {
                    self.takes(class.name(), result)
                })?;
                let second = if math.takes_amount() {
                    TypeId::U32
                } else {
                    result
                };
                require(
                    first == result && operands[1..].iter().all(|it| *it == second),
                    wrong,
                )
            }
        }
    }
}

fn require(holds: bool, message: impl FnOnce() -> String) -> Result<(), String> {
    holds.then_some(()).ok_or_else(message)
}
