//! Pointer arithmetic. An address stays a sum for as long as it can, so that its alignment is known
//! and an index in words needs no division.

use super::origins::{NULL, Node};
use crate::importer::Importer;
use crate::instruction::{Id, Instruction};
use crate::refusal::{Refusal, Result};
use rspirv::spirv::Op;
use spvc_ir::TypeId;

#[derive(Clone, Default)]
pub(crate) struct Address {
    /// With none, the pointer is null.
    pub(super) roots: Vec<Id>,
    /// What tells the root at run time, unless that is certain.
    pub(super) tag: Option<String>,
    /// Bytes, in two's complement like all of the sum.
    pub(super) constant: u32,
    /// Each `u32` index, and its stride.
    pub(super) terms: Vec<(String, u32)>,
}

impl Address {
    pub(super) fn start_of(root: Id) -> Self {
        Self {
            roots: vec![root],
            ..Self::default()
        }
    }

    pub(super) fn after(&self, bytes: u32) -> Self {
        Self {
            constant: self.constant.wrapping_add(bytes),
            ..self.clone()
        }
    }

    /// What the sum is known to be a multiple of, up to a word.
    pub(super) fn alignment(&self) -> u32 {
        let all = self
            .terms
            .iter()
            .fold(self.constant | 4, |all, term| all | term.1);
        1 << all.trailing_zeros()
    }

    /// The offset in units of `size` bytes, which it is a multiple of.
    pub(super) fn index(&self, size: u32) -> String {
        if self.alignment() < size {
            return format!("shr({}, {})", self.index(1), size.ilog2());
        }
        let scaled = |(index, stride): &(String, u32)| match stride / size {
            1 => index.clone(),
            factor => format!("mul({index}, {factor})"),
        };
        let constant = (self.constant as i32 / size as i32) as u32;
        let constant = (constant != 0 || self.terms.is_empty()).then(|| format!("u32({constant})"));
        let all = self.terms.iter().map(scaled).chain(constant);
        all.reduce(|sum, term| format!("add({sum}, {term})"))
            .unwrap_or_default()
    }
}

impl<'a> Importer<'_, 'a> {
    /// A variable of the module, or a constant that is a pointer. Any other is refused at its use.
    pub(crate) fn note_constant_address(&mut self, it: &Instruction<'a>) {
        let address = match it.op {
            Op::Variable => Ok(Some(Address::start_of(it.id))),
            Op::SpecConstantOp => it.unwrapped().and_then(|it| self.derived_address(&it)),
            _ => Ok(Some(Address::default())),
        };
        if let Ok(Some(address)) = address {
            self.kernel.constant_addresses.insert(it.id, address);
        }
    }

    pub(super) fn address(&mut self, pointer: Id) -> Result<Address> {
        match self
            .body
            .addresses
            .get(&pointer)
            .or(self.kernel.constant_addresses.get(&pointer))
        {
            Some(known) => Ok(known.clone()),
            None => self.unpacked(Node::Value(pointer), pointer),
        }
    }

    /// The address that the value `_ID` holds.
    pub(super) fn unpacked(&self, node: Node, id: Id) -> Result<Address> {
        let unknown = || {
            Refusal::new(
                "a pointer is used that is not known to point into an argument or a variable"
                    .to_owned(),
            )
        };
        let origin = self.kernel.origins.of(node).ok_or_else(unknown)?;
        Ok(Address {
            roots: origin
                .roots
                .iter()
                .copied()
                .filter(|it| *it != NULL)
                .collect(),
            tag: (origin.roots.len() > 1).then(|| format!("_{id}[1]")),
            constant: 0,
            terms: Vec::from_iter(origin.has_moved.then(|| (format!("_{id}[0]"), 1))),
        })
    }

    /// A pointer as a value.
    pub(crate) fn packed_address(&mut self, pointer: Id) -> Result<String> {
        match self
            .body
            .addresses
            .get(&pointer)
            .or(self.kernel.constant_addresses.get(&pointer))
            .cloned()
        {
            Some(address) => Ok(self.packed(&address)),
            None => Ok(format!("_{pointer}")),
        }
    }

    pub(super) fn packed(&mut self, address: &Address) -> String {
        let certain = address.roots.first().map_or(0, |root| self.tag(*root));
        let tag = address.tag.clone().unwrap_or_else(|| certain.to_string());
        format!("make<vec<2, u32>>({}, {tag})", address.index(1))
    }

    pub(super) fn tag(&mut self, root: Id) -> u32 {
        let next = self.kernel.tags.len() as u32 + 1;
        *self.kernel.tags.entry(root).or_insert(next)
    }

    /// `None` if the instruction does not just move or cast a pointer.
    pub(super) fn derived_address(&mut self, it: &Instruction) -> Result<Option<Address>> {
        let has_element = match it.op {
            Op::Bitcast | Op::CopyObject | Op::PtrCastToGeneric | Op::GenericCastToPtr
                if self.source.is_pointer(it.word(0)?) =>
            {
                return self.address(it.word(0)?).map(Some);
            }
            Op::AccessChain | Op::InBoundsAccessChain => false,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => true,
            _ => return Ok(None),
        };
        let (mut address, mut ty) = (
            self.address(it.word(0)?)?,
            self.source.pointee(it.word(0)?)?,
        );
        if has_element {
            address = self.indexed(address, it.word(1)?, self.layout(ty)?.size)?;
        }
        for &index in it.from(1 + usize::from(has_element)) {
            let is_struct = self.source.definition(ty)?.op == Op::TypeStruct;
            let (part, bytes) = self.part_at(
                ty,
                if is_struct {
                    self.source.number(index).unwrap_or(0) as u32
                } else {
                    1
                },
            )?;
            address = if is_struct {
                address.after(bytes)
            } else {
                self.indexed(address, index, bytes)?
            };
            ty = part;
        }
        Ok(Some(address))
    }

    pub(super) fn indexed(
        &mut self,
        mut address: Address,
        index: Id,
        stride: u32,
    ) -> Result<Address> {
        let value = self.value(index)?;
        let bits = self.types.bits(value.ty).clamp(1, 32);
        if let Some(number) = self.source.number(index) {
            let extended = (number as i32) << (32 - bits) >> (32 - bits);
            return Ok(address.after((extended as u32).wrapping_mul(stride)));
        }
        let value = self.with_sign(&value, bits < 32);
        address
            .terms
            .push((self.cast(&value, TypeId::U32).text, stride));
        Ok(address)
    }
}
