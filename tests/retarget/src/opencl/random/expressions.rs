//! Writes expressions, none of which has a side effect. `depth` limits their nesting.

use std::rc::Rc;

use super::{
    Generator,
    types::{Int, Kind, Pointer, Type},
};

impl Generator {
    /// An expression of type `uint`.
    pub(super) fn word(&mut self, depth: usize) -> String {
        if self.at_program_scope || self.chance(10) {
            return self.literal();
        }
        if depth == 0 || self.chance(50) {
            return self.load(depth);
        }
        let (left, right) = (self.word(depth - 1), self.word(depth - 1));
        match self.rng.u32(..12) {
            0 => format!("({} ? {left} : {right})", self.condition(depth - 1)),
            1 => format!("({left} {} ({right} | 1))", self.pick(&["/", "%"])),
            2 => format!("({left} {} ({right} & 15))", self.pick(&["<<", ">>"])),
            3 => format!("({left} + (uint){})", self.condition(depth - 1)),
            _ => format!(
                "({left} {} {right})",
                self.pick(&["+", "+", "-", "*", "^", "^", "|"])
            ),
        }
    }

    fn literal(&mut self) -> String {
        let limit = self.pick(&[8, 256, u32::MAX]);
        format!("{}u", self.rng.u32(..limit))
    }

    fn load(&mut self, depth: usize) -> String {
        let Some(place) = self.find(|it| matches!(it.ty, Type::Int(_))) else {
            return self.literal();
        };
        let text = self.render(&place.text, depth);
        match place.ty {
            Type::Int(Int {
                bytes: 4,
                signed: false,
            }) => text,
            Type::Int(Int { bytes: 8, .. }) if self.chance(50) => {
                format!("(uint)((ulong){text} >> {})", self.rng.u32(1..=32))
            }
            _ => format!("(uint){text}"),
        }
    }

    pub(super) fn condition(&mut self, depth: usize) -> String {
        let special = match self.rng.u32(..10) {
            0 => self.equality(depth),
            1 => self.ordering(depth),
            2 if depth > 0 => {
                let (left, right) = (self.condition(depth - 1), self.condition(depth - 1));
                Some(format!("({left} {} {right})", self.pick(&["&&", "||"])))
            }
            3 => Some(format!(
                "(as_int({}) < as_int({}))",
                self.load(depth),
                self.word(0)
            )),
            4 => Some(format!("({} < {})", self.load(depth), self.load(0))),
            _ => None,
        };
        special.unwrap_or_else(|| {
            let (word, mask) = (self.load(depth), self.pick(&[1, 2, 3, 4, 6]));
            format!("(({word} & {mask}) {} 0)", self.pick(&["!=", "!=", "=="]))
        })
    }

    /// No pointer in scope is past the end of an object, where it might equal another's start.
    fn equality(&mut self, depth: usize) -> Option<String> {
        let place = self.find(|it| matches!(it.ty, Type::Pointer(_)))?;
        let (left, right) = (
            self.render(&place.text, depth),
            self.value(&place.ty, depth)?,
        );
        Some(format!("({left} {} {right})", self.pick(&["==", "!="])))
    }

    fn ordering(&mut self, depth: usize) -> Option<String> {
        let (base, indices) = self
            .find(|it| it.addressable && it.row_length() > 1)?
            .base();
        let base = self.render(&base, 0);
        let (left, right) = (
            self.index(indices.clone(), depth),
            self.index(indices, depth),
        );
        let operator = self.pick(&["<", "<=", ">", ">="]);
        Some(format!("({base} + {left} {operator} &{base}[{right}])"))
    }

    pub(super) fn int(&mut self, int: Int, depth: usize) -> String {
        if self.at_program_scope {
            return self.rng.u64(..1 << (int.bytes * 8 - 1)).to_string();
        }
        let word = self.word(depth);
        let unsigned = match int.bytes {
            4 => word,
            8 => format!("((ulong){word} * 0x9e3779b97f4a7c15UL)"),
            bytes => format!("({}){word}", Int::unsigned(bytes).name()),
        };
        if int.signed {
            format!("as_{}({unsigned})", int.name())
        } else {
            unsigned
        }
    }

