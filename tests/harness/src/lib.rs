//! What the test crates and the benchmarks share.
//!
//! | Feature | Gives |
//! |---|---|
//! | `programs` | Real servers on loopback, and sandboxes in which to run the clients |
//! | `loads` | Clients that stall, flood and never read |
//! | `drivers` | Binding a module by its reflection, and running it on a driver |
//! | `corpora` | Other projects' shaders, fetched by package name |

mod command;
#[cfg(feature = "corpora")]
pub mod corpora;
#[cfg(feature = "drivers")]
mod drivers;
#[cfg(feature = "loads")]
pub mod loads;
mod paths;
#[cfg(feature = "programs")]
mod programs;
pub mod timing;
mod words;

pub use command::output_of;
#[cfg(feature = "drivers")]
pub use drivers::*;
pub use paths::{program, repository, tool};
#[cfg(feature = "programs")]
pub use programs::*;
pub use words::{bytes, words};
