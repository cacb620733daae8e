//! The passes for OpenCL kernels.

use crate::Pass;

/// These run before the instruction passes.
pub(crate) const EARLY_PASSES: &[Pass] = &[];

pub(crate) const PASSES: &[Pass] = &[];
