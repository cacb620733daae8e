//! The product of a matrix in memory and one invocation's vector.

use super::Builder;
use super::access::Access;
use super::layout::Span;
use super::loops::{branch, each};
use super::plan::has_memory_model;
use super::scalars::{add_product, widened};
use crate::{Capability, Target, Workaround, Workarounds, emulated};
use spvc_ir::{Cooperative, Op, Space, Stage, Type, TypeId, Value};

/// The most multiplications that are written out.
const MOST_TERMS: u32 = 1024;

/// Every device with `SPV_NV_cooperative_vector` has vectors of this length.
const MOST_NATIVE_LANES: u16 = 128;

pub(super) fn product(
    b: &mut Builder,
    (target, workarounds): (&Target, Workarounds),
    access: &Access,
    vector: Value,
    ty: TypeId,
) -> Value {
    let is_safe = b.known(access.stride).is_some()
        || !workarounds.contains(Workaround::ConstantStrideForVectors);
    let is_native = match is_safe && has_instruction(b, target, access, [b.ty(vector), ty]) {
        true => access.is_aligned(b, 64, 16),
        false => b.constant(TypeId::BOOL, 0),
    };
    let result = b.undefined_variable(ty);
    branch(b, is_native, |b, is_native| {
        let value = if is_native {
            let zero = b.word(0);
            let [array, start, stride] = access.operands(b, [zero; 2], 16, emulated(target));
            b.push_exactly(
                Op::Cooperative(Cooperative::MatVec(access.order)),
                ty,
                &[array, start, stride, vector],
            )
        } else {
            row_by_row(b, access, vector, ty)
        };
        b.store(result, value);
    });
    b.load(result)
}

fn has_instruction(b: &Builder, target: &Target, access: &Access, vectors: [TypeId; 2]) -> bool {
    let types = &b.types;
    // These are the types that the extension requires.
    let has_types = matches!(
        vectors.map(|it| types[types.scalar(it)]),
        [Type::Float { bits: 16 }, Type::Float { bits: 16 }]
            | [
                Type::Int {
                    bits: 8,
                    signed: true
                },
                Type::Int {
                    bits: 32,
                    signed: true
                }
            ]
    );
    target.has(Capability::CooperativeVectorNV)
        && has_memory_model(target)
        && has_types
        && !types.traits(access.element).intersects(emulated(target))
        && vectors
            .iter()
            .all(|it| types.lanes(*it) <= MOST_NATIVE_LANES)
        && matches!(
            types.target_of(b.ty(access.array)),
            Some((Space::Global, _))
        )
        && b.entry_points.iter().all(|it| it.stage == Stage::Kernel)
}

fn row_by_row(b: &mut Builder, access: &Access, vector: Value, ty: TypeId) -> Value {
    let (rows, columns, element) = (
        u32::from(b.types.lanes(ty)),
        u32::from(b.lanes(vector)),
        b.types.scalar(ty),
    );
    let lanes: Vec<_> = (0..columns).map(|it| b.extract(vector, it)).collect();
    let lanes: Vec<_> = lanes
        .into_iter()
        .map(|it| widened(b, it, element))
        .collect();
    let array = b.types.array(rows, element);
    let sums = b.undefined_variable(array);
    let [zero, one, row_count, count] = [0, 1, rows, columns].map(|it| b.word(it));
    each(b, row_count, MOST_TERMS / columns, |b, row| {
        let spans = [
            Span {
                first: row,
                step: one,
                count: one,
            },
            Span {
                first: zero,
                step: one,
                count,
            },
        ];
        let mut sum = b.zero(b.ty(lanes[0]));
        for (factor, lane) in access.read_block(b, spans).into_iter().zip(&lanes) {
            let factor = widened(b, factor, element);
            sum = add_product(b, sum, factor, *lane);
        }
        let (slot, sum) = (b.element(sums, row), b.cast(sum, element));
        b.store(slot, sum);
    });
    let sums = b.load(sums);
    let sums: Vec<_> = (0..rows).map(|it| b.extract(sums, it)).collect();
    b.concatenate(&sums)
}
