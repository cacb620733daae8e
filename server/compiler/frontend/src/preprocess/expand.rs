//! Expands the macros in the line of an `#if`, `#include` or `#line`, by the rules of C.
//!
//! In an expression glslang parts from those rules in several places. On reaching one of them, the
//! source is left to it.

use foldhash::HashSet;

use super::{
    Error, ErrorKind, Predefined, Reader,
    macros::split_parameters,
    tokens::{is_name, tokens},
};

const MAX_ARGUMENT_DEPTH: usize = 100;

pub(super) type Token = Vec<u8>;

/// The input, last item first.
enum Item {
    Token(Token),
    /// Where a macro's expansion ends, and the macro can be expanded again.
    End(Token),
}

#[derive(Default)]
struct Expansion {
    in_condition: bool,
    active: HashSet<Token>,
    depth: usize,
    /// glslang might expand it otherwise, or refuse it.
    is_unclear: bool,
}

impl Reader<'_> {
    pub(super) fn expand_header_name(&mut self, text: &[u8]) -> Result<Vec<u8>, Error> {
        let tokens = self.tokens(text)?;
        Ok(self
            .expand_tokens(tokens, &mut Expansion::default())?
            .concat())
    }

    /// `defined` gives 0 or 1 too. A mistake gives no tokens.
    pub(super) fn expand_expression(&mut self, text: &[u8]) -> Result<Vec<Token>, Error> {
        let mut state = Expansion {
            in_condition: true,
            ..Expansion::default()
        };
        let tokens = self.tokens(text)?;
        let expanded = self.expand_tokens(tokens, &mut state);
        if state.is_unclear {
            self.leave_to_glslang();
        }
        match expanded {
            Err(error) if error.kind == ErrorKind::Invalid => Ok(Vec::new()),
            expanded => expanded,
        }
    }

    pub(super) fn is_defined(&mut self, name: &[u8]) -> bool {
        self.macros.definition(name).is_some() || self.predefined(name).is_some()
    }

    fn predefined(&mut self, name: &[u8]) -> Option<i32> {
        let is_glslangs = name.starts_with(b"GL_") || name == b"VULKAN";
        if !is_glslangs || self.macros.was_ever_set(name) {
            return None;
        }
        match (self.surroundings).predefined(str::from_utf8(name).ok()?, self.version) {
            Predefined::Value(value) => return Some(value),
            Predefined::Withheld => self.saw_withheld = true,
            Predefined::Absent => {}
        }
        None
    }

    fn expand_tokens(
        &mut self,
        tokens: Vec<Token>,
        state: &mut Expansion,
    ) -> Result<Vec<Token>, Error> {
        let mut input: Vec<_> = tokens.into_iter().rev().map(Item::Token).collect();
        let mut output = Vec::new();
        while let Some(token) = next(&mut input, state) {
            let number = match &token[..] {
                b"defined" if state.in_condition => {
                    state.is_unclear |= state.depth > 0 || !state.active.is_empty();
                    Some(self.defined(&mut input, state)?.into())
                }
                b"__LINE__" => {
                    // Its value depends on how far glslang has read, and on a `#line` half done.
                    state.is_unclear |= self.scanned.line_ends > 1 || self.is_in_line_directive;
                    Some(self.current.number as i32)
                }
                b"__FILE__" => Some(self.file_number),
                b"__VERSION__" if self.options.is_hlsl => Some(500),
                b"__VERSION__" => self.version.map(|it| it.number.into()),
                name => self.predefined(name),
            };
            if let Some(number) = number {
                output.push((number as u32).to_string().into());
            } else if let Some(body) = self.replacement(&token, &mut input, state)? {
                state.active.insert(token.clone());
                input.push(Item::End(token));
                input.extend(body.into_iter().rev().map(Item::Token));
            } else {
                // glslang takes no name for 0 that is a macro's, or that comes out of an argument.
                state.is_unclear |= is_name(&token)
                    && (state.depth > 0 || self.macros.definition(&token).is_some());
                output.push(token);
            }
        }
        Ok(output)
    }

    fn defined(&mut self, input: &mut Vec<Item>, state: &mut Expansion) -> Result<bool, Error> {
        let mut name = next(input, state);
        if name.as_deref() == Some(b"(") {
            name = next(input, state).filter(|_| next(input, state).as_deref() == Some(b")"));
        }
        match name.filter(|name| is_name(name)) {
            Some(name) => Ok(self.is_defined(&name)),
            None => Err(self.error(
                "preprocessor evaluation",
                "expected a macro name after 'defined'",
            )),
        }
    }

    /// What stands for `name` and its arguments, if it is a macro that is used as one.
    fn replacement(
        &mut self,
        name: &Token,
        input: &mut Vec<Item>,
        state: &mut Expansion,
    ) -> Result<Option<Vec<Token>>, Error> {
        let definition = self
            .macros
            .definition(name)
            .filter(|_| !state.active.contains(name));
        let Some(definition) = definition.map(|span| span.of(&self.kept).to_vec()) else {
            return Ok(None);
        };
        let (mut parameters, mut body, mut arguments) = (Vec::new(), &definition[..], Vec::new());
        if definition.starts_with(b"(") {
            let following = next(input, state);
            if following.as_deref() != Some(b"(") {
                input.extend(following.map(Item::Token));
                return Ok(None);
            }
            let wrong = || {
                self.error(
                    "macro expansion",
                    &format!("wrong arguments for {}", name.escape_ascii()),
                )
            };
            (parameters, body) = split_parameters(&definition).ok_or_else(wrong)?;
            let given = read_arguments(input, state);
            arguments = given
                .filter(|it| it.len() == parameters.len().max(1))
                .ok_or_else(wrong)?;
            // To glslang `F()` has no argument, where to C it can have an empty one.
            let has_none = matches!(&arguments[..], [only] if only.is_empty());
            state.is_unclear |= has_none != parameters.is_empty();
        }
        let mut expanded = Vec::new();
        for argument in &arguments {
            expanded.push(self.expand_argument(argument.clone(), state)?);
        }

        let body = self.tokens(body)?;
        let mut result = Vec::<Token>::new();
        let mut can_paste = false;
        for (at, token) in body.iter().enumerate() {
            let before = at.checked_sub(1).map(|at| &body[at][..]);
            if matches!(&token[..], b"#" | b"##") {
                state.is_unclear = true;
                continue;
            }
            self.charge(parameters.len())?;
            let argument = parameters
                .iter()
                .position(|name| name == token)
                .map(|at| (&arguments[at], &expanded[at]));
            let pastes = before == Some(b"##") || body.get(at + 1).is_some_and(|it| it == b"##");
            let mut piece = match argument {
                None => vec![token.clone()],
                Some((tokens, _)) if before == Some(b"#") => {
                    vec![[b"\"", &tokens.concat()[..], b"\""].concat()]
                }
                // HLSL expands an argument even before it is pasted.
                Some((tokens, _)) if pastes && !self.options.is_hlsl => tokens.clone(),
                Some((_, tokens)) => tokens.clone(),
            };
            self.charge(piece.iter().map(|token| cost(token)).sum())?;
            let joins = before == Some(b"##") && can_paste;
            can_paste = joins || !piece.is_empty();
            if let Some(last) = result.last_mut().filter(|_| joins && !piece.is_empty()) {
                last.extend(piece.remove(0));
            }
            result.extend(piece);
        }
        Ok(Some(result))
    }

    fn expand_argument(
        &mut self,
        tokens: Vec<Token>,
        state: &mut Expansion,
    ) -> Result<Vec<Token>, Error> {
        if state.depth == MAX_ARGUMENT_DEPTH {
            return Err(self.error("macro expansion", "the arguments are nested too deeply"));
        }
        self.charge(tokens.iter().map(|token| cost(token)).sum())?;
        state.depth += 1;
        let expanded = self.expand_tokens(tokens, state);
        state.depth -= 1;
        expanded
    }

    fn tokens(&mut self, text: &[u8]) -> Result<Vec<Token>, Error> {
        let mut all = Vec::<Token>::new();
        for (_, token) in tokens(text, self.options.is_hlsl) {
            self.charge(cost(token))?;
            match all.last_mut() {
                Some(last) if last == b"#" && token == b"#" => last.push(b'#'),
                _ => all.push(token.to_vec()),
            }
        }
        Ok(all)
    }
}

/// A token takes about as long as this many bytes of plain text.
fn cost(token: &[u8]) -> usize {
    64 + token.len()
}

fn next(input: &mut Vec<Item>, state: &mut Expansion) -> Option<Token> {
    loop {
        match input.pop()? {
            Item::Token(token) => return Some(token),
            Item::End(name) => state.active.remove(&name),
        };
    }
}

/// Reads up to the parenthesis that closes a call.
fn read_arguments(input: &mut Vec<Item>, state: &mut Expansion) -> Option<Vec<Vec<Token>>> {
    let (mut arguments, mut depth) = (vec![Vec::new()], 0);
    loop {
        let token = next(input, state)?;
        match &token[..] {
            b")" if depth == 0 => return Some(arguments),
            b"," if depth == 0 => arguments.push(Vec::new()),
            other => {
                // glslang refuses the first two here, and in HLSL a brace hides commas.
                state.is_unclear |= matches!(other, b"#" | b"##" | b"{");
                depth += i32::from(other == b"(") - i32::from(other == b")");
                arguments.last_mut()?.push(token);
            }
        }
    }
}
