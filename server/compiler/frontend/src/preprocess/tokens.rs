//! Splits a text that has no comments into tokens, at the places where glslang does.

use super::numbers;

/// Of a name, a number or a string. glslang refuses a longer one.
const MAX_TOKEN_BYTES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Name,
    /// The only kind of number that `#if` takes.
    Int(i32),
    Number,
    /// A number such as `1ul` or `2f`. glslang checks that the language has its suffix, but only
    /// outside every conditional.
    Suffixed,
    String,
    /// An operator, or any other character.
    Mark,
    /// glslang may refuse it wherever it stands, even in text that a conditional leaves out.
    Bad,
}

pub(super) fn tokens(mut text: &[u8], is_hlsl: bool) -> impl Iterator<Item = (Kind, &[u8])> {
    std::iter::from_fn(move || {
        let is_space = |byte: &u8| matches!(byte, b' ' | b'\t' | b'\n' | b'\r');
        text = &text[text.iter().position(|byte| !is_space(byte))?..];
        let (kind, length) = first(text, is_hlsl);
        let token;
        (token, text) = text.split_at(length);
        Some((kind, token))
    })
}

/// Whether glslang reads all of it without a complaint, if it is to pass over it.
pub(super) fn can_be_skipped(text: &[u8], is_hlsl: bool) -> bool {
    // Most text is left out, so this looks only at the tokens that can be bad.
    let (mut at, mut word_length) = (0, 0);
    while let Some(&byte) = text.get(at) {
        let starts_number = word_length == 0 && byte.is_ascii_digit();
        if starts_number || matches!(byte, b'"' | b'\'') || word_length > MAX_TOKEN_BYTES {
            let start = at - usize::from(starts_number && text[..at].ends_with(b"."));
            let (kind, length) = first(&text[start..], is_hlsl);
            if kind == Kind::Bad || word_length > MAX_TOKEN_BYTES {
                return false;
            }
            (at, word_length) = (start + length, 0);
        } else {
            at += 1;
            word_length = (word_length + 1) * usize::from(is_word_byte(byte));
        }
    }
    word_length <= MAX_TOKEN_BYTES
}

/// The kind and the length of the token that a text starts with.
#[inline(always)]
pub(super) fn first(text: &[u8], is_hlsl: bool) -> (Kind, usize) {
    let (kind, length) = match text {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => numbers::read(text, is_hlsl),
        [byte, ..] if is_word_byte(*byte) => (Kind::Name, split_word(text).0.len()),
        [b'"', ..] => string(text),
        [b'\'', ..] if is_hlsl => character(text),
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => (Kind::Mark, 3),
        [
            b'+' | b'-' | b'&' | b'|' | b'^' | b'<' | b'>' | b':',
            next,
            ..,
        ] if *next == text[0] => (Kind::Mark, 2),
        [byte, b'=', ..] if b"+-*/%&|^<>=!".contains(byte) => (Kind::Mark, 2),
        _ => (Kind::Mark, 1),
    };
    match length > MAX_TOKEN_BYTES {
        true => (Kind::Bad, length),
        false => (kind, length),
    }
}

fn string(text: &[u8]) -> (Kind, usize) {
    let (mut kind, mut at) = (Kind::String, 1);
    loop {
        match &text[at..] {
            [b'"', ..] => return (kind, at + 1),
            [] | [b'\n' | b'\r', ..] => return (Kind::Bad, at),
            [b'\\', b'x', digit, ..] if digit.is_ascii_hexdigit() => at += 3,
            [b'\\', letter, ..] if b"'\"?\\abfnrtv01234567".contains(letter) => at += 2,
            [b'\\', ..] => (kind, at) = (Kind::Bad, at + 1),
            _ => at += 1,
        }
    }
}

fn character(text: &[u8]) -> (Kind, usize) {
    match *text {
        [_, b'\\', letter, b'\'', ..] if !matches!(letter, b'x' | b'0') => {
            let control = b"abtnvfr".iter().position(|&it| it == letter);
            (
                Kind::Int(control.map_or(letter.into(), |at| 7 + at as i32)),
                4,
            )
        }
        [_, byte, b'\'', ..] if !matches!(byte, b'\\' | b'\'' | b'\n' | b'\r') => {
            (Kind::Int(byte.into()), 3)
        }
        _ => (Kind::Bad, 1),
    }
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

pub(super) fn is_name(word: &[u8]) -> bool {
    word.first()
        .is_some_and(|&first| is_word_byte(first) && !first.is_ascii_digit())
}

/// The letters and digits that a text starts with, and what follows them.
pub(super) fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|&&byte| is_word_byte(byte)).count())
}

/// Every run of letters and digits.
pub(super) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_word_byte(byte))
        .filter(|word| !word.is_empty())
}
