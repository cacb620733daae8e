//! Notes in a module about what WGSL says of its structs and SPIR-V cannot.
//!
//! SPIR-V has no padding at the end of a struct, and naga wraps a buffer's type in a struct of its
//! own. The WGSL front end records each case in an `OpSourceExtension`, which drivers ignore.

use super::type_names::matrix_name;
use super::types::{Type, Types};
use super::{Field, MatrixLayout};
use crate::{Id, Module};
use foldhash::HashMap;
use rspirv::spirv::Op;

/// How the name of a [`StructNote::Split`] type starts.
pub const SPLIT_PREFIX: &str = "std140_";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StructSize {
    pub bytes: u32,
    pub alignment: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StructNote {
    /// A struct of the source.
    Sized(StructSize),
    /// naga's copy of a type for a uniform buffer, in which each column of a two-row matrix is a
    /// member. It has a size if the original is a struct, and none if that is a bare matrix.
    Split(Option<StructSize>),
    /// A block whose only member is the variable's real type.
    Wrapper,
}

pub(super) type Notes = HashMap<Id, StructNote>;

impl StructNote {
    /// The text of the `OpSourceExtension` that says this of the struct `id`.
    pub fn text(self, id: Id) -> String {
        let (kind, size) = match self {
            Self::Sized(size) => ("struct", Some(size)),
            Self::Split(size) => ("split", size),
            Self::Wrapper => ("wrapper", None),
        };
        match size {
            Some(size) => format!("WGSL {kind} {id} {} {}", size.bytes, size.alignment),
            None => format!("WGSL {kind} {id}"),
        }
    }

    fn parse(text: &str) -> Option<(Id, Self)> {
        let (kind, numbers) = text.strip_prefix("WGSL ")?.split_once(' ')?;
        let numbers: Result<Vec<u32>, _> = numbers.split(' ').map(str::parse).collect();
        let (id, size) = match *numbers.ok()? {
            [id] => (id, None),
            [id, bytes, alignment] => (id, Some(StructSize { bytes, alignment })),
            _ => return None,
        };
        let note = match kind {
            "struct" => Self::Sized(size?),
            "split" => Self::Split(size),
            "wrapper" => Self::Wrapper,
            _ => return None,
        };
        Some((id, note))
    }
}

pub(super) fn of(module: &Module) -> Notes {
    let texts = module.source_extensions.iter().map(|it| crate::text(it));
    texts.filter_map(|it| StructNote::parse(&it)).collect()
}

/// A struct type as the WGSL source declared it.
pub(super) fn as_declared<'a>(mut ty: Type<'a>, note: StructNote, types: &Types<'a>) -> Type<'a> {
    if let StructNote::Sized(size) | StructNote::Split(Some(size)) = note {
        (ty.size, ty.alignment) = (size.bytes, size.alignment);
    }
    match (note, ty.operands) {
        (StructNote::Split(Some(_)), _) => ty.name = ty.name.replacen(SPLIT_PREFIX, "", 1),
        // A matrix that is not a member of a struct.
        (StructNote::Split(None), columns @ [column, ..]) => {
            let column = types.get(*column);
            ty.name = matrix_name(&column.name, columns.len());
            (ty.op, ty.operands, ty.stride) = (Op::TypeMatrix, &[], Some(column.size));
        }
        _ => {}
    }
    ty
}

/// Joins the fields `m_col0`, `m_col1` and so on into one matrix `m`.
pub(super) fn join_columns(fields: Vec<Field>) -> Vec<Field> {
    let (mut joined, mut rest) = (Vec::new(), &fields[..]);
    while let [first, ..] = rest {
        let name = first.name.strip_suffix("_col0").unwrap_or(&first.name);
        let is_column = |(index, it): &(usize, &Field)| it.name == format!("{name}_col{index}");
        let count = rest.iter().enumerate().take_while(is_column).count().max(1);
        joined.push(match count {
            1 => first.clone(),
            _ => Field {
                name: name.into(),
                type_name: matrix_name(&first.type_name, count),
                size: first.size.saturating_mul(count as u32),
                stride: Some(first.size),
                matrix: Some(MatrixLayout {
                    row_major: false,
                    stride: first.size,
                }),
                ..first.clone()
            },
        });
        rest = &rest[count..];
    }
    joined
}
