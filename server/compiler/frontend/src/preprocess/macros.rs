//! Which macros are defined.

use foldhash::{HashMap, HashSet};

use super::{
    Error, Reader, Role, Span,
    tokens::{Kind, split_word, tokens},
};

#[derive(Default)]
pub(super) struct Macros {
    pub(super) indices: HashMap<Box<[u8]>, u32>,
    pub(super) all: Vec<Macro>,
}

#[derive(Default)]
pub(super) struct Macro {
    /// What follows the name in the `#define` that is in force.
    definition: Option<Span>,
    /// What follows the name in every `#define` that the macro has had.
    pub(super) history: Vec<Span>,
    /// The source has defined or undefined it, which overrides glslang's own.
    was_set: bool,
    /// glslang may have something to say about it, even if nothing uses it.
    pub(super) is_suspect: bool,
    /// It has had a token of [`Kind::Suffixed`].
    pub(super) has_suffix: bool,
}

impl Macros {
    pub(super) fn definition(&self, name: &[u8]) -> Option<Span> {
        self.get(name)?.definition
    }

    pub(super) fn was_ever_set(&self, name: &[u8]) -> bool {
        self.get(name).is_some_and(|it| it.was_set)
    }

    fn get(&self, name: &[u8]) -> Option<&Macro> {
        Some(&self.all[*self.indices.get(name)? as usize])
    }
}

/// Splits `(a, b) body`.
pub(super) fn split_parameters(definition: &[u8]) -> Option<(Vec<&[u8]>, &[u8])> {
    let end = definition.iter().position(|&byte| byte == b')')?;
    let (list, body) = (&definition[1..end], &definition[end + 1..]);
    if matches!(list, b"" | b" ") {
        return Some((Vec::new(), body));
    }
    let mut seen = HashSet::default();
    let names = list.split(|&byte| byte == b',').map(|text| {
        let mut tokens = tokens(text, false);
        match (tokens.next()?, tokens.next()) {
            ((Kind::Name, name), None) if seen.insert(name) => Some(name),
            _ => None,
        }
    });
    Some((names.collect::<Option<_>>()?, body))
}

impl Reader<'_> {
    /// Acts on a `#define` or `#undef`, whose last `length` bytes start with the macro's name.
    pub(super) fn change_macro(
        &mut self,
        line: &[u8],
        length: usize,
        defines: bool,
    ) -> Result<(), Error> {
        let text = &line[line.len() - length..];
        let (name, rest) = split_word(text);
        let Macros { indices, all } = &mut self.macros;
        let index = *indices.entry(name.into()).or_insert_with(|| {
            all.push(Macro::default());
            all.len() as u32 - 1
        });
        self.keep(line, Role::Macro(index))?;
        let span = Span::new(self.kept.len() - rest.len(), self.kept.len());

        let changed = &mut self.macros.all[index as usize];
        for (kind, token) in tokens(text, self.options.is_hlsl) {
            let has_suffix = kind == Kind::Suffixed;
            changed.has_suffix |= has_suffix;
            // Some versions lack `#` and `##`, and each has places where it may not stand.
            changed.is_suspect |=
                kind == Kind::Bad || token == b"#" || (has_suffix && self.conditionals.is_empty());
        }
        let is_reserved = name.starts_with(b"GL_")
            || name.windows(2).any(|pair| pair == b"__")
            || matches!(name, b"VULKAN" | b"defined");
        let is_well_formed = match (defines, rest.first()) {
            (_, None) | (true, Some(b' ')) => true,
            (true, Some(b'(')) => split_parameters(rest).is_some(),
            _ => false,
        };
        let conflicts = defines
            && changed
                .definition
                .is_some_and(|old| old.of(&self.kept) != rest);
        changed.is_suspect |= is_reserved || !is_well_formed || conflicts;
        // Of `#define A+1` glslang only warns, but it defines nothing.
        if is_well_formed {
            changed.was_set = true;
            changed.definition = defines.then_some(span);
            changed.history.extend(changed.definition);
        }
        Ok(())
    }
}