    /// Fails for an array, and if nothing in scope suits a pointer that is needed.
    pub(super) fn value(&mut self, ty: &Type, depth: usize) -> Option<String> {
        let computed = !self.at_program_scope;
        match ty {
            Type::Int(int) => return Some(self.int(*int, depth)),
            Type::Array(..) => return None,
            _ => {}
        }
        if computed && depth > 0 && self.chance(30) {
            let left = self.value(ty, depth - 1)?;
            let right = self.value_other_than(&left, ty, depth - 1)?;
            return Some(match ty {
                Type::Vector(int, _) if !int.signed => {
                    format!("({left} {} {right})", self.pick(&["+", "-", "^"]))
                }
                _ => format!("({} ? {left} : {right})", self.condition(depth - 1)),
            });
        }
        let copy_percent = if matches!(ty, Type::Pointer(_)) {
            30
        } else {
            80
        };
        if computed
            && self.chance(copy_percent)
            && let Some(place) = self.find(|it| it.ty == *ty)
        {
            return Some(self.render(&place.text, depth));
        }
        match ty {
            Type::Pointer(pointer) => self.address(pointer, depth),
            Type::Vector(int, lanes) => Some(self.vector(*int, *lanes, depth)),
            _ => Some(format!("(({}){})", ty.name(), self.initializer(ty, 0)?)),
        }
    }

    /// Settles for `other` if there seems to be nothing else.
    pub(super) fn value_other_than(
        &mut self,
        other: &str,
        ty: &Type,
        depth: usize,
    ) -> Option<String> {
        (0..4)
            .find_map(|_| self.value(ty, depth).filter(|it| it != other))
            .or_else(|| self.value(ty, depth))
    }

    fn vector(&mut self, int: Int, lanes: usize, depth: usize) -> String {
        if !self.at_program_scope
            && self.chance(40)
            && let Some(place) = self.find(|it| matches!(it.ty, Type::Vector(of, _) if of == int))
            && let Type::Vector(_, available) = place.ty
        {
            let swizzle = format!("{}.s{}", place.text, format!("@{available}@").repeat(lanes));
            return self.render(&swizzle, depth);
        }
        let count = if self.chance(25) { 1 } else { lanes };
        let parts: Vec<_> = (0..count).map(|_| self.int(int, 0)).collect();
        format!("(({}{lanes})({}))", int.name(), parts.join(", "))
    }

    fn address(&mut self, pointer: &Rc<Pointer>, depth: usize) -> Option<String> {
        let name = Type::Pointer(pointer.clone()).name();
        if pointer.nullable && self.chance(30) {
            return Some(format!("({name})0"));
        }
        let place = self.find(|it| {
            it.addressable
                && it.ty == pointer.target
                && it.space.converts_to(pointer.space)
                && it.row_length() >= pointer.reach.len()
        })?;
        let (base, indices) = place.base();
        let base = self.render(&base, depth);
        let offsets = indices.start - pointer.reach.start..indices.end - pointer.reach.end + 1;
        let offset = self.index(offsets, depth);
        let address = if self.features.round_trips && !self.at_program_scope && self.chance(25) {
            let name = Type::pointer(place.space, place.ty.clone(), 0..1).name();
            format!(
                "({name})((uintptr_t){base} + {offset} * sizeof({}))",
                place.ty.name()
            )
        } else if self.chance(40) {
            format!("&{base}[{offset}]")
        } else if let Some(distance) = offset.strip_prefix('-') {
            format!("({base} - {distance})")
        } else {
            format!("({base} + {offset})")
        };
        Some(if place.space == pointer.space {
            address
        } else {
            format!("({name}){address}")
        })
    }

    pub(super) fn initializer(&mut self, ty: &Type, depth: usize) -> Option<String> {
        let parts = match ty {
            // The elements that are left out are zero.
            Type::Array(element, length) if !element.holds_pointer() && self.chance(30) => {
                vec![Type::clone(element); self.rng.usize(1..=*length)]
            }
            Type::Array(element, length) => vec![Type::clone(element); *length],
            Type::Record(record) if record.kind == Kind::Union => record.members[..1].to_vec(),
            Type::Record(record) => record.members.clone(),
            Type::Int(int) if ty.size() < 4 && self.chance(50) => {
                return Some(self.rng.u32(..1 << (int.bytes * 8 - 1)).to_string());
            }
            Type::Int(int) => return Some(self.int(*int, 0)),
            _ => return self.value(ty, depth),
        };
        let parts: Option<Vec<_>> = parts.iter().map(|it| self.initializer(it, depth)).collect();
        Some(format!("{{ {} }}", parts?.join(", ")))
    }
}
