//! Parses function bodies.

use super::lexer::Kind;
use super::parser::{Parsed, Parser, error};
use crate::Diagnostic;
use crate::limits::MAX_BLOCK_DEPTH;
use crate::rules::message;
use crate::syntax::{Arm, Case, ExpressionKind, Name, Statement, StatementKind};

impl<'a> Parser<'a> {
    /// Statements in braces. An error in one is reported here, and parsing goes on at the next.
    pub(super) fn body(&mut self) -> Parsed<Vec<Statement<'a>>> {
        let open = self.token.location;
        self.expect("{")?;
        if self.block_depth > MAX_BLOCK_DEPTH {
            return Err(Diagnostic::over_limit(open, message::DEEP_BLOCKS, MAX_BLOCK_DEPTH).into());
        }
        self.block_depth += 1;
        let mut statements = Vec::new();
        while !self.at("}") && !self.at_end() && !self.at_declaration() {
            if self.eat(";") {
                continue;
            }
            let location = self.token.location;
            match self.statement() {
                Ok(kind) => statements.push(Statement { kind, location }),
                Err(error) => {
                    self.report(*error);
                    self.skip_statement(location.line);
                }
            }
        }
        self.block_depth -= 1;
        if !self.eat("}") {
            return Err(self.unexpected(&format!("the `}}` for the `{{` at {open}")));
        }
        Ok(statements)
    }

    /// Skips to the next line after `line` that is outside any braces opened on the way.
    fn skip_statement(&mut self, line: u32) {
        let mut depth = 0_usize;
        while !self.at_end() && !self.at_declaration() {
            let next_statement = self.at_line_start() && self.token.location.line > line;
            if depth == 0 && (next_statement || self.at("}")) {
                return;
            }
            depth = depth + usize::from(self.at("{")) - usize::from(self.at("}"));
            self.advance();
        }
    }

    fn statement(&mut self) -> Parsed<StatementKind<'a>> {
        if self.token.kind == Kind::Name {
            return self.statement_with_name();
        }
        if self.eat("let") {
            let name = self.name("a name")?;
            if name.text == "mut" && self.token.kind == Kind::Name {
                return Err(error(name.location, "write `var` for `let mut`"));
            }
            let ty = self.annotation()?;
            self.expect("=")?;
            let value = self.expression()?;
            Ok(StatementKind::Let { name, ty, value })
        } else if self.eat("var") {
            let name = self.name("a name")?;
            let ty = self.annotation()?;
            let value = self.eat("=").then(|| self.expression()).transpose()?;
            Ok(StatementKind::Var { name, ty, value })
        } else if self.eat("shared") {
            let name = self.name("a name")?;
            self.expect(":")?;
            let ty = self.ty()?;
            Ok(StatementKind::Shared { name, ty })
        } else if self.eat("if") {
            self.conditional()
        } else if self.eat("switch") {
            self.switch()
        } else if self.eat("break") {
            Ok(StatementKind::Break(self.label()))
        } else if self.eat("continue") {
            Ok(StatementKind::Continue(self.label()))
        } else if self.eat("return") {
            let bare = self.at_line_start() || self.at("}") || self.at(";") || self.at_end();
            let value = (!bare).then(|| self.expression()).transpose()?;
            Ok(StatementKind::Return(value))
        } else {
            self.labelled(None)
        }
    }

    fn statement_with_name(&mut self) -> Parsed<StatementKind<'a>> {
        let first = self.token;
        let expression = self.expression()?;
        if self.eat("=") {
            return Ok(StatementKind::Assign {
                place: expression,
                value: self.expression()?,
            });
        }
        let location = first.location;
        match self.module[expression].kind {
            ExpressionKind::Call { .. } => Ok(StatementKind::Call(expression)),
            ExpressionKind::Name(text) if self.at(":") => {
                self.advance();
                self.labelled(Some(Name { text, location }))
            }
            ExpressionKind::Name("discard") => Ok(StatementKind::Call(
                self.call_without_operands("discard", location)?,
            )),
            ExpressionKind::Name(word @ ("while" | "for")) => Err(error(
                location,
                format!("KIR has no `{word}`: write `loop {{ if done {{ break }} ... }}`"),
            )),
            ExpressionKind::Name("as") => {
                Err(error(location, "KIR has no `as`: write `cast<T>(value)`"))
            }
            ExpressionKind::Name(_) if self.token.kind == Kind::Name && !self.at_line_start() => {
                Err(error(
                    location,
                    "two names cannot stand together; to declare a variable, write `var name: T = value`",
                ))
            }
            _ => Err(self.unexpected("`=` and a value to store")),
        }
    }

    fn labelled(&mut self, label: Option<Name<'a>>) -> Parsed<StatementKind<'a>> {
        if self.eat("loop") {
            let body = self.body()?;
            Ok(StatementKind::Loop { label, body })
        } else if self.eat("block") {
            let body = self.body()?;
            Ok(StatementKind::Block { label, body })
        } else if label.is_some() {
            Err(self.unexpected("`loop` or `block` after a label"))
        } else if self.at("(") && !self.at_line_start() {
            Err(error(
                self.token.location,
                "KIR has no methods: write `len(x)` for `x.len()`",
            ))
        } else {
            Err(self.unexpected("a statement"))
        }
    }

    fn label(&mut self) -> Option<Name<'a>> {
        let present = self.token.kind == Kind::Name && !self.at_line_start();
        present.then(|| self.name("a label").ok()).flatten()
    }

    fn conditional(&mut self) -> Parsed<StatementKind<'a>> {
        let mut arms = Vec::with_capacity(1);
        let otherwise = loop {
            let condition = self.expression()?;
            let body = self.body()?;
            arms.push(Arm { condition, body });
            if !self.eat("else") {
                break Vec::new();
            }
            if !self.eat("if") {
                break self.body()?;
            }
        };
        Ok(StatementKind::If { arms, otherwise })
    }

    fn switch(&mut self) -> Parsed<StatementKind<'a>> {
        let selector = self.expression()?;
        self.expect("{")?;
        let mut cases = Vec::new();
        while !self.eat("}") {
            let location = self.token.location;
            let mut values = Vec::new();
            if self.eat("case") {
                values.push(self.expression()?);
                while self.eat(",") && !self.at("{") {
                    values.push(self.expression()?);
                }
            } else if !self.eat("default") {
                return Err(self.unexpected("`case`, `default` or `}`"));
            }
            cases.push(Case {
                values,
                body: self.body()?,
                location,
            });
        }
        Ok(StatementKind::Switch { selector, cases })
    }
}
