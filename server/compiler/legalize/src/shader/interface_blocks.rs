//! Splits each load or store of a whole decorated struct of inputs or outputs into one for each
//! member. The code generator gives such a struct a SPIR-V type of its own, which no value has.

use super::references::has_op;
use crate::Builder;
use spvc_codegen::Target;
use spvc_import::{ImportedModule, Result};
use spvc_ir::build::Context;
use spvc_ir::rewrite::rewrite_instructions;
use spvc_ir::{GlobalVariable, Op, Value};

pub(super) fn run(imported: &mut ImportedModule, _: &Target) -> Result<()> {
    let is_block: Vec<_> = imported
        .editor
        .module
        .globals
        .iter()
        .map(is_block)
        .collect();
    if !is_block.contains(&true) {
        return Ok(());
    }
    let gives_block = |op| matches!(op, Op::Global(index) if is_block[index as usize]);
    rewrite_instructions(
        imported,
        |function| has_op(function, gives_block),
        |b, step| {
            let pointer = step.operands.first().and_then(|it| b.definition(*it));
            match (step.op, step.operands) {
                _ if !pointer.is_some_and(|it| gives_block(it.0)) => step.copy(b),
                (Op::Load, &[block]) => {
                    let members = members(b, block).into_iter();
                    let values: Vec<_> = members.map(|it| b.load(it)).collect();
                    b.push(Op::Make, step.ty, &values)
                }
                (Op::Store, &[block, value]) => {
                    for (index, member) in (0..).zip(members(b, block)) {
                        let part = b.extract(value, index);
                        b.store(member, part);
                    }
                    // Nothing uses the result of a store.
                    block
                }
                _ => step.copy(b),
            }
        },
    );
    Ok(())
}

fn is_block(global: &GlobalVariable) -> bool {
    let mut decorations = global.decorations.iter();
    decorations.any(|it| it == "Block" || it.starts_with("member "))
}

/// A pointer to each member.
fn members(b: &mut Builder, block: Value) -> Vec<Value> {
    let count = b.types().part_count(b.pointee(block)).unwrap_or(0);
    (0..count).map(|index| b.field(block, index)).collect()
}
