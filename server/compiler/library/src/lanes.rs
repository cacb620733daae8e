//! Calls a function of one `f32` or `f64` for each lane of any floats.

use crate::LinkError;
use smallvec::SmallVec;
use spvc_ir::build::{Builder, Context};
use spvc_ir::{Type, TypeId, Value};

type Values = SmallVec<[Value; 4]>;

/// `ty` is the type of the floats. A scalar argument goes to every lane. If `call` gives pairs, the result
/// is a pair of vectors.
pub(crate) fn each<C: Context>(
    b: &mut Builder<'_, C>,
    ty: TypeId,
    arguments: &[Value],
    mut call: impl FnMut(&mut Builder<'_, C>, &[Value]) -> Result<Value, LinkError>,
) -> Result<Value, LinkError> {
    let (types, count, element) = (b.types(), b.types().lanes(ty), b.types().scalar(ty));
    let fits =
        |it: &Value| types.is_scalar_or_vector(b.ty(*it)) && [1, count].contains(&b.lanes(*it));
    if !arguments.iter().all(fits) {
        return Err(LinkError::WrongOperands);
    }
    let is_half = types.bits(ty) == 16;
    let mut results = Values::new();
    for lane in 0..count.into() {
        let argument = |whole: &Value| match b.extract(*whole, lane) {
            half if is_half && b.ty(half) == element => b.cast(half, TypeId::F32),
            other => other,
        };
        let arguments: Values = arguments.iter().map(argument).collect();
        results.push(call(b, &arguments)?);
    }
    let join = |b: &mut Builder<'_, C>, lanes: &[Value]| match b.concatenate(lanes) {
        floats if b.types().is_float(b.ty(floats)) => b.cast(floats, element),
        other => other,
    };
    if !matches!(b.types()[b.ty(results[0])], Type::Struct(_)) {
        return Ok(join(b, &results));
    }
    let (firsts, seconds): (Values, Values) = results.iter().map(|it| b.unpair(*it)).unzip();
    let (first, second) = (join(b, &firsts), join(b, &seconds));
    Ok(b.pair(first, second))
}
