//! Finds the operations that a folding rule would get wrong, and veils the operands that it needs.
//!
//! Which operands will turn out constant is not known yet, so this goes by operations and types.

use rspirv::spirv::{Capability, GlslStd450Op, Op};
use spvc_frontend::words::string;

use super::{
    module::{Edit, Lane, Module},
    passes::Guard,
    veils,
};

/// The positions of the first operands, after the result's type and id.
const A: usize = 2;
const B: usize = 3;

pub(super) const OPERATIONS: Guard = Guard {
    may_apply: |_| true,
    apply: veil_operations,
};

/// For the selections that the optimizer itself makes out of branches.
pub(super) const NEW_SELECTIONS: Guard = Guard {
    may_apply: may_have_null_lanes,
    apply: veil_operations,
};

struct Hazards<'a> {
    module: &'a Module<'a>,
    glsl: Option<u32>,
    has_negation: bool,
    has_null_lanes: bool,
}

fn veil_operations<'a>(module: &'a Module<'a>) -> Edit<'a> {
    let mut imports = module.all(Op::ExtInstImport).map(|it| it.1);
    let hazards = Hazards {
        module,
        glsl: imports
            .find(|it| string(&it[1..]) == "GLSL.std.450")
            .map(|it| it[0]),
        has_negation: module.has(Op::SNegate),
        has_null_lanes: may_have_null_lanes(module),
    };
    let mut edit = module.edit();
    for (place, instruction) in module.instructions.iter().enumerate() {
        let found = (instruction.op()).and_then(|op| hazards.of(op, instruction.operands()));
        for operand in found.unwrap_or_default() {
            veils::draw(&mut edit, place, *operand);
        }
    }
    edit
}

impl Hazards<'_> {
    /// The positions of the operands to veil.
    fn of(&self, op: Op, operands: &[u32]) -> Option<&'static [usize]> {
        let module = self.module;
        let &[ty, _, a, ref rest @ ..] = operands else {
            return None;
        };
        let lane = || module.lane(ty);
        let only_if = |is_hazard: bool, veiled| is_hazard.then_some::<&[_]>(veiled);
        match (op, rest) {
            // Each lane is taken for a word of its own, and a narrow float keeps an integer's sign bits.
            (Op::Bitcast, _) => {
                let (from, to) = (module.lane_of(a)?, lane()?);
                let is_narrow_float = matches!(to, Lane::Float { bits: ..32 });
                only_if(from.bits() != to.bits() || is_narrow_float, &[A])
            }
            (Op::BitReverse, _) => only_if(lane()?.bits() != 32, &[A]),
            // A type that the module may only store can have no constants.
            (Op::UConvert | Op::SConvert | Op::FConvert, _) if self.is_only_stored(lane()?) => {
                Some(&[A])
            }
            // The sign is taken from the type, where it should come from the operation.
            (Op::SConvert | Op::ConvertSToF, _) => only_if(!self.is_signed(a), &[A]),
            (Op::ConvertUToF, _) => only_if(self.is_signed(a), &[A]),
            (Op::ConvertFToS, _) => only_if(!self.is_signed(operands[1]), &[A]),
            (Op::SDiv | Op::SRem | Op::SMod, &[b])
                if lane()?.bits() < 32 && !(self.is_signed(a) && self.is_signed(b)) =>
            {
                Some(&[A, B])
            }
            // A remainder of zero becomes the divisor, if that is negative.
            (Op::SMod, &[b]) => only_if(!all_lanes(module, b, &|it| it > 0), &[B]),
            // A negation is moved into a constant, also into the one that is its own negative.
            (Op::SDiv, &[b]) if self.has_negation => {
                let least = -1 << (lane()?.bits() - 1);
                let is_safe = |value| all_lanes(module, value, &|it| it != least);
                only_if(!is_safe(a) && !is_safe(b), &[A, B])
            }
            // A narrow float is negated as if it were an `f32`.
            (Op::FDiv, _) => only_if(lane()?.bits() < 32, &[A, B]),
            // A result that is too small or too large for an `f16` is not flushed or made infinite.
            (Op::QuantizeToF16, _) => Some(&[A]),
            // A matrix that is filled with its own first element is taken for a copy of it.
            (Op::CompositeConstruct, []) => {
                let kinds = [Op::TypeCooperativeMatrixKHR, Op::TypeCooperativeMatrixNV];
                let is_matrix = kinds.contains(&module.definition(ty)?.0);
                only_if(is_matrix && !module.is(a, Op::Constant), &[A])
            }
            // Only the low words of the selector and the cases are compared.
            (Op::Switch, _) => only_if(module.lane_of(operands[0])?.bits() > 32, &[0]),
            (Op::ExtInst, &[number, ..]) if Some(a) == self.glsl => {
                self.of_extended(GlslStd450Op::from_u32(number)?, operands)
            }
            // A null lane is skipped, and the other operand's lane is used in its place.
            _ if self.has_null_lanes && is_folded_by_lane(op) && module.is(ty, Op::TypeVector) => {
                let is_folded = [1, 32].contains(&module.lane_of(a)?.bits());
                // A constant stays in sight, for rules such as the one that removes `x | 0`.
                let is_b_better =
                    !rest.is_empty() && (op == Op::Select || module.is(a, Op::ConstantComposite));
                only_if(is_folded, if is_b_better { &[B] } else { &[A] })
            }
            _ => None,
        }
    }

    fn of_extended(&self, op: GlslStd450Op, operands: &[u32]) -> Option<&'static [usize]> {
        use GlslStd450Op::*;
        // The result, and then the arguments.
        let mut values = operands[1..2].iter().chain(&operands[4..]);
        match op {
            // A narrow weight is read as an `f64`.
            FMix if self.module.lane(operands[0])?.bits() < 32 => Some(&[6]),
            SMin | SMax | SClamp if values.any(|it| !self.is_signed(*it)) => Some(&[4]),
            UMin | UMax | UClamp if values.any(|it| self.is_signed(*it)) => Some(&[4]),
            _ => None,
        }
    }

    fn is_signed(&self, value: u32) -> bool {
        let lane = self.module.lane_of(value);
        matches!(lane, Some(Lane::Int { is_signed, .. }) if is_signed)
    }

    fn is_only_stored(&self, lane: Lane) -> bool {
        !self.module.declares(match lane {
            Lane::Int { bits: 8, .. } => Capability::Int8,
            Lane::Int { bits: 16, .. } => Capability::Int16,
            Lane::Float { bits: 16 } => Capability::Float16,
            _ => return false,
        })
    }
}

/// Whether the value is an integer constant, and each of its lanes, read as signed, passes the test.
fn all_lanes(module: &Module, value: u32, test: &dyn Fn(i128) -> bool) -> bool {
    match module.definition(value) {
        Some((Op::ConstantComposite, [_, _, lanes @ ..])) => {
            lanes.iter().all(|it| all_lanes(module, *it, test))
        }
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
fn may_have_null_lanes(module: &Module) -> bool {
    let may_be_one = |divisor| {
        let is_unknown = [Op::SpecConstant, Op::SpecConstantOp].map(|it| module.is(divisor, it));
        is_unknown == [false; 2] && !all_lanes(module, divisor, &|it| it != 1)
    };
    let mut remainders = module.all(Op::UMod).chain(module.all(Op::SMod));
    !crate::version().contains("v2025.3")
        || module.has(Op::ConstantNull)
        || remainders.any(|it| may_be_one(it.1[B]))
}
