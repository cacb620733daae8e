//! Splits a text into logical lines, without their comments.

use memchr::{memchr_iter, memchr2, memchr3, memrchr2};

use super::{Span, directives};

pub(super) struct Lines<'a> {
    text: &'a [u8],
    at: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub(super) is_hlsl: bool,
    /// Whether a backslash carries a `//` comment on to the next line.
    pub(super) comments_continue: bool,
    /// In text that a conditional leaves out, a file's name is read as any other tokens are.
    pub(super) is_live: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Scanned {
    /// Without the line's end.
    pub(super) raw: Span,
    /// Its own, and those inside it.
    pub(super) line_ends: u32,
    /// Whether white space or a comment comes before its first token.
    pub(super) is_indented: bool,
    /// Whether a backslash ends a line in it, outside a `//` comment.
    pub(super) is_continued: bool,
    pub(super) has_line_comment: bool,
    /// Whether a backslash ends a line of its `//` comment.
    pub(super) comment_has_backslash: bool,
    pub(super) ends_in_comment: bool,
}

impl<'a> Lines<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0 }
    }

    /// Where the next line starts.
    pub(super) fn offset(&self) -> usize {
        self.at
    }

    /// Puts the next line into the empty `line`. Comments and runs of white space become one space,
    /// or none at the line's ends. `note` hears where each piece starts, in the line and the text.
    pub(super) fn next(
        &mut self,
        rules: Rules,
        line: &mut Vec<u8>,
        mut note: impl FnMut(usize, usize),
    ) -> Option<Scanned> {
        let (text, start) = (self.text, self.at);
        text.get(start)?;
        let mut scanned = Scanned::default();
        let (mut owes_space, mut spans_lines) = (false, false);
        // The closing quote, and whether a backslash can hide one.
        let (mut quote, mut escaped) = (None::<(u8, bool)>, false);
        while let Some(byte) = self.peek(&mut scanned) {
            let (at, mut length) = (self.at, 1);
            self.at += 1;
            match (byte, quote) {
                (b'\n' | b'\r', _) => {
                    self.at = at;
                    break;
                }
                (_, Some((closing, has_escapes))) => {
                    quote = quote.filter(|_| escaped || byte != closing);
                    escaped = has_escapes && !escaped && byte == b'\\';
                }
                (b' ' | b'\t', _) => {
                    owes_space = true;
                    continue;
                }
                (b'/', _) if self.peek(&mut scanned) == Some(b'/') => {
                    self.skip_line_comment(rules, &mut scanned);
                    break;
                }
                (b'/', _) if self.peek(&mut scanned) == Some(b'*') => {
                    self.skip_block_comment(&mut scanned);
                    (owes_space, spans_lines) = (true, true);
                    continue;
                }
                (b'/', _) => {}
                (b'"' | b'\'' | b'<', _) => quote = opened_by(byte, line, rules),
                _ => {
                    length += plain_length(&text[self.at..]);
                    self.at = at + length;
                }
            }
            if std::mem::take(&mut owes_space) {
                scanned.is_indented |= line.is_empty();
                line.extend((!line.is_empty()).then_some(b' '));
            }
            note(line.len(), at);
            line.extend_from_slice(&text[at..at + length]);
        }
        scanned.raw = Span::new(start, self.at);
        scanned.line_ends = 1;
        if spans_lines || scanned.is_continued || scanned.comment_has_backslash {
            scanned.line_ends += count_line_ends(scanned.raw.of(text));
        }
        self.at += line_end(text, self.at);
        Some(scanned)
    }

    /// Passes over the lines that can hold no directive, comment or continuation, and gives them.
    pub(super) fn skip_plain_lines(&mut self) -> &'a [u8] {
        let rest = &self.text[self.at..];
        let plain = &rest[..memchr3(b'#', b'/', b'\\', rest).unwrap_or(rest.len())];
        let length = memrchr2(b'\n', b'\r', plain).map_or(0, |last| last + 1);
        self.at += length;
        &plain[..length]
    }

    /// The next byte, after any continuations.
    fn peek(&mut self, scanned: &mut Scanned) -> Option<u8> {
        loop {
            let byte = *self.text.get(self.at)?;
            if byte != b'\\' || line_end(self.text, self.at + 1) == 0 {
                return Some(byte);
            }
            self.at += 1 + line_end(self.text, self.at + 1);
            scanned.is_continued = true;
        }
    }

    fn skip_line_comment(&mut self, rules: Rules, scanned: &mut Scanned) {
        scanned.has_line_comment = true;
        loop {
            let rest = &self.text[self.at..];
            let length = memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            let has_backslash = rest[..length].ends_with(b"\\");
            self.at += length;
            scanned.comment_has_backslash |= has_backslash;
            if !(has_backslash && rules.comments_continue) {
                return;
            }
            self.at += line_end(self.text, self.at);
        }
    }

    /// From its first `*`. A continuation can stand between the last `*` and its `/`.
    fn skip_block_comment(&mut self, scanned: &mut Scanned) {
        let body = &self.text[self.at + 1..];
        let closes = |&slash: &usize| {
            let mut before = &body[..slash];
            while let Some(shorter) = without_continuation(before) {
                before = shorter;
            }
            before.ends_with(b"*")
        };
        let end = memchr_iter(b'/', body).find(closes);
        let body = &body[..end.map_or(body.len(), |slash| slash + 1)];
        scanned.ends_in_comment = end.is_none();
        scanned.is_continued |= memchr_iter(b'\\', body).any(|at| line_end(body, at + 1) > 0);
        self.at += 1 + body.len();
    }
}

