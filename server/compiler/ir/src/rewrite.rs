//! The frame of a pass that builds each function anew, one instruction at a time.

use crate::build::{Builder, Context};
use crate::{
    Constant, ConstantId, Function, FunctionId, Instruction, Op, Site, Traits, Type, TypeId, Types,
    Value,
};
use foldhash::HashMap;
use std::marker::PhantomData;

/// A pass. It may also replace types, wherever they stand: in composites, in signatures, and
/// behind pointers to memory that the host does not see. Memory that it does see is left as it is.
pub trait Rewriter<C: Context> {
    /// Whether to rewrite this function, even if it has none of the [`Self::replaced`] traits.
    fn concerns(&self, _function: &Function) -> bool {
        false
    }

    /// Called before the first instruction of each function that is rewritten.
    fn start(&mut self, _source: &Function) {}

    /// Builds the replacement of one instruction, and gives its result, which has the type
    /// `step.ty`.
    fn instruction(&mut self, b: &mut Builder<'_, C>, step: &Step<'_>) -> Value;

    /// The traits of the types that may be replaced.
    fn replaced(&self) -> Traits {
        Traits::empty()
    }

    /// The replacement of a type. With `None`, the type's parts are replaced instead. The parts of
    /// a replacement are not replaced again.
    fn replace_type(&mut self, _types: &mut Types, _ty: TypeId) -> Option<TypeId> {
        None
    }

    /// The replacement of a non-zero constant whose type was replaced by `ty`.
    fn replace_constant(&mut self, _b: &mut Builder<'_, C>, old: ConstantId, _ty: TypeId) -> Value {
        old.into()
    }
}

/// One instruction, with its type and operands already translated.
pub struct Step<'s> {
    pub op: Op,
    pub ty: TypeId,
    pub operands: &'s [Value],
    /// The function as it was, and the instruction's place in it.
    pub source: &'s Function,
    pub function: FunctionId,
    pub index: usize,
}

impl Step<'_> {
    /// Builds the same instruction again.
    pub fn copy(&self, b: &mut Builder<'_, impl Context>) -> Value {
        b.push(self.op, self.ty, self.operands)
    }

    pub fn old(&self) -> &Instruction {
        &self.source.instructions()[self.index]
    }

    pub fn old_operand(&self, position: usize) -> Value {
        self.source.operands(self.old())[position]
    }

    pub fn old_operand_type(&self, b: &Builder<'_, impl Context>, position: usize) -> TypeId {
        self.source
            .type_of(self.old_operand(position), b.constants())
    }
}

/// Rewrites the functions that a pass concerns, and the helpers that it makes on the way.
pub fn rewrite<C: Context>(context: &mut C, rewriter: &mut impl Rewriter<C>) {
    context.state_mut().instruction_count = 0;
    let (types, replaced) = (context.types(), rewriter.replaced());
    let is_replaced = |ty| types.traits(ty).intersects(replaced);
    let mut functions = context.functions().iter();
    // Most passes have nothing to do in most modules.
    if functions.any(|it| is_concerned(rewriter, types, it))
        || (!replaced.is_empty() && context.global_types().any(is_replaced))
    {
        translate(context, rewriter);
    }
}

/// Rewrites, with no change of types, the functions for which `concerns` holds.
pub fn rewrite_instructions<C: Context>(
    context: &mut C,
    concerns: impl Fn(&Function) -> bool,
    instruction: impl FnMut(&mut Builder<'_, C>, &Step<'_>) -> Value,
) {
    struct Closures<F, I>(F, I);
    impl<C: Context, F, I> Rewriter<C> for Closures<F, I>
    where
        F: Fn(&Function) -> bool,
        I: FnMut(&mut Builder<'_, C>, &Step<'_>) -> Value,
    {
        fn concerns(&self, function: &Function) -> bool {
            self.0(function)
        }

        fn instruction(&mut self, b: &mut Builder<'_, C>, step: &Step<'_>) -> Value {
            self.1(b, step)
        }
    }
    rewrite(context, &mut Closures(concerns, instruction));
}

fn is_concerned<C: Context>(
    rewriter: &impl Rewriter<C>,
    types: &Types,
    function: &Function,
) -> bool {
    let traits = function.traits() | types.traits(function.result);
    traits.intersects(rewriter.replaced()) || rewriter.concerns(function)
}

