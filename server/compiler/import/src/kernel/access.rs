//! Loads and stores at an address, in the widest units that its alignment allows.

use super::Address;
use crate::importer::{Expression, Importer};
use crate::instruction::Id;
use crate::refusal::{Refusal, Result};
use rspirv::spirv::Op;
use spvc_ir::{Type, TypeId};

/// A longer copy is a loop.
const MAX_UNROLLED_UNITS: u64 = 16;

impl Importer<'_, '_> {
    /// A value of a SPIR-V type. `alignment` is what the module promises.
    pub(super) fn load_at(
        &mut self,
        address: &Address,
        ty: Id,
        alignment: u32,
    ) -> Result<Expression> {
        let value = self.stored_type(ty)?;
        if self.types.is_empty(value) {
            return Ok(Expression {
                text: format!("zero<{}>()", self.spell(value)),
                ty: value,
            });
        } else if self.types.is_scalar_or_vector(value) {
            return self.load_numbers(address, value, alignment);
        }
        let mut parts = Vec::new();
        for index in 0..self.types.part_count(value).unwrap_or(0) {
            let (part, offset) = self.part_at(ty, index)?;
            let mut part = self.load_at(
                &address.after(offset),
                part,
                aligned_after(alignment, offset),
            )?;
            part.text = self.bind(&part.text);
            parts.push(part);
        }
        Ok(self.make(value, &parts))
    }

    pub(crate) fn store_at(
        &mut self,
        pointer: Id,
        value: &Expression,
        alignment: Option<u32>,
    ) -> Result<()> {
        let (address, ty) = (self.address(pointer)?, self.source.pointee(pointer)?);
        self.store_parts(
            &address,
            ty,
            value,
            alignment.unwrap_or(self.layout(ty)?.alignment),
        )
    }

    pub(super) fn load_numbers(
        &mut self,
        address: &Address,
        ty: TypeId,
        alignment: u32,
    ) -> Result<Expression> {
        let (unit, units) = self.units(address, ty, alignment);
        let places = self.unit_places(address, unit, units);
        let loaded = self.in_each_root(address, Some(units), |importer, words| {
            let lanes: Vec<_> = places(words)
                .into_iter()
                .map(|text| Expression { text, ty: unit })
                .collect();
            match &lanes[..] {
                [only] => only.text.clone(),
                _ => importer.make(units, &lanes).text,
            }
        })?;
        let loaded = Expression {
            text: loaded,
            ty: units,
        };
        let whole = self.whole_bytes(ty);
        let whole = self.bitcast(&loaded, whole);
        Ok(self.cast(&whole, ty))
    }

    pub(super) fn store_numbers(
        &mut self,
        address: &Address,
        value: &Expression,
        alignment: u32,
    ) -> Result<()> {
        let ((unit, units), whole) = (
            self.units(address, value.ty, alignment),
            self.whole_bytes(value.ty),
        );
        let whole = self.cast(value, whole);
        let mut stored = self.bitcast(&whole, units);
        if units != unit || address.roots.len() > 1 {
            stored.text = self.bind(&stored.text);
        }
        let (places, lanes) = (self.unit_places(address, unit, units), self.lanes(&stored));
        self.kernel.written.extend(&address.roots);
        let last = self.in_each_root(address, None, |importer, words| {
            for (place, lane) in places(words).iter().zip(&lanes) {
                importer.line(format_args!("{place} = {}", lane.text));
            }
            String::new()
        });
        last.map(drop)
    }

    pub(super) fn copy(
        &mut self,
        to: &Address,
        from: &Address,
        bytes: (Option<u64>, &str),
        alignment: u32,
    ) -> Result<()> {
        let alignment = [to, from].map(|it| it.alignment().max(alignment.min(4)));
        let size = aligned_after(
            alignment[0].min(alignment[1]),
            bytes.0.map_or(1, |it| it as u32),
        );
        let unit = self.types.int(size as u16 * 8, false);
        let one = |importer: &mut Self, moved: &dyn Fn(&Address) -> Address| {
            let value = importer.load_numbers(&moved(from), unit, size)?;
            importer.store_numbers(&moved(to), &value, size)
        };
        if let Some(count) = bytes
            .0
            .map(|it| it / u64::from(size))
            .filter(|it| *it <= MAX_UNROLLED_UNITS)
        {
            return (0..count as u32).try_for_each(|index| one(self, &|it| it.after(index * size)));
        }
        let index = self.temporary("var", "u32(0)");
        self.open("loop");
        self.line(format_args!(
            "if ge({index}, shr(cast<u32>({}), {})) {{ break }}",
            bytes.1,
            size.ilog2()
        ));
        one(self, &|it| Address {
            terms: [&it.terms[..], &[(index.clone(), size)]].concat(),
            ..it.clone()
        })?;
        self.line(format_args!("{index} = add({index}, 1)"));
        self.close();
        Ok(())
    }

