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
        Asinh = "asinh",
        Acosh = "acosh",
        Atanh = "atanh",
        Exp10 = "exp10",
        Expm1 = "expm1",
        Log1p = "log1p",
        Cbrt = "cbrt",
        Erf = "erf",
        Erfc = "erfc",
        Lgamma = "lgamma",
        Tgamma = "tgamma",
        Sinpi = "sinpi",
        Cospi = "cospi",
        Tanpi = "tanpi",
        Asinpi = "asinpi",
        Acospi = "acospi",
        Atanpi = "atanpi",
        Atan2pi = "atan2pi",
        Hypot = "hypot",
        Remainder = "remainder",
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
        /// This and the rest are the device's own instructions, for floats alone.
        NativeDiv = "native_div",
        NativeRem = "native_rem",
        NativeDivFloor = "native_div_floor",
        NativeMod = "native_mod",
        NativeSqrt = "native_sqrt",
        NativeRsqrt = "native_rsqrt",
        NativeSin = "native_sin",
        NativeCos = "native_cos",
        NativeTan = "native_tan",
        NativeAsin = "native_asin",
        NativeAcos = "native_acos",
        NativeAtan = "native_atan",
        NativeAtan2 = "native_atan2",
        NativeSinh = "native_sinh",
        NativeCosh = "native_cosh",
        NativeTanh = "native_tanh",
        NativeExp = "native_exp",
        NativeExp2 = "native_exp2",
        NativeLog = "native_log",
        NativeLog2 = "native_log2",
        NativeLog10 = "native_log10",
        NativePow = "native_pow",
        NativeDot = "native_dot",
        NativeCross = "native_cross",
        NativeMatMul = "native_matmul",
    }
}

macro_rules! native_twins {
    ($($plain:ident $native:ident),* $(,)?) => {
        /// The operation that leaves this one's precision to the device.
        pub fn native(self) -> Option<Self> {
            match self {
                $(Self::$plain => Some(Self::$native),)*
                _ => None,
            }
        }

        /// The operation whose types this one has. Most give themselves.
        #[inline]
        pub fn without_native(self) -> Self {
            match self {
                $(Self::$native => Self::$plain,)*
                _ => self,
            }
        }
    };
}

impl Math {
    native_twins! {
        Div NativeDiv, Rem NativeRem, DivFloor NativeDivFloor, Mod NativeMod,
        Sqrt NativeSqrt, Rsqrt NativeRsqrt, Sin NativeSin, Cos NativeCos,
        Tan NativeTan, Asin NativeAsin, Acos NativeAcos, Atan NativeAtan,
        Atan2 NativeAtan2, Sinh NativeSinh, Cosh NativeCosh, Tanh NativeTanh,
        Exp NativeExp, Exp2 NativeExp2, Log NativeLog, Log2 NativeLog2,
        Log10 NativeLog10, Pow NativePow, Dot NativeDot, Cross NativeCross,
        MatMul NativeMatMul,
    }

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
            Clz | Ctz | Popcount | Eq | Ne | Lt | Le | Gt | Ge | Dot | NativeDot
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
pub struct MathSet([u64; 3]);

impl MathSet {
    pub const fn of(mut operations: &[Math]) -> Self {
        let mut set = Self([0; 3]);
        while let [first, rest @ ..] = operations {
            set.insert(*first);
            operations = rest;
        }
        set
    }

    /// Adds these two operations, and all that are declared between them.
    pub const fn with_run(mut self, first: Math, last: Math) -> Self {
        let mut index = first as usize;
        while index <= last as usize {
            self.insert(Math::ALL[index]);
            index += 1;
        }
        self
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
        (self.0[0] & other.0[0]) | (self.0[1] & other.0[1]) | (self.0[2] & other.0[2]) != 0
    }
}
