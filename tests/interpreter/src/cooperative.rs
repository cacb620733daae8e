//! Cooperative matrices. A workgroup is one subgroup here, and its invocations take the elements in
//! turn. Where they run out, an invocation holds copies of the first ones, so all hold equally many.

use num_traits::ToPrimitive;
use spvc_ir::{self as ir, Cooperative, Order, TypeId};

use crate::{Error, Number, Type, Value, machine::Machine, math};

/// An operation at which an invocation waits for the others.
pub(crate) struct Meeting {
    pub op: Cooperative,
    pub result: TypeId,
    pub operands: Vec<Value>,
    pub types: Vec<TypeId>,
}

/// A matrix in memory.
struct Place {
    memory: usize,
    start: usize,
    stride: usize,
    element: TypeId,
    order: Order,
    /// By axis: the tensor's size, and where the matrix starts in it.
    window: Option<[[i64; 2]; 2]>,
}

impl Machine<'_> {
    /// Runs an operation that needs only this invocation, which has this index in its workgroup.
    pub(crate) fn alone(&mut self, it: &Meeting, index: usize) -> Result<Value, Error> {
        let result = self.ty(it.result)?;
        match it.op {
            Cooperative::Length => {
                let [rows, columns] = self.matrix_size(it.types[0]);
                Ok(Number::from(
                    (rows * columns)
                        .saturating_sub(index)
                        .div_ceil(self.invocations()) as u32,
                )
                .into())
            }
            Cooperative::MatVec(order) => {
                let (vector, element) =
                    (it.operands[3].list(), self.module.types.scalar(it.types[3]));
                let place = self.place(it, order, element);
                let zero = result.part(0).1.fill(&mut |scalar| scalar.wrap(0));
                let row = |row| {
                    let factors = (0..vector.len()).map(|column| self.read(&place, [row, column]));
                    Ok(sum_of_products(
                        &zero,
                        factors.collect::<Result<Vec<_>, _>>()?.iter().zip(vector),
                    ))
                };
                (0..result.count())
                    .map(row)
                    .collect::<Result<_, _>>()
                    .map(Value::List)
            }
            _ => {
                let element = |slot: usize| {
                    let operands = it.operands.iter().map(|operand| match operand {
                        Value::List(elements) => &elements[slot],
                        scalar => scalar,
                    });
                    math::evaluate(it.op.name(), &Vec::from_iter(operands), &result.part(0).1)
                };
                (0..result.count())
                    .map(element)
                    .collect::<Result<_, _>>()
                    .map(Value::List)
            }
        }
    }

    /// Runs a load, a store or a product, and gives each invocation's result.
    pub(crate) fn together(&mut self, all: &[Meeting]) -> Result<Vec<Option<Value>>, Error> {
        let first = &all[0];
        let ty = *first.types.get(3).unwrap_or(&first.result);
        let ([rows, columns], element) = (self.matrix_size(ty), self.module.types.part(ty, 0).ty);
        let cells = (0..rows).flat_map(|row| (0..columns).map(move |column| [row, column]));
        let at = |position: usize, index: usize| {
            &all[index % all.len()].operands[position].list()[index / all.len()]
        };
        let elements: Vec<_> = match first.op.order() {
            Some(_) if all.iter().any(|it| it.operands[..3] != first.operands[..3]) => {
                return Err(Error::Undefined(
                    "invocations disagree about where a matrix is".to_owned(),
                ));
            }
            Some(order) if first.result == TypeId::VOID => {
                let place = self.place(first, order, element);
                for (index, cell) in cells.enumerate() {
                    if let Some(pointer) = self.pointer(&place, cell) {
                        self.store(&pointer, element, at(3, index))?;
                    }
                }
                return Ok(vec![None; all.len()]);
            }
            Some(order) => {
                let place = self.place(first, order, element);
                cells
                    .map(|cell| self.read(&place, cell))
                    .collect::<Result<_, _>>()?
            }
            None => {
                let depth = self.matrix_size(first.types[0])[1];
                let sum = |[row, column]: [usize; 2]| {
                    let terms =
                        (0..depth).map(|k| (at(0, row * depth + k), at(1, k * columns + column)));
                    sum_of_products(at(2, row * columns + column), terms)
                };
                cells.map(sum).collect()
            }
        };
        let slots = elements.len().div_ceil(all.len());
        let own = |index: usize| {
            (0..slots)
                .map(|slot| elements[(slot * all.len() + index) % elements.len()].clone())
                .collect()
        };
        Ok((0..all.len())
            .map(|index| Some(Value::List(own(index))))
            .collect())
    }

    /// What each invocation holds of a matrix.
    pub(crate) fn matrix_type(&mut self, ty: TypeId) -> Result<Type, Error> {
        let ([rows, columns], element) = (self.matrix_size(ty), self.module.types.part(ty, 0).ty);
        Ok(Type::array(
            (rows * columns).div_ceil(self.invocations()),
            self.ty(element)?,
        ))
    }

    fn matrix_size(&self, ty: TypeId) -> [usize; 2] {
        let matrix = self
            .module
            .types
            .coop_matrix(ty)
            .expect("a cooperative matrix");
        [0, 1]
            .map(|axis| self.specialized(matrix.size[axis].into(), matrix.size_from[axis]) as usize)
    }

    fn place(&self, it: &Meeting, order: Order, element: TypeId) -> Place {
        let (_, array) = self.module.types.target_of(it.types[0]).expect("a pointer");
        let (ir::Type::Array { stride: unit, .. } | ir::Type::RuntimeArray { stride: unit, .. }) =
            self.module.types[array]
        else {
            unreachable!("a matrix lies in an array");
        };
        let numbers = it.operands[1..3].iter().flat_map(Value::numbers);
        let (start, stride, window) = match numbers
            .filter_map(|it| it.value().to_i64())
            .collect::<Vec<_>>()[..]
        {
            [start, rows, columns, stride, row, column] => {
                (start, stride, Some([[rows, row], [columns, column]]))
            }
            [start, stride] => (start, stride, None),
            _ => unreachable!("a stride or a tensor_layout"),
        };
        let ((memory, offset), unit) = (it.operands[0].address(), unit as usize);
        Place {
            memory,
            start: offset + start as usize * unit,
            stride: stride as usize * unit,
            element,
            order,
            window,
        }
    }

    /// `None` outside the tensor.
    fn pointer(&self, place: &Place, mut cell: [usize; 2]) -> Option<Value> {
        for (index, [size, origin]) in cell.iter_mut().zip(place.window.into_iter().flatten()) {
            *index = Some(*index as i64 + origin).filter(|it| (0..size).contains(it))? as usize;
        }
        let [line, along] = if place.order == Order::RowMajor {
            cell
        } else {
            [cell[1], cell[0]]
        };
        let offset = place.start
            + line * place.stride
            + along * self.module.types.size(place.element) as usize;
        Some(Value::Pointer {
            memory: place.memory,
            offset,
        })
    }

    fn read(&mut self, place: &Place, cell: [usize; 2]) -> Result<Value, Error> {
        match self.pointer(place, cell) {
            Some(pointer) => self.load(&pointer, place.element),
            None => Ok(self.ty(place.element)?.fill(&mut |scalar| scalar.wrap(0))),
        }
    }
}

/// Floats add up in an `f64`, which is one of the results that the bound allows.
fn sum_of_products<'v>(
    first: &Value,
    terms: impl Iterator<Item = (&'v Value, &'v Value)>,
) -> Value {
    let (first, terms) = (first.number(), terms.map(|(x, y)| (x.number(), y.number())));
    Value::from(match first.scalar() {
        float if float.is_float() => {
            float.nearest(terms.fold(first.to_f64(), |sum, (x, y)| sum + x.to_f64() * y.to_f64()))
        }
        integer => integer.wrap(terms.fold(first.value().clone(), |sum, (x, y)| {
            sum + x.value() * y.value()
        })),
    })
}
