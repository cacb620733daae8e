//! Reduces GLSL or HLSL to the text that decides its module.
//!
//! Conditionals and includes are carried out here. Comments, spacing and the macros that the rest
//! never mentions are dropped. So permutations that make no difference to a program give one text,
//! and share one run of glslang, which expands the remaining macros by its own rules.
//!
//! Errors are worded as glslang words them, since builds match on glslc's messages.

mod condition;
mod directives;
mod expand;
mod lines;
mod macros;
mod program;
#[cfg(test)]
mod tests;
mod version;

use bytes::Bytes;
use foldhash::{HashMap, HashSet};

use self::{directives::Conditional, lines::Lines, macros::Macros};
pub use self::{
    program::{Program, marker},
    version::Version,
};
use crate::Place;

pub const MAX_INCLUDE_DEPTH: usize = 200;
/// Of all files, each counted as often as it is read.
pub const MAX_READ_BYTES: usize = 256 << 20;
/// Of what is left after the conditionals, with [`LINE_BYTES`] for each line.
pub const MAX_KEPT_BYTES: usize = 64 << 20;

const LINE_BYTES: usize = size_of::<Line>();

#[derive(Clone, Debug)]
pub struct File {
    pub name: String,
    pub text: Bytes,
}

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub is_hlsl: bool,
    /// `NAME=VALUE`, or `NAME` for `NAME=1`. Of two for one name, the later counts.
    pub defines: &'a [String],
    /// In place of the source's `#version`.
    pub version: Option<Version>,
    /// Keeps every token on its own line and column, with `#line` directives.
    pub keep_places: bool,
}

/// An `#include` line, after its macros are expanded.
pub struct Include<'a> {
    pub name: &'a str,
    pub includer: &'a str,
    pub angled: bool,
    pub place: Place,
}

/// What a source can refer to outside itself. After either call has had to guess, the result of
/// [`preprocess`] means nothing, but the later calls tell what else is likely to be needed.
pub trait Surroundings {
    /// `None` passes over the directive.
    fn include(&mut self, include: Include) -> Option<File>;
    /// The value of one of glslang's own macros: `VULKAN`, or a name that starts with `GL_`.
    fn predefined(
        &mut self,
        name: &str,
        version: Option<Version>,
        stage: Option<&str>,
    ) -> Option<i32>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub place: Place,
    pub message: String,
    pub is_over_limit: bool,
}

/// Stops at the first error.
pub fn preprocess(
    source: File,
    options: Options,
    surroundings: &mut dyn Surroundings,
) -> Result<Program, Error> {
    let mut reader = Reader {
        options,
        surroundings,
        program: Program::default(),
        macros: Macros::default(),
        kept: Vec::new(),
        lines: Vec::new(),
        conditionals: Vec::new(),
        known: HashMap::default(),
        guards: HashMap::default(),
        read_once: HashSet::default(),
        texts_read_once: HashSet::default(),
        current: Line::default(),
        read_bytes: 0,
    };
    reader.program.version = options.version.filter(|_| !options.is_hlsl);
    let source = reader.add_file(source);
    reader.define_from_options()?;
    reader.read(source, 0)?;
    if let Some(open) = reader.conditionals.pop() {
        reader.current = open.opened_at;
        return Err(reader.error("", "missing #endif"));
    }
    Ok(reader.finish())
}

/// A line as the preprocessor sees it: continued lines and comments do not end it.
#[derive(Clone, Copy, Debug, Default)]
struct Line {
    /// Where it is in `Reader::kept`, without comments and with single spaces.
    kept: Span,
    /// Its file's index in `Program::labels`, and where it is there.
    file: u32,
    raw: Span,
    /// What messages call its file, and its number: `#line` changes both.
    label: u32,
    number: u32,
    /// Whether an `#include` or `#line` came between the last kept line and this one.
    follows_jump: bool,
    /// The macro that it defines or undefines, without which it is dropped.
    macro_index: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Span(u32, u32);

struct Reader<'a> {
    options: Options<'a>,
    surroundings: &'a mut dyn Surroundings,
    program: Program,
    macros: Macros,
    kept: Vec<u8>,
    lines: Vec<Line>,
    conditionals: Vec<Conditional>,
    /// Each file's label, by name.
    known: HashMap<String, u32>,
    /// For a file that is all one `#ifndef`, the macro's name.
    guards: HashMap<u32, Vec<u8>>,
    /// The files that said `#pragma once`, and their texts, by which they are known under another
    /// name too.
    read_once: HashSet<u32>,
    texts_read_once: HashSet<Bytes>,
    current: Line,
    read_bytes: usize,
}

