//! What every lowering shares: it builds each function anew, one instruction at a time.

use crate::builder::Builder;
use crate::unit::{Global, Unit};
use foldhash::HashMap;
use spvc_ir::{
    Constant, ConstantId, Function, Instruction, Op, Site, Space, Traits, Type, TypeId, Types,
    Value,
};

/// A lowering that may also replace types, wherever they stand: in composites, in signatures, and
/// behind pointers to memory that the host does not see. Memory that it does see is left as it is.
pub(crate) trait Lowering {
    /// Whether to rewrite this function, even if it has none of the [`Self::replaced`] traits.
    fn concerns(&self, _function: &Function) -> bool {
        false
    }

    /// Called before the first instruction of each function that is rewritten.
    fn start(&mut self, _source: &Function) {}

    /// Builds what stands for one instruction, and gives its result, of type `step.ty`.
    fn instruction(&mut self, b: &mut Builder<'_, '_>, step: &Step<'_>) -> Value;

    /// The traits of the types that may be replaced.
    fn replaced(&self) -> Traits {
        Traits::empty()
    }

    /// What stands for a type. With `None`, its parts are replaced. A replacement is final: its own
    /// parts are not replaced.
    fn replace_type(&mut self, _types: &mut Types, _ty: TypeId) -> Option<TypeId> {
        None
    }

    /// What stands for a constant that is not zero and whose type was replaced by `ty`.
    fn replace_constant(
        &mut self,
        _b: &mut Builder<'_, '_>,
        old: ConstantId,
        _ty: TypeId,
    ) -> Value {
        old.into()
    }
}

/// One instruction, with its type and operands already translated.
pub(crate) struct Step<'s> {
    pub op: Op,
    pub ty: TypeId,
    pub operands: &'s [Value],
    /// The function as it was, and the instruction's place in it.
    pub source: &'s Function,
    pub index: usize,
}

impl Step<'_> {
    /// Builds the same instruction again.
    pub(crate) fn copy(&self, b: &mut Builder<'_, '_>) -> Value {
        b.push(self.op, self.ty, self.operands)
    }

    pub(crate) fn old(&self) -> &Instruction {
        &self.source.instructions()[self.index]
    }

    pub(crate) fn old_operand(&self, position: usize) -> Value {
        self.source.operands(self.old())[position]
    }

    pub(crate) fn old_operand_type(&self, b: &Builder<'_, '_>, position: usize) -> TypeId {
        self.source
            .type_of(self.old_operand(position), &b.constants)
    }
}

/// Rewrites the functions that a lowering concerns, and the helpers that it makes on the way.
pub(crate) fn rewrite(unit: &mut Unit<'_>, lowering: &mut impl Lowering) {
    unit.spent = 0;
    let replaced = lowering.replaced();
    let is_replaced = |it: &Global| unit.types.traits(it.ty).intersects(replaced);
    let mut functions = unit.functions.iter();
    // Most lowerings have nothing to do in most modules.
    if functions.any(|it| is_concerned(lowering, &unit.types, it))
        || (!replaced.is_empty() && unit.globals.iter().any(is_replaced))
    {
        translate(unit, lowering);
    }
}

