//! What is left of a source, and the way back from there to the asker's own files.

use std::io::Write;

use bytes::Bytes;

use super::{
    File, Line, Reader, Version,
    lines::{Lines, count_line_ends},
};
use crate::{Place, plain_text};

/// The text holds no file's name, so checkouts in different folders have the same one.
#[derive(Debug, Default)]
pub struct Program {
    /// The `#define` lines of those options that matter. They go before the text.
    pub preamble: String,
    pub text: Bytes,
    pub version: Option<Version>,
    /// What `#pragma shader_stage` said, and where.
    pub stage: Option<(String, Place)>,
    pub required_extensions: Vec<(String, Place)>,
    /// That the options overrode `#version`.
    pub warning: Option<String>,
    pub(super) version_line: Option<Line>,
    /// The text starts with a `#version` that glslang will refuse.
    pub(super) has_odd_version: bool,
    /// How many of the reader's lines came from the options.
    pub(super) option_lines: usize,
    labels: Vec<Label>,
    /// For each line of the text where it came from, up to the first `#line`.
    origins: Vec<Option<Line>>,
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

    /// The asker's place for one that glslang gave in the text.
    pub fn locate(&self, file: &str, line: u32, column: u32) -> Place {
        let index = file
            .strip_prefix("<file")
            .and_then(|rest| rest.strip_suffix('>')?.parse().ok());
        if let Some(index) = index.filter(|&index: &u32| (index as usize) < self.labels.len()) {
            let file = self.name_of(index);
            return Place { file, line, column };
        }
        let origin = line
            .checked_sub(1)
            .and_then(|at| self.origins.get(at as usize));
        let last = self.origins.last().copied().flatten();
        match (file.parse::<u32>(), origin) {
            (Ok(0), Some(Some(origin))) => self.place_in(origin, column.saturating_sub(1) as usize),
            (Ok(_), _) if self.labels.iter().any(|it| matches!(it, Label::Number(_))) => Place {
                file: file.into(),
                line,
                column,
            },
            // The end of the input.
            (Ok(_), None) => self.place_in(&last.unwrap_or_default(), usize::MAX),
            _ => self.place_in(&Line::default(), 0),
        }
    }

    /// The place of the byte at `index` of a line without its comments, or else of its last one.
    pub(super) fn place_in(&self, line: &Line, index: usize) -> Place {
        let raw = line.raw.of(self.text_of(line.file));
        let (mut count, mut offset) = (0, 0);
        Lines::new(raw).next(true, |_, at| {
            if count <= index {
                offset = at;
            }
            count += 1;
        });
        let before = &raw[..offset];
        let on_its_line = before.rsplit(|byte| matches!(byte, b'\n' | b'\r')).next();
        let characters = String::from_utf8_lossy(on_its_line.unwrap_or_default())
            .chars()
            .count();
        Place {
            file: self.name_of(line.label),
            line: line.number.saturating_add(count_line_ends(before)),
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

    /// Writes each line as it is in its file, at its own number.
    fn write_in_place<'a>(&self, text: &mut Vec<u8>, lines: impl Iterator<Item = &'a Line>) {
        let own = self.version.is_some_and(Version::line_counts_itself);
        let mut next_number = None;
        for line in lines {
            let gap = next_number.and_then(|next| line.number.checked_sub(next));
            // A directive may not stand among a macro's arguments, where empty lines may.
            if let Some(gap) = gap.filter(|_| !line.follows_jump) {
                text.resize(text.len() + gap as usize, b'\n');
            } else {
                let number = line.number.saturating_sub(own.into());
                let _ = match self.labels[line.label as usize] {
                    Label::Number(file) => writeln!(text, "#line {number} {file}"),
                    _ => writeln!(text, "#line {number} \"{}\"", marker(line.label as usize)),
                };
            }
            let raw = line.raw.of(self.text_of(line.file));
            // A NUL can only be in a comment.
            push_line(text, plain_text(raw).replace('\0', " ").as_bytes());
            next_number = Some(line.number.saturating_add(count_line_ends(raw) + 1));
        }
    }
}

impl Reader<'_> {
    pub(super) fn finish(self) -> Program {
        let (mut program, kept) = (self.program, &self.kept);
        let code = self.lines.iter().filter(|line| line.macro_index.is_none());
        let needs = self.macros.needs(kept, code.map(|line| line.kept));
        let is_needed = |line: &&Line| line.macro_index.is_none_or(|at| needs.macros[at as usize]);
        let (options, lines) = self.lines.split_at(program.option_lines);

        let mut text = Vec::new();
        for line in options.iter().filter(is_needed) {
            push_line(&mut text, line.kept.of(kept));
        }
        program.preamble = String::from_utf8_lossy(&text).into_owned();

        let mut text = Vec::with_capacity(kept.len() + lines.len() + 64);
        let is_glsl = !self.options.is_hlsl && !program.has_odd_version;
        if is_glsl {
            // glslc takes 110 for a source that names no version.
            let version = program
                .version
                .map_or("110".into(), |version| version.to_string());
            let _ = writeln!(
                text,
                "#version {version}\n#extension GL_GOOGLE_include_directive : enable"
            );
            program.origins = vec![program.version_line, None];
        }
        let lines = lines.iter().filter(is_needed);
        if (self.options.keep_places || needs.places) && !program.has_odd_version {
            program.write_in_place(&mut text, lines);
        } else {
            for line in lines {
                push_line(&mut text, line.kept.of(kept));
                program.origins.push(Some(*line));
            }
        }
        program.text = text.into();
        program
    }
}

fn push_line(text: &mut Vec<u8>, line: &[u8]) {
    text.extend_from_slice(line);
    // It was followed by a space or a comment, and must not join the next line now.
    if line.ends_with(b"\\") {
        text.push(b' ');
    }
    text.push(b'\n');
}
