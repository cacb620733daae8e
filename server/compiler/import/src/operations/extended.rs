//! Chooses how an instruction of GLSL.std.450 or OpenCL.std is written, and holds the formulas that
//! the two share.

use super::{glsl, opencl};
use crate::formula::Formula;
use crate::formula::Sign::{Either, Signed, Unsigned};
use crate::importer::{Expression, Importer};
use crate::instruction::Instruction;
use crate::refusal::Result;
use crate::widths::is_of_other_width;
use spvc_ir::TypeId;

pub(super) const SIGN: Formula = (Signed, "sub(cast<$R>(gt($0, 0)), cast<$R>(lt($0, 0)))");
pub(super) const RADIANS: Formula = (Either, "mul($0, 0.017453292519943295)");
pub(super) const DEGREES: Formula = (Either, "mul($0, 57.29577951308232)");
pub(super) const STEP: Formula = (Either, "cast<$R>(not(lt($1, $0)))");
pub(super) const SMOOTHSTEP: Formula = (
    Either,
    "clamp(div(sub($2, $0), sub($1, $0)), 0, 1); mul(mul($a, $a), sub(3, mul(2, $a)))",
);
pub(super) const LENGTH: Formula = (Either, "sqrt($P($0, $0))");
pub(super) const DISTANCE: Formula = (Either, "sub($0, $1); sqrt($P($a, $a))");
pub(super) const ASINH: Formula = (
    Either,
    "abs($0); log(add($a, sqrt(mad($a, $a, 1)))); select(lt($0, 0), neg($b), $b)",
);
pub(super) const ACOSH: Formula = (Either, "log(add($0, sqrt(mad($0, $0, -1))))");
pub(super) const ATANH: Formula = (Either, "mul(0.5, log(div(add(1, $0), sub(1, $0))))");
/// In three steps, since no one power of two spans the whole range.
pub(super) const LDEXP: Formula = (
    Signed,
    "mul(sub(add(zero<$J>(), $B), 1), 3); cast<$I>(clamp(cast<$J>($1), neg($a), $a)); div($b, 3); div(sub($b, $c), 2); \
     mul($0, bitcast<$T>(shl(add($c, $B), $M))); mul($e, bitcast<$T>(shl(add($d, $B), $M))); \
     mul($f, bitcast<$T>(shl(add(sub(sub($b, $c), $d), $B), $M)))",
);

/// Each gives two results, as two formulas. A subnormal is first shifted up to where a normal is.
const FREXP: [Formula; 2] = [
    (
        Unsigned,
        "and(bitcast<$U>($0), $H); shl($a, sub_sat(clz($a), sub(sub($N, $M), 1))); \
         or(or(and($b, sub($L, 1)), shl(sub($B, 1), $M)), xor(bitcast<$U>($0), $a)); \
         select(or(eq($a, 0), ge($a, $E)), $0, bitcast<$T>($c))",
    ),
    (
        Signed,
        "and(bitcast<$U>($0), $H); sub_sat(clz($a), sub(sub($N, $M), 1)); \
         sub(cast<$J>(shr(shl($a, $b), $M)), add(cast<$J>($b), sub($B, 1))); \
         cast<$R>(select(or(eq($a, 0), ge($a, $E)), 0, $c))",
    ),
];
const MODF: [Formula; 2] = [
    (
        Either,
        "select(eq(abs($0), inf), 0, abs(sub($0, trunc($0)))); bitcast<$T>(or(bitcast<$U>($a), and(bitcast<$U>($0), not($H))))",
    ),
    (Either, "trunc($0)"),
];
const FRACT: [Formula; 2] = [
    (
        Either,
        "sub($0, floor($0)); bitcast<$T>(sub(bitcast<$U>(add(zero<$T>(), 1)), 1)); \
         select(eq(abs($0), inf), 0, select(gt($a, $b), $b, $a))",
    ),
    (Either, "floor($0)"),
];
const SINCOS: [Formula; 2] = [(Either, "sin($0)"), (Either, "cos($0)")];

