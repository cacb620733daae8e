//! Parses expressions and types, which nest in one another.

use super::lexer::Kind;
use super::parser::{Parsed, Parser, error};
use crate::Location;
use crate::limits::MAX_EXPRESSION_DEPTH;
use crate::syntax::{Expression, ExpressionKind, Operands, Type, TypeKind, too_deep};

impl<'a> Parser<'a> {
    pub(super) fn expression(&mut self) -> Parsed<Expression> {
        self.nested(|parser| {
            let location = parser.token.location;
            let mut base = parser.primary()?;
            loop {
                let kind = if parser.eat("[") {
                    let index = parser.expression()?;
                    parser.expect("]")?;
                    ExpressionKind::Index { base, index }
                } else if !parser.eat(".") {
                    return Ok(base);
                } else if parser.eat("*") {
                    ExpressionKind::Dereference(base)
                } else {
                    let name = parser.name("a field's name or `*`")?.text;
                    ExpressionKind::Field { base, name }
                };
                base = parser.module.add_expression(kind, location)?;
            }
        })
    }

    /// `: Type`, if it is there.
    pub(super) fn annotation(&mut self) -> Parsed<Option<Type>> {
        self.eat(":").then(|| self.ty()).transpose()
    }

    pub(super) fn ty(&mut self) -> Parsed<Type> {
        self.nested(|parser| {
            let location = parser.token.location;
            let kind = parser.type_kind()?;
            Ok(parser.module.add_type(kind, location)?)
        })
    }

    pub(super) fn call_without_operands(
        &mut self,
        callee: &'a str,
        location: Location,
    ) -> Parsed<Expression> {
        let kind = ExpressionKind::Call {
            callee,
            ty: None,
            operands: self.module.add_operands(&[], location)?,
        };
        Ok(self.module.add_expression(kind, location)?)
    }

    fn primary(&mut self) -> Parsed<Expression> {
        let token = self.token;
        let kind = match token.kind {
            Kind::Name => {
                self.advance();
                if self.at("(") {
                    self.call(token.text, None)?
                } else if self.at("<") {
                    let ty = self.operation_type(token.text)?;
                    self.call(token.text, Some(ty))?
                } else {
                    ExpressionKind::Name(token.text)
                }
            }
            Kind::Number => ExpressionKind::Number(self.advance().text.into()),
            Kind::String => ExpressionKind::String(self.advance().text),
            _ if self.eat("true") => ExpressionKind::Bool(true),
            _ if self.eat("false") => ExpressionKind::Bool(false),
            _ if self.eat("&") => ExpressionKind::AddressOf(self.expression()?),
            _ if self.eat("[") => ExpressionKind::List(self.operands("]")?),
            _ => return Err(self.unexpected("a value")),
        };
        Ok(self.module.add_expression(kind, token.location)?)
    }

    /// The `<Type>` of `name<Type>(operands)`.
    fn operation_type(&mut self, callee: &str) -> Parsed<Type> {
        let open = self.advance().location;
        let comparison = || {
            let message = "expected a type in `<` and `>` here; to compare, write `lt(a, b)`";
            error(open, message)
        };
        if self.at("=") || self.at("<") {
            return Err(comparison());
        }
        let ty = self.ty()?;
        if self.eat(">") {
            Ok(ty)
        } else if self.at(",") && matches!(callee, "vec" | "array" | "mat") {
            let message = format!("to build one, write `make<{callee}<...>>(...)`");
            Err(error(open, message))
        } else {
            Err(comparison())
        }
    }

    fn call(&mut self, callee: &'a str, ty: Option<Type>) -> Parsed<ExpressionKind<'a>> {
        self.expect("(")?;
        Ok(ExpressionKind::Call {
            callee,
            ty,
            operands: self.operands(")")?,
        })
    }

    fn operands(&mut self, close: &str) -> Parsed<Operands> {
        let (start, location) = (self.operand_stack.len(), self.token.location);
        self.each_until(close, |parser| {
            let operand = parser.expression()?;
            parser.operand_stack.push(operand);
            Ok(())
        })?;
        let operands = (self.module).add_operands(&self.operand_stack[start..], location)?;
        self.operand_stack.truncate(start);
        Ok(operands)
    }

    fn type_kind(&mut self) -> Parsed<TypeKind<'a>> {
        if self.eat("struct") {
            self.expect("{")?;
            return Ok(TypeKind::Struct(self.list_until("}", Self::member)?));
        }
        let token = self.token;
        match token.kind {
            Kind::Name => {}
            Kind::Number if matches!(token.text, "1d" | "2d" | "3d") => {}
            Kind::Symbol if matches!(token.text, "block" | "shared") => {}
            Kind::Number | Kind::String => return Ok(TypeKind::Expression(self.primary()?)),
            _ => return Err(self.unexpected("a type")),
        }
        let name = self.advance().text;
        let mut arguments = Vec::new();
        if self.eat("<") {
            arguments = self.list_until(">", Self::ty)?;
        }
        if !self.at("(") || arguments.len() > 1 {
            return Ok(TypeKind::Named { name, arguments });
        }
        let call = self.call(name, arguments.pop())?;
        let call = self.module.add_expression(call, token.location)?;
        Ok(TypeKind::Expression(call))
    }

    #[inline(always)]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.expression_depth == MAX_EXPRESSION_DEPTH {
            return Err(too_deep(self.token.location).into());
        }
        self.expression_depth += 1;
        let parsed = parse(self);
        self.expression_depth -= 1;
        parsed
    }
}
