//! Builds a function one instruction at a time, folding constants and simplifying as it goes.

mod context;
mod formula;
mod simplify;

pub use context::{BuildState, Context, Editor};
pub use formula::{Term, ones, power_of_two};
pub use simplify::used_bits;

use crate::limits::MAX_INSTRUCTIONS;
use crate::{Function, FunctionId, Lowered, Math, Op, Site, Space, Type, TypeId, Types, Value};
use num_bigint::BigInt;
use simplify::simplify;
use smallvec::SmallVec;
use std::ops::{Deref, DerefMut};

/// Builds one function in a [`Context`], to which it dereferences. It checks nothing, and may panic
/// on operands of the wrong type. Unused instructions cost little, because the emitter skips them.
pub struct Builder<'c, C> {
    context: &'c mut C,
    pub function: Function,
    /// The site that the next instructions get.
    pub site: Site,
}

impl<'c, C: Context> Builder<'c, C> {
    pub fn new(context: &'c mut C, result: TypeId, site: Site) -> Self {
        Self {
            context,
            function: Function::new(result, site),
            site,
        }
    }

    /// Adds the function to the module.
    pub fn finish(self) -> FunctionId {
        let functions = self.context.functions_mut();
        functions.push(self.function);
        FunctionId(functions.len() as u32 - 1)
    }

    fn types_mut(&mut self) -> &mut Types {
        self.context.tables_mut().0
    }

