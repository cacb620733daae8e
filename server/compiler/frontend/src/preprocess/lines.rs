//! Splits a text into logical lines, and those into words.

use memchr::{memchr_iter, memchr3, memmem, memrchr2};

use super::Span;

pub(super) struct Lines<'a> {
    text: &'a [u8],
    at: usize,
}

pub(super) struct Scanned {
    /// Without the line's end.
    pub(super) raw: Span,
    /// Its own, and those inside it.
    pub(super) line_ends: u32,
    pub(super) ends_in_comment: bool,
}

impl<'a> Lines<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0 }
    }

    /// Gives `emit` each byte of the next line, with its offset. Comments and runs of white space
    /// become one space, or none at the line's ends.
    pub(super) fn next(
        &mut self,
        comments_continue: bool,
        mut emit: impl FnMut(u8, usize),
    ) -> Option<Scanned> {
        let (text, start) = (self.text, self.at);
        text.get(start)?;
        let (mut at, mut line_ends, mut ends_in_comment) = (start, 1, false);
        let (mut has_text, mut owes_space) = (false, false);
        let (mut in_string, mut escaped, mut in_line_comment) = (false, false, false);
        while let Some(&byte) = text.get(at) {
            match byte {
                b'\n' | b'\r' => break,
                b'\\' if line_end(text, at + 1) > 0 && (comments_continue || !in_line_comment) => {
                    at += line_end(text, at + 1);
                    line_ends += 1;
                }
                _ if in_line_comment => {}
                _ if in_string => {
                    emit(byte, at);
                    in_string = escaped || byte != b'"';
                    escaped = !escaped && byte == b'\\';
                }
                b' ' | b'\t' | 0x0b | 0x0c => owes_space = has_text,
                b'/' if text.get(at + 1) == Some(&b'/') => in_line_comment = true,
                b'/' if text.get(at + 1) == Some(&b'*') => {
                    let body = &text[at + 2..];
                    let length = memmem::find(body, b"*/");
                    ends_in_comment = length.is_none();
                    let length = length.map_or(body.len(), |length| length + 2);
                    line_ends += count_line_ends(&body[..length]);
                    at += length + 1;
                    owes_space = has_text;
                }
                _ => {
                    if owes_space {
                        emit(b' ', at);
                    }
                    emit(byte, at);
                    (has_text, owes_space, in_string) = (true, false, byte == b'"');
                }
            }
            at += 1;
        }
        self.at = at + line_end(text, at);
        Some(Scanned {
            raw: Span::new(start, at),
            line_ends,
            ends_in_comment,
        })
    }

    /// As [`Self::next`], for text that a conditional leaves out: lines that cannot hold a
    /// directive are passed over in one step, which leaves `line` empty.
    pub(super) fn next_if_directive(
        &mut self,
        comments_continue: bool,
        line: &mut Vec<u8>,
    ) -> Option<Scanned> {
        let (start, rest) = (self.at, &self.text[self.at..]);
        let plain = &rest[..memchr3(b'#', b'/', b'\\', rest).unwrap_or(rest.len())];
        match memrchr2(b'\n', b'\r', plain) {
            Some(last) => {
                self.at += last + 1;
                Some(Scanned {
                    raw: Span::new(start, start),
                    line_ends: count_line_ends(&plain[..=last]),
                    ends_in_comment: false,
                })
            }
            None => self.next(comments_continue, |byte, _| line.push(byte)),
        }
    }
}

/// The length of the line's end at `at`, or 0 if there is none.
fn line_end(text: &[u8], at: usize) -> usize {
    match text.get(at..) {
        Some([b'\r', b'\n', ..]) => 2,
        Some([b'\r' | b'\n', ..]) => 1,
        _ => 0,
    }
}

pub(super) fn count_line_ends(text: &[u8]) -> u32 {
    let lone_returns = memchr_iter(b'\r', text).filter(|&at| line_end(text, at) == 1);
    (memchr_iter(b'\n', text).count() + lone_returns.count()) as u32
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub(super) fn is_name(word: &[u8]) -> bool {
    word.first()
        .is_some_and(|&first| is_word_byte(first) && !first.is_ascii_digit())
}

/// The name or number that a text starts with, and what follows it.
pub(super) fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|&&byte| is_word_byte(byte)).count())
}

/// Every name and number.
pub(super) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_word_byte(byte))
        .filter(|word| !word.is_empty())
}
