//! A matrix in memory, as the device's own instructions take it. They need its lines to be aligned.

use super::Builder;
use super::access::Access;
use spvc_ir::{Math, Op, Space, Traits, TypeId, Value, formula};

impl Access {
    /// Whether the first line starts at a multiple of `first` bytes, and the rest follow at multiples of
    /// `step`. It is a constant where that can be told when compiling.
    pub(super) fn is_aligned(&self, b: &mut Builder, first: u32, step: u32) -> Value {
        let Some(mut terms) = terms_of_offset(b, self.array) else {
            return b.constant(TypeId::BOOL, 0);
        };
        let [unit, element] = [self.unit, self.element].map(|it| b.types.size(it));
        terms.push((self.start, unit));
        if let Some(window) = self.window {
            let minor = self.minor_axis();
            let lines = formula!(b, Mul({ window.origin[1 - minor] }, { self.stride }));
            terms.extend([(window.origin[minor], element), (lines, unit)]);
        }
        let all = terms
            .into_iter()
            .map(|it| (it, first))
            .chain([((self.stride, unit), step)]);
        let mut rest = b.word(0);
        for ((index, bytes), alignment) in all {
            if low_zeros(b, index, 8) + bytes.trailing_zeros() < alignment.ilog2() {
                rest = formula!(b, Or(rest, And(Mul(index, bytes), { alignment - 1 })));
            }
        }
        formula!(b, Eq(rest, 0))
    }

    /// The array, start and stride for the block at `at`, whose lines are known to have this alignment.
    /// The array is viewed as words if the target has no pointer to a unit, or the block may start inside one.
    pub(super) fn operands(
        &self,
        b: &mut Builder,
        at: [Value; 2],
        alignment: u32,
        emulated: Traits,
    ) -> [Value; 3] {
        let [unit, element] = [self.unit, self.element].map(|it| b.types.size(it));
        let is_native =
            b.types.lanes(self.unit) <= 4 && !b.types.traits(self.unit).intersects(emulated);
        let (array, size) = match unit.min(alignment).max(4) {
            _ if is_native && unit <= alignment => (self.array, unit),
            size => {
                let words = b.types.vector(size as u16 / 4, TypeId::U32);
                (self.viewed_as(b, words), size)
            }
        };
        let (line, along) = self.locate(b, at);
        let [line, along, stride] =
            [(line, unit), (along, element), (self.stride, unit)].map(|(count, bytes)| {
                match bytes < size {
                    true => formula!(b, Shr(count, { (size / bytes).ilog2() })),
                    false => formula!(b, Mul(count, { bytes / size })),
                }
            });
        [array, formula!(b, Add(line, along)), stride]
    }
}

/// The distance from an aligned address to what a pointer points to, as indices and their strides.
/// `None` for a function's parameter.
fn terms_of_offset(b: &mut Builder, mut pointer: Value) -> Option<Vec<(Value, u32)>> {
    if let Some((Space::Physical, _)) = b.types.target_of(b.ty(pointer)) {
        let long = b.types.int(64, false);
        let address = b.push_exactly(Op::ConvertPointer, long, &[pointer]);
        return Some(vec![(b.cast(address, TypeId::U32), 1)]);
    }
    let mut terms = Vec::new();
    loop {
        let (op, operands) = b.definition(pointer)?;
        let (outer, index) = (operands.first().copied(), operands.get(1).copied());
        match op {
            Op::Contents | Op::Global(_) => return Some(terms),
            Op::Field(field) => {
                let offset = b.types.part(b.pointee(outer?), field).offset;
                terms.push((b.word(offset), 1));
            }
            Op::Element => terms.push((index?, b.types.element(b.pointee(outer?))?.1)),
            Op::ConvertPointer | Op::View => {}
            _ => return None,
        }
        pointer = outer?;
    }
}

/// How many of an integer's lowest bits are sure to be zero.
fn low_zeros(b: &Builder, value: Value, depth: u8) -> u32 {
    if let Some(known) = b.known(value) {
        return known.trailing_zeros().min(32);
    }
    let Some((Op::Math(math), operands)) = b.definition(value).filter(|_| depth > 0) else {
        return 0;
    };
    let of = |position: usize| low_zeros(b, operands[position], depth - 1);
    match math {
        Math::Add | Math::Sub | Math::Or => of(0).min(of(1)),
        Math::Mul => (of(0) + of(1)).min(32),
        Math::And => of(0).max(of(1)),
        Math::ShlUnchecked => (of(0) + b.known(operands[1]).unwrap_or(0).min(32) as u32).min(32),
        Math::Cast if b.types.is_int(b.ty(operands[0])) => of(0),
        _ => 0,
    }
}
