//! Hides an operand from the optimizer's folding rules.
//!
//! A veil is a copy of a value, written as an `OpIsInf` whose result has its operand's type. No valid
//! module has that, and no rule looks through it, but the optimizer still moves, shares and removes
//! it like any operation that works lane by lane.

use foldhash::{HashMap, HashSet};
use rspirv::spirv::Op;
use spvc_frontend::words::{HEADER_WORDS, Instruction};

use super::module::{Edit, Lane, Module, for_each_use};

const VEIL: Op = Op::IsInf;

/// Puts a veil over the operand of the instruction at `place`, unless it has one.
pub(super) fn draw(edit: &mut Edit, place: usize, operand: usize) {
    let module = edit.module;
    let value = module.instructions[place].operands()[operand];
    let is_veiled = matches!(module.definition(value), Some((VEIL, it)) if is_veil(module, it));
    if !is_veiled && let Some(ty) = module.type_of(value) {
        // Nothing may come between a switch and its merge instruction.
        let is_after_merge = module.instructions[place - 1].op() == Some(Op::SelectionMerge);
        let veil = edit.add(place - usize::from(is_after_merge), VEIL, ty, value);
        edit.change(place, operand, veil);
    }
}

/// Takes every veil off.
pub(super) fn lift(words: Vec<u32>) -> Vec<u32> {
    let module = Module::new(&words);
    let veils = module.all(VEIL).filter(|it| is_veil(&module, it.1));
    let veils: HashMap<_, _> = veils.map(|(_, it)| (it[1], it[2])).collect();
    if veils.is_empty() {
        return words;
    }
    let behind = |mut id| {
        while let Some(value) = veils.get(&id) {
            id = *value;
        }
        id
    };
    let mut edit = module.edit();
    // These stay as plain copies, since a word that may be no id at all must not be changed.
    let mut kept = HashSet::default();
    let functions = module.all(Op::Function).next().map_or(0, |it| it.0);
    for (place, instruction) in module.instructions.iter().enumerate().skip(functions) {
        for_each_use(*instruction, |at, is_id| {
            let word = instruction.operands()[at];
            match (veils.contains_key(&word), is_id) {
                (true, true) => edit.change(place, at, behind(word)),
                (true, false) => _ = kept.insert(word),
                (false, _) => {}
            }
        });
    }
    let edited = edit.finish();
    let mut lifted = edited[..HEADER_WORDS].to_vec();
    for instruction @ Instruction(words) in Module::new(&edited).instructions {
        match (instruction.op(), instruction.operands()) {
            (Some(VEIL), operands @ [_, id, _]) if kept.contains(id) => {
                lifted.push(4 << 16 | Op::CopyObject as u32);
                lifted.extend(operands);
            }
            (Some(VEIL), [_, id, _]) if veils.contains_key(id) => {}
            _ => lifted.extend(words),
        }
    }
    lifted
}

/// The optimizer may have put an integer of the other sign behind it.
fn is_veil(module: &Module, operands: &[u32]) -> bool {
    module.type_of(operands[2]) == Some(operands[0])
        || matches!(module.lane(operands[0]), Some(Lane::Int { .. }))
}
