//! The scalar and vector types of a module that is being changed, and their constants.

use rspirv::{
    dr::Operand,
    spirv::{Op, Word},
};

use super::Editor;
use crate::{Number, NumberKind};

impl Editor {
    pub fn number(&self, ty: Word) -> Option<Number> {
        use Operand::{IdRef, LiteralBit32};
        let (kind, bits) = match self.declaration(ty)? {
            (Op::TypeBool, _) => (NumberKind::Bool, 1),
            (Op::TypeInt, &[LiteralBit32(bits), LiteralBit32(0)]) => (NumberKind::Unsigned, bits),
            (Op::TypeInt, &[LiteralBit32(bits), _]) => (NumberKind::Signed, bits),
            (Op::TypeFloat, &[LiteralBit32(bits), ..]) => (NumberKind::Float, bits),
            (Op::TypeVector, &[IdRef(element), LiteralBit32(lanes)]) => {
                return self.number(element).map(|it| Number { lanes, ..it });
            }
            _ => return None,
        };
        let lanes = 1;
        Some(Number { kind, bits, lanes })
    }

    /// The bits of a scalar constant of up to 32 bits.
    pub fn literal(&self, value: Word) -> Option<u32> {
        match self.declaration(value)? {
            (Op::Constant, &[Operand::LiteralBit32(bits)]) => Some(bits),
            _ => None,
        }
    }

    pub fn number_type(&mut self, number: Number) -> Word {
        let Number { kind, bits, lanes } = number;
        let (op, literals) = match kind {
            NumberKind::Bool => (Op::TypeBool, vec![]),
            NumberKind::Signed => (Op::TypeInt, vec![bits, 1]),
            NumberKind::Unsigned => (Op::TypeInt, vec![bits, 0]),
            NumberKind::Float => (Op::TypeFloat, vec![bits]),
        };
        let literals = literals.into_iter().map(Operand::LiteralBit32);
        let scalar = self.declare(op, None, literals.collect());
        if lanes == 1 {
            return scalar;
        }
        let operands = vec![Operand::IdRef(scalar), Operand::LiteralBit32(lanes)];
        self.declare(Op::TypeVector, None, operands)
    }

    /// An integer constant with this value in every lane.
    pub fn integer(&mut self, number: Number, value: u32) -> Word {
        let ty = Some(self.number_type(number));
        if number.lanes > 1 {
            let lane = self.integer(Number { lanes: 1, ..number }, value);
            let lanes = vec![Operand::IdRef(lane); number.lanes as usize];
            return self.declare(Op::ConstantComposite, ty, lanes);
        }
        let literal = match number.bits {
            64 => Operand::LiteralBit64(value.into()),
            _ => Operand::LiteralBit32(value),
        };
        self.declare(Op::Constant, ty, vec![literal])
    }
}
