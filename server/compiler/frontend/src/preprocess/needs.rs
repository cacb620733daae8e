//! What glslang must be given of a source to compile it as it would the whole.

use foldhash::{HashSet, HashSetExt};

use super::{
    Reader, Role,
    tokens::{Kind, tokens, words},
};

/// This may list more than is needed, but never less.
#[derive(Default)]
pub(super) struct Needs {
    /// For each macro, whether it is needed.
    pub(super) macros: Vec<bool>,
    /// For each line, whether a parenthesis is open before it.
    pub(super) in_parentheses: Vec<bool>,
    /// A macro opens a parenthesis and does not close it, so a call's arguments can be anywhere.
    pub(super) hides_parentheses: bool,
    pub(super) reads_line: bool,
    pub(super) reads_file: bool,
    /// A macro has `#` or `##`, which see a token's spelling and the space before it.
    pub(super) sees_spelling: bool,
    /// Some token is checked less strictly inside a conditional.
    pub(super) sees_nesting: bool,
}

/// Follows the names in the program to the macros, and theirs to further ones.
struct Search<'a, 'b> {
    reader: &'a Reader<'b>,
    needs: Needs,
    seen: HashSet<&'a [u8]>,
    /// They matter only to `##`, and join `seen` once there is one.
    numbers: Vec<&'a [u8]>,
    /// The macros whose definitions have yet to be read.
    pending: Vec<u32>,
    pastes: bool,
}

impl Reader<'_> {
    pub(super) fn needs(&self) -> Needs {
        let mut search = Search {
            reader: self,
            needs: Needs {
                macros: vec![false; self.macros.all.len()],
                ..Needs::default()
            },
            seen: HashSet::with_capacity(self.lines.len().min(4096)),
            numbers: Vec::new(),
            pending: Vec::new(),
            pastes: false,
        };
        let mut open = 0;
        for line in &self.lines {
            search.needs.in_parentheses.push(open > 0);
            let text = line.kept.of(&self.kept);
            match line.role {
                Role::Code => open = search.read(text, open),
                Role::Directive => _ = search.read(&text[1..], 0),
                Role::Macro(_) | Role::Gap => {}
            }
        }
        search.follow_macros();

        let reads = |name: &[u8]| {
            search.seen.contains(name) || (search.pastes && search.can_be_pasted(name))
        };
        let (reads_line, reads_file) = (reads(b"__LINE__"), reads(b"__FILE__"));
        let mut needs = Needs {
            reads_line,
            reads_file,
            ..search.needs
        };
        for (is_needed, each) in needs.macros.iter_mut().zip(&self.macros.all) {
            *is_needed |= each.is_suspect;
            needs.sees_nesting |= each.is_suspect && each.has_suffix;
        }
        needs
    }
}

impl<'a> Search<'a, '_> {
    /// Gives how many parentheses are open after the text.
    fn read(&mut self, text: &'a [u8], mut open: u32) -> u32 {
        let mut follows_hash = false;
        for (kind, token) in tokens(text, self.reader.options.is_hlsl) {
            match (kind, token) {
                (Kind::Name, _) => self.see(token),
                (Kind::Mark, b"(") => open += 1,
                (Kind::Mark, b")") => open = open.saturating_sub(1),
                (Kind::Mark, b"#") => {
                    self.pastes |= follows_hash;
                    self.needs.sees_spelling = true;
                    // It may make a string.
                    self.needs.sees_nesting = true;
                }
                (Kind::Mark, _) => {}
                (Kind::Int(_) | Kind::Number, [b'0'..=b'9' | b'.', ..]) => self.numbers.push(token),
                _ => {
                    self.needs.sees_nesting = true;
                    words(token).for_each(|word| self.see(word));
                }
            }
            follows_hash = token == b"#";
        }
        open
    }

    fn see(&mut self, word: &'a [u8]) {
        if self.seen.insert(word)
            && let Some(&index) = self.reader.macros.indices.get(word)
        {
            self.need(index);
        }
    }

    fn need(&mut self, index: u32) {
        if !std::mem::replace(&mut self.needs.macros[index as usize], true) {
            self.pending.push(index);
        }
    }

    fn follow_macros(&mut self) {
        let Reader { macros, kept, .. } = self.reader;
        for round in 0.. {
            while let Some(index) = self.pending.pop() {
                for definition in &macros.all[index as usize].history {
                    self.needs.hides_parentheses |= self.read(definition.of(kept), 0) > 0;
                }
            }
            if self.pastes {
                self.seen.extend(self.numbers.drain(..));
                // Each round might find just one more, so after a few all are taken.
                for (name, &index) in &macros.indices {
                    if round >= 8 || self.can_be_pasted(name) {
                        self.need(index);
                    }
                }
            }
            if self.pending.is_empty() {
                break;
            }
        }
    }

    /// Whether `##` could make this name: it starts with a word that occurs, and ends with one, or
    /// with a digit, which one of glslang's own macros may supply.
    fn can_be_pasted(&self, name: &[u8]) -> bool {
        // The search takes time with the square of the length.
        if name.len() > 128 {
            return true;
        }
        let mut cuts = 1..name.len();
        cuts.clone().any(|cut| self.seen.contains(&name[..cut]))
            && (name.last().is_some_and(u8::is_ascii_digit)
                || cuts.any(|cut| self.seen.contains(&name[cut..])))
    }
}