impl Span {
    fn new(start: usize, end: usize) -> Self {
        Self(start as u32, end as u32)
    }

    fn of(self, text: &[u8]) -> &[u8] {
        &text[self.0 as usize..self.1 as usize]
    }
}

impl Reader<'_> {
    fn add_file(&mut self, mut file: File) -> u32 {
        *self.known.entry(file.name.clone()).or_insert_with(|| {
            file.text = file
                .text
                .slice_ref(crate::without_byte_order_mark(&file.text));
            let was_read =
                !self.texts_read_once.is_empty() && self.texts_read_once.contains(&file.text);
            let label = self.program.add_file(file);
            self.read_once.extend(was_read.then_some(label));
            label
        })
    }

    fn read(&mut self, file: u32, depth: usize) -> Result<(), Error> {
        let text = self.program.text_of(file).clone();
        let is_guarded = |name: &Vec<u8>| self.macros.definition(name).is_some();
        if self.guards.get(&file).is_some_and(is_guarded) || self.read_once.contains(&file) {
            return Ok(());
        }
        self.charge(text.len() + 256)?;
        let (mut lines, mut line) = (Lines::new(&text), Vec::new());
        let (mut label, mut number, mut is_first) = (file, 1_u32, true);
        let outside = self.conditionals.len();
        let (mut guard, mut guard_is_closed) = (None, false);
        self.current.follows_jump = true;
        loop {
            line.clear();
            let comments_continue = self.program.version.is_none_or(Version::continues_comments);
            let scanned = match self.is_live() {
                true => lines.next(comments_continue, |byte, _| line.push(byte)),
                false => lines.next_if_directive(comments_continue, &mut line),
            };
            let Some(scanned) = scanned else { break };
            self.current = Line {
                file,
                raw: scanned.raw,
                label,
                number,
                follows_jump: self.current.follows_jump,
                ..Line::default()
            };
            number = number.saturating_add(scanned.line_ends);
            if scanned.ends_in_comment {
                return Err(self.error("comment", "End of input in comment"));
            }
            if line.is_empty() {
                continue;
            }
            let directive = directives::split(&line);
            match directive {
                Some((b"ifndef", name)) if is_first => guard = Some(name.to_vec()),
                _ if guard_is_closed => guard = None,
                Some((b"else" | b"elif", _)) if self.conditionals.len() == outside + 1 => {
                    guard = None
                }
                _ => {}
            }
            match directive {
                Some((name, rest)) if self.conditional(name, rest)? => {}
                _ if !self.is_live() => {}
                Some((b"version", rest)) if is_first && depth == 0 && self.version(rest) => {}
                Some((b"include", rest)) => self.include(rest, depth)?,
                Some((b"line", rest)) => (label, number) = self.line(rest)?,
                Some((name, rest)) => self.other_directive(name, rest, &line)?,
                None => self.keep(&line, None)?,
            }
            guard_is_closed |= self.conditionals.len() <= outside;
            is_first = false;
        }
        self.guards
            .extend(guard.filter(|_| guard_is_closed).map(|name| (file, name)));
        self.current.follows_jump = true;
        Ok(())
    }

    fn keep(&mut self, line: &[u8], macro_index: Option<u32>) -> Result<(), Error> {
        if line.contains(&0) {
            return Err(self.error("", "a NUL character: the file should be saved as UTF-8"));
        }
        let start = self.kept.len();
        if start + line.len() + self.lines.len() * LINE_BYTES > MAX_KEPT_BYTES {
            return Err(self.over_limit("the source with its includes", MAX_KEPT_BYTES));
        }
        self.kept.extend_from_slice(line);
        self.lines.push(Line {
            kept: Span::new(start, self.kept.len()),
            macro_index,
            ..self.current
        });
        // A line that may yet be dropped cannot carry the jump alone.
        self.current.follows_jump &= macro_index.is_some();
        Ok(())
    }

    /// Counts work that a small source can multiply, by including or by expanding.
    fn charge(&mut self, bytes: usize) -> Result<(), Error> {
        self.read_bytes += bytes;
        match self.read_bytes > MAX_READ_BYTES {
            true => Err(self.over_limit("the text that the preprocessor reads", MAX_READ_BYTES)),
            false => Ok(()),
        }
    }

    fn place(&self) -> Place {
        self.program.place_in(&self.current, 0)
    }

    fn error(&self, token: &str, message: &str) -> Error {
        Error {
            place: self.place(),
            message: format!("'{token}' : {message}"),
            is_over_limit: false,
        }
    }

    fn over_limit(&self, what: &str, most: usize) -> Error {
        Error {
            place: self.place(),
            message: format!("{what} is over the limit of {most} bytes"),
            is_over_limit: true,
        }
    }
}
