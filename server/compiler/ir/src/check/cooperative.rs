//! Checks cooperative matrices and the operations of tensor cores.

use super::calls::Call;
use super::expressions::Operand;
use super::{Checked, Checker, Spelled, Typed};
use crate::limits::MAX_MATRIX_EXTENT;
use crate::rules::{cooperative, message};
use crate::syntax::{self, ExpressionKind, Name};
use crate::{
    CoopMatrix, Cooperative, Location, Math, MatrixScope, MatrixUse, Op, Order, Spelling, Stage,
    Traits, Type, TypeId, Types,
};
use smallvec::SmallVec;

impl<'s> Checker<'s> {
    pub(super) fn coop_matrix_type(&mut self, arguments: [syntax::Type; 5]) -> Checked<Spelled> {
        let [rows, columns, element, usage, scope] = arguments;
        let [rows, columns] = [(rows, "count of rows"), (columns, "count of columns")].map(|it| {
            let (count, from) = self.type_size(it.0)?;
            // Whatever its default, the host may give it elements.
            let (count, at) = (count.max(from.is_some().into()), self.syntax[it.0].location);
            Ok((
                self.within(count, 1..=MAX_MATRIX_EXTENT.into(), at, it.1)? as u16,
                from,
            ))
        });
        let (ty, at) = (self.ty(element)?.ty, self.syntax[element].location);
        self.require(
            cooperative::is_element(self.types(), ty),
            at,
            message::COOPERATIVE_ELEMENT,
        )?;
        let (rows, columns) = (rows?, columns?);
        let matrix = CoopMatrix {
            element: ty,
            size: [rows.0, columns.0],
            size_from: [rows.1, columns.1],
            usage: self.keyword(usage, MatrixUse::named, "`a`, `b` or `accumulator`")?,
            scope: self.keyword(scope, MatrixScope::named, "`subgroup` or `workgroup`")?,
        };
        Ok(Spelled::plain(
            self.types_mut().intern(Type::CoopMatrix(matrix)),
        ))
    }

    pub(super) fn tensor_layout_type(&mut self) -> Spelled {
        let names = Types::TENSOR_LAYOUT.map(|it| (it.0.into(), Spelling::NONE));
        Spelled {
            ty: self
                .types_mut()
                .structure(&Types::TENSOR_LAYOUT.map(|it| it.1)),
            spelling: (self.program.source_map.spellings).add("", names.into_iter().collect()),
        }
    }

    /// Checks that a type can be in memory that several invocations see.
    pub(super) fn require_layout(&mut self, ty: TypeId, at: Location) -> Checked<()> {
        let has_layout = !self.types().traits(ty).contains(Traits::COOPERATIVE);
        self.require(has_layout, at, message::COOPERATIVE_IN_MEMORY)
    }

    /// `coop_load`, `coop_store` or `coop_matvec`, with the type of its result.
    pub(super) fn matrix_access(&mut self, call: Call<'s>, result: Spelled) -> Checked<Typed> {
        let (op, count): (fn(Order) -> Cooperative, _) = match call.name.text {
            "coop_load" => (Cooperative::Load, 4),
            "coop_store" => (Cooperative::Store, 5),
            _ => (Cooperative::MatVec, 5),
        };
        self.arity(call, count..=count)?;
        let word = Spelled::plain(TypeId::U32);
        let (array, _) = self.container(call.operands[0], true)?;
        let start = self.value_as(call.operands[1], word)?;
        let stride = self.operand(call.operands[2])?;
        let mut operands = vec![array, start, self.typed_or(stride, word)?];
        let node = &self.syntax[call.operands[3]];
        let order = match node.kind {
            ExpressionKind::Name(name) => Order::named(name),
            _ => None,
        };
        let order = order
            .ok_or_else(|| self.error(node.location, "expected `row_major` or `column_major`"))?;
        for operand in &call.operands[4..] {
            operands.push(self.value(*operand)?);
        }
        self.cooperative(op(order), call.name, result, &operands)
    }

    pub(super) fn mul_add(&mut self, call: Call<'s>) -> Checked<Typed> {
        self.exactly::<3>(call)?;
        let operands = self.each_operand(call.operands, |checker, _, it| checker.value(it))?;
        self.cooperative(
            Cooperative::MulAdd,
            call.name,
            operands[2].spelled(),
            &operands,
        )
    }

    /// An operation on each element of matrices of the type `ty`.
    pub(super) fn by_element(
        &mut self,
        math: Math,
        name: Name<'s>,
        operands: &[Operand],
        ty: Spelled,
    ) -> Checked<Typed> {
        let mut values = SmallVec::<[Typed; 3]>::new();
        for (index, operand) in operands.iter().enumerate() {
            let is_amount = index == 1 && math.takes_amount();
            values.push(self.coerce(
                *operand,
                if is_amount {
                    Spelled::plain(TypeId::U32)
                } else {
                    ty
                },
            )?);
        }
        self.cooperative(Cooperative::Each(math), name, ty, &values)
    }

    /// `splat` or a cast, to the matrix `to`.
    pub(super) fn matrix_conversion(
        &mut self,
        math: Math,
        name: Name<'s>,
        operand: Operand,
        to: Spelled,
    ) -> Checked<Typed> {
        let element = self.types().part(to.ty, 0).ty;
        let from = match math {
            Math::Splat => self.coerce(operand, Spelled::plain(element))?,
            _ => self.typed(operand)?,
        };
        if from.ty == to.ty {
            return Ok(from);
        }
        let types = self.types();
        let truncates = types.is_int(element)
            && types
                .coop_matrix(from.ty)
                .is_some_and(|it| types.is_float(it.element));
        let math = if math == Math::CastUnchecked && !truncates {
            Math::Cast
        } else {
            math
        };
        self.cooperative(Cooperative::Each(math), name, to, &[from])
    }

    pub(super) fn cooperative(
        &mut self,
        op: Cooperative,
        name: Name<'s>,
        result: Spelled,
        operands: &[Typed],
    ) -> Checked<Typed> {
        let types: SmallVec<[_; 4]> = operands.iter().map(|it| it.ty).collect();
        if let Some(problem) = cooperative::problem(self.types(), op, result.ty, &types) {
            return Err(self.error(name.location, problem));
        }
        if op.is_only_for_kernels() {
            self.only_in(Stage::Kernel, name);
        }
        let values: SmallVec<[_; 4]> = operands.iter().map(|it| it.value).collect();
        self.emit(Op::Cooperative(op), result, &values, name.location)
    }
}
