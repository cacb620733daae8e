//! Describes a module's types as its WGSL source declared them.

use rspirv::spirv::Op;
use spvc_frontend::{
    wgsl::sizes::{Fact, SPLIT_PREFIX, fact},
    words::{HEADER_WORDS, declarations, from_bytes},
};
use spvc_proto::v1::{CompileRequest, Field, Reflection};

use super::{
    of_module,
    types::{Type, Types},
};

/// `None` unless the job's module has notes that went out of `finished` with its names.
pub(in crate::service) fn of_stripped(
    job: &CompileRequest,
    finished: &[u32],
) -> Option<Reflection> {
    job.shader.as_ref().filter(|it| it.strip_names)?;
    let named = from_bytes(&job.source);
    let notes = declarations(&named).filter(|it| fact(*it).is_some());
    let notes: Vec<_> = notes.flat_map(|it| it.0).copied().collect();
    let (header, rest) = finished.split_at(HEADER_WORDS);
    (!notes.is_empty()).then(|| of_module(&[header, &notes, rest].concat()))
}

pub(super) fn as_declared<'a>(mut ty: Type<'a>, fact: Fact, types: &Types<'a>) -> Type<'a> {
    if let Fact::Sized(size) | Fact::Split(Some(size)) = fact {
        (ty.size, ty.alignment) = (size.bytes, size.alignment);
    }
    match (fact, ty.operands) {
        (Fact::Split(Some(_)), _) => ty.name = ty.name.replacen(SPLIT_PREFIX, "", 1),
        // A matrix that is no member of a struct.
        (Fact::Split(None), columns @ [column, ..]) => {
            let column = types.get(*column);
            ty.name = matrix_name(&column.name, columns.len());
            (ty.op, ty.operands, ty.stride) = (Op::TypeMatrix, &[], Some(column.size));
        }
        _ => {}
    }
    ty
}

/// Makes one field of `m_col0`, `m_col1` and so on.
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
                ..first.clone()
            },
        });
        rest = &rest[count..];
    }
    joined
}

pub(super) fn matrix_name(column: &str, columns: usize) -> String {
    column.replacen("vec<", &format!("mat<{columns}, "), 1)
}
