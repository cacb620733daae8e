//! The form in which a source is left to glslang: all of its text, with the includes put in.
//!
//! glslang then carries out the conditionals itself, and the key holds every byte. Our own reading
//! only chooses the `#include` lines to replace. One that we took for dead stays, so if glslang
//! disagrees that is an error, and never a different program.

use super::{
    Error, Line, MAX_KEPT_BYTES, Reader, Span,
    lines::push_raw,
    program::{Label, marker},
};

pub(super) enum Piece {
    /// A part of the file with this label.
    Text(u32, Span),
    /// Replaces a directive that has been carried out.
    StandIn(&'static str),
    /// Gives the next line its label and number, and `__FILE__` its value.
    LineDirective(u32, u32, i32),
}

/// Always recorded, since the reason to leave a source to glslang may come in its last line.
#[derive(Default)]
pub(super) struct Verbatim {
    pieces: Vec<Piece>,
    /// How much of the current file is in the pieces.
    pub(super) copied: usize,
    /// glslang would count the next line wrongly.
    pub(super) owes_place: bool,
}

impl Verbatim {
    pub(super) fn copy(&mut self, file: u32, end: usize) {
        let start = std::mem::replace(&mut self.copied, end);
        let text = Piece::Text(file, Span::new(start, end));
        self.pieces.extend((start < end).then_some(text));
    }

    pub(super) fn push(&mut self, piece: Piece) {
        self.pieces.push(piece);
    }
}

impl Reader<'_> {
    pub(super) fn leave_to_glslang(&mut self) {
        self.program.is_verbatim = true;
    }

    /// An error that glslang would give too. Once the source is left to it, it is the judge.
    pub(super) fn refuse(&self, token: &str, message: &str) -> Result<(), Error> {
        match self.program.is_verbatim {
            true => Ok(()),
            false => Err(self.error(token, message)),
        }
    }

    /// Takes the current line out, but not what glslang has to say about its continuations.
    pub(super) fn replace_line(&mut self, directive: &'static str) -> Result<(), Error> {
        let (Line { file, raw, .. }, scanned) = (self.current, self.scanned);
        self.verbatim.copy(file, raw.0 as usize);
        self.verbatim.copied = raw.1 as usize;
        self.verbatim.push(Piece::StandIn(directive));
        if scanned.is_continued {
            self.verbatim.push(Piece::StandIn("\\\n"));
        }
        if scanned.comment_has_backslash {
            self.verbatim.push(Piece::StandIn("//\\\n"));
        }
        self.verbatim.owes_place |= scanned.line_ends > 1 || scanned.comment_has_backslash;
        self.charge(256)
    }

    /// With `shows_names`, the `#line` directives hold the files' own names, for `__FILE__` to show.
    pub(super) fn write_verbatim(
        &self,
        text: &mut Vec<u8>,
        shows_names: bool,
    ) -> Result<(), Error> {
        let program = &self.program;
        let own = u32::from(self.line_counts_itself());
        for piece in &self.verbatim.pieces {
            match *piece {
                Piece::Text(file, span) => push_raw(text, span.of(program.text_of(file))),
                Piece::StandIn(stand_in) => text.extend(stand_in.as_bytes()),
                // Nothing may come before a `#version` that glslang is to judge.
                Piece::LineDirective(..) if text.is_empty() && program.has_odd_version => {}
                Piece::LineDirective(label, number, file_number) => {
                    let number = number.wrapping_sub(own);
                    if program.has_file_numbers {
                        text.extend(format!("#line {number} {}\n", file_number as u32).bytes());
                    }
                    let name = match program.labels[label as usize] {
                        Label::Number(_) => continue,
                        _ if shows_names => {
                            program.name_of(label).replace(['"', '\n', '\r', '\0'], "_")
                        }
                        _ => marker(label as usize),
                    };
                    text.extend(format!("#line {number} \"{name}\"\n").bytes());
                }
            }
            if text.len() > MAX_KEPT_BYTES {
                return Err(self.over_limit("the source with its includes", MAX_KEPT_BYTES));
            }
        }
        Ok(())
    }
}
