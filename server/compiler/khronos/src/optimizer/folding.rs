//! Finds the operations that a folding rule would get wrong, and puts barriers on their operands.
//!
//! It is not known yet which operands will turn out constant, so this goes by operations and types.

use rspirv::spirv::{Capability, GlslStd450Op, Op};
use spvc_spirv::{Binary, Instruction, Number, NumberKind, Patch, declares, scan, text};

use super::{barriers, passes::Guard};

/// The positions of the first two operands.
const A: usize = 0;
const B: usize = 1;

pub(super) const OPERATIONS: Guard = Guard {
    may_apply: |_| true,
    apply,
};

/// For the selections that the optimizer itself makes out of branches.
pub(super) const NEW_SELECTIONS: Guard = Guard {
    may_apply: |words| may_have_null_lanes(&Binary::new(words)),
    apply,
};

struct Hazards<'a> {
    module: &'a Binary<'a>,
    glsl: Option<u32>,
    has_negation: bool,
    has_null_lanes: bool,
}

fn apply<'a>(module: &Binary<'a>) -> Patch<'a> {
    let mut imports = module.all(Op::ExtInstImport);
    let hazards = Hazards {
        module,
        glsl: (imports.find(|it| text(it.operands) == "GLSL.std.450")).map(|it| it.id),
        has_negation: module.all(Op::SNegate).next().is_some(),
        has_null_lanes: may_have_null_lanes(module),
    };
    let (mut patch, mut merge) = (Patch::new(module.words), None);
    for it in scan(module.words) {
        // Nothing may come between a switch and its merge instruction.
        let offset = merge.unwrap_or(it.offset);
        for operand in hazards.of(&it).unwrap_or_default() {
            barriers::insert(module, &mut patch, offset, &it, *operand);
        }
        merge = (it.op == Op::SelectionMerge).then_some(it.offset);
    }
    patch
}

