//! The forms of variables that have locations and no layout: a stage's inputs and outputs, and
//! OpenGL's loose uniforms. Numbers that the target cannot have there are widened or split.

use super::form::{Form, Shape};
use foldhash::HashMap;
use spvc_ir::{Traits, Type, TypeId, Types};
use std::rc::Rc;

pub(super) struct LocatedForms {
    /// The traits of the numbers that the target cannot compute with.
    emulated: Traits,
    /// Whether these variables can hold 16-bit numbers, which is independent of `emulated`.
    keeps_16_bits: bool,
    known: HashMap<TypeId, Rc<Form>>,
}

impl LocatedForms {
    pub(super) fn new(emulated: Traits, keeps_16_bits: bool) -> Self {
        Self {
            emulated,
            keeps_16_bits,
            known: HashMap::default(),
        }
    }

    pub(super) fn of(&mut self, types: &mut Types, value: TypeId) -> Rc<Form> {
        if let Some(known) = self.known.get(&value) {
            return known.clone();
        }
        let (memory, shape) = match types[value] {
            Type::Struct(id) => {
                let fields = types.fields(id).to_vec();
                let forms: Vec<_> = fields.iter().map(|it| self.of(types, it.ty)).collect();
                let fields: Vec<_> = forms.iter().map(|it| it.memory).collect();
                let shape = Shape::Fields((0..).zip(forms).collect());
                (types.structure(&fields), shape)
            }
            Type::Array { element, .. } => {
                let form = self.of(types, element);
                (types.array_like(value, form.memory), Shape::Elements(form))
            }
            Type::Matrix { columns, column } => {
                let form = self.of(types, column);
                let column = form.memory;
                let memory = match types.is_float(column) {
                    true => types.intern(Type::Matrix { columns, column }),
                    false => types.array(columns.into(), column),
                };
                (memory, Shape::Elements(form))
            }
            _ => self.numbers(types, value),
        };
        let form = Form::new(memory, value, shape);
        self.known.insert(value, form.clone());
        form
    }

    fn numbers(&self, types: &mut Types, value: TypeId) -> (TypeId, Shape) {
        let (bits, lanes) = (types.bits(value), types.lanes(value));
        let is_kept = match bits {
            16 => self.keeps_16_bits,
            _ => !types.traits(value).intersects(self.emulated),
        };
        match bits {
            // No stage takes a longer vector, so the code generator refuses it.
            _ if is_kept || lanes > 4 => (value, Shape::Same),
            16 if types.is_float(value) => (types.with_element(value, TypeId::F32), Shape::Widened),
            1..32 => {
                let word = types.int(32, types.is_signed(value));
                (types.with_element(value, word), Shape::Widened)
            }
            64 if lanes <= 2 => (types.vector(lanes * 2, TypeId::U32), Shape::Words),
            64 => {
                let half = types.vector(4, TypeId::U32);
                (types.array(2, half), Shape::Words)
            }
            _ => (value, Shape::Same),
        }
    }
}
