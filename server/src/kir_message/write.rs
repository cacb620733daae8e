//! A syntax tree to a message.

use spvc_ir::{
    Location, Stage,
    syntax::{self, ExpressionKind, StatementKind, TypeKind},
};
use spvc_proto::v1::{
    Kir,
    kir::{self, declaration, expression, statement, r#type},
};

/// Deeper nodes go in the tables. One node is up to 4 levels of protobuf and 7 of JSON, and
/// decoders stop at 64 to 128.
const MAX_NESTING: usize = 12;

/// The module as a message: nested where that is shallow, and with `locations` or without.
pub fn from_syntax(module: &syntax::Module<'_>, locations: bool) -> Kir {
    let mut writer = Writer {
        module,
        locations,
        tables: Kir::default(),
        nesting: 0,
    };
    Kir {
        declarations: writer.each(&module.declarations, Writer::declaration),
        ..writer.tables
    }
}

struct Writer<'a> {
    module: &'a syntax::Module<'a>,
    locations: bool,
    tables: Kir,
    nesting: usize,
}

impl Writer<'_> {
    fn declaration(&mut self, node: &syntax::Declaration) -> kir::Declaration {
        use declaration::Kind;
        let (name, kind) = match node {
            syntax::Declaration::Type { name, ty } => (name, Kind::Type(self.ty(ty))),
            syntax::Declaration::Constant(node) => {
                let constant = kir::Constant {
                    r#type: node.ty.map(|ty| self.ty(&ty)),
                    value: Some(self.expression(&node.value)),
                    attributes: self.each(&node.attributes, Self::attribute),
                };
                (&node.name, Kind::Constant(constant))
            }
            syntax::Declaration::Variable(node) => {
                let variable = kir::Variable {
                    r#type: Some(self.ty(&node.ty)),
                    value: node.value.map(|value| self.expression(&value)),
                    attributes: self.each(&node.attributes, Self::attribute),
                };
                let kind = if node.is_shared {
                    Kind::Shared
                } else {
                    Kind::Variable
                };
                (&node.name, kind(variable))
            }
            syntax::Declaration::Function(node) => (&node.name, self.function(node)),
        };
        kir::Declaration {
            name: name.text.into(),
            kind: Some(kind),
            location: self.location(name.location),
        }
    }

    fn function(&mut self, node: &syntax::Function) -> declaration::Kind {
        use declaration::Kind;
        let parameters = self.each(&node.parameters, Self::member);
        let outputs = self.each(&node.outputs, Self::member);
        let body = self.each(&node.body, Self::statement);
        let attributes = self.each(&node.attributes, Self::attribute);
        match node.stage {
            None => Kind::Function(kir::Function {
                parameters,
                result: node.result.map(|ty| self.ty(&ty)),
                body,
            }),
            Some(Stage::Kernel) => Kind::Kernel(kir::Kernel {
                parameters,
                workgroup: self.each(&node.workgroup, Self::expression),
                body,
                attributes,
            }),
            Some(stage @ (Stage::Vertex | Stage::Fragment)) => {
                let node = kir::GraphicsStage {
                    parameters,
                    outputs,
                    body,
                    attributes,
                };
                if stage == Stage::Vertex {
                    Kind::Vertex(node)
                } else {
                    Kind::Fragment(node)
                }
            }
        }
    }

    fn member(&mut self, node: &syntax::Member) -> kir::Member {
        kir::Member {
            name: node.name.text.into(),
            r#type: Some(self.ty(&node.ty)),
            attributes: self.each(&node.attributes, Self::attribute),
            location: self.location(node.name.location),
        }
    }

    fn attribute(&mut self, node: &syntax::Attribute) -> kir::Attribute {
        kir::Attribute {
            name: node.name.text.into(),
            argument: node.argument.map(|argument| self.expression(&argument)),
            location: self.location(node.name.location),
        }
    }

    fn statement(&mut self, node: &syntax::Statement) -> kir::Statement {
        let write = |writer: &mut Self| kir::Statement {
            kind: Some(writer.statement_kind(&node.kind)),
            location: writer.location(node.location),
        };
        self.nested(write, |tables| &mut tables.statements)
            .unwrap_or_else(|index| kir::Statement {
                kind: Some(statement::Kind::Ref(index)),
                location: None,
            })
    }

    fn statement_kind(&mut self, kind: &StatementKind) -> statement::Kind {
        use statement::Kind;
        let jump = |name| kir::Jump { label: label(name) };
        match kind {
            StatementKind::Let { name, ty, value } => {
                Kind::Let(self.local(name, *ty, Some(*value)))
            }
            StatementKind::Var { name, ty, value } => Kind::Var(self.local(name, *ty, *value)),
            StatementKind::Shared { name, ty } => Kind::Shared(self.local(name, Some(*ty), None)),
            StatementKind::Assign { place, value } => Kind::Assign(kir::Assign {
                place: Some(self.expression(place)),
                value: Some(self.expression(value)),
            }),
            StatementKind::Call(call) => match self.expression_kind(*call) {
                expression::Kind::Call(call) => Kind::Call(call),
                _ => unreachable!("a call statement holds a call"),
            },
            StatementKind::If { arms, otherwise } => Kind::IfElse(kir::IfElse {
                arms: self.each(arms, |writer, arm| kir::Arm {
                    condition: Some(writer.expression(&arm.condition)),
                    body: writer.each(&arm.body, Self::statement),
                }),
                otherwise: self.each(otherwise, Self::statement),
            }),
            StatementKind::Loop { label, body } => Kind::Loop(self.block(label, body)),
            StatementKind::Block { label, body } => Kind::Block(self.block(label, body)),
            StatementKind::Switch { selector, cases } => Kind::Switch(kir::Switch {
                selector: Some(self.expression(selector)),
                cases: self.each(cases, |writer, case| kir::Case {
                    values: writer.each(&case.values, Self::expression),
                    body: writer.each(&case.body, Self::statement),
                    location: writer.location(case.location),
                }),
            }),
            StatementKind::Break(label) => Kind::BreakTo(jump(label)),
            StatementKind::Continue(label) => Kind::ContinueTo(jump(label)),
            StatementKind::Return(value) => Kind::ReturnWith(kir::Return {
                value: value.map(|value| self.expression(&value)),
            }),
        }
    }

    fn local(
        &mut self,
        name: &syntax::Name,
        ty: Option<syntax::Type>,
        value: Option<syntax::Expression>,
    ) -> kir::Local {
        kir::Local {
            name: name.text.into(),
            r#type: ty.map(|ty| self.ty(&ty)),
            value: value.map(|value| self.expression(&value)),
            location: self.location(name.location),
        }
    }

    fn block(&mut self, name: &Option<syntax::Name>, body: &[syntax::Statement]) -> kir::Block {
        kir::Block {
            label: label(name),
            body: self.each(body, Self::statement),
        }
    }

    fn expression(&mut self, id: &syntax::Expression) -> kir::Expression {
        let write = |writer: &mut Self| kir::Expression {
            kind: Some(writer.expression_kind(*id)),
            location: writer.location(writer.module[*id].location),
        };
        self.nested(write, |tables| &mut tables.expressions)
            .unwrap_or_else(|index| kir::Expression {
                kind: Some(expression::Kind::Ref(index)),
                location: None,
            })
    }

    fn expression_kind(&mut self, id: syntax::Expression) -> expression::Kind {
        use expression::Kind;
        let module = self.module;
        match &module[id].kind {
            ExpressionKind::Number(text) => Kind::Number(text.to_string()),
            ExpressionKind::Bool(value) => Kind::Boolean(*value),
            ExpressionKind::String(text) => Kind::String(text.to_string()),
            ExpressionKind::Name(text) => Kind::Name(text.to_string()),
            ExpressionKind::Call {
                callee,
                ty,
                operands,
            } => Kind::Call(kir::Call {
                name: callee.to_string(),
                r#type: ty.map(|ty| self.ty(&ty).into()),
                operands: self.each(&module[*operands], Self::expression),
            }),
            ExpressionKind::Index { base, index } => Kind::Index(Box::new(kir::Index {
                base: Some(self.expression(base).into()),
                index: Some(self.expression(index).into()),
            })),
            ExpressionKind::Field { base, name } => Kind::Field(Box::new(kir::Field {
                base: Some(self.expression(base).into()),
                name: name.to_string(),
            })),
            ExpressionKind::Dereference(pointer) => {
                Kind::Dereference(self.expression(pointer).into())
            }
            ExpressionKind::AddressOf(place) => Kind::AddressOf(self.expression(place).into()),
            ExpressionKind::List(items) => Kind::List(kir::List {
                items: self.each(&module[*items], Self::expression),
            }),
        }
    }

    fn ty(&mut self, id: &syntax::Type) -> kir::Type {
        let node = &self.module[*id];
        let write = |writer: &mut Self| kir::Type {
            location: writer.location(node.location),
            ..writer.type_kind(&node.kind)
        };
        self.nested(write, |tables| &mut tables.types)
            .unwrap_or_else(|index| plain_type(r#type::Kind::Ref(index)))
    }

    fn type_kind(&mut self, kind: &TypeKind) -> kir::Type {
        use r#type::Kind;
        match kind {
            TypeKind::Named { name, arguments } => kir::Type {
                arguments: self.each(arguments, Self::ty),
                ..plain_type(Kind::Name(name.to_string()))
            },
            TypeKind::Struct(fields) => plain_type(Kind::Struct(kir::Struct {
                fields: self.each(fields, Self::member),
            })),
            TypeKind::Expression(id) => plain_type(match self.expression_kind(*id) {
                expression::Kind::Number(text) => Kind::Number(text),
                expression::Kind::String(text) => Kind::String(text),
                expression::Kind::Call(call) => Kind::Call(call.into()),
                _ => unreachable!("a type holds a number, a string or a call"),
            }),
        }
    }

    fn each<S, M>(&mut self, nodes: &[S], write: impl Fn(&mut Self, &S) -> M) -> Vec<M> {
        nodes.iter().map(|node| write(self, node)).collect()
    }

    /// The node, or if it is too deep to stand in place, its index in `table`.
    fn nested<M>(
        &mut self,
        write: impl FnOnce(&mut Self) -> M,
        table: impl FnOnce(&mut Kir) -> &mut Vec<M>,
    ) -> Result<M, u32> {
        let outer = self.nesting;
        let in_place = outer < MAX_NESTING;
        self.nesting = if in_place { outer + 1 } else { 1 };
        let node = write(self);
        self.nesting = outer;
        if in_place {
            return Ok(node);
        }
        let table = table(&mut self.tables);
        table.push(node);
        Err(table.len() as u32 - 1)
    }

    fn location(&self, Location { line, column }: Location) -> Option<kir::Location> {
        (self.locations && line > 0).then_some(kir::Location { line, column })
    }
}

fn label(name: &Option<syntax::Name>) -> String {
    name.map_or("", |name| name.text).into()
}

fn plain_type(kind: r#type::Kind) -> kir::Type {
    kir::Type {
        kind: Some(kind),
        ..Default::default()
    }
}
