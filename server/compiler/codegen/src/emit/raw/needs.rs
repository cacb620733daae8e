//! Declares the capabilities and extensions that a raw instruction needs, given its operands.

use crate::emit::Emitter;
use rspirv::dr::Operand;
use rspirv::grammar::{Instruction, LogicalOperand, OperandKind};
use rspirv::spirv::{Capability, GroupOperation, ImageOperands, MemoryAccess};
use spvc_ir::{Traits, TypeId, Value};

impl Emitter<'_, '_> {
    /// `kinds` are those of `operands`.
    pub(super) fn raw_needs(
        &mut self,
        grammar: &Instruction<'static>,
        kinds: &[LogicalOperand],
        ty: TypeId,
        operands: &[Value],
    ) {
        let what = format!("`Op{}`", grammar.opname);
        let mut choices = grammar.capabilities.to_vec();
        if grammar.opname.starts_with("Atomic") {
            self.atomic_needs(&mut choices, ty, operands, &what);
        }
        for (kind, value) in kinds.iter().zip(operands) {
            let literal = value
                .as_constant()
                .and_then(|it| self.unit.constants.bits(it));
            let Some(literal) = literal.map(|it| it as u32) else {
                continue;
            };
            let flags: Vec<Operand> = match kind.kind {
                OperandKind::ImageOperands => {
                    let flags = ImageOperands::from_bits_truncate(literal);
                    flags.iter().map(Operand::from).collect()
                }
                OperandKind::MemoryAccess => {
                    let flags = MemoryAccess::from_bits_truncate(literal);
                    flags.iter().map(Operand::from).collect()
                }
                // The instruction lists a capability for each kind of operation.
                OperandKind::GroupOperation if let Some(it) = GroupOperation::from_u32(literal) => {
                    narrow(&mut choices, |choice| {
                        Operand::from(it).required_capabilities().contains(choice)
                    });
                    continue;
                }
                _ => continue,
            };
            for flag in flags {
                self.any_capability(
                    &flag.required_capabilities(),
                    &format!("{what} with this operand"),
                );
            }
        }
        self.any_capability(&choices, &what);

        // The numbers from 4096 on are those of extensions. One with a capability comes with that.
        let is_borrowed = choices == [Capability::AtomicFloat16AddEXT];
        if (choices.is_empty() && grammar.opcode as u32 >= 4096 || is_borrowed)
            && let Some(extension) = grammar.extensions.first()
        {
            self.extension(extension);
        }
    }

    /// Declares one of these alternative capabilities, unless the list is empty.
    pub(in crate::emit) fn any_capability(&mut self, choices: &[Capability], what: &str) {
        let target = self.unit.target;
        let best = choices.iter().min_by_key(|it| {
            (
                !self.capabilities.contains(it),
                !target.has(**it),
                !target.allows(**it),
            )
        });
        if let Some(capability) = best {
            self.capability(*capability, what);
        }
    }

    fn atomic_needs(
        &mut self,
        choices: &mut Vec<Capability>,
        ty: TypeId,
        operands: &[Value],
        what: &str,
    ) {
        // A store has no result, and its last operand is what it stores.
        let stored = operands.last().filter(|_| ty == TypeId::VOID);
        let ty = stored.map_or(ty, |it| self.type_of(*it));
        let types = &self.unit.types;
        if types.is_float(ty) {
            // An atomic on floats lists a capability for each width, and one for vectors.
            let (width, is_vector) = (
                format!("AtomicFloat{}", types.bits(ty)),
                types.lanes(ty) > 1,
            );
            narrow(choices, |it| {
                format!("{it:?}").starts_with(&width)
                    && (*it == Capability::AtomicFloat16VectorNV) == is_vector
            });
        } else if types.traits(ty).contains(Traits::INT64) {
            self.capability(Capability::Int64Atomics, &format!("{what} on 64 bits"));
        }
    }
}

/// Keeps only the suitable choices, or all of them if none is suitable.
fn narrow(choices: &mut Vec<Capability>, suits: impl Fn(&Capability) -> bool) {
    if choices.iter().any(&suits) {
        choices.retain(suits);
    }
}
