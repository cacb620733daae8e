//! The operations on numbers that lowering leaves, each of which is one instruction.

use super::Emitter;
use crate::Workaround;
use rspirv::spirv::{Decoration, GlslStd450Op as Glsl, Op, OpenclStd100Op as OpenCl, Word};
use smallvec::SmallVec;
use spvc_ir::{Math, Type, TypeId, Types, Value};

impl Emitter<'_, '_> {
    pub(super) fn math(&mut self, math: Math, ty: TypeId, operands: &[Value]) -> Word {
        let from = self.type_of(operands[0]);
        let mut ids: SmallVec<[Word; 4]> = operands.iter().map(|it| self.id(*it)).collect();
        let (kind, is_kernel) = (Kind::of(&self.unit.types, from), self.unit.is_kernel());
        if let Some(number) = extended(math, kind, is_kernel) {
            let result = self.extended(number, ty, &ids);
            if math == Math::Fma && !is_kernel {
                self.decorate(result, Decoration::NoContraction, &[]);
            }
            return result;
        }
        let op = match math {
            Math::Cast | Math::CastUnchecked | Math::Bitcast => {
                return self.convert(math, ids[0], from, ty);
            }
            Math::Splat => {
                ids.resize(self.unit.types.lanes(ty).into(), ids[0]);
                Op::CompositeConstruct
            }
            Math::MatMul => {
                let factors = [from, self.type_of(operands[1])];
                match factors.map(|it| matches!(self.unit.types[it], Type::Matrix { .. })) {
                    [true, true] => Op::MatrixTimesMatrix,
                    [true, false] => Op::MatrixTimesVector,
                    [false, _] => Op::VectorTimesMatrix,
                }
            }
            _ => core(math, kind),
        };
        let result = self.compute(op, ty, &ids);
        if !is_kernel
            && !self.body.is_relaxed
            && matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv)
        {
            self.decorate(result, Decoration::NoContraction, &[]);
        }
        result
    }

    /// The opcode with which a specialization constant follows from operands of type `from`.
    pub(super) fn derivation(&self, math: Math, from: TypeId) -> Op {
        core(math, Kind::of(&self.unit.types, from))
    }

    pub(super) fn convert(&mut self, math: Math, value: Word, from: TypeId, to: TypeId) -> Word {
        use Kind::*;
        if self.ty(from) == self.ty(to) {
            return value;
        }
        let packs_doubles = self.unit.needs(Workaround::PackDoubles);
        let types = &mut self.unit.types;
        let [lane_from, lane_to] =
            [from, to].map(|it| types.coop_matrix(it).map_or(it, |it| it.element));
        let (before, after) = (types.bits(lane_from), types.bits(lane_to));
        if math == Math::Bitcast && packs_doubles && before != after {
            match (types[from], types[to]) {
                (_, Type::Float { bits: 64 }) => {
                    return self.extended(Glsl::PackDouble2x32 as u32, to, &[value]);
                }
                (Type::Float { bits: 64 }, _) => {
                    return self.extended(Glsl::UnpackDouble2x32 as u32, to, &[value]);
                }
                _ => {}
            }
        }
        let op = match (Kind::of(types, lane_from), Kind::of(types, lane_to)) {
            _ if math == Math::Bitcast => Op::Bitcast,
            (Float, Float) => Op::FConvert,
            (Float, Signed) => Op::ConvertFToS,
            (Float, _) => Op::ConvertFToU,
            (Signed, Float) => Op::ConvertSToF,
            (_, Float) => Op::ConvertUToF,
            _ if before == after => Op::Bitcast,
            (Unsigned, Unsigned) => Op::UConvert,
            // `OpUConvert` gives only unsigned types.
            (Unsigned, _) if after > before => {
                let element = types.int(after, false);
                let unsigned = types.with_element(to, element);
                let extended = self.compute(Op::UConvert, unsigned, &[value]);
                return self.convert(math, extended, unsigned, to);
            }
            _ => Op::SConvert,
        };
        self.compute(op, to, &[value])
    }
}

/// What the lanes of the first operand are.
#[derive(Clone, Copy, Debug)]
enum Kind {
    Bool,
    Unsigned,
    Signed,
    Float,
}

impl Kind {
    fn of(types: &Types, ty: TypeId) -> Self {
        match types[types.scalar(ty)] {
            Type::Int { signed: true, .. } => Self::Signed,
            Type::Int { .. } => Self::Unsigned,
            Type::Float { .. } => Self::Float,
            _ => Self::Bool,
        }
    }

    fn choose<T>(self, unsigned: T, signed: T, float: T) -> T {
        match self {
            Self::Bool | Self::Unsigned => unsigned,
            Self::Signed => signed,
            Self::Float => float,
        }
    }
}

