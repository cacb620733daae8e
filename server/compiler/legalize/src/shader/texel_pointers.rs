//! Passes `OpImageTexelPointer` through, for the atomics on images that pass through too.

use super::references::has_op;
use crate::try_rewrite;
use spvc_codegen::{Api, Target};
use spvc_import::{ImportedModule, Refusal, Result};
use spvc_ir::Op;

const TEXEL_POINTER: Op = Op::Imported(spvc_ir::Imported::TexelPointer);

pub(super) fn run(imported: &mut ImportedModule, target: &Target) -> Result<()> {
    try_rewrite(
        imported,
        |function| has_op(function, |op| op == TEXEL_POINTER),
        |b, step| {
            let (TEXEL_POINTER, Some((_, texel))) = (step.op, b.types.target_of(step.ty)) else {
                return Ok(step.copy(b));
            };
            if target.api() == Api::OpenCl {
                let message =
                    "`OpImageTexelPointer` has no meaning in KIR, and OpenCL does not have it";
                return Err(Refusal::at(b.site, message));
            }
            // KIR writes this instruction with the type of the texel.
            let op = b.add_raw("OpImageTexelPointer");
            Ok(b.push_exactly(op, texel, step.operands))
        },
    )
}
