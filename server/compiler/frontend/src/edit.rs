//! Small changes to a module.

pub(crate) mod editor;
mod mixed_dots;
mod sets;
pub(crate) mod shifts;
mod widened_constants;

use rspirv::spirv::{ExecutionMode, ExecutionModel, GlslStd450Op, Op};

pub use self::{
    mixed_dots::{expand_mixed_dots, has_mixed_dots},
    sets::without_sets,
    widened_constants::{convert_constants_as_signed, has_early_unsigned_conversions},
};
use crate::{
    plain_text,
    preprocess::{File, marker},
    words::{HEADER_WORDS, declarations, instructions, push_with_string, string},
};

const BOUND: usize = 3;

/// The names of a module's entry points.
pub fn entry_points(words: &[u32]) -> Vec<String> {
    let entries = declarations(words).filter(|it| it.op() == Some(Op::EntryPoint));
    entries
        .filter_map(|it| Some(string(it.operands().get(2..)?)))
        .collect()
}

/// A valid module with only the entry points of this name. The code of the others stays.
pub fn keep_entry_point(words: &[u32], name: &str) -> Vec<u32> {
    let mut edited = words[..HEADER_WORDS].to_vec();
    let mut functions = Vec::new();
    for instruction in instructions(words) {
        match (instruction.op(), instruction.operands()) {
            (Some(Op::EntryPoint), [_, _, rest @ ..]) if string(rest) != name => continue,
            (Some(Op::EntryPoint), [_, function, ..]) => functions.push(*function),
            (Some(Op::ExecutionMode | Op::ExecutionModeId), [function, ..])
                if !functions.contains(function) =>
            {
                continue;
            }
            _ => {}
        }
        edited.extend(instruction.0);
    }
    edited
}

/// Gives this workgroup size to each OpenCL kernel that fixes none.
pub fn fix_workgroup_size(words: &[u32], [x, y, z]: [u32; 3]) -> Vec<u32> {
    let sizes = [
        ExecutionMode::LocalSize as u32,
        ExecutionMode::LocalSizeId as u32,
    ];
    let (mut kernels, mut at, mut end_of_entry_points) = (Vec::new(), HEADER_WORDS, 0);
    for instruction in declarations(words) {
        at += instruction.0.len();
        match (instruction.op(), instruction.operands()) {
            (Some(Op::EntryPoint), &[model, function, ..]) => {
                kernels.extend((model == ExecutionModel::Kernel as u32).then_some(function));
                end_of_entry_points = at;
            }
            (Some(Op::ExecutionMode | Op::ExecutionModeId), [function, mode, ..])
                if sizes.contains(mode) =>
            {
                kernels.retain(|kernel| kernel != function);
            }
            _ => {}
        }
    }
    let mode = |kernel| {
        [
            6 << 16 | Op::ExecutionMode as u32,
            kernel,
            sizes[0],
            x,
            y,
            z,
        ]
    };
    let modes: Vec<_> = kernels.into_iter().flat_map(mode).collect();
    [
        &words[..end_of_entry_points],
        &modes,
        &words[end_of_entry_points..],
    ]
    .concat()
}

/// Makes `min`, `max` and `clamp` of floats give the operand that is not a NaN.
pub fn prefer_numbers_to_nans(words: &[u32]) -> Vec<u32> {
    use GlslStd450Op::*;
    let mut edited = words[..HEADER_WORDS].to_vec();
    let mut standard_set = None;
    for instruction in instructions(words) {
        let start = edited.len();
        edited.extend(instruction.0);
        match (instruction.op(), instruction.operands()) {
            (Some(Op::ExtInstImport), [id, name @ ..]) if string(name) == "GLSL.std.450" => {
                standard_set = Some(id);
            }
            (Some(Op::ExtInst), [_, _, set, number, ..]) if Some(set) == standard_set => {
                edited[start + 4] = match GlslStd450Op::from_u32(*number) {
                    Some(FMin) => NMin as u32,
                    Some(FMax) => NMax as u32,
                    Some(FClamp) => NClamp as u32,
                    _ => *number,
                };
            }
            _ => {}
        }
    }
    edited
}

/// Puts the files' names in place of their [`marker`]s, and their texts in `OpSource`.
pub fn name_sources(words: &[u32], files: &[File]) -> Vec<u32> {
    let mut edited = words[..HEADER_WORDS].to_vec();
    let markers: foldhash::HashMap<_, _> = (0..files.len()).map(|at| (marker(at), at)).collect();
    let mut ids = vec![None; files.len()];
    let mut has_sources = false;
    for instruction in instructions(words) {
        match (instruction.op(), instruction.operands()) {
            (Some(Op::String), [id, text @ ..]) if let Some(&at) = markers.get(&string(text)) => {
                ids[at] = Some(*id);
            }
            // glslang writes every string before this.
            (Some(Op::Source), &[language, version, ..]) if !has_sources => {
                has_sources = true;
                for (file, id) in files.iter().zip(&ids) {
                    if id.is_none() && file.text.is_empty() {
                        continue;
                    }
                    let id = id.unwrap_or(edited[BOUND]);
                    edited[BOUND] = edited[BOUND].max(id + 1);
                    push_source(&mut edited, [language, version, id], file);
                }
            }
            (Some(Op::Source | Op::SourceContinued), _) => {}
            _ => edited.extend(instruction.0),
        }
    }
    edited
}

fn push_source(words: &mut Vec<u32>, operands: [u32; 3], file: &File) {
    /// An instruction has at most 65,535 words.
    const PIECE_BYTES: usize = 260_000;
    let name = &file.name[..file.name.floor_char_boundary(PIECE_BYTES)];
    push_with_string(words, Op::String, &operands[2..], name);
    let text = plain_text(&file.text).replace('\0', " ");
    let (mut rest, mut op, mut operands) = (&text[..], Op::Source, &operands[..]);
    while !rest.is_empty() {
        let piece;
        (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
        push_with_string(words, op, operands, piece);
        (op, operands) = (Op::SourceContinued, &[]);
    }
}
