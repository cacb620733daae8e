//! Puts the asker's file names and texts into a module that has debug information.

use foldhash::HashMap;
use rspirv::spirv::Op;
use spvc_spirv::{Patch, scan_declarations, text, text_words};

use crate::{
    plain_text,
    preprocess::{File, marker},
};

/// The longest string that is put in one instruction, which has at most 65,535 words.
const PIECE_BYTES: usize = 260_000;

/// Replaces each file's [`marker`] with its name, and puts its text in an `OpSource`.
pub fn name_sources(words: &[u32], files: &[File]) -> Vec<u32> {
    let mut patch = Patch::new(words);
    let markers: HashMap<_, _> = (0..files.len()).map(|at| (marker(at), at)).collect();
    let mut ids = vec![None; files.len()];
    let mut has_sources = false;
    for it in scan_declarations(words) {
        match (it.op, it.operands) {
            (Op::String, name) if let Some(&at) = markers.get(&text(name)) => ids[at] = Some(it.id),
            // glslang writes every `OpString` before the first `OpSource`.
            (Op::Source, &[language, version, ..]) if !has_sources => {
                has_sources = true;
                for (file, id) in files.iter().zip(&ids) {
                    if id.is_some() || !file.text.is_empty() {
                        let id = id.unwrap_or_else(|| patch.new_id());
                        insert_source(&mut patch, it.offset, [language, version, id], file);
                    }
                }
            }
            (Op::Source | Op::SourceContinued, _) => {}
            _ => continue,
        }
        patch.remove(it.offset);
    }
    patch.finish()
}

/// `operands` are the language, its version, and the id for the file's name.
fn insert_source(patch: &mut Patch, offset: u32, operands: [u32; 3], file: &File) {
    let mut insert = |op, operands: &[u32], text| {
        patch.insert(offset, op, &[operands, &text_words(text)].concat());
    };
    let text = plain_text(&file.text).replace('\0', " ");
    let name = &file.name[..file.name.floor_char_boundary(PIECE_BYTES)];
    insert(Op::String, &operands[2..], name);
    let (mut rest, mut op, mut operands) = (&text[..], Op::Source, &operands[..]);
    while !rest.is_empty() {
        let piece;
        (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
        insert(op, operands, piece);
        (op, operands) = (Op::SourceContinued, &[]);
    }
}
