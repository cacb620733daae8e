//! HLSL takes a shift's count modulo the width, and SPIR-V leaves a larger count undefined.

use foldhash::HashMap;
use rspirv::{
    binary::Assemble,
    dr::{self, Instruction, Operand},
    spirv::{Op, Word},
};

use crate::words::instructions;

/// Masks the count of every shift, which glslang does not.
pub fn wrap_shift_counts(words: Vec<u32>) -> Vec<u32> {
    let module = instructions(&words).any(|it| it.op().is_some_and(is_shift));
    // What cannot be read here is for the validator to refuse.
    let Some(mut module) = module.then(|| dr::load_words(&words).ok()).flatten() else {
        return words;
    };
    let typed = module
        .all_inst_iter()
        .filter_map(|it| it.result_id.zip(it.result_type));
    let type_of: HashMap<_, _> = typed.collect();
    let mut masks = Masks::of(&module.types_global_values, words[super::BOUND]);
    for block in module.functions.iter_mut().flat_map(|it| &mut it.blocks) {
        for mut instruction in std::mem::take(&mut block.instructions) {
            if is_shift(instruction.class.opcode)
                && let (Some(shifted), Operand::IdRef(count)) =
                    (instruction.result_type, &mut instruction.operands[1])
                && let Some(&count_type) = type_of.get(count)
                && let Some(mask) = masks.mask(shifted, count_type)
            {
                let operands = vec![Operand::IdRef(*count), Operand::IdRef(mask)];
                *count = masks.new_id();
                let masked =
                    Instruction::new(Op::BitwiseAnd, Some(count_type), Some(*count), operands);
                block.instructions.push(masked);
            }
            block.instructions.push(instruction);
        }
    }
    module.types_global_values.extend(masks.constants);
    let mut words = module.assemble();
    words[super::BOUND] = masks.bound;
    words
}

fn is_shift(op: Op) -> bool {
    matches!(
        op,
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic
    )
}

struct Masks {
    integers: HashMap<Word, Integer>,
    made: HashMap<(Word, u32), Word>,
    constants: Vec<Instruction>,
    bound: Word,
}

#[derive(Clone, Copy)]
struct Integer {
    bits: u32,
    /// The element's type and the number of lanes, for a vector.
    lanes: Option<(Word, u32)>,
}

impl Masks {
    fn of(types: &[Instruction], bound: Word) -> Self {
        let mut integers = HashMap::<Word, Integer>::default();
        for instruction in types {
            let integer = match (instruction.class.opcode, &instruction.operands[..]) {
                (Op::TypeInt, &[Operand::LiteralBit32(bits), _]) => {
                    Some(Integer { bits, lanes: None })
                }
                (Op::TypeVector, &[Operand::IdRef(element), Operand::LiteralBit32(count)]) => {
                    let lanes = Some((element, count));
                    integers
                        .get(&element)
                        .map(|&scalar| Integer { lanes, ..scalar })
                }
                _ => None,
            };
            integers.extend(instruction.result_id.zip(integer));
        }
        Self {
            integers,
            made: HashMap::default(),
            constants: Vec::new(),
            bound,
        }
    }

    /// A constant of the count's type, for shifting a value of the other.
    fn mask(&mut self, shifted: Word, count_type: Word) -> Option<Word> {
        let value = self.integers.get(&shifted)?.bits - 1;
        if let Some(&id) = self.made.get(&(count_type, value)) {
            return Some(id);
        }
        let (op, operands) = match *self.integers.get(&count_type)? {
            Integer {
                lanes: Some((element, count)),
                ..
            } => {
                let lane = Operand::IdRef(self.mask(shifted, element)?);
                (Op::ConstantComposite, vec![lane; count as usize])
            }
            Integer { bits: 64, .. } => (Op::Constant, vec![Operand::LiteralBit64(value.into())]),
            _ => (Op::Constant, vec![Operand::LiteralBit32(value)]),
        };
        let id = self.new_id();
        self.constants
            .push(Instruction::new(op, Some(count_type), Some(id), operands));
        self.made.insert((count_type, value), id);
        Some(id)
    }

    fn new_id(&mut self) -> Word {
        self.bound += 1;
        self.bound - 1
    }
}
