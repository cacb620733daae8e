//! Reduces GLSL or HLSL to the text that decides its module.
//!
//! Conditionals and includes are carried out here. Comments, spacing and the macros that the rest
//! never mentions are dropped. So permutations that make no difference to a program give one text,
//! and share one run of glslang, which expands the remaining macros by its own rules.
//!
//! glslang must make of that text just what it would of the source. Where that is in doubt, the
//! source is left to it whole. docs/preprocessor.md lists when.
//!
//! Errors are worded as glslang words them, since builds match on glslc's messages.

mod condition;
mod conditionals;
mod directives;
mod double_bytes;
mod expand;
mod lines;
mod macros;
mod needs;
mod numbers;
mod program;
mod read;
#[cfg(test)]
mod tests;
mod tokens;
mod verbatim;
mod version;
mod write;

use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use memchr::memmem;
use serde::{Deserialize, Serialize};

use self::{conditionals::Conditional, lines::Scanned, macros::Macros, verbatim::Verbatim};
pub use self::{
    program::{Program, marker},
    read::has_only_good_tokens,
    version::Version,
};
use crate::SourceLocation;

pub const MAX_INCLUDE_DEPTH: usize = 200;
/// The limit on all files together, each counted as often as it is read.
pub const MAX_READ_BYTES: usize = 256 << 20;
/// The limit on what is left after the conditionals, with [`LINE_BYTES`] for each line.
pub const MAX_KEPT_BYTES: usize = 64 << 20;

/// What the line that [`write`] adds to every GLSL source turns on. The first brings the second.
const IMPLIED_EXTENSIONS: [&str; 2] = [
    "GL_GOOGLE_include_directive",
    "GL_GOOGLE_cpp_style_line_directive",
];

const LINE_BYTES: usize = size_of::<Line>();

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub text: Bytes,
}

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub is_hlsl: bool,
    /// `NAME=VALUE`, or `NAME` for `NAME=1`. Of two for one name, the later counts.
    pub defines: &'a [String],
    /// `#extension`, `#define` and `#undef` lines that come after those.
    pub preamble: &'a [String],
    /// In GLSL, `#include` is an error unless the source has turned on one of its extensions.
    pub include_needs_extension: bool,
    /// Replaces the source's `#version`.
    pub version: Option<Version>,
    /// Keeps every token on its own line and column, with `#line` directives.
    pub keep_places: bool,
    /// glslang is only to expand the macros, and the user will see the text.
    pub prints_text: bool,
    /// Gives up with [`ErrorKind::OverBudget`] after reading and keeping this many bytes in all.
    pub budget: Option<usize>,
}

pub struct Header {
    pub file: File,
    /// The same for every name of one file, which is how `#pragma once` knows it. The source's is
    /// its name.
    pub identity: String,
    /// Whether [`has_only_good_tokens`] is known to hold, which makes the file faster to read.
    pub has_only_good_tokens: bool,
}

/// What glslang has for a macro of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Predefined {
    Value(i32),
    Absent,
    /// glslang defines it, but conditionals are to find it absent.
    Withheld,
}

/// An `#include` line, after its macros are expanded.
pub struct Include<'a> {
    pub name: &'a str,
    pub includer: &'a str,
    pub angled: bool,
    pub place: SourceLocation,
}

/// What a source can refer to outside itself. After either call has had to guess, the result of
/// [`preprocess`] means nothing, but the later calls tell what else is likely to be needed.
pub trait Surroundings {
    /// `None` passes over the directive.
    fn include(&mut self, include: Include) -> Option<Header>;
    /// The name is `VULKAN`, or starts with `GL_`.
    fn predefined(&mut self, name: &str, version: Option<Version>) -> Predefined;
    /// Is called for each `#pragma shader_stage`.
    fn stage_pragma(&mut self, stage: &str, place: SourceLocation);
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub place: SourceLocation,
    pub message: String,
    pub kind: ErrorKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A mistake in the source.
    Invalid,
    /// The source is over [`MAX_READ_BYTES`] or [`MAX_KEPT_BYTES`].
    OverLimit,
    /// The work is over [`Options::budget`]. The source may be fine.
    OverBudget,
}

