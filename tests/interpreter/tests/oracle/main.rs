//! The interpreter is the oracle for everything else, so it is checked here against arithmetic that it does not use.

mod floats;
mod integers;
mod kernels;
