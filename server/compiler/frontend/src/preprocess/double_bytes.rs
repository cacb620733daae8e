//! In Shift-JIS, GBK and Big5, a character's second byte can be that of a backslash. At the end of a
//! line glslang takes it for a continuation, so a comment swallows the code below it.
//!
//! The bytes do not say which was meant. Where both readings give one program the byte is blanked,
//! and where they do not the source is refused.

use bytes::Bytes;
use memchr::memchr_iter;

use super::{Error, Reader, lines::line_end};

const CAUSE: &str = "this line ends in the byte 0x5C, which is either a backslash that joins the next line to it, \
                     or half of a Shift-JIS, GBK or Big5 character: save the file as UTF-8, or add a space at the line's end";

/// Where a backslash at a line's end follows a byte that is not ASCII.
pub(super) fn suspects(text: &[u8]) -> impl Iterator<Item = usize> {
    memchr_iter(b'\\', text).filter(|&at| {
        at > 0 && !text[at - 1].is_ascii() && (at + 1 == text.len() || line_end(text, at + 1) > 0)
    })
}

/// Blanks the suspects of a text that is not UTF-8, and gives their offsets in order.
pub(super) fn blank_suspects(text: &mut Bytes) -> Vec<usize> {
    let offsets: Vec<_> = suspects(text).collect();
    if offsets.is_empty() || str::from_utf8(text).is_ok() {
        return Vec::new();
    }
    let mut blanked = text.to_vec();
    for &at in &offsets {
        blanked[at] = b' ';
    }
    *text = blanked.into();
    offsets
}

impl Reader<'_> {
    /// Refuses the line that was just read if it ends in a blanked byte that could join `rest` to it.
    pub(super) fn check_line_end(&self, rest: &[u8]) -> Result<(), Error> {
        let (line, scanned) = (&self.current, &self.scanned);
        let last = (line.raw.1 as usize).wrapping_sub(1);
        let blanked = self.blanked.get(&line.file);
        if blanked.is_none_or(|offsets| offsets.binary_search(&last).is_err()) {
            return Ok(());
        }
        let next = rest.split(|byte| matches!(byte, b'\n' | b'\r')).next();
        let next = next.unwrap_or_default().trim_ascii();
        let is_plain = |text: &[u8]| !text.iter().any(|byte| b"#/\\".contains(byte));
        let code = line.raw.of(self.program.text_of(line.file));
        let is_harmless = next.is_empty()
            || next.starts_with(b"//")
            || (scanned.has_line_comment && !self.has_continuations())
            || (!self.is_live() && is_plain(next) && !code.contains(&b'#'));
        if is_harmless {
            return Ok(());
        }
        let mut error = self.error("line continuation", CAUSE);
        error.place.line = line.number.saturating_add(scanned.line_ends - 1);
        error.place.column = 0;
        Err(error)
    }

    /// A short comment in one of these encodings can be valid UTF-8 by chance. glslang warns of a
    /// continued comment in GLSL, and this does for HLSL.
    pub(super) fn warn_of_line_end(&mut self, raw: &[u8]) {
        if self.program.warning.is_none() && suspects(raw).next().is_some() {
            let message = format!("'line continuation' : {CAUSE}");
            self.program.warning = Some((message, self.place()));
        }
    }
}