impl Hazards<'_> {
    /// The positions of the operands that need a barrier.
    fn of(&self, it: &Instruction) -> Option<&'static [usize]> {
        let (module, op, ty) = (self.module, it.op, it.ty);
        let &[a, ref rest @ ..] = it.operands else {
            return None;
        };
        let lane = || module.number_type(ty);
        let only_if = |is_hazard: bool, hidden| is_hazard.then_some::<&[_]>(hidden);
        match (op, rest) {
            // Each lane is taken for a word of its own, and a narrow float keeps an integer's sign bits.
            (Op::Bitcast, _) => {
                let (from, to) = (module.number_type_of(a)?, lane()?);
                let is_narrow_float = to.kind == NumberKind::Float && to.bits < 32;
                only_if(from.bits != to.bits || is_narrow_float, &[A])
            }
            (Op::BitReverse, _) => only_if(lane()?.bits != 32, &[A]),
            // A type that the module may only store can have no constants.
            (Op::UConvert | Op::SConvert | Op::FConvert, _) if self.is_only_stored(lane()?) => {
                Some(&[A])
            }
            // The sign is taken from the type, where it should come from the operation.
            (Op::SConvert | Op::ConvertSToF, _) => only_if(!self.is_signed(a), &[A]),
            (Op::ConvertUToF, _) => only_if(self.is_signed(a), &[A]),
            (Op::ConvertFToS, _) => only_if(!self.is_signed(it.id), &[A]),
            (Op::SDiv | Op::SRem | Op::SMod, &[b])
                if lane()?.bits < 32 && !(self.is_signed(a) && self.is_signed(b)) =>
            {
                Some(&[A, B])
            }
            // A remainder of zero becomes the divisor, if that is negative.
            (Op::SMod, &[b]) => only_if(!all_lanes(module, b, &|it| it > 0), &[B]),
            // A negation is moved into a constant, also into the one that is its own negative.
            (Op::SDiv, &[b]) if self.has_negation => {
                let least = -1 << (lane()?.bits - 1);
                let is_safe = |value| all_lanes(module, value, &|it| it != least);
                only_if(!is_safe(a) && !is_safe(b), &[A, B])
            }
            // A narrow float is negated as if it were an `f32`.
            (Op::FDiv, _) => only_if(lane()?.bits < 32, &[A, B]),
            // A result that is too small or too large for an `f16` is not flushed or made infinite.
            (Op::QuantizeToF16, _) => Some(&[A]),
            // A matrix that is filled with its own first element is taken for a copy of it.
            (Op::CompositeConstruct, []) => {
                let kinds = [Op::TypeCooperativeMatrixKHR, Op::TypeCooperativeMatrixNV];
                let is_matrix = kinds.contains(&module.get(ty)?.op);
                only_if(is_matrix && !module.is(a, Op::Constant), &[A])
            }
            // Only the low words of the selector and the cases are compared.
            (Op::Switch, [_, _, ..]) => only_if(module.number_type_of(a)?.bits > 32, &[A]),
            (Op::ExtInst, &[number, ..]) if Some(a) == self.glsl => {
                self.of_extended(GlslStd450Op::from_u32(number)?, it)
            }
            // A null lane is skipped, and the other operand's lane is used in its place.
            _ if self.has_null_lanes && is_folded_by_lane(op) && module.is(ty, Op::TypeVector) => {
                let is_folded = [1, 32].contains(&module.number_type_of(a)?.bits);
                // A constant operand is left visible, for rules such as the one that removes `x | 0`.
                let is_b_better =
                    !rest.is_empty() && (op == Op::Select || module.is(a, Op::ConstantComposite));
                only_if(is_folded, if is_b_better { &[B] } else { &[A] })
            }
            _ => None,
        }
    }

    fn of_extended(&self, op: GlslStd450Op, call: &Instruction) -> Option<&'static [usize]> {
        use GlslStd450Op::*;
        // The result, and then the arguments.
        let mut values = [&call.id].into_iter().chain(call.from(2));
        match op {
            // A narrow weight is read as an `f64`.
            FMix if self.module.number_type(call.ty)?.bits < 32 => Some(&[4]),
            SMin | SMax | SClamp if values.any(|it| !self.is_signed(*it)) => Some(&[2]),
            UMin | UMax | UClamp if values.any(|it| self.is_signed(*it)) => Some(&[2]),
            _ => None,
        }
    }

    fn is_signed(&self, value: u32) -> bool {
        let ty = self.module.number_type_of(value);
        ty.is_some_and(|it| it.kind == NumberKind::Signed)
    }

    /// Whether the module may load and store numbers of this type, but not compute with them.
    fn is_only_stored(&self, ty: Number) -> bool {
        let capability = match (ty.is_integer(), ty.bits) {
            (true, 8) => Capability::Int8,
            (true, 16) => Capability::Int16,
            (false, 16) => Capability::Float16,
            _ => return false,
        };
        !declares(self.module.words, capability)
    }
}

/// Whether the value is an integer constant, and each of its lanes, read as signed, passes the test.
fn all_lanes(module: &Binary, value: u32, test: &dyn Fn(i128) -> bool) -> bool {
    match module.get(value).map(|it| (it.op, it.operands)) {
        Some((Op::ConstantComposite, lanes)) => lanes.iter().all(|it| all_lanes(module, *it, test)),
        _ => module.integer(value, true).is_some_and(test),
    }
}

/// The bit operations, comparisons of integers and logical operations.
fn is_folded_by_lane(op: Op) -> bool {
    let is_within = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
    is_within(Op::LogicalEqual, Op::SLessThanEqual) || is_within(Op::ShiftRightLogical, Op::Not)
}

/// Whether a constant vector can come to have an `OpConstantNull` for a lane. SPIRV-Tools 2025.3 makes
/// one for `x % 1`, and later versions also for `x - x` and more.
fn may_have_null_lanes(module: &Binary) -> bool {
    let may_be_one = |divisor| {
        let is_unknown = [Op::SpecConstant, Op::SpecConstantOp].map(|it| module.is(divisor, it));
        is_unknown == [false; 2] && !all_lanes(module, divisor, &|it| it != 1)
    };
    !crate::version().contains("v2025.3")
        || scan(module.words).any(|it| match (it.op, it.operands) {
            (Op::UMod | Op::SMod, &[_, divisor]) => may_be_one(divisor),
            (op, _) => op == Op::ConstantNull,
        })
}
