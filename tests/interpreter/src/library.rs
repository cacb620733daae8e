//! The functions of floats that the language defines by their code in the maths library.

use spvc_ir::{FunctionId, Math};
use spvc_library::Routine;

use crate::{Number, Scalar, Value, invocation::Invocation, machine::Machine};

/// `None` if the library does not define this operation.
pub(crate) fn apply(name: &str, operands: &[&Number]) -> Option<Number> {
    let scalar = operands[0].scalar();
    // An `f16` goes through the function for `f32`.
    let wider = Scalar::Float(scalar.bits().max(32));
    let convert = |number: &Number, to: Scalar| match number.scalar() == to {
        true => number.clone(),
        false => to.nearest(number.to_f64()),
    };
    let code = Routine::defining(Math::named(name)?)?.for_float(wider.bits() as u16);
    let module = &code.expect("the library is valid").module;
    let arguments = operands.iter().map(|it| Value::from(convert(it, wider)));
    let mut call = Invocation::new(module, FunctionId(0), arguments.collect(), [0; 3], [0; 3]);
    let ran = call.resume(&mut Machine::new(module, Vec::new(), [1; 3], [1; 3]));
    ran.unwrap_or_else(|error| panic!("the library's `{name}` fails on {operands:?}: {error}"));
    Some(convert(call.result?.number(), scalar))
}
