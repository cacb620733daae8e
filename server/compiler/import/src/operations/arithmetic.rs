//! The core instructions on numbers. What SPIR-V leaves undefined is left unchecked.

use crate::formula::Formula;
use crate::formula::Sign::{Either, Signed, Unsigned};
use crate::importer::Importer;
use crate::instruction::Instruction;
use crate::refusal::Result;
use crate::widths::is_of_other_width;
use rspirv::spirv::{Capability, Op};

impl Importer<'_, '_> {
    pub(super) fn arithmetic(&mut self, it: &Instruction) -> Result<Option<String>> {
        if (Op::SDot..=Op::SUDotAccSat).contains(&it.op) {
            return self.integer_dot(it);
        }
        let formula = match (single(it.op), composed(it.op)) {
            (Some(formula), _) => formula,
            (_, Some(formula))
                if !self.can_pass_exactly(it)? || is_of_other_width(self.source, it) =>
            {
                formula
            }
            _ => return Ok(None),
        };
        let ty = self.value_type(it.ty)?;
        self.formula_of(formula, it.operands, ty).map(Some)
    }

    fn integer_dot(&mut self, it: &Instruction) -> Result<Option<String>> {
        let (ty, mut factors) = (
            self.value_type(it.ty)?,
            self.values(&[it.word(0)?, it.word(1)?])?,
        );
        let is_packed = self.types.lanes(factors[0].ty) == 1;
        let input = if is_packed {
            Capability::DotProductInput4x8BitPacked
        } else {
            Capability::DotProductInputAll
        };
        if self.target.has(Capability::DotProduct)
            && self.target.has(input)
            && self.can_pass_exactly(it)?
        {
            return Ok(None);
        }
        let signs = match it.op {
            Op::SDot | Op::SDotAccSat => [true, true],
            Op::UDot | Op::UDotAccSat => [false, false],
            _ => [true, false],
        };
        for (factor, signed) in factors.iter_mut().zip(signs) {
            if is_packed {
                let byte = self.types.int(8, signed);
                let bytes = self.types.vector(4, byte);
                *factor = self.bitcast(factor, bytes);
            }
            let (narrow, wide) = (
                self.with_sign(factor, signed),
                self.integers_like(factor.ty, self.types.bits(ty), signs[0]),
            );
            *factor = self.cast(&narrow, wide);
        }
        let steps = if it.op < Op::SDotAccSat {
            "reduce_add(mul($0, $1))"
        } else {
            factors.push(self.value(it.word(2)?)?);
            "add_sat(reduce_add(mul($0, $1)), $2)"
        };
        self.formula(
            (if signs[0] { Signed } else { Unsigned }, steps),
            &factors,
            ty,
        )
        .map(Some)
    }
}

/// What KIR does as well as SPIR-V.
pub(crate) fn single(op: Op) -> Option<Formula> {
    use Op::*;
    Some(match op {
        CopyObject | CopyLogical | ExpectKHR => (Either, "$0"),
        Bitcast => (Either, "bitcast<$R>($0)"),
        SNegate | FNegate => (Either, "neg($0)"),
        IAdd | FAdd => (Either, "add($0, $1)"),
        ISub | FSub => (Either, "sub($0, $1)"),
        IMul | FMul => (Either, "mul($0, $1)"),
        FDiv => (Either, "div($0, $1)"),
        UDiv => (Unsigned, "div_unchecked($0, $1)"),
        SDiv => (Signed, "div_unchecked($0, $1)"),
        UMod => (Unsigned, "rem_unchecked($0, $1)"),
        SRem => (Signed, "rem_unchecked($0, $1)"),
        SMod => (Signed, "mod_unchecked($0, $1)"),
        VectorTimesScalar => (Either, "mul($0, $V($1))"),
        VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix => (Either, "matmul($0, $1)"),
        Transpose => (Either, "transpose($0)"),
        Dot => (Either, "dot($0, $1)"),
        ShiftLeftLogical => (Either, "shl_unchecked($0, cast<$W>($1))"),
        ShiftRightLogical => (Unsigned, "shr_unchecked($0, cast<$W>($1))"),
        ShiftRightArithmetic => (Signed, "shr_unchecked($0, cast<$W>($1))"),
        BitwiseOr | LogicalOr => (Either, "or($0, $1)"),
        BitwiseAnd | LogicalAnd => (Either, "and($0, $1)"),
        BitwiseXor => (Either, "xor($0, $1)"),
        Not | LogicalNot => (Either, "not($0)"),
        Select => (Either, "select($0, $1, $2)"),
        IEqual | LogicalEqual | FOrdEqual => (Either, "eq($0, $1)"),
        INotEqual | LogicalNotEqual | FUnordNotEqual => (Either, "ne($0, $1)"),
        ULessThan | FOrdLessThan => (Unsigned, "lt($0, $1)"),
        ULessThanEqual | FOrdLessThanEqual => (Unsigned, "le($0, $1)"),
        UGreaterThan | FOrdGreaterThan => (Unsigned, "gt($0, $1)"),
        UGreaterThanEqual | FOrdGreaterThanEqual => (Unsigned, "ge($0, $1)"),
        SLessThan => (Signed, "lt($0, $1)"),
        SLessThanEqual => (Signed, "le($0, $1)"),
        SGreaterThan => (Signed, "gt($0, $1)"),
        SGreaterThanEqual => (Signed, "ge($0, $1)"),
        _ => return None,
    })
}

