//! Reads function bodies.

use spvc_ir::{
    limits::MAX_BLOCK_DEPTH,
    syntax::{self, StatementKind},
};
use spvc_proto::v1::kir::{self, statement::Kind};

use super::{NodePath, Read, Reader, malformed, name, no_kind, over_limit};

impl<'a> Reader<'a> {
    pub(super) fn body(
        &mut self,
        place: NodePath,
        field: &'static str,
        nodes: &'a [kir::Statement],
    ) -> Read<Vec<syntax::Statement<'a>>> {
        if self.block_depth > MAX_BLOCK_DEPTH {
            return Err(over_limit(
                place,
                "blocks are nested too deeply",
                MAX_BLOCK_DEPTH,
            ));
        }
        self.block_depth += 1;
        let statements = self.repeated(place, field, nodes, Self::statement);
        self.block_depth -= 1;
        statements
    }

    fn statement(
        &mut self,
        mut place: NodePath,
        mut node: &'a kir::Statement,
    ) -> Read<syntax::Statement<'a>> {
        while let Some(Kind::Ref(index)) = node.kind {
            (place, node) =
                self.statements
                    .take(index, place.at(node.location), &mut self.paths)?;
        }
        let place = place.at(node.location);
        let mut within = |field| self.paths.step(place, field, None);
        let kind = match &node.kind {
            None | Some(Kind::Ref(_)) => return Err(no_kind(place, "this statement")),
            Some(Kind::Let(local)) => {
                let place = within("let");
                StatementKind::Let {
                    name: name(place.at(local.location), &local.name)?,
                    ty: self.optional(place, "type", local.r#type.as_ref(), Self::ty)?,
                    value: self.required(place, "value", local.value.as_ref(), Self::expression)?,
                }
            }
            Some(Kind::Var(local)) => {
                let place = within("var");
                StatementKind::Var {
                    name: name(place.at(local.location), &local.name)?,
                    ty: self.optional(place, "type", local.r#type.as_ref(), Self::ty)?,
                    value: self.optional(place, "value", local.value.as_ref(), Self::expression)?,
                }
            }
            Some(Kind::Shared(kir::Local { value: Some(_), .. })) => {
                return Err(malformed(place, "`shared` takes no value"));
            }
            Some(Kind::Shared(local)) => {
                let place = within("shared");
                StatementKind::Shared {
                    name: name(place.at(local.location), &local.name)?,
                    ty: self.required(place, "type", local.r#type.as_ref(), Self::ty)?,
                }
            }
            Some(Kind::Assign(assign)) => {
                let place = within("assign");
                StatementKind::Assign {
                    place: self.destination(place, assign.place.as_ref())?,
                    value: self.required(
                        place,
                        "value",
                        assign.value.as_ref(),
                        Self::expression,
                    )?,
                }
            }
            Some(Kind::Call(call)) => {
                let call = self.call(place, call)?;
                StatementKind::Call(self.module.add_expression(call, place.location())?)
            }
            Some(Kind::IfElse(node)) if node.arms.is_empty() => {
                return Err(malformed(place, "`if_else` needs at least one of `arms`"));
            }
            Some(Kind::IfElse(node)) => {
                let place = within("if_else");
                StatementKind::If {
                    arms: self.repeated(place, "arms", &node.arms, Self::arm)?,
                    otherwise: self.body(place, "otherwise", &node.otherwise)?,
                }
            }
            Some(Kind::Loop(block)) => {
                let place = within("loop");
                StatementKind::Loop {
                    label: label(place, &block.label)?,
                    body: self.body(place, "body", &block.body)?,
                }
            }
            Some(Kind::Block(block)) => {
                let place = within("block");
                StatementKind::Block {
                    label: label(place, &block.label)?,
                    body: self.body(place, "body", &block.body)?,
                }
            }
            Some(Kind::Switch(node)) => {
                let place = within("switch");
                StatementKind::Switch {
                    selector: self.required(
                        place,
                        "selector",
                        node.selector.as_ref(),
                        Self::expression,
                    )?,
                    cases: self.repeated(place, "cases", &node.cases, Self::case)?,
                }
            }
            Some(Kind::BreakTo(jump)) => StatementKind::Break(label(place, &jump.label)?),
            Some(Kind::ContinueTo(jump)) => StatementKind::Continue(label(place, &jump.label)?),
            Some(Kind::ReturnWith(node)) => {
                let (place, value) = (within("return_with"), node.value.as_ref());
                StatementKind::Return(self.optional(place, "value", value, Self::expression)?)
            }
        };
        let location = place.location();
        Ok(syntax::Statement { kind, location })
    }

    /// In the text a statement starts with a name, so nothing else can be stored to.
    fn destination(
        &mut self,
        place: NodePath,
        node: Option<&'a kir::Expression>,
    ) -> Read<syntax::Expression> {
        use syntax::ExpressionKind::{Call, Dereference, Field, Index, Name};
        let destination = self.required(place, "place", node, Self::expression)?;
        let mut root = destination;
        loop {
            match self.module[root].kind {
                Index { base, .. } | Field { base, .. } | Dereference(base) => root = base,
                Name(_) | Call { .. } => return Ok(destination),
                _ => return Err(malformed(place, "`place` is nothing that can be stored to")),
            }
        }
    }

    fn arm(&mut self, place: NodePath, node: &'a kir::Arm) -> Read<syntax::Arm<'a>> {
        Ok(syntax::Arm {
            condition: self.required(
                place,
                "condition",
                node.condition.as_ref(),
                Self::expression,
            )?,
            body: self.body(place, "body", &node.body)?,
        })
    }

    fn case(&mut self, place: NodePath, node: &'a kir::Case) -> Read<syntax::Case<'a>> {
        let place = place.at(node.location);
        Ok(syntax::Case {
            values: self.repeated(place, "values", &node.values, Self::expression)?,
            body: self.body(place, "body", &node.body)?,
            location: place.location(),
        })
    }
}

fn label(place: NodePath, text: &str) -> Read<Option<syntax::Name<'_>>> {
    (!text.is_empty()).then(|| name(place, text)).transpose()
}
