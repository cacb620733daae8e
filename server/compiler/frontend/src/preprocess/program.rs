//! What is left of a source, and the way back from there to the user's own files.

use bytes::Bytes;

use super::{
    File, Line,
    lines::{Lines, Rules, count_line_ends},
};
use crate::SourceLocation;

/// The text holds no file's name unless the program reads it, so checkouts in different folders
/// have the same one.
#[derive(Debug, Default)]
pub struct Program {
    /// The `#define` lines of those options that matter. They go before the text.
    pub preamble: String,
    pub text: Bytes,
    /// The text is the whole source, whose conditionals glslang is to carry out.
    pub is_verbatim: bool,
    pub required_extensions: Vec<(String, SourceLocation)>,
    /// The extensions that the text turns on, and the source does not.
    pub implied_extensions: Vec<&'static str>,
    /// A warning about something that glslang will not see.
    pub warning: Option<(String, SourceLocation)>,
    pub(super) is_hlsl: bool,
    /// glslang is to find the `#version`, so the text starts as the source does.
    pub(super) has_odd_version: bool,
    /// Some `#line` gave its file a number.
    pub(super) has_file_numbers: bool,
    pub(super) labels: Vec<Label>,
    /// For each line of the text where it came from, up to the first `#line`.
    pub(super) origins: Vec<Option<Line>>,
}

/// What a message can call a file.
#[derive(Debug)]
pub(super) enum Label {
    File(File),
    Name(String),
    Number(i32),
}

/// What the text's `#line` directives call the file at this index of [`Program::files`].
pub fn marker(index: usize) -> String {
    format!("<file{index}>")
}

impl Program {
    /// About how much memory it takes, besides the files that it was made from.
    pub fn size(&self) -> usize {
        let label = |label: &Label| match label {
            Label::File(File { name, .. }) | Label::Name(name) => size_of::<Label>() + name.len(),
            Label::Number(_) => size_of::<Label>(),
        };
        let labels: usize = self.labels.iter().map(label).sum();
        self.preamble.len() + self.text.len() + size_of_val(&self.origins[..]) + labels
    }

    /// The names of the included files, in order of first use.
    pub fn included(&self) -> impl Iterator<Item = &str> {
        self.labels.iter().skip(1).filter_map(|label| match label {
            Label::File(file) => Some(file.name.as_str()),
            _ => None,
        })
    }

    /// The source, its includes, and without a text the names that only a `#line` gave.
    pub fn files(&self) -> impl Iterator<Item = File> {
        (0..self.labels.len() as u32).map(|index| File {
            name: self.name_of(index),
            text: self.text_of(index).clone(),
        })
    }

    /// Maps a position that glslang gave in the text to the user's files.
    pub fn locate(&self, file: &str, line: u32, column: u32) -> SourceLocation {
        let index = file
            .strip_prefix("<file")
            .and_then(|rest| rest.strip_suffix('>')?.parse().ok());
        if let Some(index) = index.filter(|&index: &u32| (index as usize) < self.labels.len()) {
            let file = self.name_of(index);
            return SourceLocation { file, line, column };
        }
        let origin = line
            .checked_sub(1)
            .and_then(|at| self.origins.get(at as usize));
        let as_given = |file: String| SourceLocation { file, line, column };
        match (file.parse::<i32>(), origin) {
            (Ok(0), Some(Some(origin))) => {
                let index = column.saturating_sub(1 + u32::from(origin.is_indented));
                self.place_in(origin, index as usize)
            }
            (Ok(0), _) if self.has_odd_version => as_given(self.name_of(0)),
            (Ok(0..), _) if self.has_file_numbers => as_given(file.into()),
            // The end of the input.
            (Ok(0..), None) => {
                let last = self.origins.last().copied().flatten();
                self.place_in(&last.unwrap_or_default(), usize::MAX)
            }
            (Err(_), _) if self.is_verbatim && !file.is_empty() => as_given(file.into()),
            _ => self.place_in(&Line::default(), 0),
        }
    }

    /// The place of the byte at `index` of a line without its comments, or else of its last one.
    pub(super) fn place_in(&self, line: &Line, index: usize) -> SourceLocation {
        let raw = line.raw.of(self.text_of(line.file));
        let rules = Rules {
            is_hlsl: self.is_hlsl,
            comments_continue: true,
            is_live: true,
        };
        // Where the piece that holds the byte starts, in the line and in the file.
        let (mut text, mut piece) = (Vec::new(), (0, 0));
        Lines::new(raw).next(rules, &mut text, |start, offset| {
            if start <= index {
                piece = (start, offset);
            }
        });
        let index = index.min(text.len().saturating_sub(1));
        let offset = (piece.1 + index - piece.0).min(raw.len());
        let before = &raw[..offset];
        let on_its_line = before.rsplit(|byte| matches!(byte, b'\n' | b'\r')).next();
        let characters = String::from_utf8_lossy(on_its_line.unwrap_or_default())
            .chars()
            .count();
        SourceLocation {
            file: self.name_of(line.label),
            // `#line` can make it negative.
            line: (line.number.wrapping_add(count_line_ends(before)) as i32).max(0) as u32,
            column: if raw.is_empty() {
                0
            } else {
                characters as u32 + 1
            },
        }
    }

    pub(super) fn add_file(&mut self, file: File) -> u32 {
        self.add_label(Label::File(file))
    }

    pub(super) fn add_label(&mut self, label: Label) -> u32 {
        self.labels.push(label);
        self.labels.len() as u32 - 1
    }

    pub(super) fn name_of(&self, label: u32) -> String {
        match &self.labels[label as usize] {
            Label::File(File { name, .. }) | Label::Name(name) => name.clone(),
            Label::Number(number) => number.to_string(),
        }
    }

    pub(super) fn text_of(&self, label: u32) -> &Bytes {
        static NONE: Bytes = Bytes::new();
        match &self.labels[label as usize] {
            Label::File(file) => &file.text,
            _ => &NONE,
        }
    }
}
