//! The passes for a Vulkan or OpenGL module's memory and interface.

mod bindings;
mod constant_indices;
mod entry_points;
mod grid_builtins;
mod interface_blocks;
mod interpolation;
mod marks;
mod matrix_orders;
mod modes;
mod names;
mod native_maths;
mod opencl_resources;
mod opengl_builtins;
mod physical_pointers;
mod push_constants;
mod references;
mod resource_decorations;
mod shapes;
mod stated;
#[cfg(test)]
mod tests;
mod texel_pointers;
mod uniform_locations;
mod unused_variables;
mod variable_decorations;
mod varying_locations;

pub(crate) use bindings::moved_bindings;

use crate::Pass;

pub(crate) const PASSES: &[Pass] = &[
    // These come first, so that no variable is refused that the target does not need.
    ("unused_variables", unused_variables::run),
    ("grid_builtins", grid_builtins::run),
    ("opengl_builtins", opengl_builtins::run),
    ("matrix_orders", matrix_orders::run),
    // Before any pointer stops being a reference.
    ("marks", marks::run),
    ("shapes", shapes::run),
    // These need the types that memory has on the target.
    ("physical_pointers", physical_pointers::run),
    ("interpolation", interpolation::run),
    ("uniform_locations", uniform_locations::run),
    ("varying_locations", varying_locations::run),
    ("variable_decorations", variable_decorations::run),
    // Finds its structs by their decorations.
    ("interface_blocks", interface_blocks::run),
    // These settle which resources there are, and their types.
    ("push_constants", push_constants::run),
    ("opencl_resources", opencl_resources::run),
    ("texel_pointers", texel_pointers::run),
    // After every pass that folds constants.
    ("constant_indices", constant_indices::run),
    ("entry_points", entry_points::run),
    // Each of these fills in one part of the entry points.
    ("bindings", bindings::run),
    ("resource_decorations", resource_decorations::run),
    ("modes", modes::run),
    ("native_maths", native_maths::run),
    ("names", names::run),
];
