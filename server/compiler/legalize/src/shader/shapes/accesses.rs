//! Rewrites the access chains, loads and stores of memory whose type is not that of its value.

use super::form::{Direction, Form, Shape};
use crate::Builder;
use crate::shader::references::{copy_retyped, extract_dynamic};
use spvc_import::{Refusal, Result};
use spvc_ir::build::Context;
use spvc_ir::rewrite::Step;
use spvc_ir::{Op, TypeId, Value};
use std::rc::Rc;

/// What a pointer, resource or array of resources leads to.
#[derive(Clone)]
pub(super) struct Referent {
    form: Rc<Form>,
    /// A column of [`Shape::Rows`] and a lane of [`Shape::Words`] have no address. For those, the
    /// pointer is to the whole matrix or vector, and this is the index in it.
    part: Option<Value>,
}

impl Referent {
    /// `None` if accesses need no conversion.
    pub(super) fn of(form: &Rc<Form>) -> Option<Self> {
        let form = (!form.is_same()).then(|| form.clone())?;
        Some(Self { form, part: None })
    }

    pub(super) fn has_address(&self) -> bool {
        self.part.is_none()
    }

    /// Builds an instruction whose first operand leads here. Also gives its result's referent.
    pub(super) fn access(&self, b: &mut Builder, step: &Step) -> Result<(Value, Option<Self>)> {
        let pointer = step.operands[0];
        Ok(match (step.op, &self.form.shape) {
            (Op::Descriptor | Op::Contents, _) => (copy_retyped(b, step), Some(self.clone())),
            (Op::Field(index), Shape::Fields(fields)) => {
                let (position, form) = &fields[index as usize];
                (b.field(pointer, *position), Self::of(form))
            }
            (Op::Element, _) => self.element(b, pointer, step.operands[1]),
            (Op::Load, _) => (self.load(b, pointer), None),
            (Op::Store, _) => (self.store(b, pointer, step.operands[1]), None),
            _ if self.has_address() => (step.copy(b), None),
            _ => return Err(no_address(b)),
        })
    }

    fn element(&self, b: &mut Builder, pointer: Value, index: Value) -> (Value, Option<Self>) {
        match (&self.form.shape, self.part) {
            (Shape::Rows, Some(column)) => (matrix_element(b, pointer, index, column), None),
            (Shape::Rows | Shape::Words, _) => {
                let (form, part) = (self.form.clone(), Some(index));
                (pointer, Some(Self { form, part }))
            }
            (Shape::Elements(element), _) => (b.element(pointer, index), Self::of(element)),
            _ => {
                let [memory, value] =
                    [self.form.memory, self.form.value].map(|it| b.types().scalar(it));
                let lane = Form::new(memory, value, Shape::Widened);
                (b.element(pointer, index), Self::of(&lane))
            }
        }
    }

    fn load(&self, b: &mut Builder, pointer: Value) -> Value {
        let Some(index) = self.part else {
            return self.load_whole(b, pointer);
        };
        if let Shape::Words = self.form.shape {
            let vector = self.load_whole(b, pointer);
            return extract_dynamic(b, vector, index);
        }
        let ty = b.types().part(self.form.value, 0).ty;
        let lanes = column_elements(b, pointer, index, ty);
        let lanes: Vec<_> = lanes.into_iter().map(|it| b.load(it)).collect();
        b.push(Op::Make, ty, &lanes)
    }

    fn store(&self, b: &mut Builder, pointer: Value, mut value: Value) -> Value {
        match (&self.form.shape, self.part) {
            (Shape::Rows, Some(column)) => {
                for (row, place) in (0..).zip(column_elements(b, pointer, column, b.ty(value))) {
                    let lane = b.extract(value, row);
                    b.store(place, lane);
                }
                // Nothing uses the result of a store.
                return pointer;
            }
            (_, Some(lane)) => {
                let vector = self.load_whole(b, pointer);
                let copy = b.variable(vector);
                let place = b.element(copy, lane);
                b.store(place, value);
                value = b.load(copy);
            }
            _ => {}
        }
        let stored = self.form.convert(b, value, Direction::ToMemory);
        b.store(pointer, stored)
    }

    fn load_whole(&self, b: &mut Builder, pointer: Value) -> Value {
        let loaded = b.load(pointer);
        self.form.convert(b, loaded, Direction::FromMemory)
    }
}

pub(super) fn no_address(b: &Builder) -> Refusal {
    let message = "a pointer is taken to part of a row-major matrix or of an emulated vector";
    Refusal::at(b.site, message)
}

fn matrix_element(b: &mut Builder, rows: Value, row: Value, column: Value) -> Value {
    let row = b.element(rows, row);
    b.element(row, column)
}

/// A pointer to each lane of one column of a row-major matrix. `ty` is the column's type.
fn column_elements(b: &mut Builder, rows: Value, column: Value, ty: TypeId) -> Vec<Value> {
    let count = b.types().lanes(ty).into();
    let element = |row| {
        let row = b.word(row);
        matrix_element(b, rows, row, column)
    };
    (0..count).map(element).collect()
}
