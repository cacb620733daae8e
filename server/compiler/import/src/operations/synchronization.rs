//! Barriers and atomics.
//!
//! KIR's atomics are relaxed, so one that orders other accesses gets a memory barrier on the side
//! that it orders. The output has the API's default memory model, in which a barrier also makes
//! coherent memory available and visible.

use crate::importer::{Expression, Importer};
use crate::instruction::{Id, Instruction};
use crate::refusal::{Refusal, Result};
use rspirv::spirv::{MemorySemantics as Semantics, Op, Scope};

const ORDERS: Semantics = Semantics::ACQUIRE
    .union(Semantics::RELEASE)
    .union(Semantics::ACQUIRE_RELEASE)
    .union(Semantics::SEQUENTIALLY_CONSISTENT);
const BUFFERS: Semantics = Semantics::UNIFORM_MEMORY.union(Semantics::CROSS_WORKGROUP_MEMORY);

pub(super) fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad..=Op::AtomicXor).contains(&op)
        || matches!(
            op,
            Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT
        )
}

impl Importer<'_, '_> {
    pub(super) fn barrier(&mut self, it: &Instruction) -> Result<String> {
        if it.op == Op::MemoryBarrier {
            return self.fence(it.word(0)?, it.word(1)?);
        }
        let (waiting, scope, semantics) = (
            self.scope(it.word(0)?)?,
            self.scope(it.word(1)?)?,
            self.semantics(it.word(2)?)?,
        );
        let is_local = scope == Scope::Workgroup as u32 || semantics.is_empty();
        if !self.is_same_family && waiting == Scope::Workgroup as u32 && is_local {
            return Ok("barrier()".to_owned());
        }
        self.kernel.orders_buffers |= semantics.intersects(BUFFERS);
        Ok(format!(
            "spirv(\"OpControlBarrier\", {waiting}, {scope}, {:#x})",
            semantics.bits()
        ))
    }

    pub(super) fn atomic(&mut self, it: &Instruction) -> Result<()> {
        let (scope, semantics) = (it.word(1)?, it.word(2)?);
        let stated = Semantics::from_bits_retain(self.known_word(semantics)?);
        let is_ordering = |unless| stated.intersects(ORDERS) && stated & ORDERS != unless;
        let sides = [
            is_ordering(Semantics::ACQUIRE),
            is_ordering(Semantics::RELEASE),
        ];
        if sides[0] {
            let fence = self.fence(scope, semantics)?;
            self.line(fence);
        }
        let text = self.relaxed(it)?;
        self.define(it, text)?;
        if sides[1] {
            let fence = self.fence(scope, semantics)?;
            self.line(fence);
        }
        Ok(())
    }

    fn relaxed(&mut self, it: &Instruction) -> Result<String> {
        use Op::*;
        let (pointer, mut operands) = (it.word(0)?, it.from(3).to_vec());
        let (name, signed) = match it.op {
            AtomicLoad => ("load", None),
            AtomicStore => ("store", None),
            AtomicExchange => ("exchange", None),
            AtomicCompareExchange | AtomicCompareExchangeWeak => {
                operands = vec![it.word(5)?, it.word(4)?];
                ("compare_exchange", None)
            }
            AtomicIAdd | AtomicIIncrement => ("add", None),
            AtomicISub | AtomicIDecrement => ("sub", None),
            AtomicSMin | AtomicUMin => ("min", Some(it.op == AtomicSMin)),
            AtomicSMax | AtomicUMax => ("max", Some(it.op == AtomicSMax)),
            AtomicAnd => ("and", None),
            AtomicOr => ("or", None),
            AtomicXor => ("xor", None),
            _ => return self.passed_atomic(it),
        };
        let ty = self.value_type(self.source.pointee(pointer)?)?;
        let held = self.types.int(
            self.types.bits(ty).max(1),
            signed.unwrap_or(self.types.is_signed(ty)),
        );
        if !self.source.is_kernel && (held != ty || self.body.handles.contains_key(&pointer)) {
            return self.passed_atomic(it);
        }
        let mut rest = std::string::String::new();
        for operand in self.values(&operands)? {
            rest.extend([", ", &self.bitcast(&operand, held).text]);
        }
        if matches!(it.op, AtomicIIncrement | AtomicIDecrement) {
            rest.push_str(", 1");
        }
        let call = |pointer: &str| format!("atomic_{name}({pointer}{rest})");
        let text = match self.source.is_kernel {
            true => self.atomically(pointer, held, it.op, call)?,
            false => call(&self.pointer(pointer)?),
        };
        Ok(match it.op {
            AtomicStore => text,
            _ => self.bitcast(&Expression { text, ty: held }, ty).text,
        })
    }

