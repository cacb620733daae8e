//! What is particular to modules for Vulkan and OpenGL: typed pointers, declared layouts, and an
//! interface that is made of variables.

mod decorations;
mod entry_point;
mod interface;
mod layouts;
mod marks;
mod matrices;
mod memory;
mod pointers;
mod slots;
mod variables;

pub use decorations::Decorations;
pub use interface::{
    BindingKind, Declaration, EntryInterface, Resource, ShaderInterface, Slot, Variable,
};
pub use layouts::{Layout, LayoutId, Layouts, Member, StructLayout};
pub use slots::{opengl_collision, rebound};

pub(crate) use entry_point::entry_point;
pub(crate) use matrices::{matrix_instruction, matrix_type};
pub(crate) use memory::{instruction, store};
pub(crate) use pointers::{arguments, parameter, pointer_as_value, pointer_operand};
pub(crate) use variables::global;

use foldhash::HashMap;
use spvc_spirv::Id;
use variables::Declared;

#[derive(Default)]
pub(crate) struct State {
    /// What each module-level variable has become, once it has been used.
    declared: HashMap<Id, Declared>,
    /// What the current entry point has accessed so far, with repeats.
    accessed: Vec<Declared>,
    /// Whether anything in the module is decorated `NonUniform`, once that has been asked.
    has_non_uniform: Option<bool>,
}
