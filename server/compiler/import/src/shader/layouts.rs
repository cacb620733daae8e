//! What a module's type declarations say that the types of values leave out: offsets, strides, and
//! the names and decorations of members.

use super::decorations::Decorations;
use foldhash::{HashMap, HashSet};
use rspirv::spirv::{Decoration, Op};
use spvc_spirv::{Id, Module, Result};
use std::ops::Index;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayoutId(pub u32);

impl LayoutId {
    /// The layout of every type that is neither an array nor a struct.
    pub const LEAF: Self = Self(0);
}

/// A layout has the same tree of arrays and structs as the value type that it goes with.
#[derive(Debug)]
pub enum Layout {
    Leaf,
    Array {
        element: LayoutId,
        stride: Option<u32>,
    },
    Struct(StructLayout),
}

#[derive(Debug)]
pub struct StructLayout {
    pub name: String,
    /// Whether it is decorated `Block`.
    pub is_block: bool,
    pub members: Vec<Member>,
    /// Each decoration that some member has, at any depth.
    nested_decorations: Vec<Decoration>,
}

/// The member's offset, matrix stride and major order are among its decorations.
#[derive(Debug)]
pub struct Member {
    pub name: String,
    pub layout: LayoutId,
    pub decorations: Decorations,
}

#[derive(Debug)]
pub struct Layouts {
    layouts: Vec<Layout>,
    by_type: HashMap<Id, LayoutId>,
}

impl Layouts {
    /// Reads the layout of a type. Its value type must have been read first, which bounds its depth.
    pub(super) fn read(&mut self, source: &Module, ty: Id) -> Result<LayoutId> {
        if let Some(known) = self.by_type.get(&ty) {
            return Ok(*known);
        }
        let it = source.definition(ty)?;
        let layout = match it.op {
            Op::TypeArray | Op::TypeRuntimeArray => Layout::Array {
                element: self.read(source, it.word(0)?)?,
                stride: source.decoration(ty, None, Decoration::ArrayStride),
            },
            Op::TypeStruct => Layout::Struct(self.read_struct(source, ty, it.operands)?),
            _ => return Ok(LayoutId::LEAF),
        };
        let id = LayoutId(self.layouts.len() as u32);
        self.layouts.push(layout);
        self.by_type.insert(ty, id);
        Ok(id)
    }

    fn read_struct(&mut self, source: &Module, ty: Id, types: &[Id]) -> Result<StructLayout> {
        let (mut members, mut nested_decorations) = (Vec::new(), Vec::new());
        for (index, member) in (0..).zip(types) {
            let (layout, stated) = (
                self.read(source, *member)?,
                source.decorations(ty, Some(index)),
            );
            let inner = self.innermost_struct(layout);
            let inner = inner.iter().flat_map(|it| &it.nested_decorations);
            for decoration in stated.iter().map(|it| &it.0).chain(inner) {
                if !nested_decorations.contains(decoration) {
                    nested_decorations.push(*decoration);
                }
            }
            members.push(Member {
                name: source.name(ty, Some(index)),
                layout,
                decorations: Decorations::new(stated),
            });
        }
        Ok(StructLayout {
            name: source.name(ty, None),
            is_block: source.has(ty, Decoration::Block),
            members,
            nested_decorations,
        })
    }

    /// The struct that a type is, or that it is an array of.
    pub fn innermost_struct(&self, mut layout: LayoutId) -> Option<&StructLayout> {
        while let Layout::Array { element, .. } = self[layout] {
            layout = element;
        }
        self.as_struct(layout)
    }

    pub fn as_struct(&self, layout: LayoutId) -> Option<&StructLayout> {
        match &self[layout] {
            Layout::Struct(it) => Some(it),
            _ => None,
        }
    }

    /// Whether any member has a decoration, at any depth.
    pub fn any_member_has(&self, layout: LayoutId, decoration: Decoration) -> bool {
        let found = self.innermost_struct(layout);
        found.is_some_and(|it| it.nested_decorations.contains(&decoration))
    }

    /// Whether a type is a struct whose every member has a decoration.
    pub fn all_members_have(&self, layout: LayoutId, decoration: Decoration) -> bool {
        let has = |member: &Member| member.decorations.has(decoration);
        self.as_struct(layout)
            .is_some_and(|it| it.members.iter().all(has))
    }

    /// Each struct that a type is or holds, once, outermost first.
    pub fn structs_in(&self, layout: LayoutId) -> Vec<(LayoutId, &StructLayout)> {
        let (mut found, mut seen, mut pending) = (Vec::new(), HashSet::default(), vec![layout]);
        while let Some(id) = pending.pop() {
            match &self[id] {
                Layout::Array { element, .. } => pending.push(*element),
                Layout::Struct(it) if seen.insert(id) => {
                    found.push((id, it));
                    pending.extend(it.members.iter().map(|it| it.layout));
                }
                _ => {}
            }
        }
        found
    }
}

impl Default for Layouts {
    fn default() -> Self {
        Self {
            layouts: vec![Layout::Leaf],
            by_type: HashMap::default(),
        }
    }
}

impl Index<LayoutId> for Layouts {
    type Output = Layout;

    fn index(&self, id: LayoutId) -> &Layout {
        &self.layouts[id.0 as usize]
    }
}
