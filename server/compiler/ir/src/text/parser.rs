//! The parser's state, and how it takes tokens and reports what it did not expect.

use super::lexer::{Kind, Lexer, Token};
use crate::hints::instead_of_tokens;
use crate::limits::{MAX_DIAGNOSTICS, MAX_TOKEN_BYTES};
use crate::rules::message;
use crate::syntax::{Expression, Module, Name};
use crate::{Diagnostic, DiagnosticKind, Location};

/// Parses KIR text, going on after an error to report the others.
pub fn parse(source: &[u8]) -> Result<Module<'_>, Vec<Diagnostic>> {
    let mut lexer = Lexer::new(source);
    let mut parser = Parser {
        token: lexer.next_token(),
        lexer,
        previous_line: 0,
        module: Module::for_source(source.len()),
        errors: Vec::new(),
        stopped: false,
        operand_stack: Vec::new(),
        block_depth: 0,
        expression_depth: 0,
    };
    parser.declarations();
    if parser.errors.is_empty() {
        Ok(parser.module)
    } else {
        Err(parser.errors)
    }
}

/// Boxed, so that the usual result is small.
pub(super) type Parsed<T> = Result<T, Box<Diagnostic>>;

pub(super) struct Parser<'a> {
    pub token: Token<'a>,
    pub module: Module<'a>,
    /// The operands so far of each call that is open.
    pub operand_stack: Vec<Expression>,
    pub block_depth: usize,
    pub expression_depth: usize,
    lexer: Lexer<'a>,
    previous_line: u32,
    errors: Vec<Diagnostic>,
    stopped: bool,
}

impl<'a> Parser<'a> {
    pub(super) fn advance(&mut self) -> Token<'a> {
        let token = self.token;
        if !self.stopped {
            self.previous_line = token.location.line;
            self.token = self.lexer.next_token();
        }
        token
    }

    #[inline(always)]
    pub(super) fn at(&self, symbol: &str) -> bool {
        self.token.kind == Kind::Symbol && self.token.text == symbol
    }

    pub(super) fn at_end(&self) -> bool {
        self.token.kind == Kind::End
    }

    pub(super) fn at_line_start(&self) -> bool {
        self.token.location.line != self.previous_line
    }

    pub(super) fn peek(&self) -> Token<'a> {
        self.lexer.clone().next_token()
    }

    #[inline(always)]
    pub(super) fn eat(&mut self, symbol: &str) -> bool {
        let found = self.at(symbol);
        if found {
            self.advance();
        }
        found
    }

    #[inline(always)]
    pub(super) fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.eat(symbol) {
            Ok(())
        } else {
            Err(self.unexpected(&format!("`{symbol}`")))
        }
    }

    pub(super) fn name(&mut self, what: &str) -> Parsed<Name<'a>> {
        if self.token.kind != Kind::Name {
            return Err(self.unexpected(what));
        }
        let Token { text, location, .. } = self.advance();
        Ok(Name { text, location })
    }

    /// Items with commas between, and after the last if it likes, up to and including `close`.
    #[inline(always)]
    pub(super) fn each_until(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        while !self.eat(close) {
            item(self)?;
            if !self.eat(",") && !self.at(close) {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
        }
        Ok(())
    }

    pub(super) fn list_until<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        self.each_until(close, |parser| item(parser).map(|it| items.push(it)))?;
        Ok(items)
    }

    #[cold]
    pub(super) fn unexpected(&self, expected: &str) -> Box<Diagnostic> {
        let Token { text, location, .. } = self.token;
        let advice = instead_of_tokens(text, self.peek().text);
        let message = match (self.token.kind, advice) {
            (Kind::TooLong, _) => {
                return Diagnostic::over_limit(location, message::LONG_TOKEN, MAX_TOKEN_BYTES)
                    .into();
            }
            (Kind::Malformed, _) => text.to_owned(),
            (Kind::End, _) => format!("expected {expected}, found the end of the file"),
            (Kind::String, _) => format!("expected {expected}, found a string"),
            (_, Some(advice)) => format!("expected {expected}, found `{text}`; {advice}"),
            (Kind::Symbol, _) if text.starts_with(char::is_alphabetic) => {
                format!("expected {expected}, found the reserved word `{text}`")
            }
            _ => format!("expected {expected}, found `{}`", text.escape_debug()),
        };
        error(location, message)
    }

    /// Records an error. After a limit or too many errors, the input ends here.
    pub(super) fn report(&mut self, error: Diagnostic) {
        let repeats = |last: &Diagnostic| last.location == error.location;
        if self.stopped || self.errors.last().is_some_and(repeats) {
            return;
        }
        if error.kind == DiagnosticKind::Limit
            || self.errors.len() + 1 == MAX_DIAGNOSTICS
            || self.at_end()
            || (self.token.kind == Kind::Malformed && self.peek().kind == Kind::End)
        {
            self.stopped = true;
            self.token.kind = Kind::End;
        }
        self.errors.push(error);
    }
}

pub(super) fn error(location: Location, message: impl Into<String>) -> Box<Diagnostic> {
    Diagnostic::invalid(location, message).into()
}
