//! Writes a raw instruction, which KIR spells `spirv("OpName", ...)`. SPIR-V's grammar says which
//! operands are literals and which capabilities it needs. The validator checks the rest.

mod needs;

use super::Emitter;
use crate::Feature;
use foldhash::HashMap;
use rspirv::grammar::{
    INSTRUCTION_TABLE, Instruction, LogicalOperand, OperandKind, OperandQuantifier, ext_inst_table,
};
use rspirv::spirv::{Op, Scope, StorageClass, Word};
use spvc_ir::{Type, TypeId, Value};
use std::sync::LazyLock;

static CORE: LazyLock<HashMap<&str, &Instruction<'_>>> =
    LazyLock::new(|| INSTRUCTION_TABLE.iter().map(|it| (it.opname, it)).collect());

impl Emitter<'_, '_> {
    pub(super) fn raw(&mut self, name: &str, ty: TypeId, operands: &[Value]) -> Word {
        let written = match name.rsplit_once('.') {
            Some((set, name)) => self.raw_extended(set, name, ty, operands),
            None => self.raw_core(name, ty, operands),
        };
        written.unwrap_or_else(|problem| self.refuse(format!("`{name}` {problem}")))
    }

    fn raw_core(&mut self, name: &str, ty: TypeId, operands: &[Value]) -> Result<Word, String> {
        let name = name.strip_prefix("Op").unwrap_or(name);
        let grammar = CORE.get(name).ok_or("is not a SPIR-V instruction")?;
        let op = grammar.opcode;
        let (has_result, kinds) = match grammar.operands {
            [first, _, rest @ ..] if first.kind == OperandKind::IdResultType => (true, rest),
            all => (false, all),
        };
        if shapes_the_module(op) || kinds.iter().any(|it| it.kind == OperandKind::IdResult) {
            return Err("declares or branches, which only KIR's own statements may".to_owned());
        } else if has_result != (ty != TypeId::VOID) {
            let needed = if has_result {
                "needs its result's type"
            } else {
                "has no result"
            };
            return Err(needed.to_owned());
        }
        self.raw_needs(grammar, kinds, ty, operands);
        if let (Op::ImageTexelPointer, &[image, coordinate, sample]) = (op, operands) {
            return self.texel_pointer(ty, image, [coordinate, sample]);
        }
        let mut words = self.raw_operands(kinds, operands, takes_image_alone(op))?;
        if let Op::ImageRead | Op::ImageWrite = op {
            self.add_texel_access(operands[0], op == Op::ImageWrite, &mut words);
        }
        for ((word, kind), operand) in words.iter_mut().zip(kinds).zip(operands) {
            let scope = operand
                .as_constant()
                .and_then(|it| self.unit.constants.bits(it));
            if kind.kind == OperandKind::IdScope
                && scope == Some(Scope::Device as u64)
                && op != Op::ReadClockKHR
                && self.has_vulkan_memory_model
            {
                *word = self.word(self.device_scope() as u32);
            }
        }
        if has_result {
            return Ok(self.compute(op, ty, &words));
        }
        self.perform(op, &words);
        Ok(0)
    }

    /// KIR has no pointer into an image, so the texel's type stands for one.
    fn texel_pointer(
        &mut self,
        texel: TypeId,
        image: Value,
        rest: [Value; 2],
    ) -> Result<Word, String> {
        if self.unit.is_kernel() || !matches!(self.unit.types[self.type_of(image)], Type::Image(_))
        {
            return Err("takes a shader's image".to_owned());
        }
        let words = [
            self.pointer(image).0,
            self.operand(rest[0]),
            self.operand(rest[1]),
        ];
        let texel = self.ty(texel);
        let pointer = self.pointer_type(StorageClass::Image, texel);
        let id = self.compute_as(Op::ImageTexelPointer, pointer, &words);
        Ok(self.propagate_non_uniform(image, id))
    }

