//! What each directive does, but for the conditionals and `#version`.

use std::collections::BTreeMap;

use super::{
    Error, IMPLIED_EXTENSIONS, Include, MAX_INCLUDE_DEPTH, Reader, Role,
    lines::Lines,
    program::Label,
    tokens::{self, is_name, split_word},
    verbatim::Piece,
};

/// The longest file name in a `#line`. glslang takes no longer string.
const MAX_NAME_BYTES: usize = 1024;
/// Past this a line's number might overflow before the source ends.
const MAX_LINE: i32 = 1 << 30;

/// A directive's name, and the rest of its line.
pub(super) fn split(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (name, rest) = split_word(after_space(line.strip_prefix(b"#")?));
    Some((name, after_space(rest)))
}

/// In text that it passes over, glslang takes `## endif` for `#endif`.
pub(super) fn split_skipped(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let marks = line.iter().take_while(|byte| matches!(byte, b'#' | b' '));
    let last = line[..marks.count()]
        .iter()
        .rposition(|&byte| byte == b'#')?;
    split(&line[last..])
}

fn after_space(text: &[u8]) -> &[u8] {
    text.strip_prefix(b" ").unwrap_or(text)
}

impl Reader<'_> {
    pub(super) fn include(&mut self, rest: &[u8], depth: usize) -> Result<(), Error> {
        if self.options.include_needs_extension && !self.has_include_extension {
            let cause = "required extension not requested: GL_GOOGLE_include_directive";
            return Err(self.error("#include", cause));
        }
        let spelled = match rest.first() {
            Some(b'"' | b'<') => rest.to_vec(),
            _ => self.expand_header_name(rest)?,
        };
        let (name, angled) = match &spelled[..] {
            [b'"', name @ .., b'"'] if !name.contains(&b'"') => (name, false),
            [b'<', name @ .., b'>'] if !name.contains(&b'>') => (name, true),
            _ => {
                return self.refuse(
                    "#include",
                    "must be followed by a header name, and nothing else",
                );
            }
        };
        let name = String::from_utf8_lossy(name);
        if depth == MAX_INCLUDE_DEPTH {
            let cause =
                format!("nested over {MAX_INCLUDE_DEPTH} deep: does {name} include itself?");
            return Err(self.error("#include", &cause));
        }
        let (place, includer) = (self.place(), self.program.name_of(self.current.file));
        self.charge(place.file.len() + includer.len())?;
        self.replace_line("#")?;
        let found = self.surroundings.include(Include {
            name: &name,
            includer: &includer,
            angled,
            place,
        });
        let Some(header) = found else { return Ok(()) };
        self.charge(header.file.name.len() + header.identity.len())?;
        if self.read_once.contains(&header.identity) {
            // It still counts as included.
            self.add_file(header.file);
            return Ok(());
        }
        let file = self.add_file(header.file);
        if self.is_guarded(file) {
            return Ok(());
        }
        let outer = (self.verbatim.copied, self.file_number);
        let includer = std::mem::replace(&mut self.identity, header.identity);
        self.verbatim.push(Piece::StandIn("\n"));
        self.read(file, depth + 1, header.has_only_good_tokens)?;
        // glslang puts a directive after a header, which a last backslash joins to its last line.
        let is_ended = matches!(self.program.text_of(file).last(), Some(b'\n' | b'\r'));
        self.verbatim
            .push(Piece::StandIn(if is_ended { "#" } else { "\n#" }));
        (self.verbatim.copied, self.file_number) = outer;
        (self.identity, self.verbatim.owes_place) = (includer, true);
        Ok(())
    }

    /// Gives the label and the number of the next line, unless only glslang can tell.
    pub(super) fn line(&mut self, rest: &[u8]) -> Result<Option<(u32, u32)>, Error> {
        self.is_in_line_directive = true;
        let tokens = self.expand_expression(rest)?;
        self.is_in_line_directive = false;
        let Some((number, rest)) = self.evaluate(&tokens)? else {
            return Ok(None);
        };
        let label = match rest {
            [] => None,
            [name]
                if let [b'"', name @ .., b'"'] = &name[..]
                    && name.len() <= MAX_NAME_BYTES =>
            {
                Some(Label::Name(String::from_utf8_lossy(name).into()))
            }
            _ => {
                let Some((number, [])) = self.evaluate(rest)? else {
                    return Ok(None);
                };
                (self.file_number, self.program.has_file_numbers) = (number, true);
                Some(Label::Number(number))
            }
        };
        // glslang sets the number before it has read to the directive's end.
        if !(0..MAX_LINE).contains(&number) || self.scanned.line_ends > 1 {
            self.leave_to_glslang();
        }
        self.charge(256)?;
        self.current.follows_jump = true;
        let label = label.map_or(self.current.label, |label| self.program.add_label(label));
        let own = u32::from(self.line_counts_itself());
        Ok(Some((label, (number as u32).wrapping_add(own))))
    }

    /// What is not understood here is kept, for glslang to act on or to refuse.
    pub(super) fn other_directive(
        &mut self,
        name: &[u8],
        rest: &[u8],
        line: &[u8],
    ) -> Result<(), Error> {
        if matches!(name, b"define" | b"undef") && is_name(rest) {
            return self.change_macro(line, rest.len(), name == b"define");
        }
        let words: Vec<_> = tokens::words(rest).take(3).collect();
        let text = |word: &[u8]| String::from_utf8_lossy(word).into_owned();
        match (name, &words[..]) {
            (b"error", _) => return self.refuse("#error", &text(rest)),
            (b"pragma", [b"once"]) if rest.starts_with(b"once") => {
                self.check_dropped(rest);
                self.charge(self.identity.len())?;
                self.read_once.insert(self.identity.clone());
                return self.replace_line("#");
            }
            (b"pragma", _) if let (b"shader_stage", stage) = split_word(rest) => {
                self.check_dropped(rest);
                let place = self.place();
                self.charge(place.file.len())?;
                let stage = text(stage);
                let stage = stage.trim_matches(['(', ')', ' ']);
                self.surroundings.stage_pragma(stage, place);
                return Ok(());
            }
            (b"extension", [extension, behavior]) => self.extension(text(extension), behavior)?,
            _ => {}
        }
        self.keep(line, Role::Directive)
    }

    fn extension(&mut self, name: String, behavior: &[u8]) -> Result<(), Error> {
        if matches!(&*name, "all" | "GL_ARB_shading_language_420pack") {
            self.has_420pack = behavior != b"disable";
        }
        let changes_preprocessor = matches!(
            &*name,
            "all"
                | "GL_ARB_shading_language_420pack"
                | "GL_ARB_shading_language_include"
                | "GL_GOOGLE_cpp_style_line_directive"
                | "GL_GOOGLE_include_directive"
        );
        if changes_preprocessor && matches!(behavior, b"disable" | b"warn") {
            self.leave_to_glslang();
            self.guards.clear();
        }
        if matches!(
            &*name,
            "GL_GOOGLE_include_directive" | "GL_ARB_shading_language_include"
        ) {
            self.has_include_extension = behavior != b"disable";
        }
        let brings_second = (name == "GL_ARB_shading_language_include").then_some(1);
        if let Some(at) = IMPLIED_EXTENSIONS
            .iter()
            .position(|it| *it == name)
            .or(brings_second)
            && behavior != b"disable"
        {
            let stated = &IMPLIED_EXTENSIONS[at..];
            self.program
                .implied_extensions
                .retain(|it| !stated.contains(it));
        }
        if behavior == b"require" {
            let place = self.place();
            self.charge(256 + place.file.len())?;
            self.program.required_extensions.push((name, place));
        }
        Ok(())
    }

    /// Defines the options' macros in order of name, since their own order makes no difference. Then reads
    /// the preamble.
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
        let preamble = self
            .options
            .preamble
            .iter()
            .flat_map(|it| it.split(['\n', '\r']));
        for text in by_name.values().map(String::as_str).chain(preamble) {
            let mut line = Vec::new();
            let scanned = Lines::new(text.as_bytes()).next(self.rules(), &mut line, |_, _| {});
            if scanned.is_some_and(|it| it.ends_in_comment) {
                return Err(self.error("comment", &format!("End of input in comment of {text:?}")));
            }
            match split(&line) {
                Some((name @ (b"define" | b"undef" | b"extension"), rest)) => {
                    self.other_directive(name, rest, &line)?
                }
                _ if line.is_empty() => {}
                _ => {
                    return Err(
                        self.error(text, "a preamble takes only #extension, #define and #undef")
                    );
                }
            }
        }
        self.option_lines = self.lines.len();
        Ok(())
    }
}
