//! What is particular to modules for OpenCL, whose pointers are addresses.
//!
//! A shader cannot have those. So each argument or variable that is pointed into, a root, becomes an
//! array of words, and a pointer becomes a count of bytes into one. Which root a pointer is in is
//! found beforehand; where it may be in several, its tag tells at run time.

mod access;
mod addresses;
mod doubles;
mod entry_point;
mod instructions;
mod layout;
mod origins;
mod roots;

pub(crate) use addresses::Address;
pub(crate) use doubles::only_moves_doubles;

use crate::instruction::Id;
use foldhash::{HashMap, HashSet};

#[derive(Default)]
pub(crate) struct State {
    /// Whether the entry point orders its accesses to buffers, which must then be coherent.
    pub orders_buffers: bool,
    /// By type.
    layouts: HashMap<Id, layout::Layout>,
    /// Of the module's variables, and of the constants that are pointers.
    constant_addresses: HashMap<Id, Address>,
    origins: origins::Origins,
    /// By root. None is 0, which is a null pointer's.
    tags: HashMap<Id, u32>,
    /// By root: the array of words.
    words: HashMap<Id, String>,
    written: HashSet<Id>,
    volatile: HashSet<Id>,
    /// The specialization constants of the workgroup's size, once a kernel has needed them.
    workgroup: Option<String>,
    /// The least specialization id that is free.
    next_specialization: Option<u32>,
}
