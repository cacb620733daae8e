//! Conversions between numbers, with the rounding and saturation that a module may ask for.

use super::expansion::{link, routine};
use super::selection::{Call, Selector};
use crate::Builder;
use rspirv::spirv::{self, FPRoundingMode as Rounding};
use spvc_import::{Result, with_sign};
use spvc_ir::build::ones;
use spvc_ir::{Math, Op, TypeId, Value, formula};

#[cfg(test)]
mod tests;

pub(super) fn is_conversion(op: spirv::Op) -> bool {
    use spirv::Op::*;
    (ConvertFToU..=QuantizeToF16).contains(&op) || matches!(op, SatConvertSToU | SatConvertUToS)
}

pub(super) fn build(
    b: &mut Builder,
    selector: &mut Selector,
    op: spirv::Op,
    call: &Call,
) -> Result<Value> {
    use spirv::Op::*;
    let (from_signed, to_signed) = match op {
        QuantizeToF16 if selector.is_same_family => return selector.pass_through(b, call),
        QuantizeToF16 => return link(b, routine("quantize_to_f16"), call.operands, call),
        ConvertFToS | ConvertSToF | SConvert => (true, true),
        SatConvertSToU => (true, false),
        SatConvertUToS => (false, true),
        _ => (false, false),
    };
    let [value] = call.exactly()?;
    let (types, from, to) = (&b.types, b.ty(value), call.ty);
    let is_number = |ty| types.is_scalar_or_vector(ty) && !types.is_bool(ty);
    if !is_number(from) || !is_number(to) || types.lanes(from) != types.lanes(to) {
        return Err(call.wrong_operands());
    }
    let value = with_sign(b, value, from_signed);
    if b.types.is_float(to) {
        return to_float(b, selector, value, call);
    }
    let bits = b.types.bits(to);
    let element = b.types.int(bits, to_signed);
    let saturates = from_signed != to_signed || call.instruction.saturates;
    let result = match (b.types.is_float(from), saturates) {
        (true, _) => from_float(b, value, element, call.instruction.rounding, saturates),
        (false, true) => saturate(b, value, element),
        (false, false) => value,
    };
    Ok(b.cast(result, b.types.scalar(to)))
}

fn to_float(b: &mut Builder, selector: &Selector, value: Value, call: &Call) -> Result<Value> {
    let (from, to) = (b.bits(value), b.types.bits(call.ty));
    // A conversion that is folded or emulated ignores the entry point's mode.
    let may_ignore_mode = value.as_constant().is_some() || from > 32 || to == 16;
    let by_mode = may_ignore_mode && selector.rounded_toward_zero.contains(&to.into());
    let nearest = b.cast(value, b.types.scalar(call.ty));
    let name = match (call.instruction.rounding).or(by_mode.then_some(Rounding::RTZ)) {
        None | Some(Rounding::RTE) => return Ok(nearest),
        Some(Rounding::RTZ) => "round_toward_zero",
        Some(Rounding::RTP) => "round_toward_positive",
        Some(Rounding::RTN) => "round_toward_negative",
    };
    // One more bit holds a value that has been rounded up, and another holds the sign.
    let exact = match b.types.is_int(b.ty(value)) {
        true => {
            let element = b.types.int(from + 2, true);
            b.cast(value, element)
        }
        false if from < to => return Ok(nearest),
        false => value,
    };
    link(b, routine(name), &[nearest, exact], call)
}

fn from_float(
    b: &mut Builder,
    value: Value,
    element: TypeId,
    rounding: Option<Rounding>,
    saturates: bool,
) -> Value {
    let whole = match rounding {
        Some(Rounding::RTE) => formula!(b, Round(value)),
        Some(Rounding::RTP) => formula!(b, Ceil(value)),
        Some(Rounding::RTN) => formula!(b, Floor(value)),
        None | Some(Rounding::RTZ) => value,
    };
    let cast = match saturates {
        true => Math::Cast,
        false => Math::CastUnchecked,
    };
    let lanes = b.lanes(value);
    let ty = b.types.vector(lanes, element);
    b.push(Op::Math(cast), ty, &[whole])
}

/// Clamps an integer to the range that it shares with the type `element`.
fn saturate(b: &mut Builder, value: Value, element: TypeId) -> Value {
    let (types, both) = (&b.types, [b.ty(value), element]);
    let [from, to] = both.map(|it| types.bits(it) - u16::from(types.is_signed(it)));
    let high = ones(from.min(to));
    let low = match both.iter().all(|it| types.is_signed(*it)) {
        true => !&high,
        false => 0.into(),
    };
    formula!(b, Clamp(value, low, high))
}
