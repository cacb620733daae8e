//! SPIR-V from the kernel IR.

mod declarations;
pub mod reflection;
mod target;

pub use declarations::{Undeclarable, check_declarations};
pub use reflection::Reflection;
pub use rspirv::spirv::Capability;
pub use target::{Api, Environment, Feature, SpirvVersion, Target, TargetError};
