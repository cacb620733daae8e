//! Vulkan devices as targets.
//!
//! A [`Device`] is read from a profile. [`Devices`] gives the target that several have in common,
//! and [checks](Devices::check) a module's reflection against each of them. What a module
//! [needs](needs_of) is found once, whatever the device, and is kept with its reflection.

mod built_in;
mod check;
mod device;
mod devices;
mod layout;
mod limits;
mod needs;
mod profile;
mod registry;
mod setup;
#[cfg(test)]
mod tests;

pub use built_in::built_in_devices;
pub use check::{Excess, Subject, Verdict, binding_clash};
pub use device::Device;
pub use devices::Devices;
pub use layout::layout_feature;
pub use limits::Bound;
pub use needs::needs_of;
pub use profile::{MAX_DESCRIPTION_BYTES, ProfileError};
