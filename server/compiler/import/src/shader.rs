//! What is particular to modules for Vulkan and OpenGL: typed pointers, stated layouts, and an
//! interface that is made of variables.

mod bindings;
mod entry_point;
mod marks;
mod modes;
mod places;
mod resources;
mod stored;
mod variables;
mod varyings;

pub(crate) use bindings::collision;
pub(crate) use places::Place;

use crate::instruction::Id;
use foldhash::{HashMap, HashSet};
use rspirv::spirv::Decoration;
use spvc_ir::TypeId;
use std::rc::Rc;

#[derive(Default)]
pub(crate) struct State {
    /// By variable.
    globals: HashMap<Id, Place>,
    forms: HashMap<stored::Key, Rc<stored::Stored>>,
    carriers: HashMap<(TypeId, bool), Rc<stored::Stored>>,
    /// How many forms have been made.
    made: usize,
    /// The decorations that a resource needs for what is done through it.
    marks: HashSet<(Id, Decoration)>,
    /// The variables that are bound at each slot.
    bound: HashMap<bindings::Slot, Vec<Id>>,
    /// The widths of the floats that the current entry point rounds toward zero.
    pub truncated: Vec<u32>,
    /// The first location that no loose uniform has.
    free_location: u32,
}
