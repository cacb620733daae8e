//! Makes what a module says of its source true of the asker's files: their names, texts and extensions.

mod debug_info;

use foldhash::HashMap;
use rspirv::spirv::Op;
use spvc_spirv::{Patch, scan_declarations, text, text_words};

pub use self::debug_info::name_debug_sources;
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

/// Takes out the `OpSourceExtension` of each of these.
pub fn without_extensions(words: &[u32], names: &[String]) -> Vec<u32> {
    let mut patch = Patch::new(words);
    let stated = scan_declarations(words).filter(|it| it.op == Op::SourceExtension);
    stated
        .filter(|it| names.contains(&text(it.operands)))
        .for_each(|it| patch.remove(it.offset));
    patch.finish()
}

fn source_text(file: &File) -> String {
    plain_text(&file.text).replace('\0', " ")
}

fn pieces(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
        (!piece.is_empty()).then_some(piece)
    })
}

/// `operands` are the language, its version, and the id for the file's name.
fn insert_source(patch: &mut Patch, offset: u32, operands: [u32; 3], file: &File) {
    let mut insert = |op, operands: &[u32], text| {
        patch.insert(offset, op, &[operands, &text_words(text)].concat());
    };
    let text = source_text(file);
    let name = &file.name[..file.name.floor_char_boundary(PIECE_BYTES)];
    insert(Op::String, &operands[2..], name);
    for (number, piece) in pieces(&text).enumerate() {
        match number {
            0 => insert(Op::Source, &operands, piece),
            _ => insert(Op::SourceContinued, &[], piece),
        }
    }
}
