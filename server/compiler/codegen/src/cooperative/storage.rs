//! The array that holds a member's cells. Its length follows from the sizes that the host sets, since
//! a device has little memory for each invocation.

use super::layout::{Cell, Layout};
use spvc_ir::build::{Context, Editor};
use spvc_ir::{ConstantId, Math, Op, Origin, Specialization, Type, TypeId, Value};

/// No workgroup has more than two to this power of invocations.
const MOST_BITS: u32 = 10;

/// A workgroup's size, of which some axes are specialization constants.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct HostSize {
    pub workgroup: [u32; 3],
    pub from: [Option<u32>; 3],
    /// The most invocations that one member has.
    pub lanes: u32,
}

impl Layout {
    pub(super) fn storage(&self, editor: &mut Editor) -> TypeId {
        let grid = match self.team.set_by_host {
            Some(size) => size.grid(editor),
            None => self.team.grid.map(|it| word(editor, it)),
        };
        let [rows, columns] = [0, 1].map(|axis| {
            let from = self.matrix.size_from[axis].filter(|_| self.cell == Cell::Element);
            let cells = given(editor, self.cells(axis), from);
            if !self.is_dealt(axis) {
                return cells;
            }
            let one = word(editor, 1);
            let members = derive(editor, Math::ShlUnchecked, &[one, grid[axis]]);
            let rest = derive(editor, Math::Sub, &[members, one]);
            let rounded = derive(editor, Math::Add, &[cells, rest]);
            derive(editor, Math::ShrUnchecked, &[rounded, grid[axis]])
        });
        let length = derive(editor, Math::Mul, &[rows, columns]);
        let element = self.cell_type(&mut editor.types);
        let array = Type::Array {
            length: editor
                .constants
                .bits(default_of(editor, length))
                .unwrap_or(0)
                .max(1) as u32,
            length_from: length.as_instruction().map(|it| it as u32),
            element,
            stride: editor.types.stride(element),
        };
        editor.types.intern(array)
    }
}

impl HostSize {
    /// The logarithms of the fewest rows and columns that the team's grid can have.
    fn grid(self, editor: &mut Editor) -> [Value; 2] {
        let one = word(editor, 1);
        let invocations = (0..3).fold(one, |all, axis| {
            let size = given(editor, self.workgroup[axis], self.from[axis]);
            derive(editor, Math::Mul, &[all, size])
        });
        let bits = (1..=MOST_BITS).fold(word(editor, 0), |fewer, bits| {
            let [least, bits] = [self.lanes << bits, bits].map(|it| word(editor, it));
            let has_them = derive(editor, Math::Ge, &[invocations, least]);
            derive(editor, Math::Select, &[has_them, bits, fewer])
        });
        let columns = derive(editor, Math::ShrUnchecked, &[bits, one]);
        [derive(editor, Math::Sub, &[bits, columns]), columns]
    }
}

fn word(editor: &mut Editor, number: u32) -> Value {
    editor.constants.scalar(TypeId::U32, number.into()).into()
}

fn given(editor: &mut Editor, fixed: u32, from: Option<u32>) -> Value {
    from.map_or_else(
        || word(editor, fixed),
        |it| Value::of_instruction(it as usize),
    )
}

fn default_of(editor: &Editor, value: Value) -> ConstantId {
    (value.as_constant())
        .unwrap_or_else(|| editor.specializations[value.as_instruction().unwrap_or(0)].default)
}

/// A constant, or else a new specialization constant, that follows from constants and earlier ones.
fn derive(editor: &mut Editor, math: Math, operands: &[Value]) -> Value {
    let defaults: Vec<_> = operands.iter().map(|it| default_of(editor, *it)).collect();
    let ty = if math == Math::Ge {
        TypeId::BOOL
    } else {
        TypeId::U32
    };
    let (types, constants) = editor.tables_mut();
    let default = spvc_ir::fold(types, constants, Op::Math(math), ty, &defaults)
        .expect("these operations fold");
    if operands.iter().all(|it| it.as_constant().is_some()) {
        return default.into();
    }
    let origin = Origin::Derived(math, operands.into());
    let known = editor
        .specializations
        .iter()
        .position(|it| it.origin == origin);
    Value::of_instruction(known.unwrap_or_else(|| {
        editor
            .specializations
            .push(Specialization { origin, default });
        editor.specializations.len() - 1
    }))
}
