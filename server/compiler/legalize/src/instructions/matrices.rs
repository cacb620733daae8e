//! GLSL's `determinant` and `inverse`, by cofactors, for targets and types that lack them.

use super::Values;
use super::selection::Call;
use crate::Builder;
use spvc_import::{Result, lanes_of};
use spvc_ir::{Op, Type, Value, formula};

/// By column, and then by row.
type Elements = Vec<Vec<Value>>;

pub(super) fn determinant(b: &mut Builder, call: &Call) -> Result<Value> {
    let elements = elements(b, call)?;
    Ok(expand(b, &elements))
}

pub(super) fn inverse(b: &mut Builder, call: &Call) -> Result<Value> {
    let (elements, ty) = (elements(b, call)?, b.ty(call.operands[0]));
    let (size, determinant) = (elements.len(), expand(b, &elements));
    let factor = formula!(b, NativeDiv(1, determinant));
    let column = |column| {
        let element = |row| formula!(b, Mul({ cofactor(b, &elements, row, column) }, factor));
        let lanes: Values = (0..size).map(element).collect();
        b.concatenate(&lanes)
    };
    let columns: Values = (0..size).map(column).collect();
    Ok(b.push(Op::Make, ty, &columns))
}

fn elements(b: &mut Builder, call: &Call) -> Result<Elements> {
    let [matrix] = call.exactly()?;
    let size = match b.types[b.ty(matrix)] {
        Type::Matrix { columns, column } if b.types.lanes(column) == columns => columns,
        _ => return Err(call.wrong_operands()),
    };
    let column = |index| {
        let column = b.extract(matrix, index);
        lanes_of(b, column).to_vec()
    };
    Ok((0..size.into()).map(column).collect())
}

/// Laplace's expansion along the first column.
fn expand(b: &mut Builder, elements: &Elements) -> Value {
    if elements.len() == 1 {
        return elements[0][0];
    }
    let term = |row| {
        formula!(
            b,
            Mul({ elements[0][row] }, { cofactor(b, elements, 0, row) })
        )
    };
    let terms: Values = (0..elements.len()).map(term).collect();
    (terms[1..].iter()).fold(terms[0], |sum, &term| formula!(b, Add(sum, term)))
}

fn cofactor(b: &mut Builder, elements: &Elements, column: usize, row: usize) -> Value {
    let mut rest = elements.clone();
    rest.remove(column);
    rest.iter_mut().for_each(|it| _ = it.remove(row));
    let minor = expand(b, &rest);
    match (column + row) % 2 {
        0 => minor,
        _ => formula!(b, Neg(minor)),
    }
}
