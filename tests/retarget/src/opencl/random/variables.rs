//! Invents types, and declares variables of them.

use std::rc::Rc;

use super::{
    Generator,
    places::Place,
    types::{Int, Kind, Pointer, Record, Space, Type, UINT},
};

impl Generator {
    fn int_type(&mut self) -> Int {
        let varied = self.features.narrow_and_wide;
        let bytes = if varied {
            self.pick(&[1, 2, 4, 4, 8])
        } else {
            4
        };
        Int {
            bytes,
            signed: self.chance(30),
        }
    }

    fn leaf_type(&mut self) -> Type {
        if self.features.vectors && self.chance(30) {
            Type::Vector(self.int_type(), self.pick(&[2, 3, 4, 8]))
        } else if self.chance(30) {
            UINT
        } else {
            Type::Int(self.int_type())
        }
    }

    /// A type without pointers, of at most `limit` bytes.
    pub(super) fn data_type(&mut self, depth: usize, limit: usize) -> Type {
        loop {
            let known = self.records.len();
            let ty = match self.rng.u32(..10) {
                _ if depth == 0 => self.leaf_type(),
                0..3 => self
                    .data_type(depth - 1, limit)
                    .array(self.rng.usize(2..=4)),
                3..5 if known > 0 => Type::Record(self.records[self.rng.usize(..known)].clone()),
                5 if self.features.unions => self.union_type(),
                6 if self.features.packed => {
                    let members = (0..self.rng.u32(2..=4)).map(|_| self.leaf_type()).collect();
                    self.record(Kind::Packed, members)
                }
                3..9 if self.features.records => {
                    let members = (0..self.rng.u32(2..=3))
                        .map(|_| self.data_type(depth - 1, limit))
                        .collect();
                    self.record(Kind::Struct, members)
                }
                _ => self.leaf_type(),
            };
            if ty.size() <= limit && !ty.holds_pointer() {
                return ty;
            }
            self.records.truncate(known);
        }
    }

    fn union_type(&mut self) -> Type {
        let size = self.pick(&[4, 8, 16]);
        let mut members = Vec::new();
        for _ in 0..self.rng.u32(2..=3) {
            let mut int = self.int_type();
            int.bytes = int.bytes.min(size);
            members.push(match size / int.bytes {
                1 => Type::Int(int),
                lanes @ ..=8 if self.features.vectors && self.chance(40) => {
                    Type::Vector(int, lanes)
                }
                length => Type::Int(int).array(length),
            });
        }
        self.record(Kind::Union, members)
    }

    fn record(&mut self, kind: Kind, members: Vec<Type>) -> Type {
        let name = self.name(if kind == Kind::Union { "U" } else { "S" });
        let record = Rc::new(Record {
            name,
            kind,
            members,
        });
        self.records.push(record.clone());
        Type::Record(record)
    }

    /// The type of a pointer to something in scope.
    pub(super) fn pointer_type(&mut self) -> Option<Type> {
        let nested = self.features.nested_pointers;
        let preferred = match self.rng.u32(..10) {
            // An element of a row gives the pointer more than one value to take.
            6..9 => self.find(|it| it.addressable && it.row_length() > 1 && !it.ty.holds_pointer()),
            0..3 if nested => self.find(|it| it.addressable && it.ty.holds_pointer()),
            3..6 => self.find(|it| it.addressable && matches!(it.ty, Type::Record(_))),
            _ => None,
        };
        let place = preferred
            .or_else(|| self.find(|it| it.addressable && (nested || !it.ty.holds_pointer())))?;
        let generic = self.features.generic && place.space != Space::Constant && self.chance(50);
        let length = self.pick(&[1, 1, 2, 3, 4]).min(place.row_length() as i32);
        let start = if self.chance(40) {
            -self.rng.i32(0..length)
        } else {
            0
        };
        Some(Type::Pointer(Rc::new(Pointer {
            space: if generic { Space::Generic } else { place.space },
            target: place.ty,
            reach: start..start + length,
            nullable: self.features.nulls && self.chance(25),
        })))
    }

    /// A pointer, or an array or struct with pointers in it.
    pub(super) fn holder_type(&mut self) -> Option<Type> {
        let pointer = self.pointer_type()?;
        Some(match self.rng.u32(..10) {
            _ if !self.features.nested_pointers => pointer,
            0..2 => pointer.array(self.rng.usize(2..=3)),
            2..5 if self.features.records => {
                let mut members = vec![pointer, self.data_type(1, 32)];
                if self.chance(50) {
                    members.extend(self.holder_type());
                }
                self.rng.shuffle(&mut members);
                self.record(Kind::Struct, members)
            }
            _ => pointer,
        })
    }

    /// Declares an initialised variable in private or constant memory, if it can be initialised.
    pub(super) fn declare(&mut self, ty: Type, space: Space, addressable: bool) {
        let Some(initializer) = self.initializer(&ty, 1) else {
            return;
        };
        let (name, qualifier) = match space {
            Space::Constant => (self.name("table"), space.qualifier()),
            _ => (self.name(if ty.holds_pointer() { "p" } else { "v" }), ""),
        };
        self.line(format!("{} = {initializer};", ty.declare(qualifier, &name)));
        let mut place = Place::variable(&name, ty, space);
        place.addressable = addressable;
        self.scope.push(place);
    }

    pub(super) fn declare_several(&mut self, count: usize, space: Space, addressable: bool) {
        for _ in 0..self.rng.usize(1..=count) {
            let ty = match self.scope.last() {
                // A twin gives pointers a choice of objects.
                Some(last) if last.addressable && self.rng.u32(..4) == 0 => last.ty.clone(),
                _ => self.data_type(3, 96),
            };
            self.declare(ty, space, addressable);
        }
        for _ in 0..self.rng.usize(count / 2..=count) {
            if let Some(ty) = self.holder_type() {
                self.declare(ty, space, addressable);
            }
        }
    }

    pub(super) fn tables(&mut self) {
        if self.features.tables {
            self.at_program_scope = true;
            self.declare_several(2, Space::Constant, true);
            self.at_program_scope = false;
        }
    }
}
