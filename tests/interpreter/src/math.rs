//! The operations of the language's table, on scalars, vectors and matrices.

use num_bigint::BigInt;

use crate::{Error, Number, Scalar, Type, Value, float, integer};

/// Applies the operation that KIR spells `name`. The operands must have the types that it takes.
pub fn evaluate(name: &str, operands: &[&Value], result: &Type) -> Result<Value, Error> {
    // The exact operation is one of the results that a device may give.
    let name = name.trim_start_matches("native_");
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    if let Some(name) = name.strip_prefix("reduce_") {
        return reduce(name, a.list().to_vec());
    }
    match (name, a, result) {
        ("select", Value::Number(condition), _) => {
            Ok(operands[if condition.is_true() { 1 } else { 2 }].clone())
        }
        ("splat", ..) => Ok(result.fill(&mut |_| a.number().clone())),
        ("bitcast", ..) => Ok(bitcast(a, result)),
        ("dot", ..) => dot(a, b),
        ("cross", ..) => cross(a.list(), b.list()),
        ("transpose", ..) => Ok(transpose(a)),
        ("matmul", ..) => matmul(a, b),
        // These give a struct of two vectors, not a vector of structs.
        (_, Value::List(_), Type::Struct(_)) => Ok(transpose(&by_lane(name, operands, result)?)),
        (_, Value::List(_), _) => by_lane(name, operands, &result.part(0).1),
        ("cast" | "cast_unchecked", _, &Type::Scalar(to)) => {
            cast(a.number(), to, name == "cast").map(Value::from)
        }
        _ => on_scalars(name, operands),
    }
}

/// An operation whose operands' types decide its result's.
pub(crate) fn on_scalars(name: &str, operands: &[&Value]) -> Result<Value, Error> {
    let numbers: Vec<_> = operands.iter().map(|operand| operand.number()).collect();
    if numbers[0].scalar().is_float() {
        float::apply(name, &numbers)
            .map(Value::from)
            .ok_or_else(|| Error::Unsupported(format!("`{name}` on floats")))
    } else {
        integer::apply(name, &numbers)
    }
}

fn by_lane(name: &str, operands: &[&Value], result: &Type) -> Result<Value, Error> {
    let lane = |index: usize| {
        evaluate(
            name,
            &operands
                .iter()
                .map(|operand| &operand.list()[index])
                .collect::<Vec<_>>(),
            result,
        )
    };
    (0..operands[0].list().len())
        .map(lane)
        .collect::<Result<_, _>>()
        .map(Value::List)
}

fn cast(number: &Number, to: Scalar, is_checked: bool) -> Result<Number, Error> {
    Ok(match (number.scalar().is_float(), to.is_float()) {
        (false, false) => to.wrap(number.value().clone()),
        (false, true) => to.round(number.value(), 0),
        (true, true) => to.nearest(number.to_f64()),
        (true, false) => {
            let value = number.to_f64();
            let whole = match value {
                _ if value.is_nan() => BigInt::ZERO,
                f64::INFINITY => to.highest(),
                f64::NEG_INFINITY => to.lowest(),
                _ => float::truncate(value),
            };
            let result = to.saturate(whole.clone());
            if !is_checked && (!value.is_finite() || *result.value() != whole) {
                return Err(Error::open_case("cast_unchecked", &[number]));
            }
            result
        }
    })
}

fn bitcast(value: &Value, result: &Type) -> Value {
    let lanes = value.numbers().into_iter().rev();
    let mut bits = lanes.fold(BigInt::ZERO, |bits, lane| {
        bits << lane.scalar().bits() | lane.pattern()
    });
    result.fill(&mut |scalar| {
        let lane = scalar.wrap(bits.clone());
        bits >>= scalar.bits();
        lane
    })
}

fn reduce(name: &str, mut lanes: Vec<Value>) -> Result<Value, Error> {
    let first = lanes.remove(0);
    lanes
        .iter()
        .try_fold(first, |so_far, lane| on_scalars(name, &[&so_far, lane]))
}

fn dot(a: &Value, b: &Value) -> Result<Value, Error> {
    let products = a
        .list()
        .iter()
        .zip(b.list())
        .map(|(a, b)| on_scalars("mul", &[a, b]));
    reduce("add", products.collect::<Result<_, _>>()?)
}

fn cross(a: &[Value], b: &[Value]) -> Result<Value, Error> {
    let product = |i: usize, j: usize| on_scalars("mul", &[&a[i % 3], &b[j % 3]]);
    let lane = |i: usize| on_scalars("sub", &[&product(i + 1, i + 2)?, &product(i + 2, i + 1)?]);
    (0..3).map(lane).collect::<Result<_, _>>().map(Value::List)
}

fn transpose(matrix: &Value) -> Value {
    let row = |index: usize| {
        Value::List(
            matrix
                .list()
                .iter()
                .map(|column| column.list()[index].clone())
                .collect(),
        )
    };
    Value::List((0..matrix.list()[0].list().len()).map(row).collect())
}

fn matmul(a: &Value, b: &Value) -> Result<Value, Error> {
    let is_matrix = |value: &Value| matches!(value.list()[0], Value::List(_));
    let parts: Result<_, _> = match (is_matrix(a), is_matrix(b)) {
        (false, false) => return dot(a, b),
        (_, true) => b.list().iter().map(|column| matmul(a, column)).collect(),
        (true, false) => transpose(a).list().iter().map(|row| dot(row, b)).collect(),
    };
    parts.map(Value::List)
}
