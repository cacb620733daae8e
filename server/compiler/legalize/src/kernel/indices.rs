//! Takes out addresses: each access indexes an array, and each image instruction names its image.
//!
//! An address that is selected, passed, returned or kept in a variable becomes a `vec<2, u32>` of its
//! offset in bytes and its allocation's tag. Any other exists only while this pass runs.

use super::accesses::Access;
use super::comparisons::Comparisons;
use super::offsets::ByteOffset;
use super::origins::{Allocations, Origin, Origins, Purpose};
use super::{images, integers, storage, usage};
use crate::Builder;
use foldhash::HashMap;
use smallvec::SmallVec;
use spvc_codegen::{Api, Target};
use spvc_import::{ImportedModule, Refusal, Result};
use spvc_ir::rewrite::{Rewriter, Step, rewrite};
use spvc_ir::{Function, Imported, Op, Traits, Type, TypeId, Types, Value, formula};

pub(super) fn run(module: &mut ImportedModule, target: &Target) -> Result<()> {
    let origins = Origins::find(module)?;
    usage::record(module, &origins)?;
    storage::declare_all(module, spvc_codegen::emulated(target))?;
    let mut pass = ReplaceAddresses {
        origins: &origins,
        comparisons: Comparisons::new(target.api() != Api::OpenCl),
        computed: HashMap::default(),
        refusal: None,
    };
    rewrite(module, &mut pass);
    pass.refusal.map_or(Ok(()), Err)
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
    comparisons: Comparisons,
    /// The addresses of the current function that have no packed value, by their old value.
    computed: HashMap<Value, Address>,
    refusal: Option<Refusal>,
}

impl Rewriter<ImportedModule> for ReplaceAddresses<'_> {
    fn replaced(&self) -> Traits {
        Traits::ADDRESS
    }

    fn replace_type(&mut self, types: &mut Types, ty: TypeId) -> Option<TypeId> {
        (types[ty] == Type::Address).then(|| types.vector(2, TypeId::U32))
    }

    fn start(&mut self, source: &Function) {
        self.computed = HashMap::default();
        self.comparisons.start(source);
    }

    fn instruction(&mut self, b: &mut Builder, step: &Step) -> Value {
        let address = match step.op {
            _ if self.refusal.is_some() => return b.word(0),
            Op::Imported(Imported::Allocation(allocation)) => Address::start_of(allocation),
            Op::Imported(Imported::Offset(stride)) => {
                let mut address = self.address(b, step, 0);
                address.offset.add(b, step.operands[1], stride);
                address
            }
            _ => {
                return self.use_addresses(b, step).unwrap_or_else(|refusal| {
                    self.refusal = Some(refusal.within(step.old().site));
                    b.word(0)
                });
            }
        };
        self.computed
            .insert(Value::of_instruction(step.index), address);
        // A placeholder: every use finds the address in `computed`.
        b.zero(step.ty)
    }
}

impl ReplaceAddresses<'_> {
    fn use_addresses(&mut self, b: &mut Builder, step: &Step) -> Result<Value> {
        Ok(match step.op {
            Op::Imported(Imported::Load(_)) => self.memory(b, step)?.load(b, step.ty)?,
            Op::Imported(Imported::Store(_)) => self.memory(b, step)?.store(b, step.operands[1])?,
            Op::Atomic(op) => self
                .memory(b, step)?
                .atomic(b, op, step.ty, &step.operands[1..])?,
            Op::Imported(Imported::Instruction(_)) => {
                let is_sampling = images::operation(b, step.op)
                    == Some(rspirv::spirv::Op::ImageSampleExplicitLod);
                let mut handle = |position, purpose| {
                    let allocations = self.origin(step, position).allocations_for(b, purpose)?;
                    Ok::<_, Refusal>(self.access(b, step, position, (allocations, 1)))
                };
                let image = handle(0, Purpose::Image)?;
                let sampler = is_sampling
                    .then(|| handle(1, Purpose::Sampler))
                    .transpose()?;
                images::build(b, step, &image, sampler.as_ref())?
            }
            Op::Imported(Imported::AddressToInteger) => {
                let address = self.address(b, step, 0);
                let parts = [address.offset.in_units(b, 1), address.tag(b)];
                self.comparisons.integer(
                    b,
                    step,
                    parts,
                    self.origins.of(step.function, step.old_operand(0)),
                )
            }
            Op::Math(_) if let Some(result) = self.comparisons.of_two(b, step) => result,
            Op::Imported(Imported::IntegerToAddress) => {
                let lanes = integers::to_address(b, step.operands[0]);
                b.concatenate(&lanes)
            }
            Op::Imported(Imported::IsIn(space)) => {
                let (tag, mut is_in) = (self.address(b, step, 0).tag(b), b.zero(TypeId::BOOL));
                for allocation in self.origin(step, 0).allocations() {
                    if b.kernel.allocations[allocation as usize].kind.space() == Some(space) {
                        let own = b.kernel.tag(allocation);
                        is_in = formula!(b, Or(is_in, Eq(tag, own)));
                    }
                }
                is_in
            }
            _ => {
                let mut operands = SmallVec::<[Value; 4]>::from_slice(step.operands);
                for (position, operand) in operands.iter_mut().enumerate() {
                    if let Some(address) = self.computed.get(&step.old_operand(position)) {
                        *operand = address.pack(b);
                    }
                }
                b.push_exactly(step.op, step.ty, &operands)
            }
        })
    }

    fn origin(&self, step: &Step, position: usize) -> &Origin {
        self.origins.of(step.function, step.old_operand(position))
    }

    /// The address that is one of an instruction's operands.
    fn address(&self, b: &mut Builder, step: &Step, position: usize) -> Address {
        if let Some(address) = self.computed.get(&step.old_operand(position)) {
            return address.clone();
        }
        let (origin, packed, mut offset) = (
            self.origin(step, position),
            step.operands[position],
            ByteOffset::default(),
        );
        if origin.may_have_moved() {
            let bytes = b.extract(packed, 0);
            offset.add(b, bytes, 1);
        }
        let base = (origin.certain_allocation()).map_or(Base::SameAs(packed), Base::Allocation);
        Address { base, offset }
    }

    fn memory(&self, b: &mut Builder, step: &Step) -> Result<Access> {
        let reach = usage::reach(b, step.op, self.origin(step, 0))?;
        Ok(self.access(b, step, 0, reach))
    }

    fn access(
        &self,
        b: &mut Builder,
        step: &Step,
        position: usize,
        (allocations, alignment): (Allocations, u32),
    ) -> Access {
        let Address { base, offset } = self.address(b, step, position);
        let packed = match base {
            Base::SameAs(packed) => Some(packed),
            Base::Allocation(_) => None,
        };
        Access {
            allocations,
            packed,
            offset,
            alignment,
        }
    }
}
