/// A scalar or vector type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub kind: NumberKind,
    /// The width of one lane, which is 1 for a bool.
    pub bits: u32,
    pub lanes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberKind {
    Bool,
    Signed,
    Unsigned,
    Float,
}

impl Number {
    pub const U32: Self = Self {
        kind: NumberKind::Unsigned,
        bits: 32,
        lanes: 1,
    };

    pub fn is_integer(self) -> bool {
        matches!(self.kind, NumberKind::Signed | NumberKind::Unsigned)
    }
}
