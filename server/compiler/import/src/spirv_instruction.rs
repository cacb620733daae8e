//! What an `Imported::Instruction` stands for.

use rspirv::spirv::{FPRoundingMode, Op};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SpirvInstruction {
    pub opcode: Opcode,
    /// The decoration `FPRoundingMode`.
    pub rounding: Option<FPRoundingMode>,
    /// The decoration `SaturatedConversion`.
    pub saturates: bool,
    pub float_rules: FloatRules,
    /// Whether a kernel's fast-math flags leave its precision to the device.
    pub is_fast: bool,
    /// Whether a kernel's flags are empty, which here asks for correct rounding.
    pub is_exact: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    Core(Op),
    /// Such as `GLSL.std.450` and `Sin`.
    Extended {
        set: &'static str,
        name: &'static str,
    },
}

/// What a shader's instruction says of how a driver may compute it, as GLSL's `precise` does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatRules {
    pub no_contraction: bool,
    /// The operand of `FPFastMathMode`.
    pub fast_math: Option<u32>,
}

impl From<Opcode> for SpirvInstruction {
    fn from(opcode: Opcode) -> Self {
        Self {
            opcode,
            rounding: None,
            saturates: false,
            is_fast: false,
            is_exact: false,
            float_rules: FloatRules::default(),
        }
    }
}

impl FloatRules {
    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    /// Whether an instruction keeps its float rules when it is retargeted.
    pub fn apply_to(op: Op) -> bool {
        use Op::*;
        (FOrdEqual..=FUnordGreaterThanEqual).contains(&op)
            || (VectorTimesScalar..=Dot).contains(&op)
            || (DPdx..=FwidthCoarse).contains(&op)
            || matches!(
                op,
                FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod | IsNan | IsInf | ExtInst
            )
    }
}

/// The name that KIR's `spirv` call takes.
impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Core(op) => write!(f, "Op{op:?}"),
            Self::Extended { set, name } => write!(f, "{set}.{name}"),
        }
    }
}

/// What follows the name in KIR's `spirv` call.
impl fmt::Display for FloatRules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.no_contraction {
            f.write_str(", NoContraction")?;
        }
        match self.fast_math {
            Some(mode) => write!(f, ", FPFastMathMode {mode}"),
            None => Ok(()),
        }
    }
}