fn core(math: Math, kind: Kind) -> Op {
    use Math::*;
    match (math, kind) {
        (Select, _) => Op::Select,
        (And, Kind::Bool) => Op::LogicalAnd,
        (Or, Kind::Bool) => Op::LogicalOr,
        (Not, Kind::Bool) => Op::LogicalNot,
        (Eq, Kind::Bool) => Op::LogicalEqual,
        (Ne | Xor, Kind::Bool) => Op::LogicalNotEqual,
        (And, _) => Op::BitwiseAnd,
        (Or, _) => Op::BitwiseOr,
        (Xor, _) => Op::BitwiseXor,
        (Not, _) => Op::Not,
        (ShlUnchecked, _) => Op::ShiftLeftLogical,
        (ShrUnchecked, Kind::Signed) => Op::ShiftRightArithmetic,
        (ShrUnchecked, _) => Op::ShiftRightLogical,
        (Add, _) => kind.choose(Op::IAdd, Op::IAdd, Op::FAdd),
        (Sub, _) => kind.choose(Op::ISub, Op::ISub, Op::FSub),
        (Mul, _) => kind.choose(Op::IMul, Op::IMul, Op::FMul),
        (Neg, _) => kind.choose(Op::SNegate, Op::SNegate, Op::FNegate),
        (DivUnchecked, _) | (Div, Kind::Float) => kind.choose(Op::UDiv, Op::SDiv, Op::FDiv),
        (RemUnchecked, _) | (Rem, Kind::Float) => kind.choose(Op::UMod, Op::SRem, Op::FRem),
        (Eq, _) => kind.choose(Op::IEqual, Op::IEqual, Op::FOrdEqual),
        (Ne, _) => kind.choose(Op::INotEqual, Op::INotEqual, Op::FUnordNotEqual),
        (Lt, _) => kind.choose(Op::ULessThan, Op::SLessThan, Op::FOrdLessThan),
        (Gt, _) => kind.choose(Op::UGreaterThan, Op::SGreaterThan, Op::FOrdGreaterThan),
        (Le, _) => kind.choose(
            Op::ULessThanEqual,
            Op::SLessThanEqual,
            Op::FOrdLessThanEqual,
        ),
        (Ge, _) => kind.choose(
            Op::UGreaterThanEqual,
            Op::SGreaterThanEqual,
            Op::FOrdGreaterThanEqual,
        ),
        (Dot, Kind::Float) => Op::Dot,
        (Transpose, _) => Op::Transpose,
        _ => unreachable!("{math:?} of {kind:?} should have been lowered"),
    }
}

/// The number of the operation in the API's extended set, if it is there.
fn extended(math: Math, kind: Kind, is_kernel: bool) -> Option<u32> {
    use Math::*;
    let kernel_only = |instruction: OpenCl| is_kernel.then_some(instruction as u32);
    let (glsl, opencl) = match (math, kind) {
        (AddSat, Kind::Signed) => return kernel_only(OpenCl::s_add_sat),
        (AddSat, _) => return kernel_only(OpenCl::u_add_sat),
        (SubSat, Kind::Signed) => return kernel_only(OpenCl::s_sub_sat),
        (SubSat, _) => return kernel_only(OpenCl::u_sub_sat),
        (MulHi, Kind::Signed) => return kernel_only(OpenCl::s_mul_hi),
        (MulHi, _) => return kernel_only(OpenCl::u_mul_hi),
        (Rotl, _) => return kernel_only(OpenCl::rotate),
        (Rem, Kind::Float) => return kernel_only(OpenCl::fmod),
        (Log10, _) => return kernel_only(OpenCl::log10),
        (Abs, Kind::Float) => (Glsl::FAbs, OpenCl::fabs),
        (Abs, _) => (Glsl::SAbs, OpenCl::s_abs),
        (Min, Kind::Float) => (Glsl::FMin, OpenCl::fmin),
        (Min, Kind::Signed) => (Glsl::SMin, OpenCl::s_min),
        (Min, _) => (Glsl::UMin, OpenCl::u_min),
        (Max, Kind::Float) => (Glsl::FMax, OpenCl::fmax),
        (Max, Kind::Signed) => (Glsl::SMax, OpenCl::s_max),
        (Max, _) => (Glsl::UMax, OpenCl::u_max),
        (Fma, _) => (Glsl::Fma, OpenCl::fma),
        (Mad, _) => (Glsl::Fma, OpenCl::mad),
        (Floor, _) => (Glsl::Floor, OpenCl::floor),
        (Ceil, _) => (Glsl::Ceil, OpenCl::ceil),
        (Trunc, _) => (Glsl::Trunc, OpenCl::trunc),
        (Round, _) => (Glsl::RoundEven, OpenCl::rint),
        (Sqrt, _) => (Glsl::Sqrt, OpenCl::sqrt),
        (Rsqrt, _) => (Glsl::InverseSqrt, OpenCl::rsqrt),
        (Sin, _) => (Glsl::Sin, OpenCl::sin),
        (Cos, _) => (Glsl::Cos, OpenCl::cos),
        (Tan, _) => (Glsl::Tan, OpenCl::tan),
        (Asin, _) => (Glsl::Asin, OpenCl::asin),
        (Acos, _) => (Glsl::Acos, OpenCl::acos),
        (Atan, _) => (Glsl::Atan, OpenCl::atan),
        (Atan2, _) => (Glsl::Atan2, OpenCl::atan2),
        (Sinh, _) => (Glsl::Sinh, OpenCl::sinh),
        (Cosh, _) => (Glsl::Cosh, OpenCl::cosh),
        (Tanh, _) => (Glsl::Tanh, OpenCl::tanh),
        (Exp, _) => (Glsl::Exp, OpenCl::exp),
        (Exp2, _) => (Glsl::Exp2, OpenCl::exp2),
        (Log, _) => (Glsl::Log, OpenCl::log),
        (Log2, _) => (Glsl::Log2, OpenCl::log2),
        (Pow, _) => (Glsl::Pow, OpenCl::pow),
        (Cross, _) => (Glsl::Cross, OpenCl::cross),
        _ => return None,
    };
    Some(if is_kernel {
        opencl as u32
    } else {
        glsl as u32
    })
}
