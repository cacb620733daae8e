//! Finds the addresses that are plainly so many bytes into one allocation.

use super::offsets::constant_index;
use crate::Builder;
use spvc_import::ImportedModule;
use spvc_import::kernel::AllocationKind;
use spvc_ir::{Function, Imported, Op, Type, TypeId, Value};

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub allocation: u32,
    pub offset: u32,
}

/// The place that each of a function's instructions gives.
#[derive(Default)]
pub(super) struct Places(Vec<Option<Place>>);

impl Places {
    pub(super) fn of(module: &ImportedModule, function: &Function) -> Self {
        let mut places = Self(Vec::with_capacity(function.instructions().len()));
        for it in function.instructions() {
            let place = match (it.op, function.operands(it)) {
                (Op::Imported(Imported::Allocation(allocation)), _) => Some(Place {
                    allocation,
                    offset: 0,
                }),
                (Op::Imported(Imported::Offset(stride)), &[base, index]) => places
                    .get(base)
                    .zip(constant_index(module, index))
                    .map(|(base, index)| Place {
                        offset: base.offset.wrapping_add(index.wrapping_mul(stride)),
                        ..base
                    }),
                _ => None,
            };
            places.0.push(place);
        }
        places
    }

    pub(super) fn get(&self, address: Value) -> Option<Place> {
        self.0[address.as_instruction()?]
    }
}

impl Place {
    pub(super) fn kind(self, module: &ImportedModule) -> &AllocationKind {
        &module.kernel.allocations[self.allocation as usize].kind
    }

    /// Where so many bytes from here end, if that is within the allocation.
    pub(super) fn end(self, module: &ImportedModule, bytes: u32) -> Option<u32> {
        let size = module.kernel.allocations[self.allocation as usize].size?;
        self.offset
            .checked_add(bytes)
            .filter(|it| *it <= size.default)
    }

    pub(super) fn build(self, b: &mut Builder) -> Value {
        let (ty, offset) = (b.types.intern(Type::Address), b.word(self.offset));
        let start = b.push_exactly(Op::Imported(Imported::Allocation(self.allocation)), ty, &[]);
        b.offset_address(start, offset, 1)
    }
}

/// How many bytes a load or a store of a scalar, a vector or an address moves.
pub(super) fn bytes_of(module: &ImportedModule, ty: TypeId) -> u32 {
    match module.types[ty] {
        Type::Address => module.kernel.pointer_bytes,
        _ => module.types.size(ty),
    }
}

/// Gives each instruction of the functions with addresses to `replace`, with the places of the old
/// function. It rebuilds only the functions that have an instruction for which `concerns` holds, and
/// says whether there were any.
pub(super) fn rewrite_places(
    module: &mut ImportedModule,
    concerns: impl Fn(&ImportedModule, &Places, &spvc_ir::Instruction, &[Value]) -> bool,
    mut replace: impl FnMut(&mut Builder, &Places, &spvc_ir::Instruction, [&[Value]; 2]) -> Value,
) -> bool {
    let mut has_changed = false;
    for index in 0..module.functions.len() {
        let function = &module.functions[index];
        if !super::has_addresses(function) {
            continue;
        }
        let places = Places::of(module, function);
        if function
            .instructions()
            .iter()
            .any(|it| concerns(module, &places, it, function.operands(it)))
        {
            has_changed = true;
            crate::rewrite::rebuild(module, index, |b, it, [old, new]| {
                match concerns(b, &places, it, old) {
                    true => replace(b, &places, it, [old, new]),
                    false => b.push(it.op, it.ty, new),
                }
            });
        }
    }
    has_changed
}
