//! Turns a private allocation into KIR variables, if it is only ever loaded and stored at known places.
//!
//! The allocation is cut wherever an access starts or ends, and each piece gets a variable. So a struct
//! falls into its fields, and the members of a union are put together from the pieces that they share.

use super::places::{Places, bytes_of};
use super::{integers, units};
use crate::Builder;
use crate::rewrite::rebuild;
use spvc_import::ImportedModule;
use spvc_import::kernel::AllocationKind;
use spvc_ir::{Function, Imported, Op, Type, TypeId, Value};
use std::collections::BTreeMap;
use std::ops::Range;

/// An allocation of more pieces is better left as an array.
const MAX_PIECES: usize = 256;

/// The bytes that each access moves, and as what.
type Accesses = Vec<(Range<u32>, TypeId)>;

struct Piece {
    bytes: Range<u32>,
    variable: Value,
}

/// Says whether it promoted any.
pub(super) fn run(module: &mut ImportedModule) -> bool {
    let mut has_changed = false;
    for index in 0..module.functions.len() {
        let function = &module.functions[index];
        if !super::has_addresses(function) {
            continue;
        }
        let places = Places::of(module, function);
        let mut accesses = find_accesses(module, function, &places);
        if accesses.is_empty() {
            continue;
        }
        has_changed = true;
        let mut promoted = BTreeMap::new();
        rebuild(module, index, |b, it, [old, new]| {
            // They are declared at the start of the function, where all of it can see them.
            while let Some((allocation, accesses)) = (it.op != Op::Parameter)
                .then(|| accesses.pop_first())
                .flatten()
            {
                promoted.insert(allocation, declare(b, allocation, &accesses));
            }
            b.site = it.site;
            let place = old.first().and_then(|it| places.get(*it));
            match (
                it.op,
                place.and_then(|it| Some((it.offset, promoted.get(&it.allocation)?))),
            ) {
                (Op::Imported(Imported::Load(_)), Some((offset, pieces))) => {
                    load(b, pieces, offset, it.ty)
                }
                (Op::Imported(Imported::Store(_)), Some((offset, pieces))) => {
                    store(b, pieces, offset, new[1])
                }
                _ => b.push(it.op, it.ty, new),
            }
        });
    }
    has_changed
}

/// By allocation that can be promoted. No function recurses, so each has the allocation to itself.
fn find_accesses(
    module: &ImportedModule,
    function: &Function,
    places: &Places,
) -> BTreeMap<u32, Accesses> {
    let mut found = BTreeMap::<u32, Option<Accesses>>::new();
    for (index, it) in function.instructions().iter().enumerate() {
        let operands = function.operands(it);
        for (position, operand) in operands.iter().enumerate() {
            let is_private =
                |it: &super::places::Place| matches!(it.kind(module), AllocationKind::Private);
            let Some(place) = places.get(*operand).filter(is_private) else {
                continue;
            };
            let ty = match (it.op, position) {
                _ if places.get(Value::of_instruction(index)).is_some() => continue,
                (Op::Imported(Imported::Load(_)), 0) => Some(it.ty),
                (Op::Imported(Imported::Store(_)), 0) => {
                    Some(function.type_of(operands[1], &module.constants))
                }
                _ => None,
            };
            let access = ty
                .and_then(|ty| Some((place.offset..place.end(module, bytes_of(module, ty))?, ty)));
            match (
                found.entry(place.allocation).or_insert(Some(Vec::new())),
                access,
            ) {
                (Some(accesses), Some(access)) => accesses.push(access),
                (accesses, _) => *accesses = None,
            }
        }
    }
    let distinct = |(allocation, accesses): (u32, Option<Accesses>)| {
        let mut accesses = accesses?;
        // The sort is stable, so of those with the same bytes the first stays.
        accesses.sort_by_key(|it| (it.0.start, it.0.end));
        accesses.dedup_by(|later, first| later.0 == first.0);
        (accesses.len() <= MAX_PIECES).then_some((allocation, accesses))
    };
    found.into_iter().filter_map(distinct).collect()
}

