//! Operations written as KIR text with holes in it.
//!
//! A formula is a list of steps with `; ` between them. The last is the result, and the others are
//! `$a`, `$b` and so on. `$0`, `$1` and so on are the operands. The rest go by the first operand:
//!
//! | | |
//! |---|---|
//! | `$R` | the result's type |
//! | `$T`, `$O` | the operand's type, and what it was before it was given a sign |
//! | `$U`, `$I`, `$D` | unsigned and signed lanes as wide, and lanes twice as wide |
//! | `$W`, `$J`, `$F` | lanes of `u32`, `i32` and `f32` |
//! | `$V`, `$A` | what turns a scalar into a `$T`, and into a `$W` |
//! | `$P` | `dot`, or for a scalar `mul` |
//! | `$N`, `$H` | the count of bits, and all of them but the highest |
//! | `$M`, `$B`, `$E`, `$L` | of a float: the bits of fraction, the bias, and the patterns of infinity and of the least normal |

use crate::importer::{Expression, Importer};
use crate::instruction::Id;
use crate::refusal::{Refusal, Result};
use spvc_ir::TypeId;
use std::fmt::Write;

/// How a formula reads integers. SPIR-V's operations have signs, where KIR's types do.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sign {
    Signed,
    Unsigned,
    /// It makes no difference, so long as all agree.
    Either,
}

pub(crate) type Formula = (Sign, &'static str);

impl Importer<'_, '_> {
    pub(crate) fn formula_of(
        &mut self,
        formula: Formula,
        operands: &[Id],
        result: TypeId,
    ) -> Result<String> {
        let operands = self.values(operands)?;
        self.formula(formula, &operands, result)
    }

    pub(crate) fn formula(
        &mut self,
        (sign, steps): Formula,
        operands: &[Expression],
        result: TypeId,
    ) -> Result<String> {
        let too_few = || Refusal::malformed("an instruction lacks an operand");
        let original = operands.first().ok_or_else(too_few)?.ty;
        let signed = match sign {
            Sign::Either => self.types.is_signed(if self.types.is_int(result) {
                result
            } else {
                original
            }),
            _ => sign == Sign::Signed,
        };
        let operands: Vec<_> = operands
            .iter()
            .map(|it| self.with_sign(it, signed))
            .collect();
        let ty = self.signed_as(result, signed);
        let (mut earlier, mut text) = (Vec::new(), String::new());
        for (index, step) in steps.split("; ").enumerate() {
            if index > 0 {
                earlier.push(self.bind(&std::mem::take(&mut text)));
            }
            let mut pieces = step.split('$');
            text.push_str(pieces.next().unwrap_or_default());
            for piece in pieces {
                match piece.as_bytes()[0] {
                    digit @ b'0'..=b'9' => text.push_str(
                        &operands
                            .get(usize::from(digit - b'0'))
                            .ok_or_else(too_few)?
                            .text,
                    ),
                    letter @ b'a'..=b'z' => text.push_str(&earlier[usize::from(letter - b'a')]),
                    b'R' => text.push_str(&self.spell(ty)),
                    b'O' => text.push_str(&self.spell(original)),
                    other => self.fill(&mut text, other, operands[0].ty),
                }
                text.push_str(&piece[1..]);
            }
        }
        Ok(self.cast(&Expression { text, ty }, result).text)
    }

    /// Integers with this sign and the same bits; anything else as it is.
    pub(crate) fn with_sign(&mut self, value: &Expression, signed: bool) -> Expression {
        let ty = self.signed_as(value.ty, signed);
        self.cast(value, ty)
    }

    pub(crate) fn cast(&mut self, value: &Expression, ty: TypeId) -> Expression {
        self.converted("cast", value, ty)
    }

    pub(crate) fn bitcast(&mut self, value: &Expression, ty: TypeId) -> Expression {
        self.converted("bitcast", value, ty)
    }

    fn converted(&mut self, how: &str, value: &Expression, ty: TypeId) -> Expression {
        let text = match value.ty == ty {
            true => value.text.clone(),
            false => format!("{how}<{}>({})", self.spell(ty), value.text),
        };
        Expression { text, ty }
    }

    fn signed_as(&mut self, ty: TypeId, signed: bool) -> TypeId {
        match self.types.is_int(ty) && self.types.is_signed(ty) != signed {
            true => self.integers_like(ty, self.types.bits(ty), signed),
            false => ty,
        }
    }

    fn fill(&mut self, text: &mut String, hole: u8, first: TypeId) {
        let (bits, is_vector) = (self.types.bits(first).max(1), self.types.lanes(first) > 1);
        let (fraction, bias) = match bits {
            16 => (10, 15),
            64 => (52, 1023),
            _ => (23, 127_u64),
        };
        let ty = match hole {
            b'U' | b'I' => self.integers_like(first, bits, hole == b'I'),
            b'D' => self.integers_like(first, bits * 2, self.types.is_signed(first)),
            b'W' | b'A' | b'J' => self.integers_like(first, 32, hole == b'J'),
            b'F' => self.types.with_element(first, TypeId::F32),
            _ => first,
        };
        let _ = match hole {
            b'V' | b'A' => write!(
                text,
                "{}<{}>",
                if is_vector { "splat" } else { "cast" },
                self.spell(ty)
            ),
            b'P' => write!(text, "{}", if is_vector { "dot" } else { "mul" }),
            b'N' => write!(text, "{bits}"),
            b'H' => write!(text, "{:#x}", (1_u128 << (bits.min(128) - 1)) - 1),
            b'M' => write!(text, "{fraction}"),
            b'B' => write!(text, "{bias}"),
            b'E' => write!(text, "{:#x}", (bias * 2 + 1) << fraction),
            b'L' => write!(text, "{:#x}", 1_u64 << fraction),
            _ => write!(text, "{}", self.spell(ty)),
        };
    }
}
