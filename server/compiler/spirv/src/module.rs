//! An index of a module: its parts, and look-ups by id.

mod lines;
mod read;

pub use lines::{Location, SourceFile};

use crate::binary::Binary;
use crate::error::{Error, Result};
use crate::instruction::{Id, Instruction};
use foldhash::HashMap;
use rspirv::grammar::ext_inst_table;
use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionModel};
use std::ops::Deref;

/// It dereferences to a [`Binary`], which has the look-ups of definitions, types and constants.
#[derive(Default)]
pub struct Module<'a> {
    pub capabilities: Vec<Capability>,
    pub extensions: Vec<String>,
    /// Whether it is for OpenCL, where pointers are addresses and control flow has no structure.
    pub is_kernel: bool,
    pub pointer_bytes: u32,
    pub entry_points: Vec<EntryPoint<'a>>,
    /// Everything outside the functions that has a result: types, constants and variables, in order.
    pub declarations: Vec<Instruction<'a>>,
    pub functions: HashMap<Id, Function<'a>>,
    /// Each id or member that has a decoration, in order.
    pub decorated: Vec<(Id, Option<u32>)>,
    /// What each `OpSource` says.
    pub sources: Vec<SourceFile>,
    /// The text of each `OpSourceExtension`.
    pub source_extensions: Vec<&'a [u32]>,
    /// Each `OpTypeForwardPointer`, which has no result and so is not among the declarations.
    pub forward_pointers: Vec<Instruction<'a>>,
    /// The offset of the first function, or the module's length if it has none.
    pub functions_offset: usize,
    modes: HashMap<Id, Vec<Instruction<'a>>>,
    binary: Binary<'a>,
    names: HashMap<(Id, Option<u32>), &'a [u32]>,
    decorations: HashMap<(Id, Option<u32>), Vec<Decorated<'a>>>,
    sets: HashMap<Id, String>,
    /// Each offset at which the source location changes, in order.
    lines: Vec<(u32, Option<Location>)>,
}

/// A decoration and its operands.
pub type Decorated<'a> = (Decoration, &'a [u32]);

pub struct EntryPoint<'a> {
    pub model: ExecutionModel,
    pub function: Id,
    pub name: String,
    pub interface: &'a [Id],
}

/// A function with no blocks is only declared.
pub struct Function<'a> {
    pub id: Id,
    /// The type that it returns.
    pub result: Id,
    pub parameters: Vec<Instruction<'a>>,
    pub blocks: Vec<Block<'a>>,
}

pub struct Block<'a> {
    pub label: Id,
    pub phis: Vec<Instruction<'a>>,
    /// Leaves out debug information and hints to an optimizer.
    pub body: Vec<Instruction<'a>>,
    pub merge: Option<Instruction<'a>>,
    pub terminator: Instruction<'a>,
}

impl<'a> Function<'a> {
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = &Instruction<'a>> {
        self.blocks.iter().flat_map(Block::instructions)
    }
}

impl<'a> Block<'a> {
    /// The phis, the body and the terminator.
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = &Instruction<'a>> {
        self.phis.iter().chain(&self.body).chain([&self.terminator])
    }
}

impl<'a> Deref for Module<'a> {
    type Target = Binary<'a>;

    fn deref(&self) -> &Binary<'a> {
        &self.binary
    }
}

impl<'a> Module<'a> {
    pub fn builtin(&self, id: Id) -> Option<BuiltIn> {
        BuiltIn::from_u32(self.decoration(id, None, Decoration::BuiltIn)?)
    }

    /// An entry point's `OpExecutionMode` and `OpExecutionModeId` instructions.
    pub fn modes(&self, entry: &EntryPoint) -> &[Instruction<'a>] {
        self.modes.get(&entry.function).map_or(&[], Vec::as_slice)
    }

    /// The debug name of an id, or of a member of a struct. Empty if it has none.
    pub fn name(&self, id: Id, member: Option<u32>) -> String {
        let name = self.names.get(&(id, member));
        name.map(|it| crate::text(it)).unwrap_or_default()
    }

    /// What a message calls a function or variable, such as ``the function `main` ``.
    pub fn describe(&self, kind: &str, id: Id) -> String {
        let entry_point = self.entry_points.iter().find(|it| it.function == id);
        let name = entry_point.map_or_else(|| self.name(id, None), |it| it.name.clone());
        // clang puts a kernel's body in a function of this name.
        let name = name.trim_start_matches("__clang_ocl_kern_imp_");
        match name.escape_debug().take(200).collect::<String>() {
            name if name.is_empty() => format!("the {kind} %{id}"),
            name => format!("the {kind} `{name}`"),
        }
    }

    /// The decorations of an id or of a member, with those that it has from a group.
    pub fn decorations(&self, id: Id, member: Option<u32>) -> &[Decorated<'a>] {
        let all = self.decorations.get(&(id, member));
        all.map_or(&[], Vec::as_slice)
    }

    /// The first operand of a decoration, or 0 if it takes none.
    pub fn decoration(&self, id: Id, member: Option<u32>, wanted: Decoration) -> Option<u32> {
        let mut all = self.decorations(id, member).iter();
        let found = all.find(|it| it.0 == wanted);
        found.map(|it| it.1.first().copied().unwrap_or(0))
    }

    pub fn has(&self, id: Id, wanted: Decoration) -> bool {
        self.decoration(id, None, wanted).is_some()
    }

    /// Whether anything in the module has this decoration.
    pub fn uses_decoration(&self, wanted: Decoration) -> bool {
        self.decorations.values().flatten().any(|it| it.0 == wanted)
    }

    /// The name of the instruction set that an `OpExtInst` is from.
    pub fn set_of(&self, extended: &Instruction) -> &str {
        let set = extended.operands.first().and_then(|id| self.sets.get(id));
        set.map_or("", String::as_str)
    }

    /// The name of an `OpExtInst`, and the instruction with only its own operands.
    pub fn extended(&self, it: &Instruction<'a>) -> Result<(&'static str, Instruction<'a>)> {
        let set = self.set_of(it);
        let Some(table) = ext_inst_table(set) else {
            let message = format!("the instruction set {set:?} is unknown");
            return Err(Error::Unknown(message));
        };
        let grammar = table.lookup_opcode(it.word(1)?);
        let grammar = grammar.ok_or_else(|| Error::malformed("an unknown extended instruction"))?;
        Ok((grammar.opname, it.extended(grammar.operands)))
    }
}
