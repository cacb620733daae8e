//! Conversions between numbers, with the rounding and saturation that a module may ask for.

use crate::formula::Sign::{self, Either, Signed, Unsigned};
use crate::importer::{Expression, Importer};
use crate::instruction::Instruction;
use crate::refusal::Result;
use rspirv::spirv::{Decoration, Op};
use spvc_ir::TypeId;

pub(crate) use rspirv::spirv::FPRoundingMode as Rounding;

impl Importer<'_, '_> {
    pub(super) fn conversion(&mut self, it: &Instruction) -> Result<Option<String>> {
        let (from_signed, to_signed) = match it.op {
            Op::ConvertFToU | Op::ConvertUToF | Op::UConvert | Op::FConvert => (false, false),
            Op::ConvertFToS | Op::ConvertSToF | Op::SConvert => (true, true),
            Op::SatConvertSToU => (true, false),
            Op::SatConvertUToS => (false, true),
            Op::QuantizeToF16 if !self.is_same_family => return self.quantized(it).map(Some),
            _ => return Ok(None),
        };
        let (ty, value) = (self.value_type(it.ty)?, self.value(it.word(0)?)?);
        let value = self.with_sign(&value, from_signed);
        let rounding = self
            .source
            .decoration(it.id, None, Decoration::FPRoundingMode)
            .and_then(Rounding::from_u32);
        // KIR rounds these to nearest by itself, whatever the entry point's mode.
        let (from, to) = (self.types.bits(value.ty), self.types.bits(ty));
        let truncates = (from > 32 || to == 16) && self.shader.truncated.contains(&to.into());
        let rounding = rounding.or(truncates.then_some(Rounding::RTZ));
        let saturates =
            from_signed != to_signed || self.source.has(it.id, Decoration::SaturatedConversion);
        let sign = if to_signed { Signed } else { Unsigned };
        match (self.types.is_float(value.ty), self.types.is_float(ty)) {
            (_, true) => self.rounded(&value, ty, rounding),
            (true, _) => self.truncated(value, (sign, ty), rounding, saturates),
            _ if saturates => Ok(self.saturated(&value, ty, to_signed)),
            _ => Ok(self.cast(&value, ty).text),
        }
        .map(Some)
    }

    /// To a float: the nearest, and then its neighbour if that lies on the wrong side.
    pub(crate) fn rounded(
        &mut self,
        value: &Expression,
        ty: TypeId,
        rounding: Option<Rounding>,
    ) -> Result<String> {
        let nearest = self.cast(value, ty);
        let steps = match rounding {
            None | Some(Rounding::RTE) => return Ok(nearest.text),
            Some(Rounding::RTZ) => {
                "bitcast<$R>(sub(bitcast<$U>($0), cast<$U>(gt(abs($1), abs($2)))))"
            }
            Some(Rounding::RTP) => {
                "bitcast<$I>($0); cast<$I>(lt($1, $2)); bitcast<$R>(select(lt($a, 0), sub($a, $b), add($a, $b)))"
            }
            Some(Rounding::RTN) => {
                "bitcast<$I>($0); cast<$I>(gt($1, $2)); bitcast<$R>(select(lt($a, 0), add($a, $b), sub($a, $b)))"
            }
        };
        // A type that holds both the value and its nearest float exactly.
        let bits = self.types.bits(value.ty);
        let exact = match self.types.is_int(value.ty) {
            true => self.integers_like(value.ty, bits + 2, true),
            false if bits < self.types.bits(ty) => return Ok(nearest.text),
            false => value.ty,
        };
        let nearest = Expression {
            text: self.bind(&nearest.text),
            ty,
        };
        let (back, value) = (self.cast(&nearest, exact), self.cast(value, exact));
        self.formula((Signed, steps), &[nearest, back, value], ty)
    }

    fn truncated(
        &mut self,
        mut value: Expression,
        (sign, ty): (Sign, TypeId),
        rounding: Option<Rounding>,
        saturates: bool,
    ) -> Result<String> {
        value.text = match rounding {
            Some(Rounding::RTE) => format!("round({})", value.text),
            Some(Rounding::RTP) => format!("ceil({})", value.text),
            Some(Rounding::RTN) => format!("floor({})", value.text),
            None | Some(Rounding::RTZ) => value.text,
        };
        let steps = if saturates {
            "cast<$R>($0)"
        } else {
            "cast_unchecked<$R>($0)"
        };
        self.formula((sign, steps), &[value], ty)
    }

    fn saturated(&mut self, value: &Expression, ty: TypeId, to_signed: bool) -> String {
        let greatest = |bits: u16, signed: bool| (1_i128 << (bits.max(1) - u16::from(signed))) - 1;
        let least = |bits, signed| if signed { !greatest(bits, signed) } else { 0 };
        let (from, to) = (
            (self.types.bits(value.ty), self.types.is_signed(value.ty)),
            self.types.bits(ty),
        );
        let low = least(from.0, from.1).max(least(to, to_signed));
        let high = greatest(from.0, from.1).min(greatest(to, to_signed));
        format!(
            "cast<{}>(clamp({}, {low}, {high}))",
            self.spell(ty),
            value.text
        )
    }

    fn quantized(&mut self, it: &Instruction) -> Result<String> {
        let (value, half) = (self.value(it.word(0)?)?, self.types.float(16));
        let halves = self.types.with_element(value.ty, half);
        let narrow = self.cast(&value, halves);
        let steps = "cast<$R>($0); select(lt(abs($a), 0x1p-14), mul($a, 0), $a)";
        self.formula((Either, steps), &[narrow], value.ty)
    }
}
