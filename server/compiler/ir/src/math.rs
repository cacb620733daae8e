//! The pure operations on numbers, and the shapes of their operands.

named_enum! {
    /// Unless it says otherwise, an operation works lane by lane on operands of its result's type.
    pub enum Math {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        Neg = "neg",
        Abs = "abs",
        AddSat = "add_sat",
        SubSat = "sub_sat",
        MulSat = "mul_sat",
        ShlSat = "shl_sat",
        /// This and the next three give `struct { value, overflow }`.
        AddOverflow = "add_overflow",
        SubOverflow = "sub_overflow",
        MulOverflow = "mul_overflow",
        ShlOverflow = "shl_overflow",
        MulHi = "mul_hi",
        Div = "div",
        Rem = "rem",
        DivFloor = "div_floor",
        Mod = "mod",
        DivUnchecked = "div_unchecked",
        RemUnchecked = "rem_unchecked",
        DivFloorUnchecked = "div_floor_unchecked",
        ModUnchecked = "mod_unchecked",
        And = "and",
        Or = "or",
        Xor = "xor",
        Not = "not",
        /// The amount of a shift or rotation is a `u32` for each lane.
        Shl = "shl",
        Shr = "shr",
        ShlUnchecked = "shl_unchecked",
        ShrUnchecked = "shr_unchecked",
        Rotl = "rotl",
        Rotr = "rotr",
        /// This and the next two give a `u32` for each lane.
        Clz = "clz",
        Ctz = "ctz",
        Popcount = "popcount",
        BitReverse = "bit_reverse",
        ByteSwap = "byte_swap",
        /// This and the next five give a bool for each lane. `eq` and `ne` take bools too.
        Eq = "eq",
        Ne = "ne",
        Lt = "lt",
        Le = "le",
        Gt = "gt",
        Ge = "ge",
        Min = "min",
        Max = "max",
        /// `min(max(x, low), high)`
        Clamp = "clamp",
        /// The condition is one bool for any data, or a bool for each lane of a vector.
        Select = "select",
        /// Between types of equal lanes. Never to bool, and never to the same type.
        Cast = "cast",
        /// From a float to an integer that can hold it.
        CastUnchecked = "cast_unchecked",
        /// Between integers and floats of equal total width. Never to the same type.
        Bitcast = "bitcast",
        Fma = "fma",
        Mad = "mad",
        Floor = "floor",
        Ceil = "ceil",
        Trunc = "trunc",
        Round = "round",
        Sqrt = "sqrt",
        Rsqrt = "rsqrt",
        Sin = "sin",
        Cos = "cos",
        Tan = "tan",
        Asin = "asin",
        Acos = "acos",
        Atan = "atan",
        Atan2 = "atan2",
        Sinh = "sinh",
        Cosh = "cosh",
        Tanh = "tanh",
        Exp = "exp",
        Exp2 = "exp2",
        Log = "log",
        Log2 = "log2",
        Log10 = "log10",
        Pow = "pow",
        /// Two vectors of floats or integers, to a scalar.
        Dot = "dot",
        Cross = "cross",
        Transpose = "transpose",
        /// Two matrices, or a matrix and a vector in either order.
        MatMul = "matmul",
        /// A scalar, to a vector of it.
        Splat = "splat",
        /// This and the next six take a vector, and give a scalar.
        ReduceAdd = "reduce_add",
        ReduceMul = "reduce_mul",
        ReduceMin = "reduce_min",
        ReduceMax = "reduce_max",
        ReduceAnd = "reduce_and",
        ReduceOr = "reduce_or",
        ReduceXor = "reduce_xor",
    }
}

impl Math {
    /// Whether the second operand is the amount of a shift or rotation.
    pub fn takes_amount(self) -> bool {
        use Math::*;
        matches!(
            self,
            Shl | Shr | ShlUnchecked | ShrUnchecked | ShlSat | ShlOverflow | Rotl | Rotr
        )
    }

    /// Whether the result has the type of the main operands. Not for casts or matrices.
    pub(crate) fn keeps_type(self) -> bool {
        use Math::*;
        let changes = matches!(
            self,
            Clz | Ctz | Popcount | Eq | Ne | Lt | Le | Gt | Ge | Dot
        );
        !changes && self.overflowing().or(self.reduced()).is_none()
    }

    /// The operation that a reduction applies from lane to lane.
    pub fn reduced(self) -> Option<Self> {
        Some(match self {
            Self::ReduceAdd => Self::Add,
            Self::ReduceMul => Self::Mul,
            Self::ReduceMin => Self::Min,
            Self::ReduceMax => Self::Max,
            Self::ReduceAnd => Self::And,
            Self::ReduceOr => Self::Or,
            Self::ReduceXor => Self::Xor,
            _ => return None,
        })
    }

    /// The wrapping operation whose overflow this one reports.
    pub fn overflowing(self) -> Option<Self> {
        Some(match self {
            Self::AddOverflow => Self::Add,
            Self::SubOverflow => Self::Sub,
            Self::MulOverflow => Self::Mul,
            Self::ShlOverflow => Self::Shl,
            _ => return None,
        })
    }
}

/// A set of operations, one bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MathSet([u64; 2]);

impl MathSet {
    pub const fn of(mut operations: &[Math]) -> Self {
        let mut set = Self([0; 2]);
        while let [first, rest @ ..] = operations {
            set.insert(*first);
            operations = rest;
        }
        set
    }

    #[inline]
    pub const fn insert(&mut self, operation: Math) {
        self.0[operation as usize / 64] |= 1 << (operation as usize % 64);
    }

    #[inline]
    pub fn contains(self, operation: Math) -> bool {
        self.0[operation as usize / 64] >> (operation as usize % 64) & 1 == 1
    }

    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        (self.0[0] & other.0[0]) | (self.0[1] & other.0[1]) != 0
    }
}
