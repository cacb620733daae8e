//! The types of OpenCL C, with their layout and their spelling.

use std::{ops::Range, rc::Rc};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Space {
    Private,
    Global,
    Local,
    Constant,
    Generic,
}

impl Space {
    pub(super) fn qualifier(self) -> &'static str {
        match self {
            Self::Private => "private ",
            Self::Global => "global ",
            Self::Local => "local ",
            Self::Constant => "constant ",
            Self::Generic => "",
        }
    }

    pub(super) fn converts_to(self, other: Self) -> bool {
        self == other || (other == Self::Generic && self != Self::Constant)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Int {
    pub(super) bytes: usize,
    pub(super) signed: bool,
}

impl Int {
    pub(super) const fn unsigned(bytes: usize) -> Self {
        Self {
            bytes,
            signed: false,
        }
    }

    pub(super) fn name(self) -> String {
        let name = ["char", "short", "int", "long"][self.bytes.ilog2() as usize];
        format!("{}{name}", if self.signed { "" } else { "u" })
    }
}

pub(super) const UINT: Type = Type::Int(Int::unsigned(4));

#[derive(Clone, PartialEq)]
pub(super) enum Type {
    Int(Int),
    Vector(Int, usize),
    Array(Rc<Type>, usize),
    Record(Rc<Record>),
    Pointer(Rc<Pointer>),
}

#[derive(Clone, PartialEq)]
pub(super) struct Pointer {
    pub(super) space: Space,
    pub(super) target: Type,
    /// The indices that are valid from every value but null. They include 0.
    pub(super) reach: Range<i32>,
    pub(super) nullable: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Struct,
    Packed,
    /// Every member is dense and has the size of the whole, so any may be read after any store.
    Union,
}

#[derive(PartialEq)]
pub(super) struct Record {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) members: Vec<Type>,
}

impl Record {
    pub(super) fn definition(&self) -> String {
        let keyword = match self.kind {
            Kind::Struct => "struct",
            Kind::Packed => "struct __attribute__((packed))",
            Kind::Union => "union",
        };
        let members: Vec<_> = (self.members.iter().enumerate())
            .map(|(index, it)| it.declare("", &format!("m{index}")) + ";")
            .collect();
        format!(
            "typedef {keyword} {{ {} }} {};",
            members.join(" "),
            self.name
        )
    }
}

impl Type {
    pub(super) fn pointer(space: Space, target: Self, reach: Range<i32>) -> Self {
        Self::Pointer(Rc::new(Pointer {
            space,
            target,
            reach,
            nullable: false,
        }))
    }

    pub(super) fn array(self, length: usize) -> Self {
        Self::Array(Rc::new(self), length)
    }

    pub(super) fn declare(&self, qualifier: &str, declarator: &str) -> String {
        match self {
            Self::Int(int) => format!("{qualifier}{} {declarator}", int.name()),
            Self::Vector(int, lanes) => format!("{qualifier}{}{lanes} {declarator}", int.name()),
            Self::Record(record) => format!("{qualifier}{} {declarator}", record.name),
            Self::Array(element, length) => {
                element.declare(qualifier, &format!("{declarator}[{length}]"))
            }
            Self::Pointer(pointer) => {
                let declarator = match pointer.target {
                    Self::Array(..) => format!("(*{qualifier}{declarator})"),
                    _ => format!("*{qualifier}{declarator}"),
                };
                pointer
                    .target
                    .declare(pointer.space.qualifier(), &declarator)
            }
        }
    }

    pub(super) fn name(&self) -> String {
        self.declare("", "").trim_end().to_owned()
    }

    pub(super) fn size(&self) -> usize {
        match self {
            Self::Int(int) => int.bytes,
            Self::Vector(int, lanes) => int.bytes * lanes.next_power_of_two(),
            Self::Array(element, length) => element.size() * length,
            Self::Pointer(_) => 8,
            Self::Record(record) => (record.members.iter())
                .fold(0, |end: usize, it| match record.kind {
                    Kind::Struct => end.next_multiple_of(it.alignment()) + it.size(),
                    Kind::Packed => end + it.size(),
                    Kind::Union => it.size(),
                })
                .next_multiple_of(self.alignment()),
        }
    }

    pub(super) fn alignment(&self) -> usize {
        match self {
            Self::Array(element, _) => element.alignment(),
            Self::Record(record) if record.kind == Kind::Packed => 1,
            Self::Record(record) => record
                .members
                .iter()
                .map(Self::alignment)
                .fold(1, usize::max),
            _ => self.size(),
        }
    }

    /// Whether every byte belongs to an integer: there is no padding and no pointer.
    pub(super) fn is_dense(&self) -> bool {
        match self {
            Self::Int(_) => true,
            Self::Vector(_, lanes) => *lanes != 3,
            Self::Array(element, _) => element.is_dense(),
            Self::Pointer(_) => false,
            Self::Record(record) => {
                let filled = record.members.iter().map(Self::size).sum::<usize>() >= self.size();
                filled && record.members.iter().all(Self::is_dense)
            }
        }
    }

    pub(super) fn holds_pointer(&self) -> bool {
        self.holds(&|_| true)
    }

    /// Whether a function that is given this can store a pointer where its caller finds it.
    pub(super) fn leads_to_pointer(&self) -> bool {
        self.holds(&|it| it.space != Space::Constant && it.target.holds_pointer())
    }

    fn holds(&self, wanted: &dyn Fn(&Pointer) -> bool) -> bool {
        match self {
            Self::Int(_) | Self::Vector(..) => false,
            Self::Array(element, _) => element.holds(wanted),
            Self::Record(record) => record.members.iter().any(|it| it.holds(wanted)),
            Self::Pointer(pointer) => wanted(pointer),
        }
    }
}
