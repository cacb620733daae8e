//! Reads expressions and types, which nest in one another.

use spvc_ir::{
    limits::{MAX_EXPRESSION_DEPTH, MAX_TOKEN_BYTES},
    syntax::{self, ExpressionKind, TypeKind},
};
use spvc_proto::v1::kir::{self, expression, r#type};

use super::{NodePath, Read, Reader, malformed, misspelled, name, no_kind, over_limit};

impl<'a> Reader<'a> {
    pub(super) fn expression(
        &mut self,
        mut place: NodePath,
        mut node: &'a kir::Expression,
    ) -> Read<syntax::Expression> {
        while let Some(expression::Kind::Ref(index)) = node.kind {
            (place, node) =
                self.expressions
                    .take(index, place.at(node.location), &mut self.paths)?;
        }
        let place = place.at(node.location);
        let kind = self.nested(place, |reader| reader.expression_kind(place, node))?;
        self.module.add_expression(kind, place.location())
    }

    pub(super) fn ty(
        &mut self,
        mut place: NodePath,
        mut node: &'a kir::Type,
    ) -> Read<syntax::Type> {
        while let (Some(r#type::Kind::Ref(index)), []) = (&node.kind, &node.arguments[..]) {
            (place, node) = self
                .types
                .take(*index, place.at(node.location), &mut self.paths)?;
        }
        let place = place.at(node.location);
        let kind = self.nested(place, |reader| reader.type_kind(place, node))?;
        self.module.add_type(kind, place.location())
    }

    pub(super) fn call(
        &mut self,
        place: NodePath,
        node: &'a kir::Call,
    ) -> Read<ExpressionKind<'a>> {
        let place = self.within(place, "call");
        Ok(ExpressionKind::Call {
            callee: name(place, &node.name)?.text,
            ty: self.optional(place, "type", node.r#type.as_deref(), Self::ty)?,
            operands: self.operands(place, "operands", &node.operands)?,
        })
    }

    fn expression_kind(
        &mut self,
        place: NodePath,
        node: &'a kir::Expression,
    ) -> Read<ExpressionKind<'a>> {
        use expression::Kind;
        Ok(match &node.kind {
            None | Some(Kind::Ref(_)) => return Err(no_kind(place, "this expression")),
            Some(Kind::Name(text)) => ExpressionKind::Name(name(place, text)?.text),
            Some(Kind::Number(text)) => number(place, text)?,
            Some(Kind::Integer(value)) => ExpressionKind::Number(value.to_string().into()),
            Some(Kind::Boolean(value)) => ExpressionKind::Bool(*value),
            Some(Kind::String(text)) => string(place, text)?,
            Some(Kind::Call(call)) => self.call(place, call)?,
            Some(Kind::Index(node)) => {
                let place = self.within(place, "index");
                ExpressionKind::Index {
                    base: self.required(place, "base", node.base.as_deref(), Self::base)?,
                    index: self.required(
                        place,
                        "index",
                        node.index.as_deref(),
                        Self::expression,
                    )?,
                }
            }
            Some(Kind::Field(node)) => {
                let place = self.within(place, "field");
                ExpressionKind::Field {
                    base: self.required(place, "base", node.base.as_deref(), Self::base)?,
                    name: name(place, &node.name)?.text,
                }
            }
            Some(Kind::Dereference(node)) => {
                let place = self.within(place, "dereference");
                ExpressionKind::Dereference(self.base(place, node)?)
            }
            Some(Kind::AddressOf(node)) => {
                let place = self.within(place, "address_of");
                ExpressionKind::AddressOf(self.expression(place, node)?)
            }
            Some(Kind::List(list)) => {
                ExpressionKind::List(self.operands(place, "list.items", &list.items)?)
            }
        })
    }

    fn type_kind(&mut self, place: NodePath, node: &'a kir::Type) -> Read<TypeKind<'a>> {
        use r#type::Kind;
        let expression = match &node.kind {
            Some(Kind::Name(text)) => {
                if !matches!(text.as_str(), "1d" | "2d" | "3d" | "block" | "shared") {
                    name(place, text)?;
                }
                let arguments = self.repeated(place, "arguments", &node.arguments, Self::ty)?;
                return Ok(TypeKind::Named {
                    name: text,
                    arguments,
                });
            }
            _ if !node.arguments.is_empty() => {
                return Err(malformed(
                    place,
                    "only a type with a `name` takes `arguments`",
                ));
            }
            None | Some(Kind::Ref(_)) => return Err(no_kind(place, "this type")),
            Some(Kind::Struct(node)) => {
                let fields = self.repeated(place, "struct.fields", &node.fields, Self::member)?;
                return Ok(TypeKind::Struct(fields));
            }
            Some(Kind::Number(text)) => number(place, text)?,
            Some(Kind::Integer(value)) => ExpressionKind::Number(value.to_string().into()),
            Some(Kind::String(text)) => string(place, text)?,
            Some(Kind::Call(call)) => self.call(place, call)?,
        };
        let expression = self.module.add_expression(expression, place.location())?;
        Ok(TypeKind::Expression(expression))
    }

    /// Reads what stands before `[` or `.`. The text has no parentheses to write `(&x).*` with.
    fn base(&mut self, place: NodePath, node: &'a kir::Expression) -> Read<syntax::Expression> {
        let base = self.expression(place, node)?;
        match self.module[base].kind {
            ExpressionKind::AddressOf(_) => Err(malformed(
                place,
                "use the place itself here, not its address",
            )),
            ExpressionKind::Number(_) => Err(malformed(place, "a number has no parts")),
            _ => Ok(base),
        }
    }

    fn operands(
        &mut self,
        place: NodePath,
        field: &'static str,
        nodes: &'a [kir::Expression],
    ) -> Read<syntax::Operands> {
        let operands = self.repeated(place, field, nodes, Self::expression)?;
        self.module.add_operands(&operands, place.location())
    }

    /// Bounds the recursion. The syntax tree checks a node's depth only once its children have been read.
    fn nested<T>(&mut self, place: NodePath, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        if self.expression_depth == MAX_EXPRESSION_DEPTH {
            let what = "an expression or type is nested too deeply";
            return Err(over_limit(place, what, MAX_EXPRESSION_DEPTH));
        }
        self.expression_depth += 1;
        let node = read(self);
        self.expression_depth -= 1;
        node
    }
}

/// Makes sure only that the text would be one token. The checker reads its value.
fn number(place: NodePath, text: &str) -> Read<ExpressionKind<'_>> {
    let unsigned = text.strip_prefix('-').unwrap_or(text).as_bytes();
    let continues = |pair: &[u8]| match pair[1] {
        b'+' | b'-' => b"eEpP".contains(&pair[0]),
        byte => byte.is_ascii_alphanumeric() || b"_.".contains(&byte),
    };
    let starts = unsigned.first().is_some_and(u8::is_ascii_digit) || text == "-inf";
    if !starts || text.len() > MAX_TOKEN_BYTES || !unsigned.windows(2).all(continues) {
        let rule = "write it as in the text, and `inf` or `nan` as a `name`";
        return Err(misspelled(place, text, "a number", rule));
    }
    Ok(ExpressionKind::Number(text.into()))
}

fn string(place: NodePath, text: &str) -> Read<ExpressionKind<'_>> {
    let forbidden = |character: char| character == '"' || character.is_ascii_control();
    if text.len() > MAX_TOKEN_BYTES || text.contains(forbidden) {
        let rule = "it may hold no quotation mark and no control character";
        return Err(misspelled(place, text, "a string", rule));
    }
    Ok(ExpressionKind::String(text))
}