    /// Adds an instruction, unless it folds to a constant or simplifies to an existing value.
    #[inline]
    pub fn push(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> Value {
        use Op::{ConvertPointer, Extract, ExtractDynamic, Make, Math, Shuffle};
        match op {
            Math(_) | Make | Extract(_) | ExtractDynamic | Shuffle | ConvertPointer => {
                self.push_simplified(op, ty, operands)
            }
            _ => self.push_exactly(op, ty, operands),
        }
    }

    #[inline(never)]
    fn push_simplified(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> Value {
        if let Some(known) = self.fold(op, ty, operands) {
            return known;
        }
        simplify(self, op, ty, operands).unwrap_or_else(|| self.push_exactly(op, ty, operands))
    }

    /// Adds an instruction without folding or simplifying it.
    pub fn push_exactly(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> Value {
        let context = &mut *self.context;
        if context.state().instruction_count == MAX_INSTRUCTIONS {
            context.report_too_many_instructions(self.site);
        }
        context.state_mut().instruction_count += 1;
        let tables = (context.types(), context.constants());
        self.function.push(tables, op, ty, operands, self.site)
    }

    /// Adds an instruction that has no result.
    pub fn effect(&mut self, op: Op, operands: &[Value]) -> Value {
        self.push_exactly(op, TypeId::VOID, operands)
    }

    pub fn ty(&self, value: Value) -> TypeId {
        self.function.type_of(value, self.constants())
    }

    /// The operation and operands that give a value; `None` for a constant.
    pub fn definition(&self, value: Value) -> Option<(Op, &[Value])> {
        let instruction = self.function.definition(value)?;
        Some((instruction.op, self.function.operands(instruction)))
    }

    /// The pattern of a constant scalar, or of every lane of a constant vector, if it fits 64 bits.
    pub fn known(&self, value: Value) -> Option<u64> {
        self.constants().bits(value.as_constant()?)
    }

    /// A scalar, or a vector of it, whose pattern is the low bits of `bits`.
    pub fn constant(&mut self, ty: TypeId, bits: u64) -> Value {
        let (types, constants) = self.tables_mut();
        let mask = u64::MAX >> 64_u16.saturating_sub(types.bits(ty));
        let lane = constants.scalar(types.scalar(ty), bits & mask);
        constants.splat(types, ty, lane).into()
    }

    /// As [`Self::constant`], from two's complement of any width.
    pub fn wide_constant(&mut self, ty: TypeId, value: &BigInt) -> Value {
        let (types, constants) = self.tables_mut();
        let lane = constants.wrapped(types, types.scalar(ty), value);
        constants.splat(types, ty, lane).into()
    }

    pub fn word(&mut self, value: u32) -> Value {
        self.tables_mut().1.scalar(TypeId::U32, value.into()).into()
    }

    pub fn zero(&mut self, ty: TypeId) -> Value {
        let (types, constants) = self.tables_mut();
        constants.zero(types, ty).into()
    }

    /// An operation whose result has the type of its first operand.
    pub fn math(&mut self, math: Math, operands: &[Value]) -> Value {
        self.push(Op::Math(math), self.ty(operands[0]), operands)
    }

    /// An operation of a value and a small constant, which is a `u32` for a shift.
    pub fn math_by(&mut self, math: Math, value: Value, constant: u64) -> Value {
        use Math::{Rotl, Rotr, Shl, ShlUnchecked, Shr, ShrUnchecked};
        let mut ty = self.ty(value);
        if matches!(math, Shl | Shr | ShlUnchecked | ShrUnchecked | Rotl | Rotr) {
            ty = self.types_mut().with_element(ty, TypeId::U32);
        }
        let constant = self.constant(ty, constant);
        self.math(math, &[value, constant])
    }

    pub fn compare(&mut self, math: Math, a: Value, b: Value) -> Value {
        let shape = self.ty(a);
        let flags = self.types_mut().with_element(shape, TypeId::BOOL);
        self.push(Op::Math(math), flags, &[a, b])
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.push(Op::Math(Math::Select), self.ty(a), &[condition, a, b])
    }

    /// Casts each lane to the scalar type `element`.
    pub fn cast(&mut self, value: Value, element: TypeId) -> Value {
        let from = self.ty(value);
        match self.types_mut().with_element(from, element) {
            to if to == from => value,
            to => self.push(Op::Math(Math::Cast), to, &[value]),
        }
    }

    pub fn bitcast(&mut self, value: Value, to: TypeId) -> Value {
        match self.ty(value) == to {
            true => value,
            false => self.push(Op::Math(Math::Bitcast), to, &[value]),
        }
    }

    /// A vector of a scalar; for one lane, the scalar.
    pub fn splat(&mut self, value: Value, lanes: u16) -> Value {
        let element = self.ty(value);
        match self.types_mut().vector(lanes, element) {
            ty if ty == element => value,
            ty => self.push(Op::Math(Math::Splat), ty, &[value]),
        }
    }

    /// One part of a composite. A scalar is its own lane 0.
    pub fn extract(&mut self, whole: Value, index: u32) -> Value {
        let ty = self.ty(whole);
        match self.types().part_count(ty) {
            Some(_) => self.push(
                Op::Extract(index),
                self.types().part(ty, index).ty,
                &[whole],
            ),
            None => whole,
        }
    }

    /// The lanes of scalars and vectors of one element type, one after another.
    pub fn concatenate(&mut self, pieces: &[Value]) -> Value {
        if let [only] = pieces {
            return *only;
        }
        let lanes = pieces
            .iter()
            .map(|it| self.types().lanes(self.ty(*it)))
            .sum();
        let element = self.types().scalar(self.ty(pieces[0]));
        let ty = self.types_mut().vector(lanes, element);
        self.push(Op::Make, ty, pieces)
    }

    /// Some neighbouring lanes of a vector: a scalar, if there is one of them.
    pub fn slice(&mut self, vector: Value, lanes: std::ops::Range<u32>) -> Value {
        let whole = self.ty(vector);
        if lanes.len() == usize::from(self.types().lanes(whole)) {
            return vector;
        } else if lanes.len() == 1 {
            return self.extract(vector, lanes.start);
        }
        let element = self.types().scalar(whole);
        let ty = self.types_mut().vector(lanes.len() as u16, element);
        let mut operands = SmallVec::<[Value; 8]>::from_slice(&[vector, vector]);
        operands.extend(lanes.map(|lane| self.word(lane)));
        self.push(Op::Shuffle, ty, &operands)
    }

    /// A core SPIR-V instruction that has no effect but its result.
    pub fn core(&mut self, op: rspirv::spirv::Op, ty: TypeId, operands: &[Value]) -> Value {
        self.push_exactly(Op::Lowered(Lowered::Core(op as u16)), ty, operands)
    }

    /// A pointer to a new local that holds `initial`.
    pub fn variable(&mut self, initial: Value) -> Value {
        let pointer = self.undefined_variable(self.ty(initial));
        self.store(pointer, initial);
        pointer
    }

    pub fn undefined_variable(&mut self, ty: TypeId) -> Value {
        let pointer = self.types_mut().pointer(Space::Local, ty, true);
        self.push_exactly(Op::Variable, pointer, &[])
    }

    pub fn pointee(&self, pointer: Value) -> TypeId {
        let target = self.types().target_of(self.ty(pointer));
        target.expect("only a pointer has a pointee").1
    }

    /// The type of a pointer like this one, to another type.
    pub fn pointer_like(&mut self, pointer: Value, to: TypeId) -> TypeId {
        let mut ty = self.types()[self.ty(pointer)];
        if let Type::Pointer { pointee, .. } = &mut ty {
            *pointee = to;
        }
        self.types_mut().intern(ty)
    }

    pub fn load(&mut self, pointer: Value) -> Value {
        self.push_exactly(Op::Load, self.pointee(pointer), &[pointer])
    }

    pub fn store(&mut self, pointer: Value, value: Value) -> Value {
        self.effect(Op::Store, &[pointer, value])
    }

    /// A pointer to an element, column or lane.
    pub fn element(&mut self, pointer: Value, index: Value) -> Value {
        let element = self.types().element(self.pointee(pointer));
        let ty = self.pointer_like(pointer, element.expect("this can be indexed").0);
        self.push_exactly(Op::Element, ty, &[pointer, index])
    }

    pub fn field(&mut self, pointer: Value, index: u32) -> Value {
        let field = self.types().part(self.pointee(pointer), index);
        let ty = self.pointer_like(pointer, field.ty);
        self.push_exactly(Op::Field(index), ty, &[pointer])
    }

    /// A pointer to what a block or a buffer holds.
    pub fn contents(&mut self, resource: Value) -> Value {
        let Type::Resource {
            kind,
            contents,
            writable,
        } = self.types()[self.ty(resource)]
        else {
            panic!("only a resource has contents");
        };
        let ty = self.types_mut().pointer(kind.space(), contents, writable);
        self.push_exactly(Op::Contents, ty, &[resource])
    }

    /// An `If` whose arm `then` builds. The values that it makes cannot be used after it.
    pub fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        self.effect(Op::If, &[condition]);
        then(self);
        self.effect(Op::End, &[]);
    }

    /// A loop whose body gets each `u32` from 0 up to, but not including, `count`.
    pub fn repeat(&mut self, count: Value, body: impl FnOnce(&mut Self, Value)) {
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

    /// Calls a helper function. `body` builds it from its parameters, the first time that its name
    /// and signature are asked for. The current pass and all later ones rewrite the helper too.
    pub fn call_helper(
        &mut self,
        name: &'static str,
        arguments: &[Value],
        result: TypeId,
        body: impl FnOnce(&mut Builder<'_, C>, &[Value]) -> Value,
    ) -> Value {
        let key = (
            name,
            arguments.iter().map(|it| self.ty(*it)).collect(),
            result,
        );
        let id = self.state().helpers.get(&key).copied().unwrap_or_else(|| {
            let mut helper = Builder::new(&mut *self.context, result, self.site);
            let parameter = |ty: &TypeId| helper.push_exactly(Op::Parameter, *ty, &[]);
            let parameters: Vec<_> = key.1.iter().map(parameter).collect();
            let value = body(&mut helper, &parameters);
            helper.effect(Op::Return, &[value]);
            let id = helper.finish();
            self.state_mut().helpers.insert(key, id);
            id
        });
        self.push_exactly(Op::Call(id), result, arguments)
    }

    #[inline]
    fn fold(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> Option<Value> {
        operands.first()?.as_constant()?;
        let constants = operands.iter().map(|it| it.as_constant());
        let constants: SmallVec<[_; 4]> = constants.collect::<Option<_>>()?;
        let (types, table) = self.tables_mut();
        crate::fold(types, table, op, ty, &constants).map(Value::from)
    }
}

impl<C> Deref for Builder<'_, C> {
    type Target = C;

    fn deref(&self) -> &C {
        self.context
    }
}

impl<C> DerefMut for Builder<'_, C> {
    fn deref_mut(&mut self) -> &mut C {
        self.context
    }
}
