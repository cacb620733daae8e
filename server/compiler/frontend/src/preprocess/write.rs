//! Writes the text that glslang is given.

use std::io::Write;

use super::{
    Error, Line, Program, Reader, Role,
    lines::{count_line_ends, push_raw},
    needs::Needs,
    program::{Label, marker},
};

/// glslc turns this on for every source, and `#line` can then name a file.
const EXTENSION: &str = "#extension GL_GOOGLE_include_directive : enable\n";

impl Reader<'_> {
    pub(super) fn finish(mut self) -> Result<Program, Error> {
        let needs = self.needs();
        // `__FILE__` is a number, but it is spelled as the file's name.
        let shows_names = needs.reads_file && (needs.sees_spelling || self.options.prints_text);
        if shows_names || (needs.reads_file && self.program.has_file_numbers) {
            self.leave_to_glslang();
        }
        let is_verbatim = self.program.is_verbatim;

        let mut preamble = Vec::new();
        for line in &self.lines[..self.option_lines] {
            if is_verbatim || !matches!(line.role, Role::Macro(at) if !needs.macros[at as usize]) {
                preamble.extend_from_slice(line.kept.of(&self.kept));
                end_line(&mut preamble);
            }
        }
        self.program.preamble = String::from_utf8_lossy(&preamble).into_owned();

        let mut text = Vec::with_capacity(self.kept.len() + self.lines.len() + 64);
        if self.program.has_odd_version {
            self.program.preamble += EXTENSION;
        } else if !self.options.is_hlsl {
            // glslc takes 110 for a source that names no version.
            let version = self.version.map_or("110".into(), |it| it.to_string());
            let _ = write!(text, "#version {version}\n{EXTENSION}");
            self.program.origins = vec![self.version_line, None];
        }
        if is_verbatim {
            self.write_verbatim(&mut text, shows_names)?;
        } else if self.options.keep_places || needs.reads_line || needs.reads_file {
            self.write_in_place(&mut text, self.needed_lines(&needs));
        } else {
            let lines = self.needed_lines(&needs);
            self.write_compactly(&mut text, lines);
        }
        self.program.text = text.into();
        Ok(self.program)
    }

    /// Each keeps its indentation and its nesting only where those can matter.
    fn needed_lines(&self, needs: &Needs) -> Vec<Line> {
        let mut needed = Vec::with_capacity(self.lines.len());
        for (at, line) in self.lines.iter().enumerate().skip(self.option_lines) {
            let may_be_argument = needs.in_parentheses[at] || needs.hides_parentheses;
            let is_needed = match line.role {
                Role::Code | Role::Directive => true,
                Role::Macro(index) => needs.macros[index as usize],
                // glslang refuses a directive among a macro's arguments, and just before them.
                Role::Gap => {
                    let last = self.lines[at - 1].kept.of(&self.kept).last();
                    may_be_argument || !matches!(last, Some(b';' | b'{' | b'}'))
                }
            };
            needed.extend(is_needed.then_some(Line {
                is_indented: line.is_indented && may_be_argument && needs.sees_spelling,
                is_nested: line.is_nested && needs.sees_nesting,
                ..*line
            }));
        }
        needed
    }

    fn write_compactly(&mut self, text: &mut Vec<u8>, lines: Vec<Line>) {
        let mut is_nested = false;
        for line in lines {
            if nest(text, &mut is_nested, line.is_nested) {
                self.program.origins.push(None);
            }
            text.extend(line.is_indented.then_some(b' '));
            text.extend_from_slice(line.kept.of(&self.kept));
            end_line(text);
            self.program.origins.push(Some(line));
        }
        nest(text, &mut is_nested, false);
    }

    /// Writes each line as it is in its file, at its own number.
    fn write_in_place(&self, text: &mut Vec<u8>, lines: Vec<Line>) {
        let (mut next_number, mut is_nested) = (None, false);
        for line in lines {
            let jumps = nest(text, &mut is_nested, line.is_nested) || line.follows_jump;
            let gap = next_number.and_then(|next| line.number.checked_sub(next));
            // A directive may not stand among a macro's arguments, where empty lines may.
            if let Some(gap) = gap.filter(|_| !jumps) {
                text.resize(text.len() + gap as usize, b'\n');
            } else {
                let number = line.number.saturating_sub(self.line_counts_itself().into());
                let _ = match self.program.labels[line.label as usize] {
                    Label::Number(file) => writeln!(text, "#line {number} {}", file as u32),
                    _ => writeln!(text, "#line {number} \"{}\"", marker(line.label as usize)),
                };
            }
            let raw = match line.role {
                Role::Gap => line.kept.of(&self.kept),
                _ => line.raw.of(self.program.text_of(line.file)),
            };
            push_raw(text, raw);
            end_line(text);
            next_number = Some(line.number.saturating_add(count_line_ends(raw) + 1));
        }
        nest(text, &mut is_nested, false);
    }
}

/// Opens or closes a conditional that always holds, and says whether it had to.
fn nest(text: &mut Vec<u8>, is_nested: &mut bool, wanted: bool) -> bool {
    let changes = std::mem::replace(is_nested, wanted) != wanted;
    if changes {
        text.extend(if wanted { "#if 1\n" } else { "#endif\n" }.bytes());
    }
    changes
}

fn end_line(text: &mut Vec<u8>) {
    // It was followed by a space or a comment, and must not join the next line now.
    if text.ends_with(b"\\") {
        text.push(b' ');
    }
    text.push(b'\n');
}
