//! Takes out addresses: each access indexes an array of words.
//!
//! An address that is selected, passed, returned or kept in a variable becomes a `vec<2, u32>` of its
//! offset in bytes and its allocation's tag. Any other exists only while this pass runs.

use super::accesses::Access;
use super::offsets::ByteOffset;
use super::origins::Origins;
use super::{storage, usage};
use crate::Builder;
use foldhash::HashMap;
use smallvec::SmallVec;
use spvc_codegen::Target;
use spvc_import::{ImportedModule, Result};
use spvc_ir::rewrite::{Rewriter, Step, rewrite};
use spvc_ir::{Function, Imported, Op, Traits, Type, TypeId, Types, Value, formula};

pub(super) fn run(module: &mut ImportedModule, _: &Target) -> Result<()> {
    let origins = Origins::find(module)?;
    usage::record(module, &origins)?;
    storage::declare_all(module)?;
    let mut pass = ReplaceAddresses {
        origins: &origins,
        computed: HashMap::default(),
    };
    rewrite(module, &mut pass);
    Ok(())
}

/// The start of an allocation, as a value.
pub(super) fn start_of(b: &mut Builder, allocation: u32) -> Value {
    Address::start_of(allocation).pack(b)
}

#[derive(Clone)]
struct Address {
    base: Base,
    offset: ByteOffset,
}

#[derive(Clone, Copy)]
enum Base {
    Allocation(u32),
    /// The allocation is that of this packed address.
    SameAs(Value),
}

impl Address {
    fn start_of(allocation: u32) -> Self {
        Self {
            base: Base::Allocation(allocation),
            offset: ByteOffset::default(),
        }
    }

    fn tag(&self, b: &mut Builder) -> Value {
        match self.base {
            Base::Allocation(allocation) => {
                let tag = b.kernel.tag(allocation);
                b.word(tag)
            }
            Base::SameAs(packed) => b.extract(packed, 1),
        }
    }

    fn pack(&self, b: &mut Builder) -> Value {
        let lanes = [self.offset.in_units(b, 1), self.tag(b)];
        b.concatenate(&lanes)
    }
}

struct ReplaceAddresses<'o> {
    origins: &'o Origins,
    /// The addresses of the current function that have no packed value, by their old value.
    computed: HashMap<Value, Address>,
}

impl Rewriter<ImportedModule> for ReplaceAddresses<'_> {
    fn replaced(&self) -> Traits {
        Traits::ADDRESS
    }

    fn replace_type(&mut self, types: &mut Types, ty: TypeId) -> Option<TypeId> {
        (types[ty] == Type::Address).then(|| types.vector(2, TypeId::U32))
    }

    fn start(&mut self, _: &Function) {
        self.computed = HashMap::default();
    }

    fn instruction(&mut self, b: &mut Builder, step: &Step) -> Value {
        let address = match step.op {
            Op::Imported(Imported::Allocation(allocation)) => Address::start_of(allocation),
            Op::Imported(Imported::Offset(stride)) => {
                let mut address = self.address(b, step);
                address.offset.add(b, step.operands[1], stride);
                address
            }
            _ => return self.use_addresses(b, step),
        };
        self.computed
            .insert(Value::of_instruction(step.index), address);
        // A placeholder: every use finds the address in `computed`.
        b.zero(step.ty)
    }
}

impl ReplaceAddresses<'_> {
    fn use_addresses(&self, b: &mut Builder, step: &Step) -> Value {
        match step.op {
            Op::Imported(Imported::Load(it)) => {
                self.access(b, step).load(b, step.ty, it.alignment())
            }
            Op::Imported(Imported::Store(it)) => {
                self.access(b, step)
                    .store(b, step.operands[1], it.alignment())
            }
            Op::Atomic(op) => self
                .access(b, step)
                .atomic(b, op, step.ty, &step.operands[1..]),
            Op::Imported(Imported::AddressToInteger) => self.as_integer(b, step),
            _ => {
                let mut operands = SmallVec::<[Value; 4]>::from_slice(step.operands);
                for (position, operand) in operands.iter_mut().enumerate() {
                    if let Some(address) = self.computed.get(&step.old_operand(position)) {
                        *operand = address.pack(b);
                    }
                }
                b.push_exactly(step.op, step.ty, &operands)
            }
        }
    }

    /// The address that is an instruction's first operand.
    fn address(&self, b: &mut Builder, step: &Step) -> Address {
        let (old, packed) = (step.old_operand(0), step.operands[0]);
        if let Some(address) = self.computed.get(&old) {
            return address.clone();
        }
        let (origin, mut offset) = (self.origins.of(step.function, old), ByteOffset::default());
        if origin.may_have_moved() {
            let bytes = b.extract(packed, 0);
            offset.add(b, bytes, 1);
        }
        let base = (origin.certain_allocation()).map_or(Base::SameAs(packed), Base::Allocation);
        Address { base, offset }
    }

    fn access(&self, b: &mut Builder, step: &Step) -> Access<'_> {
        let address = self.address(b, step);
        Access {
            origin: self.origins.of(step.function, step.old_operand(0)),
            packed: match address.base {
                Base::SameAs(packed) => Some(packed),
                Base::Allocation(_) => None,
            },
            offset: address.offset,
        }
    }

    /// Allocations are placed far apart, so that differences, order, equality and alignment all come
    /// out right, even for an address just before one.
    fn as_integer(&self, b: &mut Builder, step: &Step) -> Value {
        let address = self.address(b, step);
        let (offset, tag) = (address.offset.in_units(b, 1), address.tag(b));
        let shift = if b.kernel.pointer_bytes == 8 { 40 } else { 26 };
        let wide = b.types.int(64, true);
        let offset = formula!(b, Cast(Cast(offset, { TypeId::I32 }), wide));
        formula!(
            b,
            Cast(Add(Shl(Cast(tag, wide), shift), offset), { step.ty })
        )
    }
}
