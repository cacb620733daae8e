//! Builds one function, folding what is constant as it goes.

use crate::simplify::simplify;
use crate::unit::Unit;
use num_bigint::BigInt;
use smallvec::SmallVec;
use spvc_ir::limits::MAX_INSTRUCTIONS;
use spvc_ir::{
    DiagnosticKind, Function, FunctionId, Lowered, Math, Op, Site, Space, Type, TypeId, Value,
};
use std::ops::{Deref, DerefMut};

/// Dereferences to its [`Unit`]. Unused instructions cost little: the last lowering drops them.
pub(crate) struct Builder<'u, 'a> {
    unit: &'u mut Unit<'a>,
    pub function: Function,
    /// What in the source the next instructions come from.
    pub site: Site,
}

impl<'u, 'a> Builder<'u, 'a> {
    pub(crate) fn new(unit: &'u mut Unit<'a>, result: TypeId, site: Site) -> Self {
        Self {
            unit,
            function: Function::new(result, site),
            site,
        }
    }

    /// Adds an instruction, unless its result is a constant or a value that there is already.
    pub(crate) fn push(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> Value {
        if let Some(known) = self.fold(op, ty, operands) {
            return known;
        }
        simplify(self, op, ty, operands).unwrap_or_else(|| self.push_exactly(op, ty, operands))
    }

    pub(crate) fn push_exactly(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> Value {
        let unit = &mut *self.unit;
        if unit.spent == MAX_INSTRUCTIONS {
            let message = format!(
                "the module has too many instructions for this target: the limit is {MAX_INSTRUCTIONS}"
            );
            unit.record(self.site, DiagnosticKind::Limit, message);
        }
        unit.spent += 1;
        (self.function).push((&unit.types, &unit.constants), op, ty, operands, self.site)
    }

    /// Adds an instruction that has no result.
    pub(crate) fn effect(&mut self, op: Op, operands: &[Value]) -> Value {
        self.push_exactly(op, TypeId::VOID, operands)
    }

    pub(crate) fn ty(&self, value: Value) -> TypeId {
        self.function.type_of(value, &self.constants)
    }

    /// The operation and operands that give a value; `None` for a constant.
    pub(crate) fn definition(&self, value: Value) -> Option<(Op, &[Value])> {
        let instruction = self.function.definition(value)?;
        Some((instruction.op, self.function.operands(instruction)))
    }

    /// The pattern of a constant scalar, or of every lane of a constant vector, if it fits 64 bits.
    pub(crate) fn known(&self, value: Value) -> Option<u64> {
        self.constants.bits(value.as_constant()?)
    }

    /// A scalar, or a vector of it, whose pattern is the low bits of `bits`.
    pub(crate) fn constant(&mut self, ty: TypeId, bits: u64) -> Value {
        let Unit {
            types, constants, ..
        } = &mut *self.unit;
        let mask = u64::MAX >> 64_u16.saturating_sub(types.bits(ty));
        let lane = constants.scalar(types.scalar(ty), bits & mask);
        constants.splat(types, ty, lane).into()
    }

    /// As [`Self::constant`], from two's complement of any width.
    pub(crate) fn wide_constant(&mut self, ty: TypeId, value: &BigInt) -> Value {
        let Unit {
            types, constants, ..
        } = &mut *self.unit;
        let lane = constants.wrapped(types, types.scalar(ty), value);
        constants.splat(types, ty, lane).into()
    }

    pub(crate) fn word(&mut self, value: u32) -> Value {
        self.constants.scalar(TypeId::U32, value.into()).into()
    }

    pub(crate) fn zero(&mut self, ty: TypeId) -> Value {
        self.unit.constants.zero(&self.unit.types, ty).into()
    }

    /// An operation whose result has the type of its first operand.
    pub(crate) fn math(&mut self, math: Math, operands: &[Value]) -> Value {
        self.push(Op::Math(math), self.ty(operands[0]), operands)
    }

    /// An operation of a value and a small constant, which is a `u32` for a shift.
    pub(crate) fn math_by(&mut self, math: Math, value: Value, constant: u64) -> Value {
        use Math::{Rotl, Rotr, Shl, ShlUnchecked, Shr, ShrUnchecked};
        let mut ty = self.ty(value);
        if matches!(math, Shl | Shr | ShlUnchecked | ShrUnchecked | Rotl | Rotr) {
            ty = self.types.with_element(ty, TypeId::U32);
        }
        let constant = self.constant(ty, constant);
        self.math(math, &[value, constant])
    }

    pub(crate) fn compare(&mut self, math: Math, a: Value, b: Value) -> Value {
        let shape = self.ty(a);
        let flags = self.types.with_element(shape, TypeId::BOOL);
        self.push(Op::Math(math), flags, &[a, b])
    }

    pub(crate) fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.push(Op::Math(Math::Select), self.ty(a), &[condition, a, b])
    }

    /// Casts each lane to the scalar type `element`.
    pub(crate) fn cast(&mut self, value: Value, element: TypeId) -> Value {
        let from = self.ty(value);
        match self.types.with_element(from, element) {
            to if to == from => value,
            to => self.push(Op::Math(Math::Cast), to, &[value]),
        }
    }

    pub(crate) fn bitcast(&mut self, value: Value, to: TypeId) -> Value {
        match self.ty(value) == to {
            true => value,
            false => self.push(Op::Math(Math::Bitcast), to, &[value]),
        }
    }

    /// A vector of a scalar; for one lane, the scalar.
    pub(crate) fn splat(&mut self, value: Value, lanes: u16) -> Value {
        let element = self.ty(value);
        match self.types.vector(lanes, element) {
            ty if ty == element => value,
            ty => self.push(Op::Math(Math::Splat), ty, &[value]),
        }
    }

    /// One part of a composite. A scalar is its own lane 0.
    pub(crate) fn extract(&mut self, whole: Value, index: u32) -> Value {
        let ty = self.ty(whole);
        match self.types.part_count(ty) {
            Some(_) => self.push(Op::Extract(index), self.types.part(ty, index).ty, &[whole]),
            None => whole,
        }
    }

    /// The lanes of scalars and vectors of one element type, one after another.
    pub(crate) fn concatenate(&mut self, pieces: &[Value]) -> Value {
        if let [only] = pieces {
            return *only;
        }
        let lanes = pieces.iter().map(|it| self.types.lanes(self.ty(*it))).sum();
        let element = self.types.scalar(self.ty(pieces[0]));
        let ty = self.types.vector(lanes, element);
        self.push(Op::Make, ty, pieces)
    }

    /// Some neighbouring lanes of a vector: a scalar, if there is one of them.
    pub(crate) fn slice(&mut self, vector: Value, lanes: std::ops::Range<u32>) -> Value {
        let whole = self.ty(vector);
        if lanes.len() == usize::from(self.types.lanes(whole)) {
            return vector;
        } else if lanes.len() == 1 {
            return self.extract(vector, lanes.start);
        }
        let element = self.types.scalar(whole);
        let ty = self.types.vector(lanes.len() as u16, element);
        let mut operands = SmallVec::<[Value; 8]>::from_slice(&[vector, vector]);
        operands.extend(lanes.map(|lane| self.word(lane)));
        self.push(Op::Shuffle, ty, &operands)
    }

    /// A core SPIR-V instruction that has no effect but its result.
    pub(crate) fn core(&mut self, op: rspirv::spirv::Op, ty: TypeId, operands: &[Value]) -> Value {
        self.push_exactly(Op::Lowered(Lowered::Core(op as u16)), ty, operands)
    }

    /// A pointer to a new local that holds `initial`.
    pub(crate) fn variable(&mut self, initial: Value) -> Value {
        let pointer = self.undefined_variable(self.ty(initial));
        self.store(pointer, initial);
        pointer
    }

    pub(crate) fn undefined_variable(&mut self, ty: TypeId) -> Value {
        let pointer = self.types.pointer(Space::Local, ty, true);
        self.push_exactly(Op::Variable, pointer, &[])
    }

    pub(crate) fn pointee(&self, pointer: Value) -> TypeId {
        let target = self.types.target_of(self.ty(pointer));
        target.expect("only a pointer has a pointee").1
    }

    /// The type of a pointer like this one, to another type.
    pub(crate) fn pointer_like(&mut self, pointer: Value, to: TypeId) -> TypeId {
        let mut ty = self.types[self.ty(pointer)];
        if let Type::Pointer { pointee, .. } = &mut ty {
            *pointee = to;
        }
        self.types.intern(ty)
    }

    pub(crate) fn load(&mut self, pointer: Value) -> Value {
        self.push_exactly(Op::Load, self.pointee(pointer), &[pointer])
    }

    pub(crate) fn store(&mut self, pointer: Value, value: Value) -> Value {
        self.effect(Op::Store, &[pointer, value])
    }

    /// A pointer to an element, column or lane.
    pub(crate) fn element(&mut self, pointer: Value, index: Value) -> Value {
        let element = self.types.element(self.pointee(pointer));
        let ty = self.pointer_like(pointer, element.expect("this can be indexed").0);
        self.push_exactly(Op::Element, ty, &[pointer, index])
    }

    pub(crate) fn field(&mut self, pointer: Value, index: u32) -> Value {
        let field = self.types.part(self.pointee(pointer), index);
        let ty = self.pointer_like(pointer, field.ty);
        self.push_exactly(Op::Field(index), ty, &[pointer])
    }

    /// Values that `then` makes end with it.
    pub(crate) fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        self.effect(Op::If, &[condition]);
        then(self);
        self.effect(Op::End, &[]);
    }

