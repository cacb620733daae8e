//! Types as memory sees them. The rules are restated here, so that they check the compiler's.

use std::{fmt, sync::Arc};

use num_bigint::BigInt;
use num_traits::Signed;

use crate::{Number, Scalar, Value};

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Scalar(Scalar),
    Vector(usize, Scalar),
    /// Matrices, runtime arrays and buffers too.
    Array {
        length: usize,
        stride: usize,
        element: Arc<Type>,
    },
    /// Each field with its offset.
    Struct(Arc<[(usize, Type)]>),
}

impl Type {
    /// A scalar if there is one lane, else a vector.
    pub fn lanes(lanes: usize, scalar: Scalar) -> Self {
        if lanes == 1 {
            Self::Scalar(scalar)
        } else {
            Self::Vector(lanes, scalar)
        }
    }

    pub fn array(length: usize, element: Self) -> Self {
        Self::Array {
            length,
            stride: element.stride(),
            element: element.into(),
        }
    }

    pub fn structure(fields: impl IntoIterator<Item = Self>) -> Self {
        let mut end = 0_usize;
        let place = |field: Self| {
            let offset = end.next_multiple_of(field.alignment());
            end = offset + field.size();
            (offset, field)
        };
        Self::Struct(fields.into_iter().map(place).collect())
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Vector(lanes, scalar) => lanes * scalar.size(),
            Self::Array { length, stride, .. } => length * stride,
            Self::Struct(fields) => {
                let end = fields
                    .iter()
                    .map(|(offset, field)| offset + field.size())
                    .max();
                end.unwrap_or(0).next_multiple_of(self.alignment())
            }
        }
    }

    pub fn alignment(&self) -> usize {
        match self {
            Self::Vector(2, scalar) if scalar.size() <= 8 => 2 * scalar.size(),
            Self::Vector(3 | 4, scalar) if scalar.size() <= 8 => 4 * scalar.size(),
            Self::Scalar(scalar) | Self::Vector(_, scalar) => scalar.size().min(8),
            Self::Array { element, .. } => element.alignment(),
            Self::Struct(fields) => fields
                .iter()
                .map(|(_, field)| field.alignment())
                .max()
                .unwrap_or(1),
        }
    }

    pub fn stride(&self) -> usize {
        self.size().next_multiple_of(self.alignment())
    }

    /// How many lanes, elements or fields it has.
    pub fn count(&self) -> usize {
        match self {
            Self::Scalar(_) => 0,
            Self::Vector(length, _) | Self::Array { length, .. } => *length,
            Self::Struct(fields) => fields.len(),
        }
    }

    /// The offset and type of a lane, element or field.
    pub fn part(&self, index: usize) -> (usize, Self) {
        match self {
            Self::Scalar(scalar) | Self::Vector(_, scalar) => {
                (index * scalar.size(), Self::Scalar(*scalar))
            }
            Self::Array {
                stride, element, ..
            } => (index * stride, Self::clone(element)),
            Self::Struct(fields) => fields[index].clone(),
        }
    }

    pub fn parts(&self) -> impl Iterator<Item = (usize, Self)> {
        (0..self.count()).map(|index| self.part(index))
    }

    /// Builds a value, scalar by scalar.
    pub fn fill(&self, number: &mut impl FnMut(Scalar) -> Number) -> Value {
        match self {
            Self::Scalar(scalar) => number(*scalar).into(),
            _ => Value::List(self.parts().map(|(_, part)| part.fill(number)).collect()),
        }
    }

    pub fn load(&self, bytes: &[u8]) -> Value {
        match self {
            Self::Scalar(Scalar::Bool) => Number::from(bytes[0] != 0).into(),
            Self::Scalar(scalar) => scalar
                .wrap(BigInt::from_signed_bytes_le(&bytes[..scalar.size()]))
                .into(),
            _ => Value::List(
                self.parts()
                    .map(|(offset, part)| part.load(&bytes[offset..]))
                    .collect(),
            ),
        }
    }

    /// Leaves padding as it is.
    pub fn store(&self, value: &Value, bytes: &mut [u8]) {
        match value {
            Value::Number(number) => bytes[..self.size()].copy_from_slice(&number.to_bytes()),
            _ => {
                for ((offset, part), value) in self.parts().zip(value.list()) {
                    part.store(value, &mut bytes[offset..]);
                }
            }
        }
    }
}

impl Scalar {
    pub fn size(self) -> usize {
        let bytes = self.bits().div_ceil(8) as usize;
        if bytes <= 8 {
            bytes.next_power_of_two()
        } else {
            bytes.next_multiple_of(8)
        }
    }
}

impl Number {
    /// What a store writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = self.value().to_signed_bytes_le();
        bytes.resize(
            self.scalar().size(),
            if self.value().is_negative() { 0xff } else { 0 },
        );
        bytes
    }
}

/// KIR's spelling, if no offset or stride was stated. Fields are named `m0`, `m1` and so on.
impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => write!(formatter, "{scalar}"),
            Self::Vector(lanes, scalar) => write!(formatter, "vec<{lanes}, {scalar}>"),
            Self::Array {
                length, element, ..
            } => write!(formatter, "array<{length}, {element}>"),
            Self::Struct(fields) => {
                let fields = fields
                    .iter()
                    .enumerate()
                    .map(|(index, (_, field))| format!("m{index}: {field}"));
                write!(
                    formatter,
                    "struct {{ {} }}",
                    fields.collect::<Vec<_>>().join(", ")
                )
            }
        }
    }
}
