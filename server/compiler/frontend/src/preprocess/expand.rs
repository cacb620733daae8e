//! Expands the macros in the line of an `#if`, `#include` or `#line`.

use foldhash::HashSet;

use super::{
    Error, Reader,
    lines::{is_name, split_word},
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
}

/// Splits `(a, b) body`.
pub(super) fn split_parameters(definition: &[u8]) -> Option<(Vec<&[u8]>, &[u8])> {
    let end = definition.iter().position(|&byte| byte == b')')?;
    let (list, body) = (definition[1..end].trim_ascii(), &definition[end + 1..]);
    let names = list.split(|&byte| byte == b',').map(<[u8]>::trim_ascii);
    let names: Vec<_> = names.filter(|_| !list.is_empty()).collect();
    let is_one_name = |name: &&[u8]| is_name(name) && split_word(name).1.is_empty();
    names.iter().all(is_one_name).then_some((names, body))
}

impl Reader<'_> {
    /// In a condition, `defined` gives 0 or 1 too.
    pub(super) fn expand(&mut self, text: &[u8], in_condition: bool) -> Result<Vec<Token>, Error> {
        let mut expansion = Expansion {
            in_condition,
            ..Expansion::default()
        };
        let tokens = self.tokens(text)?;
        self.expand_tokens(tokens, &mut expansion)
    }

    pub(super) fn is_defined(&mut self, name: &[u8]) -> bool {
        self.macros.definition(name).is_some() || self.predefined(name).is_some()
    }

    fn predefined(&mut self, name: &[u8]) -> Option<i32> {
        let is_glslangs = name.starts_with(b"GL_") || name == b"VULKAN";
        if !is_glslangs || self.macros.was_ever_set(name) {
            return None;
        }
        let stage = self.program.stage.as_ref().map(|(stage, _)| stage.as_str());
        (self.surroundings).predefined(str::from_utf8(name).ok()?, self.program.version, stage)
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
                b"defined" if state.in_condition => Some(self.defined(&mut input, state)?.into()),
                b"__LINE__" => Some(self.current.number as i32),
                b"__FILE__" => Some(0),
                b"__VERSION__" if self.options.is_hlsl => Some(500),
                b"__VERSION__" => self.program.version.map(|it| it.number.into()),
                name => self.predefined(name),
            };
            if let Some(number) = number {
                output.push(number.to_string().into());
            } else if let Some(body) = self.replacement(&token, &mut input, state)? {
                state.active.insert(token.clone());
                input.push(Item::End(token));
                input.extend(body.into_iter().rev().map(Item::Token));
            } else {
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
        }

        let body = self.tokens(body)?;
        let mut result = Vec::<Token>::new();
        let mut can_paste = false;
        for (at, token) in body.iter().enumerate() {
            let before = at.checked_sub(1).map(|at| &body[at][..]);
            if matches!(&token[..], b"#" | b"##") {
                continue;
            }
            self.charge(parameters.len())?;
            let argument = parameters
                .iter()
                .position(|name| name == token)
                .map(|at| &arguments[at]);
            let pastes = before == Some(b"##") || body.get(at + 1).is_some_and(|it| it == b"##");
            let mut piece = match argument {
                None => vec![token.clone()],
                Some(tokens) if before == Some(b"#") => {
                    vec![[b"\"", &tokens.concat()[..], b"\""].concat()]
                }
                // HLSL expands an argument even before it is pasted.
                Some(tokens) if pastes && !self.options.is_hlsl => tokens.clone(),
                Some(tokens) => self.expand_argument(tokens.clone(), state)?,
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

    fn tokens(&mut self, mut text: &[u8]) -> Result<Vec<Token>, Error> {
        const PAIRS: [&[u8]; 9] = [
            b"##", b"&&", b"||", b"==", b"!=", b"<=", b">=", b"<<", b">>",
        ];
        let mut tokens = Vec::new();
        while let rest @ [first, after @ ..] = text.trim_ascii_start() {
            let length = match (first, split_word(rest).0.len()) {
                (b'"', _) => after
                    .iter()
                    .position(|&it| it == b'"')
                    .map_or(1, |at| at + 2),
                (_, 0) => 1 + usize::from(PAIRS.iter().any(|pair| rest.starts_with(pair))),
                (_, length) => length,
            };
            self.charge(cost(&rest[..length]))?;
            tokens.push(rest[..length].to_vec());
            text = &rest[length..];
        }
        Ok(tokens)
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
                depth += i32::from(other == b"(") - i32::from(other == b")");
                arguments.last_mut()?.push(token);
            }
        }
    }
}
