//! Which macros are defined, and which of them the program needs.

use foldhash::{HashMap, HashSet};

use super::{
    Error, Reader, Span,
    lines::{split_word, words},
};

#[derive(Default)]
pub(super) struct Macros {
    indices: HashMap<Box<[u8]>, u32>,
    all: Vec<Macro>,
}

#[derive(Default)]
struct Macro {
    /// What follows the name in the `#define` that is in force.
    definition: Option<Span>,
    /// The same of every `#define` that it has had.
    history: Vec<Span>,
    /// glslang has something to say about it, even if nothing uses it.
    is_suspect: bool,
}

/// What glslang must be given.
pub(super) struct Needs {
    /// By index.
    pub(super) macros: Vec<bool>,
    /// The program reads `__LINE__` or `__FILE__`.
    pub(super) places: bool,
}

impl Macros {
    pub(super) fn definition(&self, name: &[u8]) -> Option<Span> {
        self.all[*self.indices.get(name)? as usize].definition
    }

    /// Whether the source has defined or undefined it, which overrides glslang's own.
    pub(super) fn was_ever_set(&self, name: &[u8]) -> bool {
        self.indices.contains_key(name)
    }

    /// Errs only towards needing too much. `program` is all the lines that are not definitions.
    pub(super) fn needs<'a>(&self, kept: &'a [u8], program: impl Iterator<Item = Span>) -> Needs {
        let mut needed = vec![false; self.all.len()];
        let mut seen = HashSet::<&'a [u8]>::default();
        let mut pending: Vec<_> = program.collect();
        let (mut pastes, mut rounds) = (false, 0);
        while !pending.is_empty() {
            let mut need = |index: u32, pending: &mut Vec<Span>| {
                if !std::mem::replace(&mut needed[index as usize], true) {
                    pending.extend(&self.all[index as usize].history);
                }
            };
            while let Some(span) = pending.pop() {
                let text = span.of(kept);
                pastes |= text.contains(&b'#') && text.windows(2).any(|pair| pair == b"##");
                for word in words(text).filter(|word| seen.insert(word)) {
                    if let Some(&index) = self.indices.get(word) {
                        need(index, &mut pending);
                    }
                }
            }
            if pastes {
                // Each round might find just one more, so after a few all are taken.
                rounds += 1;
                for (name, &index) in &self.indices {
                    if rounds > 8 || can_be_pasted(name, &seen) {
                        need(index, &mut pending);
                    }
                }
            }
        }
        let suspect = self.all.iter().map(|each| each.is_suspect);
        Needs {
            macros: needed
                .into_iter()
                .zip(suspect)
                .map(|(a, b)| a || b)
                .collect(),
            places: seen.contains(&b"__LINE__"[..]) || seen.contains(&b"__FILE__"[..]),
        }
    }
}

/// Whether `##` could make this name: it starts with a word that occurs, and ends with one, or
/// with a digit, which one of glslang's own macros may supply.
fn can_be_pasted(name: &[u8], seen: &HashSet<&[u8]>) -> bool {
    // The search takes time with the square of the length.
    if name.len() > 128 {
        return true;
    }
    let mut cuts = 1..name.len();
    cuts.clone().any(|cut| seen.contains(&name[..cut]))
        && (name.last().is_some_and(u8::is_ascii_digit)
            || cuts.any(|cut| seen.contains(&name[cut..])))
}

impl Reader<'_> {
    /// Acts on a `#define` or `#undef`, whose last `length` bytes start with the macro's name.
    pub(super) fn change_macro(
        &mut self,
        line: &[u8],
        length: usize,
        defines: bool,
    ) -> Result<(), Error> {
        let (name, rest) = split_word(&line[line.len() - length..]);
        let Macros { indices, all } = &mut self.macros;
        let index = *indices.entry(name.into()).or_insert_with(|| {
            all.push(Macro::default());
            all.len() as u32 - 1
        });
        self.keep(line, Some(index))?;
        let span = Span::new(self.kept.len() - rest.len(), self.kept.len());

        let changed = &mut self.macros.all[index as usize];
        let is_reserved = name.starts_with(b"GL_")
            || name.windows(2).any(|pair| pair == b"__")
            || matches!(name, b"VULKAN" | b"defined");
        let is_malformed = match (defines, rest.first()) {
            _ if rest.ends_with(b"#") || rest.windows(3).any(|it| it == b"###") => true,
            (_, None) | (true, Some(b' ')) => false,
            (true, Some(b'(')) => super::expand::split_parameters(rest).is_none(),
            _ => true,
        };
        let conflicts = defines
            && changed
                .definition
                .is_some_and(|old| old.of(&self.kept) != rest);
        changed.is_suspect |= is_reserved || is_malformed || conflicts;
        changed.definition = defines.then_some(span);
        changed.history.extend(changed.definition);
        Ok(())
    }
}
