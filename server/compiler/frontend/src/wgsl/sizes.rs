//! What WGSL says of a module's structs and SPIR-V cannot, for reflection.
//!
//! SPIR-V has no padding at the end of a struct, and naga puts a buffer's type inside a struct of
//! its own. The module has a note of each, as an `OpSourceExtension`, which drivers ignore.

use foldhash::{HashMap, HashSet};
use rspirv::{
    dr,
    spirv::{Op, Word},
};

use crate::{
    edit::editor::{Editor, operand},
    words::{Instruction, string},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub bytes: u32,
    pub alignment: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    /// A struct of the source.
    Sized(Size),
    /// The copy that naga makes of a type for a uniform buffer, in which each matrix of two rows is
    /// a member for each column. The size is that of a struct that has one.
    Split(Option<Size>),
    /// A block whose only member is the variable's real type.
    Wrapper,
}

pub(super) type ByName = HashMap<String, Size>;

/// How the name of a [`Fact::Split`] type starts.
pub const SPLIT_PREFIX: &str = "std140_";

/// The struct that an instruction is a note about, and what it says.
pub fn fact(instruction: Instruction) -> Option<(Word, Fact)> {
    if instruction.op() != Some(Op::SourceExtension) {
        return None;
    }
    let text = string(instruction.operands());
    let (kind, numbers) = text.strip_prefix("WGSL ")?.split_once(' ')?;
    let numbers: Result<Vec<u32>, _> = numbers.split(' ').map(str::parse).collect();
    let (id, size) = match *numbers.ok()? {
        [id] => (id, None),
        [id, bytes, alignment] => (id, Some(Size { bytes, alignment })),
        _ => return None,
    };
    let fact = match kind {
        "struct" => Fact::Sized(size?),
        "split" => Fact::Split(size),
        "wrapper" => Fact::Wrapper,
        _ => return None,
    };
    Some((id, fact))
}

pub(super) fn state(editor: &mut Editor, sizes: &ByName) {
    let names: HashMap<_, _> = editor.names().collect();
    let annotations = editor.module.annotations.iter();
    let with_offsets = annotations.filter(|it| it.class.opcode == Op::MemberDecorate);
    let with_offsets: HashSet<_> = with_offsets.map(|it| operand(it, 0)).collect();
    let note = |id: Word| {
        let size = |name: &str| {
            let Size { bytes, alignment } = sizes.get(name)?;
            Some(format!(" {bytes} {alignment}"))
        };
        let text = match names.get(&id) {
            None => format!("WGSL wrapper {id}"),
            Some(name) if let Some(size) = size(name) => format!("WGSL struct {id}{size}"),
            Some(name) => {
                let size = size(name.strip_prefix(SPLIT_PREFIX)?);
                format!("WGSL split {id}{}", size.unwrap_or_default())
            }
        };
        let operands = vec![text.into()];
        Some(dr::Instruction::new(
            Op::SourceExtension,
            None,
            None,
            operands,
        ))
    };
    let declared = editor.module.types_global_values.iter();
    let structs = declared.filter_map(|it| it.result_id.filter(|id| with_offsets.contains(id)));
    let notes: Vec<_> = structs.filter_map(note).collect();
    editor.module.debug_string_source.extend(notes);
}
