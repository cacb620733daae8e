//! Leaves a shader's quotients and products to the device, also where its entry points cannot be `@relaxed`.

use spvc_codegen::Target;
use spvc_import::{ImportedModule, Result};
use spvc_ir::Op;
use spvc_ir::rewrite::rewrite_instructions;

pub(super) fn run(imported: &mut ImportedModule, _: &Target) -> Result<()> {
    let is_relaxed = imported
        .editor
        .module
        .entry_points
        .iter()
        .all(|it| it.relaxed);
    rewrite_instructions(
        imported,
        |_| !is_relaxed,
        |b, step| match step.op {
            Op::Math(math) if b.types.is_float(b.types.scalar(step.ty)) => b.push(
                Op::Math(math.native().unwrap_or(math)),
                step.ty,
                step.operands,
            ),
            _ => step.copy(b),
        },
    );
    Ok(())
}
