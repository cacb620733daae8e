//! Runs OpenCL C both on an OpenCL driver and retargeted, and compares the results.

pub mod benchmark;
pub mod call;
pub mod compare;
pub mod inputs;
pub mod programs;
pub mod random;
pub mod random_runs;
pub mod route;
pub mod signature;
pub mod timing;

pub use route::{Route, Source};
