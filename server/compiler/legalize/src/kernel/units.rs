//! Chooses the type in which a value is moved to and from an array, here called its unit.

use crate::Builder;
use spvc_import::ImportedModule;
use spvc_ir::{Math, TypeId, Value};

/// No device moves more bytes at once.
const WIDEST: u32 = 16;

/// The largest scalar or vector that a `ty` with this alignment is a whole number of. It has the type's
/// own lanes where it can, but narrow lanes go together as words, which every device can store.
pub(super) fn natural(module: &mut ImportedModule, ty: TypeId, alignment: u32) -> TypeId {
    let (bytes, mut lane) = (module.types.size(ty), module.types.scalar(ty));
    let (lane_bytes, widest) = (
        module.types.size(lane),
        1 << (alignment | bytes | WIDEST).trailing_zeros(),
    );
    if module.types.lanes(ty) == 3
        && lane_bytes == 4
        && alignment >= WIDEST
        && fills_its_bytes(module, lane)
    {
        return ty;
    }
    let has_own_lanes = lane_bytes == widest || (4..=widest).contains(&lane_bytes);
    if !has_own_lanes || !fills_its_bytes(module, lane) {
        lane = module.types.int(widest.min(4) as u16 * 8, false);
    }
    let lanes = widest / module.types.size(lane);
    module.types.vector(lanes as u16, lane)
}

/// A unit that both of these are whole numbers of, if their lanes are equally wide. Of two integers it is
/// the signed one, which an atomic may need.
pub(super) fn common(module: &mut ImportedModule, a: TypeId, b: TypeId) -> TypeId {
    let types = &mut module.types;
    let [x, y] = [a, b].map(|it| types.scalar(it));
    let (bits, signed) = (types.bits(x), types.is_signed(x) || types.is_signed(y));
    let lane = if x == y { x } else { types.int(bits, signed) };
    let lanes = if types.lanes(a) == types.lanes(b) {
        types.lanes(a)
    } else {
        1
    };
    types.vector(lanes, lane)
}

/// Whether a scalar has a bit for each bit of its bytes, as a bool or a 24-bit integer does not.
pub(super) fn fills_its_bytes(module: &ImportedModule, lane: TypeId) -> bool {
    u32::from(module.types.bits(lane)) == module.types.size(lane) * 8
}

/// A value with lanes that fill their bytes.
pub(super) fn encode(b: &mut Builder, value: Value) -> Value {
    let ty = b.ty(value);
    let lane = stored_lane(b, ty);
    b.cast(value, lane)
}

/// The `ty` that has the bytes of a value whose lanes fill them.
pub(super) fn decode(b: &mut Builder, stored: Value, ty: TypeId) -> Value {
    let lane = stored_lane(b, ty);
    let whole = b.types.with_element(ty, lane);
    let stored = b.bitcast(stored, whole);
    if b.types.is_bool(ty) {
        let zero = b.zero(whole);
        return b.compare(Math::Ne, stored, zero);
    }
    b.cast(stored, b.types.scalar(ty))
}

fn stored_lane(module: &mut ImportedModule, ty: TypeId) -> TypeId {
    let lane = module.types.scalar(ty);
    let bits = module.types.size(lane) as u16 * 8;
    if fills_its_bytes(module, lane) {
        lane
    } else {
        module.types.int(bits, false)
    }
}
