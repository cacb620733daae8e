//! How large a module will be, which decides how much optimizing it can afford.
//!
//! The limits are counts, so a module gets the same passes on a slow machine as on a fast one.

use foldhash::HashMap;
use rspirv::spirv::Op;
use spvc_spirv::scan;

#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub(super) blocks: u64,
    pub(super) instructions: u64,
}

impl Size {
    /// The size of the entry points, once every call is inlined.
    pub(super) fn inlined(words: &[u32]) -> Self {
        // The size of each function, and the functions that it calls.
        let mut functions = HashMap::default();
        let mut current: Option<&mut (Size, Vec<u32>)> = None;
        let mut entries = Vec::new();
        for it in scan(words) {
            match (it.op, current.as_deref_mut()) {
                (Op::EntryPoint, _) => entries.extend(it.operands.get(1)),
                (Op::Function, _) => current = Some(functions.entry(it.id).or_default()),
                (op, Some((size, callees))) => {
                    size.instructions += 1;
                    size.blocks += u64::from(op == Op::Label);
                    callees.extend(it.operands.first().filter(|_| op == Op::FunctionCall));
                }
                _ => {}
            }
        }
        entries.into_iter().fold(Self::default(), |sum, entry| {
            sum.plus(with_callees(entry, &mut functions))
        })
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            blocks: self.blocks.saturating_add(other.blocks),
            instructions: self.instructions.saturating_add(other.instructions),
        }
    }

    pub(super) fn times(self, count: u64) -> Self {
        Self {
            blocks: self.blocks.saturating_mul(count),
            instructions: self.instructions.saturating_mul(count),
        }
    }

    /// Several passes take time that grows as the square of the blocks.
    pub(super) fn can_be_optimized(self) -> bool {
        self.blocks <= 10_000 && self.instructions <= 500_000
    }

    /// The pass that shares values between blocks copies its table of them for each block.
    pub(super) fn can_share_values(self) -> bool {
        self.blocks.saturating_mul(self.instructions) <= 100_000_000
    }
}

/// Each function's callees are added to it once, and then forgotten.
fn with_callees(function: u32, functions: &mut HashMap<u32, (Size, Vec<u32>)>) -> Size {
    let (mut size, callees) = std::mem::take(functions.entry(function).or_default());
    for callee in callees {
        size = size.plus(with_callees(callee, functions));
    }
    functions.insert(function, (size, Vec::new()));
    size
}
