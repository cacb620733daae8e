//! The passes that take out `Imported::Instruction`.

use crate::Pass;

pub(crate) const PASSES: &[Pass] = &[];
