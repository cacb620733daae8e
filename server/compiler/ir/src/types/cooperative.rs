//! Cooperative matrices, which several invocations hold and multiply together.

use super::{Type, TypeId, Types};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CoopMatrix {
    pub element: TypeId,
    /// Rows, then columns.
    pub size: [u16; 2],
    /// For each size that the host can change, the specialization that gives it.
    pub size_from: [Option<u32>; 2],
    pub usage: MatrixUse,
    pub scope: MatrixScope,
}

named_enum! {
    /// Which operand of a product a matrix can be. In the order of SPIR-V's numbers.
    pub enum MatrixUse {
        A = "a",
        B = "b",
        Accumulator = "accumulator",
    }
}

named_enum! {
    /// The invocations that hold one matrix together.
    pub enum MatrixScope {
        Subgroup = "subgroup",
        Workgroup = "workgroup",
    }
}

impl CoopMatrix {
    /// The rows (axis 0) or the columns (axis 1). Two extents are equal if no host can part them.
    pub fn extent(self, axis: usize) -> (u16, Option<u32>) {
        (self.size[axis], self.size_from[axis])
    }

    pub fn is_specialized(self) -> bool {
        self.size_from != [None; 2]
    }
}

impl Types {
    /// The fields of a `tensor_layout`.
    pub const TENSOR_LAYOUT: [(&str, TypeId); 5] = [
        ("rows", TypeId::U32),
        ("columns", TypeId::U32),
        ("stride", TypeId::U32),
        ("row", TypeId::I32),
        ("column", TypeId::I32),
    ];

    pub fn coop_matrix(&self, ty: TypeId) -> Option<CoopMatrix> {
        match self[ty] {
            Type::CoopMatrix(matrix) => Some(matrix),
            _ => None,
        }
    }

    pub fn is_tensor_layout(&self, ty: TypeId) -> bool {
        let wanted = Self::TENSOR_LAYOUT.map(|it| it.1);
        matches!(self[ty], Type::Struct(id) if self.fields(id).iter().map(|it| it.ty).eq(wanted))
    }
}
