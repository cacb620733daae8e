//! Each function, with its name in MPFR and the error that it may have.

pub struct Function {
    pub name: &'static str,
    pub(super) operands: usize,
    pub(super) in_mpfr: &'static str,
    /// In ulps. These are OpenCL's, except that `div` and `sqrt` are correctly rounded and that `lgamma`
    /// has one.
    bound: f64,
}

const fn function(name: &'static str, operands: usize, bound: f64) -> Function {
    Function {
        name,
        operands,
        in_mpfr: name,
        bound,
    }
}

pub const FUNCTIONS: &[Function] = &[
    function("add", 2, 0.5),
    function("sub", 2, 0.5),
    function("mul", 2, 0.5),
    function("div", 2, 0.5),
    function("fma", 3, 0.5),
    function("sqrt", 1, 0.5),
    function("floor", 1, 0.0).in_mpfr("rint_floor"),
    function("ceil", 1, 0.0).in_mpfr("rint_ceil"),
    function("trunc", 1, 0.0).in_mpfr("rint_trunc"),
    function("round", 1, 0.0).in_mpfr("rint_roundeven"),
    function("rem", 2, 0.0).in_mpfr("fmod"),
    function("remainder", 2, 0.0),
    function("rsqrt", 1, 2.0).in_mpfr("rec_sqrt"),
    function("cbrt", 1, 2.0),
    function("hypot", 2, 4.0),
    function("exp", 1, 3.0),
    function("exp2", 1, 3.0),
    function("exp10", 1, 3.0),
    function("expm1", 1, 3.0),
    function("log", 1, 3.0),
    function("log2", 1, 3.0),
    function("log10", 1, 3.0),
    function("log1p", 1, 2.0),
    function("pow", 2, 16.0),
    function("sin", 1, 4.0),
    function("cos", 1, 4.0),
    function("tan", 1, 5.0),
    function("sinpi", 1, 4.0),
    function("cospi", 1, 4.0),
    function("tanpi", 1, 6.0),
    function("asin", 1, 4.0),
    function("acos", 1, 4.0),
    function("atan", 1, 5.0),
    function("atan2", 2, 6.0),
    function("asinpi", 1, 5.0),
    function("acospi", 1, 5.0),
    function("atanpi", 1, 5.0),
    function("atan2pi", 2, 6.0),
    function("sinh", 1, 4.0),
    function("cosh", 1, 4.0),
    function("tanh", 1, 5.0),
    function("asinh", 1, 4.0),
    function("acosh", 1, 4.0),
    function("atanh", 1, 5.0),
    function("erf", 1, 16.0),
    function("erfc", 1, 16.0),
    function("tgamma", 1, 16.0).in_mpfr("gamma"),
    function("lgamma", 1, 16.0),
    function("powr", 2, 16.0),
    function("pown", 2, 16.0).in_mpfr("pow_si"),
    function("rootn", 2, 16.0).in_mpfr("rootn_si"),
    function("ldexp", 2, 0.5).in_mpfr("mul_2si"),
];

impl Function {
    /// A device does these itself, and may flush subnormals. So only emulated doubles are tried.
    pub fn is_arithmetic(&self) -> bool {
        matches!(
            self.name,
            "add" | "sub" | "mul" | "floor" | "ceil" | "trunc" | "round"
        )
    }

    /// KIR lacks these, so they are reached through a retargeted OpenCL kernel.
    pub fn is_opencls(&self) -> bool {
        self.name == "powr" || self.takes_integer()
    }

    pub(super) fn takes_integer(&self) -> bool {
        self.in_mpfr.ends_with("si")
    }

    /// An `f16` is an `f32`'s result, rounded.
    pub fn bound(&self, bits: u32) -> f64 {
        if bits == 16 {
            self.bound.min(0.51)
        } else {
            self.bound
        }
    }

    const fn in_mpfr(self, in_mpfr: &'static str) -> Self {
        Self { in_mpfr, ..self }
    }
}
