//! Compares what two stages take the same bytes to be.

use spvc_spirv::reflection::{Field, MatrixLayout, Parameter, Reflection};

use super::with_type;

/// Nested structs could have any number of members. Only so many are compared.
const MOST_MEMBERS: usize = 4096;

/// The numbers, vectors, matrices and arrays in a block, in order of offset. An array of structs counts as
/// itself and as the members of its first element.
#[derive(Clone, Default)]
pub(super) struct Contents(Vec<Member>);

#[derive(Clone)]
pub(super) struct Member {
    pub(super) name: String,
    type_name: String,
    pub(super) offset: u32,
    /// An array of unknown length has no end.
    end: u32,
    /// How many arrays of structs it lies in.
    depth: u32,
    /// All but the outermost length, which two stages may well differ in.
    form: (String, Option<u32>, Option<MatrixLayout>),
}

impl Contents {
    pub(super) fn of_block(block: &Parameter, reflection: &Reflection) -> Self {
        let whole = Field {
            // The array that a parameter of this kind can be is one of descriptors.
            lengths: Vec::new(),
            stride: block
                .stride
                .filter(|_| block.size == 0 && block.struct_index.is_none()),
            ..as_field(block)
        };
        Self::of_fields([whole], reflection)
    }

    pub(super) fn of_values<'a>(
        values: impl Iterator<Item = &'a Parameter>,
        reflection: &Reflection,
    ) -> Self {
        Self::of_fields(values.map(as_field), reflection)
    }

    fn of_fields(fields: impl IntoIterator<Item = Field>, reflection: &Reflection) -> Self {
        let fields = Vec::from_iter(fields);
        let mut pending: Vec<_> = fields.iter().map(|it| (it, 0_u32, 0)).collect();
        let (mut members, mut left) = (Vec::new(), MOST_MEMBERS);
        while let Some((field, base, depth)) = pending.pop() {
            let offset = base.saturating_add(field.offset);
            let is_pointer = element_name(&field.type_name).starts_with("ptr<");
            let inner = field.struct_index.filter(|_| !is_pointer);
            let inner = inner.and_then(|it| reflection.structs.get(it as usize));
            if let Some(inner) = inner {
                let fields = &inner.fields[..inner.fields.len().min(left)];
                left -= fields.len();
                let depth = depth + u32::from(field.stride.is_some());
                pending.extend(fields.iter().map(|it| (it, offset, depth)));
            }
            if inner.is_none() || field.stride.is_some() {
                let element = match (inner, is_pointer) {
                    (Some(_), _) => "struct",
                    (_, true) => "ptr",
                    _ => element_name(&field.type_name),
                };
                members.push(Member {
                    name: field.name.clone(),
                    type_name: field.type_name.clone(),
                    offset,
                    end: match (field.size, field.stride) {
                        (0, Some(_)) => u32::MAX,
                        (size, _) => offset.saturating_add(size),
                    },
                    depth,
                    form: (element.into(), field.stride, field.matrix),
                });
            }
        }
        members.sort_by_key(|it| (it.offset, it.depth));
        Self(members)
    }

    /// Two members that share bytes and are not the same. A stage may leave out members.
    pub(super) fn disagreement<'a>(&'a self, other: &'a Self) -> Option<(&'a Member, &'a Member)> {
        self.0.iter().find_map(|own| {
            let before_end = &other.0[..other.0.partition_point(|it| it.offset < own.end)];
            let alike = before_end.iter().rev().filter(|it| it.depth == own.depth);
            let mut overlapping = alike.take_while(|it| it.end > own.offset);
            let found = overlapping.find(|it| (it.offset, &it.form) != (own.offset, &own.form))?;
            Some((own, found))
        })
    }

    /// Whether neither leaves out anything that the other has.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        let (own, other) = (self.0.iter(), other.0.iter());
        own.map(Member::place).eq(other.map(Member::place))
    }
}

impl Member {
    pub(super) fn describe(&self) -> String {
        let order = match self.form.2 {
            Some(MatrixLayout {
                row_major: true, ..
            }) => "row-major ",
            _ => "",
        };
        let stride = self
            .form
            .1
            .map(|it| format!(" with stride {it}"))
            .unwrap_or_default();
        format!(
            "{order}{} at offset {}{stride}",
            with_type(&self.name, &self.type_name),
            self.offset
        )
    }

    fn place(&self) -> (u32, u32, &str) {
        (self.offset, self.end, &self.form.0)
    }
}

fn as_field(parameter: &Parameter) -> Field {
    Field {
        name: parameter.name.clone(),
        type_name: parameter.type_name.clone(),
        offset: parameter.offset.unwrap_or(0),
        size: parameter.size,
        stride: parameter.stride,
        struct_index: parameter.struct_index,
        lengths: parameter.lengths.clone(),
        matrix: parameter.matrix,
        decorations: Vec::new(),
    }
}

/// What is left of a type's name without the resources and arrays around it.
fn element_name(mut name: &str) -> &str {
    while let Some((outer, inner)) = name.split_once('<') {
        name = match outer {
            "array" => inner.split_once(", ").map_or(inner, |it| it.1),
            "runtime_array" | "buffer" | "block" | "uniform" => inner,
            _ => break,
        };
    }
    let mut depth = 0;
    let is_end = |character| {
        depth += i32::from(character == '<') - i32::from(character == '>');
        depth < 0 || (depth == 0 && character == ',')
    };
    &name[..name.find(is_end).unwrap_or(name.len())]
}
