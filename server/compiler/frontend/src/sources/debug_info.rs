//! The same for a module that has `NonSemantic.Shader.DebugInfo` and no `OpSource`.
//!
//! Two things that glslang writes there would fail validation, and are mended. It puts each member of a struct in the
//! file that first uses the struct, at its line in the file that declares it. And it describes constants of any kind
//! as globals, where only a variable or a plain constant may be named.

use foldhash::{HashMap, HashSet};
use rspirv::spirv::Op;
use spvc_spirv::{Instruction, Patch, scan_declarations, text, text_words};

use super::{PIECE_BYTES, pieces, source_text};
use crate::preprocess::{File, marker};

const INFO_NONE: u32 = 0;
const TYPE_MEMBER: u32 = 11;
const GLOBAL_VARIABLE: u32 = 18;
const SOURCE: u32 = 35;
const SOURCE_CONTINUED: u32 = 102;

/// The operand of a `DebugGlobalVariable` that names the variable.
const VARIABLE: usize = 9;
/// The operand of a `DebugTypeMember` that names its file. Its line and column follow.
const PLACE: usize = 4;

/// A file, and the id of its `DebugSource`.
struct Described<'a> {
    id: u32,
    lines: Vec<&'a str>,
}

/// Gives each file a `DebugSource` that has its name in place of its [`marker`], and if asked its text.
pub fn name_debug_sources(words: &[u32], files: &[File], with_text: bool) -> Vec<u32> {
    let of = |op| scan_declarations(words).filter(move |it| it.op == op);
    let set = of(Op::ExtInstImport)
        .find(|it| text(it.operands).contains("DebugInfo"))
        .map_or(0, |it| it.id);
    let debug = |number| of(Op::ExtInst).filter(move |it| it.operands.starts_with(&[set, number]));
    let (Some(first_string), Some(first_source)) = (of(Op::String).next(), debug(SOURCE).next())
    else {
        return words.into();
    };
    let strings: HashMap<_, _> = of(Op::String)
        .map(|it| (it.id, text(it.operands)))
        .collect();
    let string_of: HashMap<_, _> = of(Op::String).map(|it| (&strings[&it.id], it)).collect();
    let source_of: HashMap<_, _> = debug(SOURCE).map(|it| (it.operands[2], it)).collect();

    let (mut patch, texts) = (
        Patch::new(words),
        Vec::from_iter(files.iter().map(source_text)),
    );
    let mut described = Vec::new();
    for (at, (file, text)) in files.iter().zip(&texts).enumerate() {
        // These two move to the front, with their ids.
        let mut id_of = |old: Option<&Instruction>| {
            old.inspect(|it| patch.remove(it.offset))
                .map(|it| it.id)
                .unwrap_or_else(|| patch.new_id())
        };
        let name = id_of(string_of.get(&marker(at)));
        let id = id_of(source_of.get(&name));
        let add_string = |patch: &mut Patch, id, text| {
            patch.insert(
                first_string.offset,
                Op::String,
                &[&[id], &text_words(text)[..]].concat(),
            )
        };
        add_string(
            &mut patch,
            name,
            &file.name[..file.name.floor_char_boundary(PIECE_BYTES)],
        );
        // After a `#line`, the module's numbers are not those of the text.
        let shown = if with_text && !text.lines().any(|it| it.trim_start().starts_with("#line")) {
            text
        } else {
            ""
        };
        let parts = Vec::from_iter(pieces(shown).map(|piece| {
            let id = patch.new_id();
            add_string(&mut patch, id, piece);
            id
        }));
        let (first, later) = parts.split_at(parts.len().min(1));
        patch.insert(
            first_source.offset,
            Op::ExtInst,
            &[&[first_source.ty, id, set, SOURCE, name], first].concat(),
        );
        for part in later {
            patch.insert_value(
                first_source.offset,
                Op::ExtInst,
                first_source.ty,
                &[set, SOURCE_CONTINUED, *part],
            );
        }
        described.push(Described {
            id,
            lines: text.lines().collect(),
        });
    }

    let numbers: HashMap<_, _> = of(Op::Constant)
        .map(|it| (it.id, it.operands[0] as usize))
        .collect();
    for member in debug(TYPE_MEMBER) {
        place_member(
            &mut patch,
            &member,
            &strings[&member.operands[2]],
            &described,
            &numbers,
        );
    }
    let is_odd = |it: &Instruction| it.op.is_constant() && it.op != Op::Constant;
    let odd_constants: HashSet<_> = scan_declarations(words)
        .filter(is_odd)
        .map(|it| it.id)
        .collect();
    for global in debug(GLOBAL_VARIABLE).filter(|it| odd_constants.contains(&it.operands[VARIABLE]))
    {
        let none = patch.insert_value(global.offset, Op::ExtInst, global.ty, &[set, INFO_NONE]);
        patch.set_operand(&global, VARIABLE, none);
    }
    patch.finish()
}

/// Finds the file that has the member's name on the member's line. If none does, a macro has declared it, and
/// it gets no line.
fn place_member(
    patch: &mut Patch,
    member: &Instruction,
    name: &str,
    files: &[Described],
    numbers: &HashMap<u32, usize>,
) {
    let &[stated, line, column, zero, ..] = &member.operands[PLACE..] else {
        return;
    };
    let has_it = |file: &&Described| {
        let text = numbers[&line]
            .checked_sub(1)
            .and_then(|it| file.lines.get(it));
        text.is_some_and(|it| it.contains(name) && numbers[&column] <= it.len())
    };
    let own = files.iter().filter(|it| it.id == stated);
    match own.chain(files).find(has_it) {
        Some(file) => patch.set_operand(member, PLACE, file.id),
        None => (PLACE + 1..=PLACE + 2).for_each(|at| patch.set_operand(member, at, zero)),
    }
}
