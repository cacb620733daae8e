//! What KIR calls each operation.

use crate::{Op, Scan, Subgroup};
use std::fmt;

/// The name of a call or statement. An operation that KIR writes with punctuation, or does not
/// have, gets a name in the same style.
impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Op::Math(it) => it.name(),
            Op::Atomic(it) => it.name(),
            Op::Query(it, _) => it.name(),
            Op::Image(it) => it.name(),
            Op::Derivative(it) => it.name(),
            Op::Subgroup(Subgroup::Combine(math, scan)) => {
                let scan = match scan {
                    Scan::Whole => "",
                    Scan::Inclusive => "inclusive_",
                    Scan::Exclusive => "exclusive_",
                };
                return write!(f, "subgroup_{scan}{math}");
            }
            Op::Subgroup(it) => {
                f.write_str("subgroup_")?;
                return write_variant(f, it);
            }
            Op::Cooperative(it) => it.name(),
            Op::Raw(_) => "spirv",
            Op::Lowered(it) => return write_variant(f, it),
            Op::Imported(it) => return write_variant(f, it),
            Op::Length => "len",
            op => return write_variant(f, op),
        })
    }
}

/// Writes the name of an enum's variant in snake case.
fn write_variant(f: &mut fmt::Formatter<'_>, variant: impl fmt::Debug) -> fmt::Result {
    let text = format!("{variant:?}");
    let letters = text.chars().take_while(char::is_ascii_alphanumeric);
    for (index, letter) in letters.enumerate() {
        let gap = if index > 0 && letter.is_ascii_uppercase() {
            "_"
        } else {
            ""
        };
        write!(f, "{gap}{}", letter.to_ascii_lowercase())?;
    }
    Ok(())
}