    fn raw_extended(
        &mut self,
        set: &str,
        name: &str,
        ty: TypeId,
        operands: &[Value],
    ) -> Result<Word, String> {
        let vendor = match Feature::of_extension(set) {
            Feature::Extension(extension) if !self.unit.is_kernel() => Some(extension),
            _ => None,
        };
        let is_usable = set == self.extended_set_name() || vendor.is_some();
        let table = ext_inst_table(set).filter(|_| is_usable).ok_or_else(|| {
            format!(
                "is not in this target's extended set, {}",
                self.extended_set_name()
            )
        })?;
        let grammar = table.iter().find(|it| it.opname == name);
        let grammar = grammar.ok_or("is not an instruction of that set")?;
        self.any_capability(grammar.capabilities, &format!("`{set}.{name}`"));
        let words = self.raw_operands(grammar.operands, operands, false)?;
        let Some(extension) = vendor else {
            return Ok(self.extended(grammar.opcode.into(), ty, &words));
        };
        let head = [self.vendor_set(extension), grammar.opcode.into()];
        Ok(self.compute(Op::ExtInst, ty, &[&head[..], &words].concat()))
    }

    /// The id of an extended set that comes with the extension of the same name.
    fn vendor_set(&mut self, name: &'static str) -> Word {
        if let Some((_, id)) = self.vendor_sets.iter().find(|it| it.0 == name) {
            return *id;
        }
        self.extension(name);
        let id = self.new_id();
        self.vendor_sets.push((name, id));
        id
    }

    fn raw_operands(
        &mut self,
        kinds: &[LogicalOperand],
        operands: &[Value],
        takes_image_alone: bool,
    ) -> Result<Vec<Word>, String> {
        use OperandKind::{IdMemorySemantics, IdRef, IdScope, MemoryAccess};
        let least = kinds
            .iter()
            .filter(|it| it.quantifier == OperandQuantifier::One)
            .count();
        if operands.len() < least {
            return Err(format!(
                "takes at least {least} operands, not {}",
                operands.len()
            ));
        }
        let operand = |(position, value): (usize, &Value)| {
            // Operands beyond the grammar's list repeat its last kind, or are the ids that a mask
            // asks for.
            let kind = match (kinds.get(position), kinds.last()) {
                (Some(it), _) => it.kind,
                (_, Some(it)) if it.quantifier == OperandQuantifier::ZeroOrMore => it.kind,
                (_, Some(it)) if it.kind == MemoryAccess => it.kind,
                _ => IdRef,
            };
            if position == 0
                && takes_image_alone
                && self.unit.types.is_reference(self.type_of(*value))
            {
                return Ok(self.image_alone(*value));
            } else if matches!(kind, IdRef | IdScope | IdMemorySemantics) {
                return Ok(self.operand(*value));
            }
            let is_word = self.type_of(*value) == TypeId::U32;
            let literal = value.as_constant().filter(|_| is_word);
            let literal = literal.and_then(|it| self.unit.constants.bits(it));
            let problem = || format!("takes a constant `u32` as operand {}", position + 1);
            literal.map(|it| it as u32).ok_or_else(problem)
        };
        operands.iter().enumerate().map(operand).collect()
    }
}

/// Whether the first operand is an image, for which a sampled image may stand in KIR.
fn takes_image_alone(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        ImageFetch
            | ImageSparseFetch
            | ImageQuerySize
            | ImageQuerySizeLod
            | ImageQueryLevels
            | ImageQuerySamples
    )
}

/// Whether an instruction belongs to a module's or a function's frame, and not inside a block.
fn shapes_the_module(op: Op) -> bool {
    rspirv::grammar::reflect::is_block_terminator(op)
        || op.is_annotation()
        || op.is_debug()
        || op.is_constant()
        || op.is_type()
        || matches!(
            op,
            Op::Capability
                | Op::Extension
                | Op::ExtInst
                | Op::MemoryModel
                | Op::EntryPoint
                | Op::ExecutionMode
                | Op::ExecutionModeId
                | Op::Function
                | Op::FunctionParameter
                | Op::FunctionEnd
                | Op::FunctionCall
                | Op::Variable
                | Op::Phi
                | Op::LoopMerge
                | Op::SelectionMerge
        )
}