/// Stops at the first error, unless the source has been left to glslang by then.
pub fn preprocess(
    source: File,
    options: Options,
    surroundings: &mut dyn Surroundings,
) -> Result<Program, Error> {
    let mut reader = Reader {
        options,
        surroundings,
        program: Program {
            is_hlsl: options.is_hlsl,
            implied_extensions: IMPLIED_EXTENSIONS.into(),
            ..Program::default()
        },
        version: options.version.filter(|_| !options.is_hlsl),
        version_line: None,
        has_420pack: false,
        has_include_extension: false,
        had_continuation: false,
        macros: Macros::default(),
        kept: Vec::new(),
        lines: Vec::new(),
        option_lines: 0,
        verbatim: Verbatim::default(),
        conditionals: Vec::new(),
        deepest: 0,
        known: HashMap::default(),
        guards: HashMap::default(),
        blanked: HashMap::default(),
        read_once: HashSet::default(),
        identity: source.name.clone(),
        file_number: 0,
        current: Line::default(),
        scanned: Scanned::default(),
        is_in_line_directive: false,
        saw_withheld: false,
        read_bytes: 0,
    };
    let text = source.text.clone();
    let source = reader.add_file(source);
    reader.define_from_options()?;
    reader.read(source, 0, false)?;
    if let Some(open) = reader.conditionals.pop() {
        reader.current = open.opened_at;
        reader.refuse("", "missing #endif")?;
    }
    // glslang takes the first `#version` that it finds, even in a branch that is not taken.
    if !options.is_hlsl && reader.version.is_none() && memmem::find(&text, b"version").is_some() {
        reader.leave_version_to_glslang();
    }
    reader.finish()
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
    is_indented: bool,
    /// Whether it is inside a conditional.
    is_nested: bool,
    role: Role,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Role {
    #[default]
    Code,
    /// One for glslang, such as `#extension`.
    Directive,
    /// Defines or undefines the macro at this index, without which it is dropped.
    Macro(u32),
    /// An empty directive that marks where the directives after a line of code begin.
    Gap,
}

#[derive(Clone, Copy, Debug, Default)]
struct Span(u32, u32);

struct Reader<'a> {
    options: Options<'a>,
    surroundings: &'a mut dyn Surroundings,
    program: Program,
    version: Option<Version>,
    version_line: Option<Line>,
    /// Whether `GL_ARB_shading_language_420pack` is on, which gives older versions continuations.
    has_420pack: bool,
    has_include_extension: bool,
    had_continuation: bool,
    macros: Macros,
    kept: Vec<u8>,
    lines: Vec<Line>,
    /// How many of the lines came from the options.
    option_lines: usize,
    verbatim: Verbatim,
    conditionals: Vec<Conditional>,
    /// The most conditionals that have been open at once.
    deepest: usize,
    /// Each file's label, by its name and the address of its text, as two files can have one name.
    known: HashMap<(String, usize), (u32, Bytes)>,
    /// For a file that is all one `#ifndef`, the macro's name.
    guards: HashMap<u32, Vec<u8>>,
    /// For a file, where [`double_bytes`] has changed it.
    blanked: HashMap<u32, Vec<usize>>,
    /// The identities of the files that said `#pragma once`.
    read_once: HashSet<String>,
    /// The identity of the file that is being read.
    identity: String,
    /// The value of `__FILE__`. A header starts with its includer's.
    file_number: i32,
    current: Line,
    scanned: Scanned,
    is_in_line_directive: bool,
    /// The current condition has asked for a macro that is [`Predefined::Withheld`].
    saw_withheld: bool,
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
    fn keep(&mut self, line: &[u8], role: Role) -> Result<(), Error> {
        if line.contains(&0) {
            return Err(self.error("", "a NUL character: the file should be saved as UTF-8"));
        }
        let start = self.kept.len();
        if self.kept_bytes() + line.len() > MAX_KEPT_BYTES {
            return Err(self.over_limit("the source with its includes", MAX_KEPT_BYTES));
        }
        self.check_budget()?;
        self.kept.extend_from_slice(line);
        self.lines.push(Line {
            kept: Span::new(start, self.kept.len()),
            is_nested: !self.conditionals.is_empty(),
            role,
            ..self.current
        });
        // A line that may yet be dropped cannot carry the jump alone.
        self.current.follows_jump &= matches!(role, Role::Macro(_) | Role::Gap);
        Ok(())
    }

    /// Counts work that a small source can multiply, by including or by expanding.
    fn charge(&mut self, bytes: usize) -> Result<(), Error> {
        self.read_bytes += bytes;
        match self.read_bytes > MAX_READ_BYTES {
            true => Err(self.over_limit("the text that the preprocessor reads", MAX_READ_BYTES)),
            false => self.check_budget(),
        }
    }

    fn kept_bytes(&self) -> usize {
        self.kept.len() + self.lines.len() * LINE_BYTES
    }

    fn check_budget(&self) -> Result<(), Error> {
        match self.options.budget {
            Some(budget) if self.read_bytes + self.kept_bytes() > budget => Err(Error {
                kind: ErrorKind::OverBudget,
                ..self.over_limit("the preprocessor's work", budget)
            }),
            _ => Ok(()),
        }
    }

    fn place(&self) -> SourceLocation {
        self.program.place_in(&self.current, 0)
    }

    fn error(&self, token: &str, message: &str) -> Error {
        Error {
            place: self.place(),
            message: format!("'{token}' : {message}"),
            kind: ErrorKind::Invalid,
        }
    }

    fn over_limit(&self, what: &str, most: usize) -> Error {
        Error {
            place: self.place(),
            message: format!("{what} is over the limit of {most} bytes"),
            kind: ErrorKind::OverLimit,
        }
    }
}