/// This is not inlined, so that the checks by which passes find nothing to do stay close together
/// in the instruction cache.
#[inline(never)]
fn translate<C: Context>(context: &mut C, rewriter: &mut impl Rewriter<C>) {
    let mut translator = Translator {
        context: PhantomData,
        replaced: rewriter.replaced(),
        rewriter,
        types: HashMap::default(),
        constants: HashMap::default(),
    };
    if !translator.replaced.is_empty() {
        translator.globals(context);
    }
    let mut index = 0;
    while let Some(function) = context.functions().get(index) {
        if is_concerned(translator.rewriter, context.types(), function) {
            let placeholder = Function::new(TypeId::VOID, Site::default());
            let source = std::mem::replace(&mut context.functions_mut()[index], placeholder);
            let function = translator.function(context, FunctionId(index as u32), &source);
            context.functions_mut()[index] = function;
        }
        index += 1;
    }
    // The helpers' signatures may be in types that the next pass replaces.
    context.state_mut().forget_helpers();
}

struct Translator<'l, C, L> {
    context: PhantomData<C>,
    rewriter: &'l mut L,
    replaced: Traits,
    types: HashMap<TypeId, TypeId>,
    constants: HashMap<ConstantId, Value>,
}

impl<C: Context, L: Rewriter<C>> Translator<'_, C, L> {
    fn globals(&mut self, context: &mut C) {
        let old_types: Vec<_> = context.global_types().collect();
        let mut b = Builder::new(context, TypeId::VOID, Site::default());
        for (index, old) in old_types.into_iter().enumerate() {
            let new = self.ty(b.tables_mut().0, old);
            if new != old {
                let initial = b.global_initial(index);
                let initial = initial.and_then(|it| self.constant(&mut b, it).as_constant());
                b.retype_global(index, new, initial);
            }
        }
    }

    fn function(&mut self, context: &mut C, id: FunctionId, source: &Function) -> Function {
        let result = self.ty(context.tables_mut().0, source.result);
        let mut b = Builder::new(context, result, source.site);
        b.function.reserve(source.instructions().len() * 5 / 4);
        let mut values = Vec::with_capacity(source.instructions().len());
        let mut operands = Vec::new();
        self.rewriter.start(source);
        for (index, instruction) in source.instructions().iter().enumerate() {
            if b.is_exhausted() {
                break;
            }
            b.site = instruction.site;
            let new = |it: &Value| it.as_instruction().map_or(*it, |index| values[index]);
            operands.clear();
            operands.extend(source.operands(instruction).iter().map(new));
            let mut ty = instruction.ty;
            if !self.replaced.is_empty() {
                for (operand, old) in operands.iter_mut().zip(source.operands(instruction)) {
                    if let Some(constant) = old.as_constant() {
                        *operand = self.constant(&mut b, constant);
                    }
                }
                ty = self.ty(b.tables_mut().0, ty);
            }
            let step = Step {
                op: instruction.op,
                ty,
                operands: &operands,
                source,
                function: id,
                index,
            };
            values.push(self.rewriter.instruction(&mut b, &step));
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
            let replacement = self.rewriter.replace_type(types, ty);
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
            } if !space.is_laid_out() => {
                let pointee = self.ty(types, pointee);
                types.pointer(space, pointee, writable)
            }
            _ => ty,
        }
    }

    #[inline]
    fn constant(&mut self, b: &mut Builder<'_, C>, constant: ConstantId) -> Value {
        match b
            .types()
            .traits(b.constants().ty(constant))
            .intersects(self.replaced)
        {
            true => self.replaced_constant(b, constant),
            false => constant.into(),
        }
    }

    #[inline(never)]
    fn replaced_constant(&mut self, b: &mut Builder<'_, C>, constant: ConstantId) -> Value {
        let old = b.constants().ty(constant);
        let ty = self.ty(b.tables_mut().0, old);
        if ty == old {
            return constant.into();
        }
        if let Some(known) = self.constants.get(&constant) {
            return *known;
        }
        let new = match b.constants()[constant].clone() {
            Constant::Zero | Constant::Bits(0) => b.zero(ty),
            Constant::Parts(parts)
                if self.rewriter.replace_type(b.tables_mut().0, old).is_none() =>
            {
                let parts: Vec<_> = parts.iter().map(|part| self.constant(b, *part)).collect();
                b.push(Op::Make, ty, &parts)
            }
            _ => self.rewriter.replace_constant(b, constant, ty),
        };
        debug_assert!(new.as_constant().is_some() && b.ty(new) == ty);
        self.constants.insert(constant, new);
        new
    }
}
