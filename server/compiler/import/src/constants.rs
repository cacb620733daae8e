//! Constants, and the specialization constants that the host sets.

use crate::composites::check_parts;
use crate::reader::{Builder, Reader};
use crate::{Refusal, Result, derived, is_usable_name};
use rspirv::spirv::{self, Decoration};
use spvc_ir::build::Context;
use spvc_ir::{
    ConstantId, Cooperative, FunctionId, Math, Op, Origin, Specialization, TypeId, Value,
};
use spvc_spirv::{Id, Instruction, pattern};
use std::rc::Rc;

/// An array with more parts than this, of which the host can change one, is built by a function and
/// not at each use. Up to four vectors can still be an image's offsets.
const MAX_INLINE_PARTS: usize = 4;

#[derive(Clone, Debug)]
pub(crate) enum Constant {
    /// A plain constant, or else the index of a specialization, as in [`Origin::Derived`].
    Value(Value),
    /// A vector or a small array that holds specializations.
    Composite(TypeId, Rc<[Constant]>),
    /// The result of a function with no parameters, which a driver folds when it loads the module.
    Computed(TypeId, FunctionId),
}

impl Constant {
    /// The constant as an operand in the current function.
    pub(crate) fn build(&self, b: &mut Builder) -> Value {
        match self {
            Self::Value(value) => match value.as_instruction() {
                Some(index) => b.push_exactly(Op::Specialization(index as u32), self.ty(b), &[]),
                None => *value,
            },
            Self::Composite(ty, parts) => {
                let parts: Vec<_> = parts.iter().map(|it| it.build(b)).collect();
                b.push(Op::Make, *ty, &parts)
            }
            Self::Computed(ty, function) => b.push_exactly(Op::Call(*function), *ty, &[]),
        }
    }

    pub(crate) fn ty(&self, reader: &Reader) -> TypeId {
        match *self {
            Self::Value(value) => reader.constants.ty(reader.default_of(value)),
            Self::Composite(ty, _) | Self::Computed(ty, _) => ty,
        }
    }

    /// `None` if the host can change it.
    pub(crate) fn as_plain(&self) -> Option<ConstantId> {
        match self {
            Self::Value(value) => value.as_constant(),
            _ => None,
        }
    }
}

impl<'a> Reader<'_, 'a> {
    pub(crate) fn declared_constant(&self, id: Id) -> Result<Constant> {
        let missing = || Err(Refusal::malformed(format_args!("%{id} is not a constant")));
        let found = self.declared_constants.get(&id);
        found.cloned().unwrap_or_else(missing)
    }

    pub(crate) fn read_constant(&mut self, it: &Instruction<'a>) -> Result<Constant> {
        use spirv::Op::*;
        let ty = self.value_type(it.ty)?;
        if !self.types.is_data(ty) {
            refuse!("`Op{:?}` cannot be retargeted", it.op);
        }
        let bits = match it.op {
            ConstantTrue | SpecConstantTrue => 1,
            ConstantFalse | SpecConstantFalse => 0,
            Constant | SpecConstant => pattern(it.operands),
            ConstantNull | Undef => {
                let (types, constants) = self.tables_mut();
                return Ok(self::Constant::Value(constants.zero(types, ty).into()));
            }
            ConstantComposite | SpecConstantComposite => {
                let parts = it.operands.iter().map(|id| self.declared_constant(*id));
                return self.composite_constant(it.id, ty, parts.collect::<Result<_>>()?);
            }
            SpecConstantOp => return derived::read(self, &it.unwrapped()?, ty),
            other => refuse!("`Op{other:?}` cannot be retargeted"),
        };
        if self.types.scalar(ty) != ty || self.types.bits(ty) == 0 {
            return Err(Refusal::malformed("a constant has the wrong type"));
        }
        let mask = u64::MAX >> (64 - self.types.bits(ty));
        let default = self.constants.scalar(ty, bits & mask);
        let Some(id) = self.source.decoration(it.id, None, Decoration::SpecId) else {
            return Ok(self::Constant::Value(default.into()));
        };
        let name = Some(self.source.name(it.id, None)).filter(|it| is_usable_name(it));
        let name = name.unwrap_or_else(|| format!("_g{}", it.id));
        let value = self.add_specialization(Origin::Host(id), default, &name);
        Ok(self::Constant::Value(value))
    }

    pub(crate) fn composite_constant(
        &mut self,
        id: Id,
        ty: TypeId,
        parts: Vec<Constant>,
    ) -> Result<Constant> {
        if let (Some(matrix), [element]) = (self.types.coop_matrix(ty), &parts[..])
            && element.ty(self) == matrix.element
        {
            return self.computed_constant(id, ty, |b| {
                let element = element.build(b);
                Ok(b.push_exactly(
                    Op::Cooperative(Cooperative::Each(Math::Splat)),
                    ty,
                    &[element],
                ))
            });
        }
        check_parts(&self.types, ty, parts.iter().map(|it| it.ty(self)))?;
        let plain: Option<Vec<_>> = parts.iter().map(Constant::as_plain).collect();
        if let Some(parts) = plain {
            return Ok(Constant::Value(self.constants.composite(ty, &parts).into()));
        }
        let is_flat = |it: &Constant| self.types.is_scalar_or_vector(it.ty(self));
        let is_small = parts.len() <= MAX_INLINE_PARTS && parts.iter().all(is_flat);
        let whole = Constant::Composite(ty, parts.into());
        match is_small || self.types.lanes(ty) > 1 {
            true => Ok(whole),
            false => self.computed_constant(id, ty, |b| Ok(whole.build(b))),
        }
    }

    pub(crate) fn computed_constant(
        &mut self,
        id: Id,
        ty: TypeId,
        compute: impl FnOnce(&mut Builder<'_, '_, 'a>) -> Result<Value>,
    ) -> Result<Constant> {
        let site = self.declaration_site("constant", id);
        let mut b = Builder::new(self, ty, site);
        let value = compute(&mut b)?;
        if b.ty(value) != ty {
            return Err(Refusal::malformed("a constant has the wrong type"));
        } else if value.as_constant().is_some() {
            return Ok(Constant::Value(value));
        }
        b.effect(Op::Return, &[value]);
        Ok(Constant::Computed(ty, b.finish()))
    }

    /// Gives its index, as a value.
    pub(crate) fn add_specialization(
        &mut self,
        origin: Origin,
        default: ConstantId,
        name: &str,
    ) -> Value {
        let imported = &mut self.imported;
        let known = self.specialization_indices.entry((origin.clone(), default));
        Value::of_instruction(*known.or_insert_with(|| {
            let index = imported.specializations.len();
            (imported.specializations).push(Specialization { origin, default });
            imported.source_map.name_specialization(index, name);
            index
        }))
    }

    /// What a [`Constant::Value`] is unless the host sets anything.
    pub(crate) fn default_of(&self, value: Value) -> ConstantId {
        match (value.as_constant(), value.as_instruction()) {
            (Some(constant), _) => constant,
            (_, index) => self.specializations[index.unwrap_or(0)].default,
        }
    }
}
