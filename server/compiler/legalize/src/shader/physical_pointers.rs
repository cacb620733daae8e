//! Turns the references to memory at a 64-bit address into KIR's physical pointers.
//!
//! The importer gives them as references, so that no pass puts one in a variable before `shapes` has
//! followed it to its loads and stores.

use super::references::{copy_retyped, has_op};
use spvc_codegen::Target;
use spvc_import::{ImportedModule, Result};
use spvc_ir::Imported::{Dereference, PhysicalAddress};
use spvc_ir::rewrite::rewrite_instructions;
use spvc_ir::{Op, Space};

pub(super) fn run(imported: &mut ImportedModule, _: &Target) -> Result<()> {
    rewrite_instructions(
        imported,
        |function| has_op(function, |op| matches!(op, Op::Imported(Dereference(_)))),
        |b, step| {
            let ty = match (step.op, b.types.target_of(step.ty)) {
                (Op::Imported(Dereference(_)), Some((_, pointee))) => {
                    b.types.pointer(Space::Physical, pointee, true)
                }
                (Op::Imported(PhysicalAddress), _) => step.ty,
                _ => return copy_retyped(b, step),
            };
            b.push_exactly(Op::ConvertPointer, ty, step.operands)
        },
    );
    Ok(())
}