/// How much of a text can be copied as it is.
fn plain_length(text: &[u8]) -> usize {
    const IS_PLAIN: [bool; 256] = {
        let (mut table, mut others) = ([true; 256], b" \t\n\r\\/\"'<".as_slice());
        while let [byte, rest @ ..] = others {
            (table[*byte as usize], others) = (false, rest);
        }
        table
    };
    let is_plain = |at: usize| text.get(at).is_some_and(|&it| IS_PLAIN[usize::from(it)]);
    let mut length = 0;
    while is_plain(length) || (text.get(length) == Some(&b' ') && is_plain(length + 1)) {
        length += 1;
    }
    length
}

/// The quote that closes what this byte opens after `line`, and whether it has escapes.
fn opened_by(byte: u8, line: &[u8], rules: Rules) -> Option<(u8, bool)> {
    let start = &line[..line.len().min("# include ".len())];
    match (byte, directives::split(start).filter(|_| rules.is_live)) {
        (b'<', Some((b"include", _))) if line.ends_with(b"include") => Some((b'>', false)),
        (b'"', Some((b"include" | b"line", _))) => Some((b'"', false)),
        (b'"', _) => Some((b'"', true)),
        (b'\'', _) if rules.is_hlsl => Some((b'\'', true)),
        _ => None,
    }
}

/// The text before the backslash and the line's end that it ends with.
pub(super) fn without_continuation(text: &[u8]) -> Option<&[u8]> {
    match text {
        [before @ .., b'\\', b'\r', b'\n'] | [before @ .., b'\\', b'\r' | b'\n'] => Some(before),
        _ => None,
    }
}

/// The length of the line's end at `at`, or 0 if there is none.
pub(super) fn line_end(text: &[u8], at: usize) -> usize {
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

/// Appends a part of a file for glslang, which counts only LF as a line and would stop at a NUL.
pub(super) fn push_raw(to: &mut Vec<u8>, mut raw: &[u8]) {
    while let Some(at) = memchr2(b'\r', 0, raw) {
        to.extend_from_slice(&raw[..at]);
        to.push(if raw[at] == 0 { 1 } else { b'\n' });
        raw = &raw[at + line_end(raw, at).max(1)..];
    }
    to.extend_from_slice(raw);
}