    /// A loop whose body gets each `u32` from 0 up to, but not including, `count`.
    pub(crate) fn repeat(&mut self, count: Value, body: impl FnOnce(&mut Self, Value)) {
        let zero = self.word(0);
        let counter = self.variable(zero);
        let repetition = self.effect(Op::Loop, &[]);
        let index = self.load(counter);
        let done = self.compare(Math::Ge, index, count);
        self.when(done, |b| _ = b.effect(Op::Break, &[repetition]));
        body(self, index);
        let next = self.math_by(Math::Add, index, 1);
        self.store(counter, next);
        self.effect(Op::End, &[]);
    }

    /// Calls a function that `body` builds from its parameters, once for the module for each name
    /// and signature. The rest of the current lowering, and all later ones, apply to it too.
    pub(crate) fn call_helper(
        &mut self,
        name: &'static str,
        arguments: &[Value],
        result: TypeId,
        body: impl FnOnce(&mut Builder<'_, 'a>, &[Value]) -> Value,
    ) -> Value {
        let key = (
            name,
            arguments.iter().map(|it| self.ty(*it)).collect(),
            result,
        );
        let id = self.helpers.get(&key).copied().unwrap_or_else(|| {
            let mut helper = Builder::new(self.unit, result, self.site);
            let parameter = |ty: &TypeId| helper.push_exactly(Op::Parameter, *ty, &[]);
            let parameters: Vec<_> = key.1.iter().map(parameter).collect();
            let value = body(&mut helper, &parameters);
            helper.effect(Op::Return, &[value]);
            let Builder { function, .. } = helper;
            let id = FunctionId(self.functions.len() as u32);
            self.functions.push(function);
            self.helpers.insert(key, id);
            id
        });
        self.push_exactly(Op::Call(id), result, arguments)
    }

    #[inline]
    fn fold(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> Option<Value> {
        operands.first()?.as_constant()?;
        let constants = operands.iter().map(|it| it.as_constant());
        let constants: SmallVec<[_; 4]> = constants.collect::<Option<_>>()?;
        let unit = &mut *self.unit;
        spvc_ir::fold(&unit.types, &mut unit.constants, op, ty, &constants).map(Value::from)
    }
}

impl<'a> Deref for Builder<'_, 'a> {
    type Target = Unit<'a>;

    fn deref(&self) -> &Unit<'a> {
        self.unit
    }
}

impl<'a> DerefMut for Builder<'_, 'a> {
    fn deref_mut(&mut self) -> &mut Unit<'a> {
        self.unit
    }
}
