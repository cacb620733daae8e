//! What a target says of its subgroups, and of the matrices that they multiply with one instruction.

use super::{Feature, TargetError, excerpt};
use rspirv::spirv::Capability;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TensorCores {
    /// `None` if they are not known, which is not to say that there are none.
    pub shapes: Option<BTreeSet<MatrixShape>>,
    /// The smallest and the largest subgroup.
    pub subgroup_sizes: Option<[u32; 2]>,
}

/// One product of matrices of subgroup scope, which is written `16x16x16:f16:f32`, or
/// `16x16x32:i8:u8:i32` if the factors differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MatrixShape {
    /// M, N and K.
    pub size: [u16; 3],
    /// Of A, B and the accumulator.
    pub elements: [MatrixElement; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum MatrixElement {
    Float(u16),
    Signed(u16),
    Unsigned(u16),
}

impl TensorCores {
    /// Takes an entry of a list of features that is a name, a colon and a value. Gives the features
    /// that a device has if this is true of it.
    pub(super) fn add(&mut self, entry: &str) -> Result<Vec<Feature>, TargetError> {
        let wrong = || TargetError::MalformedFeature(excerpt(entry));
        let (name, value) = entry.split_once(':').ok_or_else(wrong)?;
        let mut brought = vec![Capability::GroupNonUniform];
        match &*name.replace('_', "").to_ascii_lowercase() {
            "subgroupsize" => {
                let (least, most) = value.split_once('-').unwrap_or((value, value));
                let sizes = least
                    .parse()
                    .ok()
                    .zip(most.parse().ok())
                    .map(<[u32; 2]>::from);
                self.subgroup_sizes = Some(sizes.filter(are_subgroup_sizes).ok_or_else(wrong)?);
            }
            "matrixshape" => {
                let shape: MatrixShape = value.parse().map_err(|()| wrong())?;
                self.shapes.get_or_insert_default().insert(shape);
                brought.extend([
                    Capability::CooperativeMatrixKHR,
                    Capability::VulkanMemoryModel,
                ]);
                brought.extend(
                    shape
                        .elements
                        .into_iter()
                        .filter_map(MatrixElement::capability),
                );
            }
            _ => return Err(wrong()),
        }
        Ok(brought.into_iter().map(Feature::from).collect())
    }

    /// The entries of a list of features that say all this.
    pub fn names(&self) -> impl Iterator<Item = String> {
        let shapes = self
            .shapes
            .iter()
            .flatten()
            .map(|it| format!("MatrixShape:{it}"));
        shapes.chain(self.subgroup_sizes.map(|sizes| match sizes {
            [least, most] if least == most => format!("SubgroupSize:{most}"),
            [least, most] => format!("SubgroupSize:{least}-{most}"),
        }))
    }
}

/// Whether Vulkan allows a device these as its smallest and its largest subgroup.
pub fn are_subgroup_sizes(&[least, most]: &[u32; 2]) -> bool {
    least.is_power_of_two() && most.is_power_of_two() && (least..=128).contains(&most)
}

impl MatrixShape {
    /// The longest side. An index along it fits every element.
    pub const LONGEST: u16 = 128;

    /// The rows and columns of A (0), B (1) or the accumulator (2).
    pub fn size_of(self, operand: usize) -> [u16; 2] {
        let [m, n, k] = self.size;
        [[m, k], [k, n], [m, n]][operand]
    }

    pub(crate) fn takes(self, operand: usize, size: [u16; 2], element: MatrixElement) -> bool {
        self.size_of(operand) == size && self.elements[operand] == element
    }
}

impl MatrixElement {
    fn capability(self) -> Option<Capability> {
        use MatrixElement::{Float, Signed, Unsigned};
        Some(match self {
            Float(16) => Capability::Float16,
            Float(64) => Capability::Float64,
            Signed(8) | Unsigned(8) => Capability::Int8,
            Signed(16) | Unsigned(16) => Capability::Int16,
            Signed(64) | Unsigned(64) => Capability::Int64,
            _ => return None,
        })
    }
}

impl FromStr for MatrixShape {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let text = text.to_ascii_lowercase();
        let (size, elements) = text.split_once(':').ok_or(())?;
        let side = |it: &str| {
            it.parse()
                .ok()
                .filter(|it| (1..=Self::LONGEST).contains(it))
        };
        let size: Vec<_> = size.split('x').map(side).collect::<Option<_>>().ok_or(())?;
        let elements: Vec<_> = elements
            .split(':')
            .map(str::parse)
            .collect::<Result<_, _>>()?;
        Ok(Self {
            size: size.try_into().map_err(drop)?,
            elements: match elements[..] {
                [factors, sum] => [factors, factors, sum],
                [a, b, sum] => [a, b, sum],
                _ => return Err(()),
            },
        })
    }
}

impl FromStr for MatrixElement {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (kind, bits) = text.split_at_checked(1).ok_or(())?;
        match (kind, bits.parse().map_err(drop)?) {
            ("f", bits @ (16 | 32 | 64)) => Ok(Self::Float(bits)),
            ("i", bits @ (8 | 16 | 32 | 64)) => Ok(Self::Signed(bits)),
            ("u", bits @ (8 | 16 | 32 | 64)) => Ok(Self::Unsigned(bits)),
            _ => Err(()),
        }
    }
}

impl fmt::Display for MatrixShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([m, n, k], [a, b, sum]) = (self.size, self.elements);
        match a == b {
            true => write!(f, "{m}x{n}x{k}:{a}:{sum}"),
            false => write!(f, "{m}x{n}x{k}:{a}:{b}:{sum}"),
        }
    }
}

impl fmt::Display for MatrixElement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Float(bits) => write!(f, "f{bits}"),
            Self::Signed(bits) => write!(f, "i{bits}"),
            Self::Unsigned(bits) => write!(f, "u{bits}"),
        }
    }
}
