//! Copies an instance's functions, with their types and constants, into another module.

use crate::instance::Instance;
use crate::{LinkError, Linkage};
use smallvec::SmallVec;
use spvc_ir::build::{Builder, Context};
use spvc_ir::{Constant, ConstantId, Field, Function, Op, Type, TypeId, Types, Value};

/// A shared function's callee is inlined into it up to this many instructions.
const MAX_INLINED_CALLEE: usize = 16;

pub(crate) fn call<C: Context>(
    b: &mut Builder<'_, C>,
    instance: &Instance,
    linkage: Linkage,
    arguments: &[Value],
) -> Result<Value, LinkError> {
    let linker = Linker { instance, linkage };
    let mut converted = SmallVec::<[Value; 4]>::new();
    let parameters = instance.module.functions[0].parameters();
    for (&argument, parameter) in arguments.iter().zip(parameters) {
        let (from, to) = (b.ty(argument), linker.ty(b.tables_mut().0, parameter.ty));
        let types = b.types();
        let are_integers = types.is_int(from) && types.is_int(to);
        converted.push(if from == to {
            argument
        } else if are_integers && types.lanes(from) == types.lanes(to) {
            b.cast(argument, b.types().scalar(to))
        } else {
            return Err(LinkError::WrongOperands);
        });
    }
    Ok(linker.call(b, 0, &converted))
}

struct Linker<'i> {
    instance: &'i Instance,
    linkage: Linkage,
}

impl Linker<'_> {
    fn call<C: Context>(&self, b: &mut Builder<'_, C>, index: usize, arguments: &[Value]) -> Value {
        let function = &self.instance.module.functions[index];
        let is_small_callee = index > 0 && function.instructions().len() <= MAX_INLINED_CALLEE;
        if (self.linkage == Linkage::Inline || is_small_callee) && is_straight_line(function) {
            return self.copy_body(b, function, arguments);
        }
        let result = self.ty(b.tables_mut().0, function.result);
        let name = self.instance.names[index];
        b.call_helper(name, arguments, result, |b, parameters| {
            self.copy_body(b, function, parameters)
        })
    }

    /// Copies all but the function's final `Return`, and gives the value that that returns.
    fn copy_body<C: Context>(
        &self,
        b: &mut Builder<'_, C>,
        function: &Function,
        arguments: &[Value],
    ) -> Value {
        let instructions = function.instructions();
        let mut values = SmallVec::<[Value; 32]>::from_slice(arguments);
        for (index, instruction) in instructions.iter().enumerate().skip(arguments.len()) {
            let translate = |operand: &Value| match operand.as_constant() {
                Some(constant) => self.constant(b, constant).into(),
                None => values[operand.as_instruction().expect("it is no constant")],
            };
            let operands: SmallVec<[Value; 4]> = function
                .operands(instruction)
                .iter()
                .map(translate)
                .collect();
            values.push(match instruction.op {
                Op::Return if index + 1 == instructions.len() => return operands[0],
                Op::Call(callee) => self.call(b, callee.index(), &operands),
                op => {
                    let ty = self.ty(b.tables_mut().0, instruction.ty);
                    b.push(op, ty, &operands)
                }
            });
        }
        // Every path has returned inside a construct, so this value is never used.
        let result = self.ty(b.tables_mut().0, function.result);
        b.zero(result)
    }

    fn ty(&self, types: &mut Types, ty: TypeId) -> TypeId {
        let own = &self.instance.module.types;
        let mut copy = own[ty];
        match &mut copy {
            Type::Vector { element: part, .. }
            | Type::Matrix { column: part, .. }
            | Type::Array { element: part, .. }
            | Type::Pointer { pointee: part, .. } => *part = self.ty(types, *part),
            Type::Struct(id) => {
                let translate = |field: &Field| Field {
                    ty: self.ty(types, field.ty),
                    ..*field
                };
                let fields: SmallVec<[_; 4]> = own.fields(*id).iter().map(translate).collect();
                return types.structure_at(&fields);
            }
            Type::Void | Type::Bool | Type::Int { .. } | Type::Float { .. } => {}
            other => unreachable!("the library uses only data and pointers, not {other:?}"),
        }
        types.intern(copy)
    }

    fn constant<C: Context>(&self, b: &mut Builder<'_, C>, constant: ConstantId) -> ConstantId {
        let own = &self.instance.module.constants;
        let (types, constants) = b.tables_mut();
        let ty = self.ty(types, own.ty(constant));
        match &own[constant] {
            Constant::Bits(bits) => constants.scalar(ty, *bits),
            Constant::WideBits(_) => constants.wrapped(types, ty, &own.pattern(constant)),
            Constant::Zero => constants.zero(types, ty),
            Constant::Parts(parts) => {
                let parts: SmallVec<[_; 4]> =
                    parts.iter().map(|it| self.constant(b, *it)).collect();
                b.tables_mut().1.composite(ty, &parts)
            }
        }
    }
}

/// Whether the function runs from its start to its only `Return`, which is its last instruction.
fn is_straight_line(function: &Function) -> bool {
    let mut body = function.instructions().iter().rev().skip(1);
    !body.any(|it| it.op.opens_construct() || it.op.is_terminator())
}
