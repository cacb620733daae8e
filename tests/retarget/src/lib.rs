//! Retargets modules through a real server, and runs them on real drivers.

pub mod cases;
pub mod clang;
mod compiler;
pub mod launch;
pub mod llama;
pub mod opencl;
pub mod piglit_doubles;
pub mod piglit_int64;
pub mod piglit_opencl;
pub mod speed;
mod tally;

pub use compiler::{Compiler, Module, as_declared, native_target, request};
pub use tally::{Tally, Verdict};