    fn passed_atomic(&mut self, it: &Instruction) -> Result<String> {
        if self.source.is_kernel || !self.is_same_family {
            refuse!("`Op{:?}` on this type has no meaning in KIR", it.op);
        }
        let word = |text: String| Expression {
            text,
            ty: spvc_ir::TypeId::U32,
        };
        let head = [
            self.pointer(it.word(0)?)?,
            self.scope(it.word(1)?)?.to_string(),
            "0".to_owned(),
        ];
        let mut operands = [head.map(word).to_vec(), self.values(it.from(3))?].concat();
        // A comparison has a second order, for when it fails.
        if let (Op::AtomicCompareExchange, Some(order)) = (it.op, operands.get_mut(3)) {
            *order = word("0".to_owned());
        }
        let ty = if it.ty == 0 {
            spvc_ir::TypeId::VOID
        } else {
            self.value_type(it.ty)?
        };
        if !operands.iter().all(|it| self.is_native(it.ty)) || !self.is_native(ty) {
            refuse!(
                "`Op{:?}` works on a type that the target lacks, and atomics have no emulation",
                it.op
            );
        }
        Ok(self.named(&format!("Op{:?}", it.op), &operands, ty)?.text)
    }

    fn fence(&mut self, scope: Id, semantics: Id) -> Result<String> {
        let (scope, semantics) = (self.scope(scope)?, self.semantics(semantics)?);
        self.kernel.orders_buffers |= semantics.intersects(BUFFERS);
        Ok(match semantics.is_empty() {
            true => "// A barrier that orders nothing.".to_owned(),
            false => format!(
                "spirv(\"OpMemoryBarrier\", {scope}, {:#x})",
                semantics.bits()
            ),
        })
    }

    fn scope(&self, id: Id) -> Result<u32> {
        Ok(match Scope::from_u32(self.known_word(id)?) {
            Some(it @ (Scope::Workgroup | Scope::Subgroup)) => it,
            Some(Scope::Invocation) => Scope::Workgroup,
            _ => Scope::Device,
        } as u32)
    }

    /// In the target's terms; empty if it orders nothing.
    fn semantics(&self, id: Id) -> Result<Semantics> {
        let stated = Semantics::from_bits_retain(self.known_word(id)?);
        let (order, buffers) = match self.is_for_opencl() {
            true => (
                Semantics::SEQUENTIALLY_CONSISTENT,
                Semantics::CROSS_WORKGROUP_MEMORY,
            ),
            false => (Semantics::ACQUIRE_RELEASE, Semantics::UNIFORM_MEMORY),
        };
        let mut memory = stated & (Semantics::WORKGROUP_MEMORY | Semantics::IMAGE_MEMORY);
        memory.set(buffers, stated.intersects(BUFFERS));
        // OpenCL 1.2's fences state only what memory they are for.
        let orders = stated.intersects(ORDERS) || self.source.is_kernel;
        Ok(if orders && !memory.is_empty() {
            order | memory
        } else {
            Semantics::empty()
        })
    }

    fn known_word(&self, id: Id) -> Result<u32> {
        let unknown = || Refusal::new("a scope or a memory order is not a constant".to_owned());
        self.source
            .number(id)
            .map(|it| it as u32)
            .ok_or_else(unknown)
    }
}