impl<'a> Importer<'_, 'a> {
    pub(super) fn extended(&mut self, whole: &Instruction<'a>) -> Result<String> {
        let (set, (name, it)) = (self.source.set_of(whole), self.source.extended(whole)?);
        if name.starts_with("InterpolateAt") {
            return self.interpolated(&format!("{set}.{name}"), &it);
        }
        let pair = match name {
            "Frexp" | "FrexpStruct" | "frexp" => Some(FREXP),
            "Modf" | "ModfStruct" | "modf" => Some(MODF),
            "fract" => Some(FRACT),
            "sincos" => Some(SINCOS),
            _ => None,
        };
        if let Some(pair) = pair {
            return self.two_results(&it, pair);
        }
        let formula = match self.source.is_kernel {
            true => opencl::formula(name),
            false => glsl::formula(name),
        };
        let ty = self.value_type(it.ty)?;
        let is_integer = match it.operands.first() {
            Some(&first) if !self.source.is_pointer(first) => {
                let first = self.value(first)?.ty;
                self.types.is_int(first)
            }
            _ => false,
        };
        let is_kept = match is_integer {
            // Not every device has these, and their formulas cost no more.
            _ if name.ends_with("3AMD") => false,
            true if is_of_other_width(self.source, whole) => false,
            true => !self.source.is_kernel && self.can_pass_exactly(&it)?,
            // These would mean something else on a wider type.
            false if matches!(name, "Ldexp" | "nextafter" | "bitselect") => {
                self.can_pass_exactly(&it)?
            }
            false => self.is_same_family,
        };
        if self.source.is_kernel
            && let Some(text) = self.opencl_on_lanes(name, &it, ty)?
        {
            return Ok(text);
        }
        match formula.filter(|_| !is_kept) {
            Some(formula) => self.formula_of(formula, it.operands, ty),
            None => self.pass_as(&format!("{set}.{name}"), &it),
        }
    }

    /// An input is interpolated in the width that its variable has on the target.
    fn interpolated(&mut self, name: &str, it: &Instruction) -> Result<String> {
        let (pointer, ty) = (it.word(0)?, self.value_type(it.ty)?);
        let stored = self.type_in_memory(pointer)?;
        if self.types.bits(stored) == 16 {
            refuse!(
                "`{name}` takes no input of 16 bits: give it 32, or compile both stages without \
                 the feature StorageInputOutput16"
            );
        }
        let text = self.pointer(pointer)?;
        let mut operands = vec![Expression {
            text,
            ty: TypeId::VOID,
        }];
        for mut operand in self.values(it.from(1))? {
            if self.types.is_float(operand.ty) {
                let singles = self.types.with_element(operand.ty, TypeId::F32);
                operand = self.cast(&operand, singles);
            }
            operands.push(operand);
        }
        let value = self.named(name, &operands, stored)?;
        Ok(self.cast(&value, ty).text)
    }

    /// The second result goes through a pointer, or with the first into a struct.
    fn two_results(&mut self, it: &Instruction, pair: [Formula; 2]) -> Result<String> {
        let (ty, operand) = (self.value_type(it.ty)?, [self.value(it.word(0)?)?]);
        let pointer = it.operands.get(1).copied();
        let second: TypeId = match pointer {
            Some(pointer) => self.value_type(self.source.pointee(pointer)?)?,
            None => {
                self.part(
                    &Expression {
                        text: String::new(),
                        ty,
                    },
                    1,
                )?
                .ty
            }
        };
        let first = Expression {
            text: self.formula(pair[0], &operand, operand[0].ty)?,
            ty: operand[0].ty,
        };
        let second = Expression {
            text: self.formula(pair[1], &operand, second)?,
            ty: second,
        };
        let Some(pointer) = pointer else {
            return Ok(self.make(ty, &[first, second]).text);
        };
        self.store_through(pointer, &second)?;
        Ok(first.text)
    }
}