fn declare(b: &mut Builder, allocation: u32, accesses: &Accesses) -> Vec<Piece> {
    b.site = b.kernel.allocations[allocation as usize].site;
    let mut cuts: Vec<_> = accesses
        .iter()
        .flat_map(|it| [it.0.start, it.0.end])
        .collect();
    cuts.sort_unstable();
    cuts.dedup();
    let piece = |ends: &[u32]| {
        let bytes = ends[0]..ends[1];
        let covering = accesses
            .iter()
            .filter(|it| it.0.start <= bytes.start && bytes.end <= it.0.end);
        let (whole, ty) = covering.min_by_key(|it| it.0.len())?;
        let ty = match *whole == bytes {
            true => *ty,
            false => lanes_for(b, &[*ty], bytes.len() as u32, bytes.len() as u32),
        };
        // Real kernels write out lanes that they never set, and those must be the same on every device.
        let zero = b.zero(ty);
        Some(Piece {
            bytes,
            variable: b.variable(zero),
        })
    };
    cuts.windows(2).filter_map(piece).collect()
}

/// A scalar or a vector of so many bytes, whose lanes divide `step`. They are the first type's lanes if
/// all the types have those.
fn lanes_for(b: &mut Builder, types: &[TypeId], bytes: u32, step: u32) -> TypeId {
    let lane = b.types.scalar(types[0]);
    let is_shared =
        types.iter().all(|it| b.types.scalar(*it) == lane) && units::fills_its_bytes(b, lane);
    let lane = match is_shared && step.is_multiple_of(b.types.size(lane)) {
        true => lane,
        false => b.types.int(8 << (step | 4).trailing_zeros(), false),
    };
    let count = bytes / b.types.size(lane);
    b.types.vector(count as u16, lane)
}

/// The pieces that a `ty` at this offset is made of, and a vector type that is too.
fn covered<'p>(
    b: &mut Builder,
    pieces: &'p [Piece],
    offset: u32,
    ty: TypeId,
) -> (&'p [Piece], TypeId) {
    let bytes = bytes_of(b, ty);
    let [first, end] =
        [offset, offset + bytes].map(|at| pieces.partition_point(|it| it.bytes.start < at));
    let pieces = &pieces[first..end];
    let types: Vec<_> = pieces.iter().map(|it| b.pointee(it.variable)).collect();
    let step = pieces
        .iter()
        .fold(0, |step, it| step | it.bytes.len() as u32);
    let whole = match types[..] {
        [only] => only,
        _ => lanes_for(b, &types, bytes, step),
    };
    (pieces, whole)
}

fn load(b: &mut Builder, pieces: &[Piece], offset: u32, ty: TypeId) -> Value {
    let (pieces, whole) = covered(b, pieces, offset, ty);
    let load_one = |it: &Piece| {
        let (value, lanes) = (b.load(it.variable), part_of(b, whole, it));
        reinterpret(b, value, lanes)
    };
    let parts: Vec<_> = pieces.iter().map(load_one).collect();
    let value = b.concatenate(&parts);
    reinterpret(b, value, ty)
}

fn store(b: &mut Builder, pieces: &[Piece], offset: u32, value: Value) -> Value {
    let (pieces, whole) = covered(b, pieces, offset, b.ty(value));
    let (value, mut first) = (reinterpret(b, value, whole), 0);
    for it in pieces {
        let lanes = part_of(b, whole, it);
        let end = first + u32::from(b.types.lanes(lanes));
        let part = b.slice(value, first..end);
        let part = reinterpret(b, part, b.pointee(it.variable));
        b.store(it.variable, part);
        first = end;
    }
    value
}

/// The type of the lanes of `whole` that a piece holds.
fn part_of(b: &mut Builder, whole: TypeId, piece: &Piece) -> TypeId {
    let lane = b.types.scalar(whole);
    let count = piece.bytes.len() as u32 / bytes_of(b, lane);
    b.types.vector(count as u16, lane)
}

/// The same bytes, as another type.
fn reinterpret(b: &mut Builder, value: Value, ty: TypeId) -> Value {
    let (from, integer) = (b.ty(value), integers::pointer_type(b));
    match (b.types[from], b.types[ty]) {
        _ if from == ty => value,
        (Type::Address, _) => {
            let number =
                b.push_exactly(Op::Imported(Imported::AddressToInteger), integer, &[value]);
            units::decode(b, number, ty)
        }
        (_, Type::Address) => {
            let number = reinterpret(b, value, integer);
            b.push_exactly(Op::Imported(Imported::IntegerToAddress), ty, &[number])
        }
        _ => {
            let stored = units::encode(b, value);
            units::decode(b, stored, ty)
        }
    }
}