/// Rewrites, with no change of types, the functions for which `concerns` holds.
pub(crate) fn rewrite_instructions(
    unit: &mut Unit<'_>,
    concerns: impl Fn(&Function) -> bool,
    instruction: impl FnMut(&mut Builder<'_, '_>, &Step<'_>) -> Value,
) {
    struct Closures<C, I>(C, I);
    impl<C, I> Lowering for Closures<C, I>
    where
        C: Fn(&Function) -> bool,
        I: FnMut(&mut Builder<'_, '_>, &Step<'_>) -> Value,
    {
        fn concerns(&self, function: &Function) -> bool {
            self.0(function)
        }

        fn instruction(&mut self, b: &mut Builder<'_, '_>, step: &Step<'_>) -> Value {
            self.1(b, step)
        }
    }
    rewrite(unit, &mut Closures(concerns, instruction));
}

/// Whether the host, or a pointer cast, sees the bytes of memory in this space.
pub(crate) fn is_laid_out(space: Space) -> bool {
    use Space::{Constant, Generic, Global, Physical, Values};
    matches!(space, Global | Constant | Generic | Physical | Values)
}

fn is_concerned(lowering: &impl Lowering, types: &Types, function: &Function) -> bool {
    let traits = function.traits() | types.traits(function.result);
    traits.intersects(lowering.replaced()) || lowering.concerns(function)
}

/// Out of line, so that the tests of the idle lowerings lie close together.
#[inline(never)]
fn translate(unit: &mut Unit<'_>, lowering: &mut impl Lowering) {
    let mut translator = Translator {
        replaced: lowering.replaced(),
        lowering,
        types: HashMap::default(),
        constants: HashMap::default(),
    };
    for global in &mut unit.globals {
        global.ty = translator.ty(&mut unit.types, global.ty);
    }
    let mut index = 0;
    while let Some(function) = unit.functions.get_mut(index) {
        if is_concerned(translator.lowering, &unit.types, function) {
            let placeholder = Function::new(TypeId::VOID, Site::default());
            let source = std::mem::replace(function, placeholder);
            unit.functions[index] = translator.function(unit, &source);
        }
        index += 1;
    }
    // Their signatures are in types that the next lowering may replace.
    unit.helpers.clear();
}

struct Translator<'l, L> {
    lowering: &'l mut L,
    replaced: Traits,
    types: HashMap<TypeId, TypeId>,
    constants: HashMap<ConstantId, Value>,
}

impl<L: Lowering> Translator<'_, L> {
    fn function(&mut self, unit: &mut Unit<'_>, source: &Function) -> Function {
        let result = self.ty(&mut unit.types, source.result);
        let mut b = Builder::new(unit, result, source.site);
        b.function.reserve(source.instructions().len() * 5 / 4);
        let mut values = Vec::with_capacity(source.instructions().len());
        let mut operands = Vec::new();
        self.lowering.start(source);
        for (index, instruction) in source.instructions().iter().enumerate() {
            if b.is_exhausted() {
                break;
            }
            b.site = instruction.site;
            operands.clear();
            for &operand in source.operands(instruction) {
                operands.push(match (operand.as_instruction(), operand.as_constant()) {
                    (Some(index), _) => values[index],
                    (_, Some(constant)) if !self.replaced.is_empty() => {
                        self.constant(&mut b, constant)
                    }
                    _ => operand,
                });
            }
            let step = Step {
                op: instruction.op,
                ty: self.ty(&mut b.types, instruction.ty),
                operands: &operands,
                source,
                index,
            };
            values.push(self.lowering.instruction(&mut b, &step));
        }
        b.function
    }

    #[inline]
    fn ty(&mut self, types: &mut Types, ty: TypeId) -> TypeId {
        match types.traits(ty).intersects(self.replaced) {
            true => self.replacement(types, ty),
            false => ty,
        }
    }

    #[inline(never)]
    fn replacement(&mut self, types: &mut Types, ty: TypeId) -> TypeId {
        self.types.get(&ty).copied().unwrap_or_else(|| {
            let replacement = self.lowering.replace_type(types, ty);
            let new = replacement.unwrap_or_else(|| self.with_parts_replaced(types, ty));
            self.types.insert(ty, new);
            new
        })
    }

    fn with_parts_replaced(&mut self, types: &mut Types, ty: TypeId) -> TypeId {
        match types[ty] {
            Type::Matrix { columns, column } => {
                let column = self.ty(types, column);
                types.intern(Type::Matrix { columns, column })
            }
            Type::Array { element, .. } => match self.ty(types, element) {
                new if new == element => ty,
                new => types.array_like(ty, new),
            },
            Type::Struct(id) => {
                let old: Vec<_> = types.fields(id).iter().map(|it| it.ty).collect();
                let new: Vec<_> = old.iter().map(|it| self.ty(types, *it)).collect();
                if new == old {
                    ty
                } else {
                    types.structure(&new)
                }
            }
            Type::Pointer {
                space,
                pointee,
                writable,
            } if !is_laid_out(space) => {
                let pointee = self.ty(types, pointee);
                types.pointer(space, pointee, writable)
            }
            _ => ty,
        }
    }

    fn constant(&mut self, b: &mut Builder<'_, '_>, constant: ConstantId) -> Value {
        let old = b.constants.ty(constant);
        let ty = self.ty(&mut b.types, old);
        if ty == old {
            return constant.into();
        }
        if let Some(known) = self.constants.get(&constant) {
            return *known;
        }
        let new = match b.constants[constant].clone() {
            Constant::Zero | Constant::Bits(0) => b.zero(ty),
            Constant::Parts(parts) if self.lowering.replace_type(&mut b.types, old).is_none() => {
                let parts: Vec<_> = parts.iter().map(|part| self.constant(b, *part)).collect();
                b.push(Op::Make, ty, &parts)
            }
            _ => self.lowering.replace_constant(b, constant, ty),
        };
        debug_assert!(new.as_constant().is_some() && b.ty(new) == ty);
        self.constants.insert(constant, new);
        new
    }
}
