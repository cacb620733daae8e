//! Prints a syntax tree as text that parses to the same tree.

use crate::syntax::{
    Attribute, Declaration, Expression, ExpressionKind, Function, Member, Module, Name, Statement,
    StatementKind, Type, TypeKind,
};
use std::fmt::{self, Display, Formatter, Result};

impl Display for Module<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let is_function = |it: &Declaration<'_>| matches!(it, Declaration::Function(_));
        let mut previous = None;
        for declaration in &self.declarations {
            if previous.is_some_and(|it| is_function(it) || is_function(declaration)) {
                writeln!(f)?;
            }
            previous = Some(declaration);
            match declaration {
                Declaration::Type { name, ty } => {
                    write!(f, "type {} = {}", name.text, self.ty(*ty))?;
                }
                Declaration::Constant(constant) => {
                    write!(f, "{}", self.attributes(&constant.attributes))?;
                    let value = Some(constant.value);
                    self.binding(f, "const", constant.name, constant.ty, value)?;
                }
                Declaration::Variable(it) => {
                    write!(f, "{}", self.attributes(&it.attributes))?;
                    let keyword = if it.is_shared { "shared" } else { "var" };
                    self.binding(f, keyword, it.name, Some(it.ty), it.value)?;
                }
                Declaration::Function(function) => self.function(f, function)?,
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

impl Module<'_> {
    fn function(&self, f: &mut Formatter<'_>, function: &Function<'_>) -> Result {
        let keyword = function.stage.map_or("fn", |stage| stage.name());
        let parameters = self.members(&function.parameters);
        write!(f, "{}", self.attributes(&function.attributes))?;
        write!(f, "{keyword} {}({parameters}) ", function.name.text)?;
        if let Some(result) = function.result {
            write!(f, "-> {} ", self.ty(result))?;
        }
        if !function.outputs.is_empty() {
            write!(f, "-> ({}) ", self.members(&function.outputs))?;
        }
        if !function.workgroup.is_empty() {
            write!(f, "workgroup({}) ", self.expressions(&function.workgroup))?;
        }
        self.body(f, &function.body, 0)
    }

    fn body(&self, f: &mut Formatter<'_>, statements: &[Statement<'_>], indent: usize) -> Result {
        writeln!(f, "{{")?;
        for statement in statements {
            write!(f, "{:1$}", "", indent + 2)?;
            self.statement(f, &statement.kind, indent + 2)?;
            writeln!(f)?;
        }
        write!(f, "{:indent$}}}", "")
    }

    fn statement(&self, f: &mut Formatter<'_>, kind: &StatementKind<'_>, indent: usize) -> Result {
        match *kind {
            StatementKind::Let { name, ty, value } => self.binding(f, "let", name, ty, Some(value)),
            StatementKind::Var { name, ty, value } => self.binding(f, "var", name, ty, value),
            StatementKind::Shared { name, ty } => self.binding(f, "shared", name, Some(ty), None),
            StatementKind::Assign { place, value } => {
                write!(f, "{} = {}", self.expression(place), self.expression(value))
            }
            StatementKind::Call(call) => write!(f, "{}", self.expression(call)),
            StatementKind::If {
                ref arms,
                ref otherwise,
            } => {
                for (index, arm) in arms.iter().enumerate() {
                    let keyword = if index == 0 { "if" } else { " else if" };
                    write!(f, "{keyword} {} ", self.expression(arm.condition))?;
                    self.body(f, &arm.body, indent)?;
                }
                if otherwise.is_empty() {
                    return Ok(());
                }
                write!(f, " else ")?;
                self.body(f, otherwise, indent)
            }
            StatementKind::Loop { label, ref body } => {
                write!(f, "{}loop ", around("", label.map(|it| it.text), ": "))?;
                self.body(f, body, indent)
            }
            StatementKind::Block { label, ref body } => {
                write!(f, "{}block ", around("", label.map(|it| it.text), ": "))?;
                self.body(f, body, indent)
            }
            StatementKind::Switch {
                selector,
                ref cases,
            } => {
                writeln!(f, "switch {} {{", self.expression(selector))?;
                for case in cases {
                    match &case.values[..] {
                        [] => write!(f, "{:indent$}  default ", "")?,
                        values => write!(f, "{:indent$}  case {} ", "", self.expressions(values))?,
                    }
                    self.body(f, &case.body, indent + 2)?;
                    writeln!(f)?;
                }
                write!(f, "{:indent$}}}", "")
            }
            StatementKind::Break(label) => {
                write!(f, "break{}", around(" ", label.map(|it| it.text), ""))
            }
            StatementKind::Continue(label) => {
                write!(f, "continue{}", around(" ", label.map(|it| it.text), ""))
            }
            StatementKind::Return(value) => {
                let value = value.map(|it| self.expression(it));
                write!(f, "return{}", around(" ", value, ""))
            }
        }
    }

    fn binding(
        &self,
        f: &mut Formatter<'_>,
        keyword: &str,
        name: Name<'_>,
        ty: Option<Type>,
        value: Option<Expression>,
    ) -> Result {
        let ty = around(": ", ty.map(|it| self.ty(it)), "");
        let value = around(" = ", value.map(|it| self.expression(it)), "");
        write!(f, "{keyword} {}{ty}{value}", name.text)
    }

    fn expression(&self, expression: Expression) -> impl Display {
        fmt::from_fn(move |f| match self[expression].kind {
            ExpressionKind::Number(ref text) => f.write_str(text),
            ExpressionKind::Bool(value) => write!(f, "{value}"),
            ExpressionKind::String(text) => write!(f, "\"{text}\""),
            ExpressionKind::Name(name) => f.write_str(name),
            ExpressionKind::Call {
                callee,
                ty,
                operands,
            } => {
                let ty = around("<", ty.map(|it| self.ty(it)), ">");
                write!(f, "{callee}{ty}({})", self.expressions(&self[operands]))
            }
            ExpressionKind::Index { base, index } => {
                write!(f, "{}[{}]", self.expression(base), self.expression(index))
            }
            ExpressionKind::Field { base, name } => write!(f, "{}.{name}", self.expression(base)),
            ExpressionKind::Dereference(pointer) => write!(f, "{}.*", self.expression(pointer)),
            ExpressionKind::AddressOf(place) => write!(f, "&{}", self.expression(place)),
            ExpressionKind::List(items) => write!(f, "[{}]", self.expressions(&self[items])),
        })
    }

    fn expressions(&self, expressions: &[Expression]) -> impl Display {
        separated(expressions, |f, it| write!(f, "{}", self.expression(*it)))
    }

    fn ty(&self, ty: Type) -> impl Display {
        fmt::from_fn(move |f| match &self[ty].kind {
            TypeKind::Named { name, arguments } if arguments.is_empty() => f.write_str(name),
            TypeKind::Named { name, arguments } => {
                let arguments = separated(arguments, |f, it| write!(f, "{}", self.ty(*it)));
                write!(f, "{name}<{arguments}>")
            }
            TypeKind::Struct(fields) => write!(f, "struct {{ {} }}", self.members(fields)),
            TypeKind::Expression(expression) => write!(f, "{}", self.expression(*expression)),
        })
    }

    fn members(&self, members: &[Member<'_>]) -> impl Display {
        separated(members, |f, member| {
            let attributes = self.attributes(&member.attributes);
            write!(
                f,
                "{attributes}{}: {}",
                member.name.text,
                self.ty(member.ty)
            )
        })
    }

    fn attributes(&self, attributes: &[Attribute<'_>]) -> impl Display {
        fmt::from_fn(move |f| {
            attributes.iter().try_for_each(|attribute| {
                let argument = around("(", attribute.argument.map(|it| self.expression(it)), ")");
                write!(f, "@{}{argument} ", attribute.name.text)
            })
        })
    }
}

/// Prints the item between `before` and `after`, or nothing if there is none.
fn around(before: &str, item: Option<impl Display>, after: &str) -> impl Display {
    fmt::from_fn(move |f| match &item {
        Some(item) => write!(f, "{before}{item}{after}"),
        None => Ok(()),
    })
}

fn separated<T>(items: &[T], print: impl Fn(&mut Formatter<'_>, &T) -> Result) -> impl Display {
    fmt::from_fn(move |f| {
        items.iter().enumerate().try_for_each(|(index, item)| {
            f.write_str(if index == 0 { "" } else { ", " })?;
            print(f, item)
        })
    })
}