/// What is better left as it is, where it can be.
fn composed(op: Op) -> Option<Formula> {
    use Op::*;
    Some(match op {
        FRem => (Either, "rem($0, $1)"),
        FMod => (Either, "mod($0, $1)"),
        IAddCarry => (
            Unsigned,
            "add_overflow($0, $1); make<$R>(cast<$O>($a.value), cast<$O>($a.overflow))",
        ),
        ISubBorrow => (
            Unsigned,
            "sub_overflow($0, $1); make<$R>(cast<$O>($a.value), cast<$O>($a.overflow))",
        ),
        UMulExtended => (
            Unsigned,
            "make<$R>(cast<$O>(mul($0, $1)), cast<$O>(mul_hi($0, $1)))",
        ),
        SMulExtended => (
            Signed,
            "make<$R>(cast<$O>(mul($0, $1)), cast<$O>(mul_hi($0, $1)))",
        ),
        Any => (Either, "reduce_or($0)"),
        All => (Either, "reduce_and($0)"),
        BitCount => (Unsigned, "cast<$R>(popcount($0))"),
        BitReverse => (Either, "bit_reverse($0)"),
        BitFieldInsert => (
            Either,
            "$A(cast<u32>($2)); shl(not(shl(not(zero<$T>()), $A(cast<u32>($3)))), $a); or(and($0, not($b)), and(shl($1, $a), $b))",
        ),
        BitFieldUExtract | BitFieldSExtract => (
            if op == BitFieldSExtract {
                Signed
            } else {
                Unsigned
            },
            "sub($N, $A(cast<u32>($2))); select(eq($2, 0), 0, shr(shl($0, sub($a, $A(cast<u32>($1)))), $a))",
        ),
        FOrdNotEqual | LessOrGreater => (Either, "or(lt($0, $1), gt($0, $1))"),
        FUnordEqual => (Either, "not(or(lt($0, $1), gt($0, $1)))"),
        FUnordLessThan => (Either, "not(ge($0, $1))"),
        FUnordLessThanEqual => (Either, "not(gt($0, $1))"),
        FUnordGreaterThan => (Either, "not(le($0, $1))"),
        FUnordGreaterThanEqual => (Either, "not(lt($0, $1))"),
        Ordered => (
            Either,
            "le(max(and(bitcast<$U>($0), $H), and(bitcast<$U>($1), $H)), $E)",
        ),
        Unordered => (
            Either,
            "gt(max(and(bitcast<$U>($0), $H), and(bitcast<$U>($1), $H)), $E)",
        ),
        IsNan => (Either, "gt(and(bitcast<$U>($0), $H), $E)"),
        IsInf => (Either, "eq(and(bitcast<$U>($0), $H), $E)"),
        IsFinite => (Either, "lt(and(bitcast<$U>($0), $H), $E)"),
        IsNormal => (
            Either,
            "and(bitcast<$U>($0), $H); and(ge($a, $L), lt($a, $E))",
        ),
        SignBitSet => (Either, "lt(bitcast<$I>($0), 0)"),
        _ => return None,
    })
}
