//! The passes for shaders.

use crate::Pass;

pub(crate) const PASSES: &[Pass] = &[];
