//! A module as it was written: names unresolved, types unchecked. `Display` prints it as KIR text.
//!
//! Whoever builds one keeps it a tree (each id used once), with names that pass
//! [`is_name`](crate::is_name) and statements nested no deeper than
//! [`MAX_BLOCK_DEPTH`](crate::limits::MAX_BLOCK_DEPTH). The depth of expressions and types is
//! checked as they are added.

use crate::limits::{MAX_EXPRESSION_DEPTH, MAX_EXPRESSIONS, MAX_OPERANDS};
use crate::rules::message;
use crate::{Diagnostic, Location, Stage};
use std::borrow::Cow;
use std::ops::Index;

#[derive(Clone, Debug, Default)]
pub struct Module<'a> {
    pub declarations: Vec<Declaration<'a>>,
    expressions: Vec<Node<ExpressionKind<'a>>>,
    operands: Vec<Expression>,
    types: Vec<Node<TypeKind<'a>>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub text: &'a str,
    pub location: Location,
}

#[derive(Clone, Debug)]
pub enum Declaration<'a> {
    Type { name: Name<'a>, ty: Type },
    Constant(Constant<'a>),
    Variable(Variable<'a>),
    Function(Function<'a>),
}

#[derive(Clone, Debug)]
pub struct Constant<'a> {
    pub attributes: Vec<Attribute<'a>>,
    pub name: Name<'a>,
    pub ty: Option<Type>,
    pub value: Expression,
}

/// A `var` or `shared` at the top of a module.
#[derive(Clone, Debug)]
pub struct Variable<'a> {
    pub attributes: Vec<Attribute<'a>>,
    pub is_shared: bool,
    pub name: Name<'a>,
    pub ty: Type,
    pub value: Option<Expression>,
}

#[derive(Clone, Debug)]
pub struct Function<'a> {
    pub attributes: Vec<Attribute<'a>>,
    /// `None` for a plain `fn`.
    pub stage: Option<Stage>,
    pub name: Name<'a>,
    pub parameters: Vec<Member<'a>>,
    /// A plain `fn` only.
    pub result: Option<Type>,
    /// A graphics stage only.
    pub outputs: Vec<Member<'a>>,
    /// A kernel only: one to three sizes.
    pub workgroup: Vec<Expression>,
    pub body: Vec<Statement<'a>>,
}

/// A parameter, an output or a struct's field.
#[derive(Clone, Debug)]
pub struct Member<'a> {
    pub attributes: Vec<Attribute<'a>>,
    pub name: Name<'a>,
    pub ty: Type,
}

/// `@name` or `@name(argument)`.
#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    pub name: Name<'a>,
    pub argument: Option<Expression>,
}

#[derive(Clone, Debug)]
pub struct Statement<'a> {
    pub kind: StatementKind<'a>,
    pub location: Location,
}

#[derive(Clone, Debug)]
pub enum StatementKind<'a> {
    Let {
        name: Name<'a>,
        ty: Option<Type>,
        value: Expression,
    },
    Var {
        name: Name<'a>,
        ty: Option<Type>,
        value: Option<Expression>,
    },
    Shared {
        name: Name<'a>,
        ty: Type,
    },
    Assign {
        place: Expression,
        value: Expression,
    },
    /// A call whose result, if any, is dropped.
    Call(Expression),
    /// `if`, each `else if`, and `else`.
    If {
        arms: Vec<Arm<'a>>,
        otherwise: Vec<Statement<'a>>,
    },
    Loop {
        label: Option<Name<'a>>,
        body: Vec<Statement<'a>>,
    },
    Block {
        label: Option<Name<'a>>,
        body: Vec<Statement<'a>>,
    },
    Switch {
        selector: Expression,
        cases: Vec<Case<'a>>,
    },
    Break(Option<Name<'a>>),
    Continue(Option<Name<'a>>),
    Return(Option<Expression>),
}

#[derive(Clone, Debug)]
pub struct Arm<'a> {
    pub condition: Expression,
    pub body: Vec<Statement<'a>>,
}

#[derive(Clone, Debug)]
pub struct Case<'a> {
    /// Empty for `default`.
    pub values: Vec<Expression>,
    pub body: Vec<Statement<'a>>,
    pub location: Location,
}

/// Indexes a [`Module`].
#[derive(Clone, Copy, Debug)]
pub struct Expression(u32);

/// Indexes a [`Module`], giving a slice of expressions.
#[derive(Clone, Copy, Debug)]
pub struct Operands {
    start: u32,
    end: u32,
}

/// Indexes a [`Module`].
#[derive(Clone, Copy, Debug)]
pub struct Type(u32);

#[derive(Clone, Debug)]
pub struct Node<Kind> {
    pub kind: Kind,
    pub location: Location,
    depth: u16,
}

