//! KIR text: any bytes are refused, or compile to valid modules that printing does not change.

use fastrand::Rng;
use spvc_proto::v1::CompileRequest;
use spvc_server::kir_message::{from_syntax, to_syntax};

use crate::{checks, seeds, words::word_like};

/// Panics on a bug. Says whether the checker accepted the source.
pub fn check(source: &[u8]) -> bool {
    let Ok(module) = spvc_ir::parse(source) else {
        return false;
    };
    let Some(hash) = checks::hash_in_print_too(&module) else {
        return false;
    };
    checks::lower_with_verifier(&module, hash);
    let message = from_syntax(&module, true);
    let (read, _) = to_syntax(&message).expect("the message of a sound module is sound");
    assert_eq!(checks::structure_hash(&read), Some(hash));
    let source = source.to_vec().into();
    checks::compile(
        CompileRequest {
            source,
            ..Default::default()
        },
        hash,
    );
    true
}

/// Few random edits of bytes leave a module that the checker accepts, so most edits here are of
/// whole words and lines.
pub fn mutate(source: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let edited = match random.u8(..64) {
        0 => random.choice(&*seeds::TEXTS).cloned(),
        1..40 => edit_word(str::from_utf8(source).ok()?, random),
        40..56 => edit_line(str::from_utf8(source).ok()?, random),
        _ => None,
    };
    edited.map(String::into_bytes)
}

/// Replaces a word by one of its kind: once, or everywhere, which keeps types in agreement.
fn edit_word(text: &str, random: &mut Rng) -> Option<String> {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.".contains(byte);
    let pieces: Vec<_> = text
        .as_bytes()
        .chunk_by(|a, b| in_word(a) == in_word(b))
        .collect();
    let words: Vec<_> = (0..pieces.len())
        .filter(|&at| in_word(&pieces[at][0]))
        .collect();
    let (chosen, other) = (*random.choice(&words)?, *random.choice(&words)?);
    let new = word_like(str::from_utf8(pieces[chosen]).ok()?, random);
    let new = new.as_ref().map_or(pieces[other], |word| word.as_bytes());
    let everywhere = random.bool();
    let edited = pieces.iter().enumerate().flat_map(|(at, &piece)| {
        let replaced = at == chosen || (everywhere && piece == pieces[chosen]);
        if replaced { new } else { piece }
    });
    String::from_utf8(edited.copied().collect()).ok()
}

fn edit_line(text: &str, random: &mut Rng) -> Option<String> {
    const OPENINGS: [&str; 5] = [
        "if eq(global_id(0), 1) {",
        "if true {",
        "loop {",
        "outer: block {",
        "switch global_id(0) { case 1 {} default {",
    ];
    const EXITS: [&str; 5] = ["break", "continue", "return", "break outer", "barrier()"];
    let mut lines: Vec<_> = text.lines().collect();
    let from = random.choice(0..lines.len())?;
    let to = random.usize(from..lines.len().min(from + 8));
    match random.u8(..4) {
        0 => _ = lines.drain(from..to),
        1 => lines.insert(random.usize(..lines.len()), lines[from]),
        2 => lines.insert(from, random.choice(EXITS)?),
        _ => {
            let opening = random.choice(OPENINGS)?;
            lines.insert(
                to,
                if opening.starts_with("switch") {
                    "}}"
                } else {
                    "}"
                },
            );
            lines.insert(from, opening);
        }
    }
    Some(lines.join("\n"))
}
