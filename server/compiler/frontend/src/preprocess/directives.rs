//! What each directive does.

use std::collections::BTreeMap;

use super::{
    Error, Include, Line, MAX_INCLUDE_DEPTH, Reader, Version,
    lines::{self, Lines, is_name, split_word},
    program::Label,
};

/// Of the file in a `#line`. glslang takes no longer string.
const MAX_NAME_BYTES: usize = 1024;

/// An `#if` that has yet to end.
pub(super) struct Conditional {
    pub(super) opened_at: Line,
    is_live: bool,
    /// No later branch can be live.
    is_settled: bool,
    has_else: bool,
}

/// A directive's name, and the rest of its line.
pub(super) fn split(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (name, rest) = split_word(line.strip_prefix(b"#")?.trim_ascii_start());
    Some((name, rest.trim_ascii_start()))
}

impl Reader<'_> {
    pub(super) fn is_live(&self) -> bool {
        self.conditionals.last().is_none_or(|last| last.is_live)
    }

    /// Says whether the directive was one of the conditional ones.
    pub(super) fn conditional(&mut self, name: &[u8], rest: &[u8]) -> Result<bool, Error> {
        let token = || format!("#{}", name.escape_ascii());
        match name {
            b"if" | b"ifdef" | b"ifndef" => {
                let was_live = self.is_live();
                let is_live = was_live
                    && match name {
                        b"if" => self.condition(rest)?,
                        _ if is_name(rest) && split_word(rest).1.is_empty() => {
                            self.is_defined(rest) == (name == b"ifdef")
                        }
                        _ => return Err(self.error(&token(), "must be followed by one macro name")),
                    };
                self.conditionals.push(Conditional {
                    opened_at: self.current,
                    is_live,
                    is_settled: is_live || !was_live,
                    has_else: false,
                });
                // So that the stack of them is bounded too.
                self.charge(256)?;
            }
            b"elif" | b"else" | b"endif" => {
                let Some(mut open) = self.conditionals.pop() else {
                    return Err(self.error(&token(), "mismatched statements"));
                };
                if name != b"elif" && !rest.is_empty() {
                    return Err(self.error(&token(), "unexpected tokens following directive"));
                }
                if name != b"endif" {
                    if open.has_else {
                        return Err(self.error(&token(), &format!("{} after #else", token())));
                    }
                    open.has_else = name == b"else";
                    open.is_live = !open.is_settled && (open.has_else || self.condition(rest)?);
                    open.is_settled |= open.is_live;
                    self.conditionals.push(open);
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Says whether the directive is in order. If it is not, glslang will say why.
    pub(super) fn version(&mut self, rest: &[u8]) -> bool {
        let stated = str::from_utf8(rest).ok().and_then(Version::parse);
        let Some(stated) = stated.filter(|_| !self.options.is_hlsl) else {
            self.program.has_odd_version = true;
            return false;
        };
        self.program.version_line = Some(self.current);
        let used = *self.program.version.get_or_insert(stated);
        if used != stated {
            let pair = |it: Version| format!("({}, {})", it.number, it.profile.unwrap_or("none"));
            let (used, stated) = (pair(used), pair(stated));
            self.program.warning = Some(format!(
                "(version, profile) forced to be {used}, while in source code it is {stated}"
            ));
        }
        true
    }

    pub(super) fn include(&mut self, rest: &[u8], depth: usize) -> Result<(), Error> {
        let spelled = match rest.first() {
            Some(b'"' | b'<') => rest.to_vec(),
            _ => self.expand(rest, false)?.concat(),
        };
        let (name, angled) = match &spelled[..] {
            [b'"', name @ .., b'"'] => (String::from_utf8_lossy(name), false),
            [b'<', name @ .., b'>'] => (String::from_utf8_lossy(name), true),
            _ => return Err(self.error("#include", "must be followed by a header name")),
        };
        if depth == MAX_INCLUDE_DEPTH {
            let cause =
                format!("nested over {MAX_INCLUDE_DEPTH} deep: does {name} include itself?");
            return Err(self.error("#include", &cause));
        }
        let (place, includer) = (self.place(), self.program.name_of(self.current.file));
        self.charge(256 + place.file.len() + includer.len())?;
        let found = self.surroundings.include(Include {
            name: &name,
            includer: &includer,
            angled,
            place,
        });
        let Some(file) = found else { return Ok(()) };
        self.charge(file.name.len())?;
        let file = self.add_file(file);
        self.read(file, depth + 1)
    }

    /// Gives the label and the number of the next line.
    pub(super) fn line(&mut self, rest: &[u8]) -> Result<(u32, u32), Error> {
        let tokens = self.expand(rest, false)?;
        let (number, rest) = self.evaluate(&tokens)?;
        let label = match rest {
            [] => None,
            [name] if (2..=MAX_NAME_BYTES).contains(&name.len()) && name.starts_with(b"\"") => {
                Some(Label::Name(
                    String::from_utf8_lossy(&name[1..name.len() - 1]).into(),
                ))
            }
            _ => match self.evaluate(rest)? {
                (number, []) => Some(Label::Number(number)),
                _ => return Err(self.error("#line", "unexpected tokens following directive")),
            },
        };
        self.charge(256)?;
        self.current.follows_jump = true;
        let label = label.map_or(self.current.label, |label| self.program.add_label(label));
        let own = self
            .program
            .version
            .is_some_and(Version::line_counts_itself);
        Ok((label, number.max(0) as u32 + u32::from(own)))
    }

    /// What is not understood here is kept, for glslang to act on or to refuse.
    pub(super) fn other_directive(
        &mut self,
        name: &[u8],
        rest: &[u8],
        line: &[u8],
    ) -> Result<(), Error> {
        let words: Vec<_> = lines::words(rest).take(3).collect();
        let text = |word: &[u8]| String::from_utf8_lossy(word).into_owned();
        match (name, &words[..]) {
            (b"define" | b"undef", _) if is_name(rest) => {
                return self.change_macro(line, rest.len(), name == b"define");
            }
            (b"error", _) => return Err(self.error("#error", &text(rest))),
            (b"pragma", [b"once"]) => {
                let file = self.current.file;
                if self.read_once.insert(file) {
                    self.texts_read_once
                        .insert(self.program.text_of(file).clone());
                }
                return Ok(());
            }
            (b"pragma", [b"shader_stage", stage]) => {
                let (stage, place) = (text(stage), self.place());
                self.charge(place.file.len())?;
                let (first, _) = self.program.stage.get_or_insert((stage.clone(), place));
                if *first != stage {
                    let cause = format!(
                        "conflicting stages for 'shader_stage' #pragma: '{stage}' (was '{first}')"
                    );
                    return Err(self.error("#pragma", &cause));
                }
                return Ok(());
            }
            (b"extension", [extension, b"require"]) => {
                let place = self.place();
                self.charge(256 + place.file.len())?;
                self.program
                    .required_extensions
                    .push((text(extension), place));
            }
            _ => {}
        }
        self.keep(line, None)
    }

    /// In order of name, since their own order makes no difference.
    pub(super) fn define_from_options(&mut self) -> Result<(), Error> {
        let mut by_name = BTreeMap::new();
        for define in self.options.defines {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            if !is_name(name.as_bytes()) || define.contains(['\n', '\r']) {
                let cause = format!("{define:?} should be NAME or NAME=VALUE, on one line");
                return Err(self.error("#define", &cause));
            }
            by_name.insert(
                split_word(name.as_bytes()).0,
                format!("#define {name} {value}"),
            );
        }
        for text in by_name.into_values() {
            let mut line = Vec::new();
            Lines::new(text.as_bytes()).next(true, |byte, _| line.push(byte));
            self.change_macro(&line, line.len() - "#define ".len(), true)?;
        }
        self.program.option_lines = self.lines.len();
        Ok(())
    }
}
