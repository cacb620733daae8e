//! Reads one file, line by line.

use super::{
    Error, File, Line, Reader, Role,
    conditionals::MAX_NESTING,
    directives, double_bytes,
    lines::{Lines, Rules, count_line_ends, without_continuation},
    tokens::{Kind, can_be_skipped, tokens},
    verbatim::Piece,
};

/// Finds out whether a file is all one `#ifndef`, so that it need not be read a second time.
struct Guard {
    name: Option<Vec<u8>>,
    is_closed: bool,
    /// How many conditionals were open before the file.
    outside: usize,
}

impl Guard {
    fn see(&mut self, directive: Option<(&[u8], &[u8])>, is_first: bool, open: usize) {
        match directive {
            Some((b"ifndef", name)) if is_first => self.name = Some(name.to_vec()),
            _ if self.is_closed => self.name = None,
            Some((b"else" | b"elif", _)) if open == self.outside + 1 => self.name = None,
            // glslang would read the file's name as a string the second time, and might refuse it.
            Some((b"include" | b"line", rest)) if !can_be_skipped(rest, true) => self.name = None,
            _ => {}
        }
    }
}

/// Whether glslang would pass over any part of this file without a complaint.
pub fn has_only_good_tokens(text: &[u8], is_hlsl: bool) -> bool {
    let rules = Rules {
        is_hlsl,
        comments_continue: true,
        is_live: false,
    };
    let (mut lines, mut line) = (Lines::new(text), Vec::new());
    while let Some(scanned) = lines.next(rules, &mut line, |_, _| {}) {
        // Where such a comment ends depends on the version and the encoding.
        if scanned.comment_has_backslash || !can_be_skipped(&line, is_hlsl) {
            return false;
        }
        line.clear();
    }
    true
}

impl Reader<'_> {
    pub(super) fn add_file(&mut self, mut file: File) -> u32 {
        let key = (file.name.clone(), file.text.as_ptr().addr());
        let add = || {
            // Holding on to it keeps its address from being used again.
            let original = file.text.clone();
            file.text = original.slice_ref(crate::without_byte_order_mark(&original));
            let blanked = double_bytes::blank_suspects(&mut file.text);
            let label = self.program.add_file(file);
            (self.blanked).extend((!blanked.is_empty()).then_some((label, blanked)));
            (label, original)
        };
        self.known.entry(key).or_insert_with(add).0
    }

    /// Whether to read the file again would change nothing.
    pub(super) fn is_guarded(&self, file: u32) -> bool {
        let is_defined = |name: &Vec<u8>| self.macros.definition(name).is_some();
        self.guards.get(&file).is_some_and(is_defined)
            && self.conditionals.len() + self.deepest <= MAX_NESTING
    }

    pub(super) fn rules(&self) -> Rules {
        Rules {
            is_hlsl: self.options.is_hlsl,
            comments_continue: self.has_continuations(),
            is_live: self.is_live(),
        }
    }

    pub(super) fn read(&mut self, file: u32, depth: usize, is_good: bool) -> Result<(), Error> {
        let text = self.program.text_of(file).clone();
        self.charge(text.len() + 256)?;
        let (mut lines, mut line) = (Lines::new(&text), Vec::new());
        let (mut label, mut number, mut is_first) = (file, 1_u32, true);
        let mut guard = Guard {
            name: None,
            is_closed: false,
            outside: self.conditionals.len(),
        };
        self.current.follows_jump = true;
        (self.verbatim.copied, self.verbatim.owes_place) = (0, true);
        loop {
            let rules = self.rules();
            if !rules.is_live {
                let skipped = lines.skip_plain_lines();
                number = number.wrapping_add(count_line_ends(skipped));
                self.check_skipped(skipped, is_good);
            }
            line.clear();
            let Some(scanned) = lines.next(rules, &mut line, |_, _| {}) else {
                break;
            };
            if rules.is_live && std::mem::take(&mut self.verbatim.owes_place) {
                self.verbatim.copy(file, scanned.raw.0 as usize);
                (self.verbatim).push(Piece::LineDirective(label, number, self.file_number));
            }
            self.scanned = scanned;
            self.current = Line {
                file,
                raw: scanned.raw,
                label,
                number,
                follows_jump: self.current.follows_jump,
                is_indented: scanned.is_indented,
                ..Line::default()
            };
            number = number.wrapping_add(scanned.line_ends);
            self.check_line_end(&text[lines.offset()..])?;
            self.check_comments_and_continuations(&text)?;
            if line.is_empty() {
                continue;
            }
            let directive = match rules.is_live {
                true => directives::split(&line),
                false => directives::split_skipped(&line),
            };
            guard.see(directive, is_first, self.conditionals.len());
            if directive.is_some() {
                self.mark_gap()?;
            }
            match directive {
                Some((name, rest)) if self.conditional(name, rest)? => self.check_dropped(rest),
                _ if !rules.is_live => self.check_skipped(&line, is_good),
                Some((b"version", rest)) if is_first && depth == 0 && self.version(rest)? => {}
                Some((b"include", rest)) => self.include(rest, depth)?,
                Some((b"line", rest)) => {
                    self.check_dropped(rest.split(|&it| it == b'"').next().unwrap_or(rest));
                    match self.line(rest)? {
                        Some(next) => (label, number) = next,
                        None => self.leave_to_glslang(),
                    }
                }
                Some((name, rest)) => self.other_directive(name, rest, &line)?,
                None => self.keep(&line, Role::Code)?,
            }
            guard.is_closed |= self.conditionals.len() <= guard.outside;
            is_first = false;
        }
        // What comes after the file would be joined to its last line.
        if text.ends_with(b"\\") || without_continuation(&text).is_some() {
            self.leave_to_glslang();
        }
        if depth > 0 {
            // glslang ends a header with a directive of its own.
            self.mark_gap()?;
        }
        self.verbatim.copy(file, text.len());
        let name = guard.name.filter(|_| guard.is_closed);
        self.guards.extend(name.map(|name| (file, name)));
        self.current.follows_jump = true;
        Ok(())
    }

    fn mark_gap(&mut self) -> Result<(), Error> {
        match self.lines.last() {
            Some(last) if last.role == Role::Code => self.keep(b"#", Role::Gap),
            _ => Ok(()),
        }
    }

    fn check_comments_and_continuations(&mut self, text: &[u8]) -> Result<(), Error> {
        let scanned = self.scanned;
        self.had_continuation |= scanned.is_continued || scanned.comment_has_backslash;
        if self.options.is_hlsl {
            if scanned.comment_has_backslash {
                self.warn_of_line_end(scanned.raw.of(text));
            }
        } else if scanned.comment_has_backslash
            || (scanned.is_continued && !self.has_continuations())
        {
            // It warns of the first, and refuses the second.
            self.leave_to_glslang();
        }
        match scanned.ends_in_comment {
            true => Err(self.error("comment", "End of input in comment")),
            false => Ok(()),
        }
    }

    /// glslang still reads the tokens of text that a conditional leaves out.
    fn check_skipped(&mut self, text: &[u8], is_good: bool) {
        if !is_good && !can_be_skipped(text, self.options.is_hlsl) {
            self.leave_to_glslang();
        }
    }

    /// For the tokens of a directive that is carried out here, and that glslang would check.
    pub(super) fn check_dropped(&mut self, text: &[u8]) {
        let is_checked = |(kind, _)| matches!(kind, Kind::Bad | Kind::Suffixed);
        if tokens(text, self.options.is_hlsl).any(is_checked) {
            self.leave_to_glslang();
        }
    }
}
