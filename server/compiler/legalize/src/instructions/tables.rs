//! What each instruction on numbers expands to: one KIR operation, or a function of the library.

pub(super) mod core;
pub(super) mod glsl;
pub(super) mod opencl;
#[cfg(test)]
mod tests;