#[derive(Clone, Debug)]
pub enum ExpressionKind<'a> {
    /// As written, with its sign: `-5`, `0xff_ff`, `1.5e3`, `0x1.8p1`, `-inf`.
    Number(Cow<'a, str>),
    Bool(bool),
    /// Holds no quotation mark and no control character.
    String(&'a str),
    Name(&'a str),
    Call {
        callee: &'a str,
        ty: Option<Type>,
        operands: Operands,
    },
    Index {
        base: Expression,
        index: Expression,
    },
    Field {
        base: Expression,
        name: &'a str,
    },
    /// `pointer.*`
    Dereference(Expression),
    /// `&place`
    AddressOf(Expression),
    /// `[0, 5, 2]`
    List(Operands),
}

/// A type, or anything else that stands between a type's angle brackets.
#[derive(Clone, Debug)]
pub enum TypeKind<'a> {
    /// `u32`, an alias, `vec<4, f32>`; as an argument also a constant's name, `read` or `2d`.
    Named {
        name: &'a str,
        arguments: Vec<Type>,
    },
    Struct(Vec<Member<'a>>),
    /// `opaque("name")`; as an argument also `16`, `mul(N, 2)` or `stride(16)`.
    Expression(Expression),
}

impl<'a> Module<'a> {
    #[inline]
    pub fn add_expression(
        &mut self,
        kind: ExpressionKind<'a>,
        location: Location,
    ) -> Result<Expression, Diagnostic> {
        if self.expressions.len() == MAX_EXPRESSIONS {
            let what = "the module has too many expressions";
            return Err(Diagnostic::over_limit(location, what, MAX_EXPRESSIONS));
        }
        let deepest = |operands: Operands| self[operands].iter().map(|it| self[*it].depth).max();
        let below = match kind {
            ExpressionKind::Call { ty, operands, .. } => {
                deepest(operands).max(ty.map(|ty| self[ty].depth))
            }
            ExpressionKind::List(operands) => deepest(operands),
            ExpressionKind::Index { base, index } => Some(self[base].depth.max(self[index].depth)),
            ExpressionKind::Field { base, .. }
            | ExpressionKind::Dereference(base)
            | ExpressionKind::AddressOf(base) => Some(self[base].depth),
            _ => None,
        };
        self.expressions.push(Node::above(below, kind, location)?);
        Ok(Expression(self.expressions.len() as u32 - 1))
    }

    pub fn add_operands(
        &mut self,
        operands: &[Expression],
        location: Location,
    ) -> Result<Operands, Diagnostic> {
        if operands.len() > MAX_OPERANDS {
            return Err(Diagnostic::over_limit(
                location,
                message::MANY_OPERANDS,
                MAX_OPERANDS,
            ));
        }
        let start = self.operands.len() as u32;
        self.operands.extend_from_slice(operands);
        let end = self.operands.len() as u32;
        Ok(Operands { start, end })
    }

    pub fn add_type(&mut self, kind: TypeKind<'a>, location: Location) -> Result<Type, Diagnostic> {
        let member_depth = |member: &Member<'_>| {
            let arguments = member.attributes.iter().filter_map(|it| it.argument);
            let depths = arguments.map(|argument| self[argument].depth);
            depths.fold(self[member.ty].depth, u16::max)
        };
        let below = match &kind {
            TypeKind::Named { arguments, .. } => arguments.iter().map(|it| self[*it].depth).max(),
            TypeKind::Struct(members) => members.iter().map(member_depth).max(),
            TypeKind::Expression(expression) => Some(self[*expression].depth),
        };
        self.types.push(Node::above(below, kind, location)?);
        Ok(Type(self.types.len() as u32 - 1))
    }

    /// Makes room for what a source of this many bytes usually holds.
    pub(crate) fn for_source(bytes: usize) -> Self {
        let expected = (bytes / 8).min(1 << 16);
        Self {
            expressions: Vec::with_capacity(expected),
            operands: Vec::with_capacity(expected),
            types: Vec::with_capacity(32),
            ..Self::default()
        }
    }
}

impl<Kind> Node<Kind> {
    fn above(below: Option<u16>, kind: Kind, location: Location) -> Result<Self, Diagnostic> {
        let depth = below.unwrap_or(0) + 1;
        if usize::from(depth) > MAX_EXPRESSION_DEPTH {
            return Err(too_deep(location));
        }
        Ok(Self {
            kind,
            location,
            depth,
        })
    }
}

pub(crate) fn too_deep(location: Location) -> Diagnostic {
    let what = "an expression or type is nested too deeply";
    Diagnostic::over_limit(location, what, MAX_EXPRESSION_DEPTH)
}

impl<'a> Index<Expression> for Module<'a> {
    type Output = Node<ExpressionKind<'a>>;

    fn index(&self, expression: Expression) -> &Self::Output {
        &self.expressions[expression.0 as usize]
    }
}

impl Index<Operands> for Module<'_> {
    type Output = [Expression];

    fn index(&self, operands: Operands) -> &Self::Output {
        &self.operands[operands.start as usize..operands.end as usize]
    }
}

impl<'a> Index<Type> for Module<'a> {
    type Output = Node<TypeKind<'a>>;

    fn index(&self, ty: Type) -> &Self::Output {
        &self.types[ty.0 as usize]
    }
}
