//! Decides who computes each function of floats: the library, which gives the same bits everywhere, or the
//! device. After this pass there is no `native_` operation, and what is left of `div`, `sin` and the like
//! means the device's own instruction.

#[cfg(test)]
mod tests;

use super::{halves, is_soft_double, link};
use crate::unit::{Builder, Unit};
use crate::{Feature, Workaround};
use spvc_ir::Math::{self, *};
use spvc_ir::rewrite::rewrite_instructions;
use spvc_ir::{Function, MathSet, Op, TypeId, Value};
use spvc_library::Routine;

#[rustfmt::skip]
const CONCERNED: MathSet = MathSet::of(&[Fma, Mad])
    .with_run(Div, ModUnchecked)
    .with_run(Sqrt, Remainder)
    .with_run(NativeDiv, NativePow);

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    let own_functions = unit.functions.len();
    let concerns = |function: &Function| function.math().intersects(CONCERNED);
    rewrite_instructions(unit, concerns, |b, step| match step.op {
        Op::Math(math) if CONCERNED.contains(math) && b.types.is_float(step.ty) => {
            let is_relaxed = b.relaxed && step.function.index() < own_functions;
            replace(b, checked(math), is_relaxed, step.ty, step.operands)
        }
        _ => step.copy(b),
    });
    unit.exact_functions = own_functions..unit.functions.len();
}

/// Floats have no edge case to leave unchecked.
fn checked(math: Math) -> Math {
    match math {
        DivUnchecked => Div,
        RemUnchecked => Rem,
        DivFloorUnchecked => DivFloor,
        ModUnchecked => Mod,
        _ => math,
    }
}

fn replace(
    b: &mut Builder<'_, '_>,
    asked: Math,
    is_relaxed: bool,
    ty: TypeId,
    operands: &[Value],
) -> Value {
    let (math, is_soft) = (asked.without_native(), is_soft_double(b, ty));
    let may_be_devices = math != asked || (is_relaxed && math.native().is_some());
    let name = match math {
        Fma | Mad if is_soft => "soft_fma",
        Fma if !has_fused_fma(b, ty) && b.types.bits(ty) == 16 => "fma_of_halves",
        Fma if !has_fused_fma(b, ty) => "accurate_fma",
        Fma | Mad => return b.push(Op::Math(math), ty, operands),
        _ if may_be_devices && device_has(b, math, ty) => {
            return b.push(Op::Math(math), ty, operands);
        }
        _ => Routine::defining(math)
            .expect("it is one of the concerned")
            .name(),
    };
    let mut routine = Routine::named(name).expect("the library has it");
    let is_half = b.types.bits(ty) == 16;
    if is_soft || has_fused_fma(b, if is_half { TypeId::F32 } else { ty }) {
        routine = routine.with_fma();
    }
    if !is_half {
        return link(b, routine, operands);
    }
    let singles: Vec<_> = operands.iter().map(|it| halves::widen(b, *it)).collect();
    let result = link(b, routine, &singles);
    halves::narrow(b, result)
}

/// GLSL.std.450 has no transcendental function of doubles.
fn device_has(unit: &Unit<'_>, math: Math, ty: TypeId) -> bool {
    let is_algebraic = matches!(math, Div | DivFloor | Rem | Mod | Sqrt | Rsqrt);
    unit.types.bits(ty) < 64 || (!is_soft_double(unit, ty) && (is_algebraic || unit.is_kernel()))
}

/// Whether the target's `fma` rounds once. OpenCL promises that, but Mesa's Clover, which reads
/// only SPIR-V 1.0, rounds an `f64` twice.
fn has_fused_fma(unit: &Unit<'_>, ty: TypeId) -> bool {
    let may_be_clover =
        unit.needs(Workaround::EmulateDoubleFma) && unit.target.spirv_version().minor == 0;
    let is_promised = unit.is_kernel() && !(may_be_clover && unit.types.bits(ty) == 64);
    (is_promised || unit.target.has(Feature::FusedMultiplyAdd))
        && unit.is_native(unit.types.scalar(ty))
}
