//! Runs compute KIR as the language reference defines it, to be the oracle for generated code.
//!
//! It shares the parser, the checker and the maths library's text with the compiler, and nothing else: no
//! lowering, no constant folder and no arithmetic. It is meant to be plainly right, not fast. Where the language leaves a
//! result open, it stops with an error and makes none up.

mod cooperative;
mod float;
mod integer;
mod invocation;
mod layout;
mod library;
mod machine;
mod math;
mod number;

pub use layout::Type;
pub use machine::run;
pub use math::evaluate;
pub use number::{Number, Scalar};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Only a device can say: images, subgroups, graphics stages, addresses, raw instructions.
    #[error("the interpreter does not run {0}")]
    Unsupported(String),
    /// The program did something whose result the language leaves open.
    #[error("the result is undefined: {0}")]
    Undefined(String),
    #[error("the launch is wrong: {0}")]
    Launch(String),
    #[error("the kernel has not ended after {0} instructions")]
    TooLong(u64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Number(Number),
    /// A vector, matrix, array or struct, or an array of descriptors.
    List(Vec<Value>),
    /// A byte of one of the machine's memories. A resource is a pointer to its first byte.
    Pointer {
        memory: usize,
        offset: usize,
    },
}

impl Error {
    fn open_case(operation: &str, operands: &[&Number]) -> Self {
        let operands: Vec<_> = operands.iter().map(ToString::to_string).collect();
        Self::Undefined(format!(
            "`{operation}` of {} is not checked",
            operands.join(" and ")
        ))
    }
}

/// The accessors panic on the wrong kind of value, which a checked program never has.
impl Value {
    pub fn number(&self) -> &Number {
        let Self::Number(number) = self else {
            panic!("{self:?} is not a number")
        };
        number
    }

    pub fn list(&self) -> &[Self] {
        let Self::List(parts) = self else {
            panic!("{self:?} has no parts")
        };
        parts
    }

    /// Every scalar in it, in order.
    pub fn numbers(&self) -> Vec<&Number> {
        match self {
            Self::List(parts) => parts.iter().flat_map(Self::numbers).collect(),
            _ => vec![self.number()],
        }
    }

    fn address(&self) -> (usize, usize) {
        let &Self::Pointer { memory, offset } = self else {
            panic!("{self:?} is not a pointer")
        };
        (memory, offset)
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}
