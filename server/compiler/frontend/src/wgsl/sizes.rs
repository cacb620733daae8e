//! Writes the notes from which reflection learns the sizes that WGSL gives a module's structs.

use foldhash::{HashMap, HashSet};
use rspirv::{
    dr,
    spirv::{Op, Word},
};
use spvc_spirv::editor::{Editor, operand};
use spvc_spirv::reflection::{SPLIT_PREFIX, StructNote, StructSize};

pub(super) type ByName = HashMap<String, StructSize>;

pub(super) fn add_notes(editor: &mut Editor, sizes: &ByName) {
    let names: HashMap<_, _> = editor.names().collect();
    let annotations = editor.module.annotations.iter();
    let with_offsets = annotations.filter(|it| it.class.opcode == Op::MemberDecorate);
    let with_offsets: HashSet<_> = with_offsets.map(|it| operand(it, 0)).collect();
    let note = |id: Word| {
        let size = |name: &str| sizes.get(name).copied();
        let note = match names.get(&id) {
            None => StructNote::Wrapper,
            Some(name) if let Some(size) = size(name) => StructNote::Sized(size),
            Some(name) => StructNote::Split(size(name.strip_prefix(SPLIT_PREFIX)?)),
        };
        let operands = vec![note.text(id).into()];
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
