//! Checks specialization constants: those that the host may set, and those derived from them.
//!
//! Outside a function, every value that is not a constant is a specialization constant, and its
//! number indexes the module's list of them.

use super::{Checked, Checker, Spelled, Typed};
use crate::rules::message;
use crate::syntax::{Expression, Name};
use crate::{ConstantId, Location, Op, Origin, Specialization, TypeId, Types, Value};
use foldhash::HashMap;

#[derive(Default)]
pub(super) struct Specializations<'s> {
    /// By id.
    names: HashMap<u32, &'s str>,
    indices: HashMap<(Origin, ConstantId), usize>,
}

/// A length or a workgroup's size: its default, and the specialization that gives it, if one does.
pub(super) type Size = (u64, Option<u32>);

impl<'s> Checker<'s> {
    /// Declares a constant that has an `@id`, which with `overlaps` may be another's too.
    pub(super) fn host_specialization(
        &mut self,
        id: u32,
        name: Name<'s>,
        it: Typed,
        overlaps: bool,
    ) -> Checked<Typed> {
        let (at, types) = (name.location, self.types());
        let fits = types.lanes(it.ty) == 1 && (1..=64).contains(&types.bits(it.ty));
        self.require(
            fits && types.is_scalar_or_vector(it.ty),
            at,
            message::SPECIALIZATION_TYPE,
        )?;
        let Some(default) = it.value.as_constant() else {
            return Err(self.error(
                at,
                "a default cannot depend on another specialization constant",
            ));
        };
        if !overlaps && let Some(other) = self.specializations.names.insert(id, name.text) {
            return Err(self.error(at, format!("`{other}` has the id {id} too")));
        }
        Ok(it
            .spelled()
            .of(self.add_specialization(Origin::Host(id), default, name.text)))
    }

    /// An operation outside any function: a constant, or a specialization that follows from others.
    pub(super) fn work_out(
        &mut self,
        op: Op,
        ty: TypeId,
        operands: &[Value],
        location: Location,
    ) -> Checked<Value> {
        let defaults: Vec<_> = operands.iter().map(|it| self.default_of(*it)).collect();
        let module = &self.program.module;
        let operand_types = defaults.iter().map(|it| module.constants.ty(*it));
        let cost = operand_types
            .chain([ty])
            .map(|ty| folding_cost(&module.types, ty));
        self.use_fuel(cost.sum(), location)?;
        let module = &mut self.program.module;
        let folded = crate::fold(&module.types, &mut module.constants, op, ty, &defaults);
        if operands.iter().all(|it| it.as_constant().is_some()) {
            let message = "this is not a constant: its value is known only when the kernel runs";
            return folded
                .map(Value::from)
                .ok_or_else(|| self.error(location, message));
        }
        let types: Vec<_> = defaults.iter().map(|it| module.constants.ty(*it)).collect();
        match op {
            Op::Math(math) if Specialization::is_derivable(&module.types, math, ty, &types) => {
                let default = folded.unwrap_or_else(|| module.constants.scalar(ty, 0));
                Ok(self.add_specialization(Origin::Derived(math, operands.into()), default, ""))
            }
            _ => Err(self.error(location, message::NOT_DERIVABLE)),
        }
    }

    pub(super) fn size(&mut self, expression: Expression) -> Checked<Size> {
        match self.plain_number(expression) {
            Some(number) => Ok((number, None)),
            None => {
                let value = self.whole_number(expression)?;
                self.size_of(value, self.syntax[expression].location)
            }
        }
    }

    pub(super) fn size_of(&mut self, it: Typed, at: Location) -> Checked<Size> {
        let index = it.value.as_instruction().map(|index| index as u32);
        self.require(
            index.is_none() || it.ty == TypeId::U32,
            at,
            message::SPECIALIZED_SIZE,
        )?;
        let default = Spelled::plain(it.ty).of(self.default_of(it.value));
        Ok((self.natural_value(default, at)?, index))
    }

    fn default_of(&self, value: Value) -> ConstantId {
        let specialization = |index: usize| self.program.module.specializations[index].default;
        let default = value.as_instruction().map(specialization);
        default
            .or(value.as_constant())
            .expect("a value is one or the other")
    }

    fn add_specialization(&mut self, origin: Origin, default: ConstantId, name: &str) -> Value {
        let all = &mut self.program.module.specializations;
        let known = self
            .specializations
            .indices
            .entry((origin.clone(), default));
        Value::of_instruction(*known.or_insert_with(|| {
            self.program.source_map.name_specialization(all.len(), name);
            all.push(Specialization { origin, default });
            all.len() - 1
        }))
    }
}

/// The fuel that folding uses for an operand or a result. Some operations on wide integers take a
/// step for each bit.
fn folding_cost(types: &Types, ty: TypeId) -> u64 {
    match types.is_scalar_or_vector(ty) {
        true if types.bits(ty) > 64 => u64::from(types.lanes(ty)) * u64::from(types.bits(ty)),
        true => u64::from(types.lanes(ty)),
        false => 1,
    }
}
