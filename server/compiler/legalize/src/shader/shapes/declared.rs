//! The forms of memory with a declared layout: blocks, push constants, and what physical pointers
//! point to.

use super::form::{Form, Shape};
use foldhash::HashMap;
use rspirv::spirv::Decoration;
use spvc_import::shader::{Layout, LayoutId, Layouts, StructLayout};
use spvc_import::{Refusal, Result};
use spvc_ir::{Field, Site, Type, TypeId, Types};
use std::rc::Rc;

#[derive(Default)]
pub(super) struct DeclaredForms {
    known: HashMap<Key, Rc<Form>>,
}

/// A type, and what the struct around it says of its layout.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    value: TypeId,
    layout: LayoutId,
    matrix_stride: Option<u32>,
    is_row_major: bool,
    /// Whether vectors become arrays of lanes. A vector's alignment pads the struct around it, and
    /// the scalar block layout may have put the next member in that padding.
    is_packed: bool,
}

struct Search<'a> {
    known: &'a mut HashMap<Key, Rc<Form>>,
    types: &'a mut Types,
    layouts: &'a Layouts,
    site: Site,
}

impl DeclaredForms {
    /// The form whose memory has the offsets and strides that `layout` declares.
    pub(super) fn of(
        &mut self,
        (types, layouts): (&mut Types, &Layouts),
        value: TypeId,
        layout: LayoutId,
        site: Site,
    ) -> Result<Rc<Form>> {
        let key = |is_packed| Key {
            value,
            layout,
            matrix_stride: None,
            is_row_major: false,
            is_packed,
        };
        let known = &mut self.known;
        let mut search = Search {
            known,
            types,
            layouts,
            site,
        };
        search.form(key(false)).or_else(|_| {
            let packed = search.form(key(true))?;
            search.known.insert(key(false), packed.clone());
            Ok(packed)
        })
    }
}

impl Search<'_> {
    fn form(&mut self, key: Key) -> Result<Rc<Form>> {
        if let Some(known) = self.known.get(&key) {
            return Ok(known.clone());
        }
        let form = match (&self.layouts[key.layout], self.types[key.value]) {
            (Layout::Struct(declared), _) => self.structure(key, declared)?,
            (&Layout::Array { element, stride }, _) => self.array(key, element, stride)?,
            (_, Type::Matrix { columns, column }) => self.matrix(key, columns, column)?,
            _ => self.vector(key.value, key.is_packed),
        };
        self.known.insert(key, form.clone());
        Ok(form)
    }

    /// The members are put in order of offset.
    fn structure(&mut self, key: Key, declared: &StructLayout) -> Result<Rc<Form>> {
        let mut members = Vec::new();
        for (index, member) in (0..).zip(&declared.members) {
            let Some(offset) = member.decorations.get(Decoration::Offset) else {
                let message = "the module is malformed: a member of a block has no offset";
                return Err(Refusal::at(self.site, message));
            };
            let form = self.form(Key {
                value: self.types.part(key.value, index).ty,
                layout: member.layout,
                matrix_stride: member.decorations.get(Decoration::MatrixStride),
                is_row_major: member.decorations.has(Decoration::RowMajor),
                ..key
            })?;
            let ty = form.memory;
            members.push((Field { ty, offset }, index, form));
        }
        members.sort_by_key(|it| it.0.offset);
        let fields: Vec<_> = members.iter().map(|it| it.0).collect();
        let overlaps = |[a, b]: &[Field; 2]| b.offset - a.offset < self.types.size(a.ty);
        if fields.array_windows().any(overlaps) {
            let message = "a member of a block starts in the padding of another";
            return Err(Refusal::at(self.site, message));
        }
        let mut positions: Vec<_> = (0..).zip(members).collect();
        positions.sort_by_key(|(_, (_, index, _))| *index);
        let positions = positions.into_iter().map(|(position, it)| (position, it.2));
        let (memory, shape) = (
            self.types.structure_at(&fields),
            Shape::Fields(positions.collect()),
        );
        Ok(Form::new(memory, key.value, shape))
    }

    fn array(&mut self, key: Key, layout: LayoutId, declared: Option<u32>) -> Result<Rc<Form>> {
        let value = self.types.part(key.value, 0).ty;
        let form = self.form(Key {
            value,
            layout,
            ..key
        })?;
        let mut memory = self.types[key.value];
        if let Type::Array {
            element, stride, ..
        }
        | Type::RuntimeArray { element, stride } = &mut memory
        {
            (*element, *stride) = (form.memory, self.stride(declared, &form)?);
        }
        let memory = self.types.intern(memory);
        Ok(Form::new(memory, key.value, Shape::Elements(form)))
    }

    /// A matrix is an array of columns or rows, unless it has the default layout.
    fn matrix(&mut self, key: Key, columns: u16, column: TypeId) -> Result<Rc<Form>> {
        let (rows, scalar) = (self.types.lanes(column), self.types.scalar(column));
        let (count, lanes) = match key.is_row_major {
            true => (rows, columns),
            false => (columns, rows),
        };
        let line = self.types.vector(lanes, scalar);
        let line = self.vector(line, key.is_packed);
        let stride = self.stride(key.matrix_stride, &line)?;
        let memory = self.types.intern(Type::Array {
            length: count.into(),
            element: line.memory,
            stride,
            length_from: None,
        });
        Ok(match key.is_row_major {
            true => Form::new(memory, key.value, Shape::Rows),
            false if line.is_same() && stride == self.types.stride(column) => Form::same(key.value),
            false => Form::new(memory, key.value, Shape::Elements(line)),
        })
    }

    fn vector(&mut self, value: TypeId, is_packed: bool) -> Rc<Form> {
        match self.types[value] {
            Type::Vector { lanes, element } if is_packed => {
                let memory = self.types.array(lanes.into(), element);
                Form::new(memory, value, Shape::Elements(Form::same(element)))
            }
            _ => Form::same(value),
        }
    }

    fn stride(&self, declared: Option<u32>, element: &Form) -> Result<u32> {
        let message =
            "an array or matrix in a block has no stride, or one shorter than its element";
        let fitting = declared.filter(|it| *it >= self.types.size(element.memory));
        fitting.ok_or_else(|| Refusal::at(self.site, message))
    }
}
