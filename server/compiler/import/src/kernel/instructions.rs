//! A kernel's instructions that make, compare or follow pointers.

use super::Address;
use super::origins::{Node, is_by_value};
use crate::decorations::decorate;
use crate::importer::{Expression, Importer};
use crate::instruction::{Id, Instruction};
use crate::operations::Rounding;
use crate::refusal::{Refusal, Result};
use crate::shader::Place;
use rspirv::spirv::{BuiltIn, Decoration, MemoryAccess, Op};
use spvc_ir::limits::MAX_LANES;

/// A longer sum is worked out once, and not at each use.
const MAX_TERMS: usize = 6;

impl<'a> Importer<'_, 'a> {
    /// Writes the instruction if it is one of these.
    pub(crate) fn kernel_memory(&mut self, it: &Instruction<'a>) -> Result<bool> {
        if let Some(address) = self.derived_address(it)? {
            if !self.source.is_pointer(it.id) {
                refuse!("`OpBitcast` of a pointer to a number cannot be retargeted");
            } else if address.terms.len() > MAX_TERMS {
                let packed = self.packed(&address);
                self.define(it, packed)?;
            } else {
                self.body.addresses.insert(it.id, address);
            }
            return Ok(true);
        }
        match it.op {
            Op::Variable => self.kernel_variable(it)?,
            Op::Load | Op::Store => self.load_or_store(it)?,
            Op::CopyMemory | Op::CopyMemorySized => self.copy_memory(it)?,
            Op::ConvertPtrToU | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                let text = self.pointers_as_numbers(it)?;
                self.define(it, text)?;
            }
            Op::ConvertUToPtr | Op::Bitcast if self.source.is_pointer(it.id) => {
                refuse!("a pointer is made from a number")
            }
            Op::ExtInst => match self.source.extended(it)? {
                ("prefetch", _) => {}
                (name, it) if name.starts_with("vload") => self.vector_load(name, &it)?,
                (name, it) if name.starts_with("vstore") => self.vector_store(name, &it)?,
                _ => return Ok(false),
            },
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The KIR type of a function's parameter.
    pub(crate) fn kernel_parameter(&mut self, it: &Instruction) -> Result<String> {
        let ty = self.value_type(it.ty)?;
        if self.types.is_reference(ty) {
            self.define(it, format!("_{}", it.id))?;
        } else if is_by_value(self.source, it.id) {
            let (copy, passed) = (
                Address::start_of(it.id),
                self.unpacked(Node::Held(it.id), it.id)?,
            );
            let layout = self.layout(self.source.pointee(it.id)?)?.clone();
            self.copy(
                &copy,
                &passed,
                (Some(layout.size.into()), &format!("u32({})", layout.size)),
                layout.alignment,
            )?;
            self.body.addresses.insert(it.id, copy);
        }
        Ok(self.spell(ty).to_string())
    }

    fn kernel_variable(&mut self, it: &Instruction) -> Result<()> {
        if !self.kernel.origins.plain_variables.contains(&it.id) {
            self.body.addresses.insert(it.id, Address::start_of(it.id));
            for initial in self.values(it.from(1))? {
                self.store_at(it.id, &initial, None)?;
            }
            return Ok(());
        }
        let ty = self.value_type(self.source.pointee(it.id)?)?;
        if self.types.is_reference(ty) {
            Ok(())
        } else {
            self.local_variable(it)
        }
    }

    fn load_or_store(&mut self, it: &Instruction<'a>) -> Result<()> {
        let (pointer, is_store) = (it.word(0)?, it.op == Op::Store);
        let pointee = self.source.pointee(pointer)?;
        if let Some(builtin) = self.source.decoration(pointer, None, Decoration::BuiltIn) {
            let place = self.builtin(pointer, builtin)?;
            self.body.places.insert(pointer, place);
        }
        if self.body.places.contains_key(&pointer) {
            return self.shader_memory(it).map(drop);
        } else if self.kernel.origins.plain_variables.contains(&pointer) {
            return self.move_handle(it, pointer);
        }
        let address = self.address(pointer)?;
        let alignment = self.promised_alignment(&address, it.from(1 + usize::from(is_store)));
        let alignment = alignment.unwrap_or(self.layout(pointee)?.alignment);
        if is_store {
            let value = self.value(it.word(1)?)?;
            return self.store_at(pointer, &value, Some(alignment));
        }
        let value = self.load_at(&address, pointee, alignment)?;
        self.define(it, value.text)
    }

    /// Unoptimized code keeps each image and sampler in a variable, which only ever holds that one.
    fn move_handle(&mut self, it: &Instruction, variable: Id) -> Result<()> {
        let held = self.body.handles.get(&variable).cloned();
        let (id, handle) = match (it.op, held) {
            (Op::Load, Some(handle)) => (it.id, handle),
            (Op::Store, None) => (variable, self.value(it.word(1)?)?),
            _ => refuse!("a variable holds more than one image or sampler"),
        };
        self.body.handles.insert(id, handle);
        Ok(())
    }

    /// On OpenCL it stays as it is, since there a grid may have an offset and a partial workgroup.
    fn builtin(&mut self, variable: Id, number: u32) -> Result<Place> {
        let ty = self.value_type(self.source.pointee(variable)?)?;
        if self.is_same_family && self.is_native(ty) {
            let name = format!("_builtin{variable}");
            if self.is_new(&name) {
                let decorations = decorate("", Decoration::BuiltIn, &[number])
                    + &decorate("", Decoration::Constant, &[]);
                let line = format!(
                    "{decorations}@storage(input) var {name}: {}",
                    self.spell(ty)
                );
                self.declare(&line);
            }
            return Ok(Place::plain(name, ty));
        }
        match BuiltIn::from_u32(number).map(|builtin| (builtin, self.grid_builtin(builtin, ty))) {
            Some((_, Some(text))) => Ok(Place::plain(text, ty)),
            other => refuse!(
                "the built-in {} cannot be retargeted",
                other.map_or(number.to_string(), |it| format!("{:?}", it.0))
            ),
        }
    }

    fn promised_alignment(&mut self, address: &Address, operands: &[u32]) -> Option<u32> {
        let access = MemoryAccess::from_bits_retain(*operands.first()?);
        if access.contains(MemoryAccess::VOLATILE) {
            self.kernel.volatile.extend(&address.roots);
        }
        operands
            .get(1)
            .copied()
            .filter(|it| access.contains(MemoryAccess::ALIGNED) && it.is_power_of_two())
    }

    fn copy_memory(&mut self, it: &Instruction) -> Result<()> {
        let (to, from) = (self.address(it.word(0)?)?, self.address(it.word(1)?)?);
        let (known, text, operands) = match it.op {
            Op::CopyMemorySized => (
                self.source.number(it.word(2)?),
                self.value(it.word(2)?)?.text,
                it.from(3),
            ),
            _ => {
                let size = self.layout(self.source.pointee(it.word(0)?)?)?.size;
                (Some(size.into()), format!("u32({size})"), it.from(2))
            }
        };
        // A second list of memory operands is for the source alone.
        let stated = self.promised_alignment(&to, operands).unwrap_or(1);
        let rest = operands.get(
            1 + usize::from(
                operands
                    .first()
                    .is_some_and(|it| it & MemoryAccess::ALIGNED.bits() != 0),
            )..,
        );
        let for_source = rest.filter(|it| !it.is_empty()).unwrap_or(operands);
        let alignment = stated.min(self.promised_alignment(&from, for_source).unwrap_or(1));
        self.copy(&to, &from, (known, &text), alignment)
    }

    /// Roots are far apart, so differences, order, equality and alignment all come out right, just
    /// before a root too.
    fn pointers_as_numbers(&mut self, it: &Instruction) -> Result<String> {
        let ty = self.value_type(it.ty)?;
        let (spelled, shift) = (
            self.spell(ty),
            if self.source.pointer_bytes == 8 {
                40
            } else {
                26
            },
        );
        let mut numbers = Vec::new();
        for pointer in self.values(it.operands)? {
            let pointer = self.bind(&pointer.text);
            numbers.push(format!(
                "add(shl(cast<i64>({pointer}[1]), {shift}), cast<i64>(cast<i32>({pointer}[0])))"
            ));
        }
        let numbers = numbers.join(", ");
        Ok(match it.op {
            Op::PtrEqual => format!("eq({numbers})"),
            Op::PtrNotEqual => format!("ne({numbers})"),
            Op::PtrDiff => format!(
                "cast<{spelled}>(div(sub({numbers}), {}))",
                self.layout(self.source.pointee(it.word(0)?)?)?.size
            ),
            _ => format!("cast<{spelled}>({numbers})"),
        })
    }

    fn vector_load(&mut self, name: &str, it: &Instruction) -> Result<()> {
        let ty = self.value_type(it.ty)?;
        let (address, stored, alignment) = self.vector_place(name, ty, it.word(0)?, it.word(1)?)?;
        let loaded = self.load_numbers(&address, stored, alignment)?;
        let Expression { text, .. } = self.cast(&loaded, ty);
        self.define(it, text)
    }

    fn vector_store(&mut self, name: &str, it: &Instruction) -> Result<()> {
        let value = self.value(it.word(0)?)?;
        let (address, ty, alignment) =
            self.vector_place(name, value.ty, it.word(1)?, it.word(2)?)?;
        let text = self.rounded(&value, ty, it.word(3).ok().and_then(Rounding::from_u32))?;
        self.store_numbers(&address, &Expression { text, ty }, alignment)
    }

    /// Where a `vload` or `vstore` of a `ty` is, what is there, and its alignment.
    fn vector_place(
        &mut self,
        name: &str,
        ty: spvc_ir::TypeId,
        index: Id,
        pointer: Id,
    ) -> Result<(Address, spvc_ir::TypeId, u32)> {
        let (element, lanes) = (
            self.value_type(self.source.pointee(pointer)?)?,
            self.types.lanes(ty),
        );
        if self.types.bits(element) == 0 || self.types.lanes(element) > 1 || lanes > MAX_LANES / 16
        {
            return Err(Refusal::malformed(
                "a vector is moved through a pointer that is not to a number",
            ));
        }
        let (size, is_aligned) = (self.types.size(element), name.contains("a_half"));
        let stride = size
            * u32::from(if is_aligned {
                lanes.next_power_of_two()
            } else {
                lanes
            });
        let start = self.address(pointer)?;
        let address = self.indexed(start, index, stride)?;
        Ok((
            address,
            self.types.vector(lanes, element),
            if is_aligned { stride } else { size },
        ))
    }
}
