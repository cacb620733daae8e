//! What is particular to modules for Vulkan and OpenGL: typed pointers, stated layouts, and an
//! interface that is made of variables.

mod entry_point;
mod places;
mod stored;
mod variables;

pub(crate) use places::Place;
pub(crate) use variables::decorate;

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
    carriers: HashMap<TypeId, Rc<stored::Stored>>,
    /// How many forms have been made.
    made: usize,
    /// The decorations that a resource needs for what is done through it.
    marks: HashSet<(Id, Decoration)>,
    /// By set and binding: the variables that are bound there.
    bound: HashMap<(u32, u32), Vec<Id>>,
    /// The first location that no loose uniform has.
    free_location: u32,
}
