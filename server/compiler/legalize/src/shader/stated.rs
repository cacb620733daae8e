//! Writes decorations as KIR states them, such as `Location 2` or `member 0 BuiltIn Position`.

use rspirv::spirv::{BuiltIn, Decoration};
use spvc_codegen::{Feature, Target};
use spvc_import::shader::Decorations;
use spvc_import::{Refusal, Result};
use spvc_ir::Site;
use std::fmt::{Debug, Write};

/// A decoration or an execution mode, with its operands.
pub(super) fn stated(name: impl Debug, operands: &[u32]) -> String {
    let mut text = format!("{name:?}");
    for operand in operands {
        let _ = write!(text, " {operand}");
    }
    text
}

/// The decorations that are kept word for word. `site` is that of their variable.
pub(super) fn copied(
    decorations: &Decorations,
    target: &Target,
    site: Site,
) -> Result<Vec<String>> {
    let mut all = Vec::new();
    for (decoration, operands) in decorations.copied() {
        let builtin = operands.first().copied().and_then(BuiltIn::from_u32);
        all.push(match (decoration, builtin) {
            (Decoration::BuiltIn, Some(builtin)) => format!("BuiltIn {builtin:?}"),
            (Decoration::UserSemantic | Decoration::UserTypeGOOGLE, _) => {
                if !has_hlsl_decoration(target, decoration) {
                    continue;
                }
                let text = spvc_spirv::text(operands);
                if text.contains(|it: char| it == '"' || it.is_control()) {
                    let message = format!(
                        "the decoration {decoration:?} holds a quotation mark or a control character"
                    );
                    return Err(Refusal::at(site, message));
                }
                format!("{decoration:?} {text}")
            }
            _ => stated(decoration, operands),
        });
    }
    Ok(all)
}

/// Whether the target allows one of the decorations that HLSL's compilers add for reflection. No
/// driver reads them, so they are dropped where it does not.
pub(super) fn has_hlsl_decoration(target: &Target, decoration: Decoration) -> bool {
    let has = |name| target.has(Feature::Extension(name));
    (target.spirv_version().minor >= 4 || has("SPV_GOOGLE_hlsl_functionality1"))
        && (decoration != Decoration::UserTypeGOOGLE || has("SPV_GOOGLE_user_type"))
}