    /// An atomic on an integer, which `call` writes given its pointer.
    pub(crate) fn atomically(
        &mut self,
        pointer: Id,
        ty: TypeId,
        op: Op,
        call: impl Fn(&str) -> String,
    ) -> Result<String> {
        let (address, size) = (self.address(pointer)?, self.types.size(ty));
        if size != 4 {
            refuse!(
                "an atomic of {} bits cannot be retargeted from OpenCL",
                size * 8
            );
        } else if op != Op::AtomicLoad {
            self.kernel.written.extend(&address.roots);
        }
        let places = self.unit_places(&address, ty, ty);
        self.in_each_root(
            &address,
            (op != Op::AtomicStore).then_some(ty),
            |_, words| call(&format!("&{}", places(words)[0])),
        )
    }

    fn store_parts(
        &mut self,
        address: &Address,
        ty: Id,
        value: &Expression,
        alignment: u32,
    ) -> Result<()> {
        let stored = self.stored_type(ty)?;
        if self.types.is_empty(stored) {
            return Ok(());
        } else if self.types.is_scalar_or_vector(stored) {
            return self.store_numbers(address, value, alignment);
        }
        (0..self.types.part_count(stored).unwrap_or(0)).try_for_each(|index| {
            let ((ty, offset), part) = (self.part_at(ty, index)?, self.part(value, index)?);
            self.store_parts(
                &address.after(offset),
                ty,
                &part,
                aligned_after(alignment, offset),
            )
        })
    }

    fn stored_type(&mut self, ty: Id) -> Result<TypeId> {
        self.check_size()?;
        let value = self.value_type(ty)?;
        match self.types[value] {
            _ if self.source.definition(ty)?.op == Op::TypePointer => {
                refuse!("a pointer is kept in memory")
            }
            _ if self.types.is_reference(value) => {
                refuse!("an image or a sampler is kept in memory")
            }
            Type::Array { length, .. } if length > 4096 => Err(Refusal::over_limit(
                "an array that is moved as one value is too long",
                4096,
            )),
            _ => Ok(value),
        }
    }

    /// A type with lanes that fill their bytes.
    fn whole_bytes(&mut self, ty: TypeId) -> TypeId {
        let bits = self.types.size(self.types.scalar(ty)) as u16 * 8;
        if bits == self.types.bits(ty) {
            ty
        } else {
            self.integers_like(ty, bits, false)
        }
    }

    /// The integer in which a `ty` is accessed here, and as many of it as that takes.
    fn units(&mut self, address: &Address, ty: TypeId, alignment: u32) -> (TypeId, TypeId) {
        let bytes = self.types.size(ty);
        let size = aligned_after(address.alignment().max(alignment.min(4)), bytes);
        let unit = self.types.int(size as u16 * 8, false);
        (unit, self.types.vector((bytes / size) as u16, unit))
    }

    /// Gives, from the name of a root's words, the place of each unit.
    fn unit_places(
        &mut self,
        address: &Address,
        unit: TypeId,
        units: TypeId,
    ) -> impl Fn(&str) -> Vec<String> + use<> {
        let (count, mut first) = (
            self.types.lanes(units),
            address.index(self.types.size(unit)),
        );
        if count > 1 {
            first = self.bind(&first);
        }
        let unit = self.spell(unit);
        move |words| {
            let place = |index| match index {
                0 => format!("view<runtime_array<{unit}>>({words})[{first}]"),
                _ => format!("view<runtime_array<{unit}>>({words})[add({first}, {index})]"),
            };
            (0..count).map(place).collect()
        }
    }

    /// Has `access` write its statements for whichever root the address is in. What it gives is a
    /// value of type `result`, or else one more statement.
    fn in_each_root(
        &mut self,
        address: &Address,
        result: Option<TypeId>,
        access: impl Fn(&mut Self, &str) -> String,
    ) -> Result<String> {
        if let [root] = address.roots[..] {
            let words = self.words_of(root)?;
            return Ok(access(self, &words));
        }
        let undefined = result.map(|ty| format!("undefined<{}>()", self.spell(ty)));
        let variable = undefined.map(|it| self.temporary("var", &it));
        self.open(format_args!(
            "switch {}",
            address.tag.as_deref().unwrap_or("0")
        ));
        for &root in &address.roots {
            let (tag, words) = (self.tag(root), self.words_of(root)?);
            self.open(format_args!("case {tag}"));
            match (access(self, &words), &variable) {
                (text, Some(variable)) => self.line(format_args!("{variable} = {text}")),
                (text, None) if text.is_empty() => {}
                (text, None) => self.line(text),
            }
            self.close();
        }
        self.close();
        Ok(variable.unwrap_or_default())
    }
}

/// The alignment, up to a word, of what lies some multiple of `step` after an address with `alignment`.
fn aligned_after(alignment: u32, step: u32) -> u32 {
    1 << (alignment | step | 4).trailing_zeros()
}
