//! The structural hash. A module is already in canonical order and holds only names that matter. So
//! this only has to keep out the ids of interned types and constants, which depend on unused
//! declarations.

use crate::{Constant, ConstantId, CoopMatrix, Image, Module, Origin, Type, TypeId, Value};
use std::hash::{Hash, Hasher};
use std::mem::discriminant;

pub(crate) fn structure(module: &Module) -> [u8; 32] {
    let mut walk = Walk {
        module,
        bytes: Bytes(Vec::with_capacity(1024)),
        type_hashes: Vec::new(),
        seen_types: Seen::default(),
        seen_constants: Seen::default(),
    };
    walk.module();
    walk.bytes.digest()
}

pub(crate) fn of(value: &impl Hash) -> [u8; 32] {
    let mut bytes = Bytes::default();
    value.hash(&mut bytes);
    bytes.digest()
}

struct Walk<'a> {
    module: &'a Module,
    bytes: Bytes,
    type_hashes: Vec<Option<[u8; 32]>>,
    seen_types: Seen,
    seen_constants: Seen,
}

impl Walk<'_> {
    fn module(&mut self) {
        let module = self.module;
        let counts = [
            module.entry_points.len(),
            module.globals.len(),
            module.specializations.len(),
        ];
        self.write((counts, &module.raw_instructions));
        for it in &module.entry_points {
            self.write((&it.name, it.stage, it.function, it.workgroup, &it.passing));
            self.write((it.workgroup_from, it.relaxed));
            self.write((&it.decorations, &it.modes, &it.capabilities));
        }
        for global in &module.globals {
            self.write((global.space, global.site, &global.decorations));
            self.ty(global.ty);
            self.values(global.initial.map(Value::from).as_slice());
        }
        for specialization in &module.specializations {
            self.write(discriminant(&specialization.origin));
            match &specialization.origin {
                Origin::Host(id) => self.write(id),
                Origin::Derived(math, operands) => {
                    self.write(math);
                    self.values(operands);
                }
            }
            self.constant(specialization.default);
        }
        for function in &module.functions {
            self.write((function.instructions().len(), function.site));
            self.ty(function.result);
            for instruction in function.instructions() {
                self.write(instruction.op);
                self.ty(instruction.ty);
                self.values(function.operands(instruction));
            }
        }
    }

    fn values(&mut self, values: &[Value]) {
        self.write(values.len());
        for value in values {
            self.write(value.as_instruction());
            if let Some(constant) = value.as_constant() {
                self.constant(constant);
            }
        }
    }

    fn ty(&mut self, ty: TypeId) {
        if self.seen_types.first_time(ty.index(), &mut self.bytes) {
            let hash = self.type_hash(ty);
            self.write(hash);
        }
    }

    fn constant(&mut self, id: ConstantId) {
        if !self.seen_constants.first_time(id.index(), &mut self.bytes) {
            return;
        }
        let constants = &self.module.constants;
        self.ty(constants.ty(id));
        match &constants[id] {
            whole @ Constant::Parts(parts) => {
                self.write(discriminant(whole));
                parts.iter().for_each(|part| self.constant(*part));
            }
            whole @ Constant::WideBits(bits) => {
                self.write((discriminant(whole), bits.to_bytes_le()));
            }
            other => self.write(other),
        }
    }

    /// A hash of the type's own attributes and of the hashes of its parts.
    fn type_hash(&mut self, ty: TypeId) -> [u8; 32] {
        if let Some(Some(hash)) = self.type_hashes.get(ty.index()) {
            return *hash;
        }
        let types = &self.module.types;
        let mut shape = types[ty];
        let hash = match &mut shape {
            Type::Struct(id) => {
                let fields = types.fields(*id).iter();
                let fields = fields.map(|field| (field.offset, self.type_hash(field.ty)));
                of(&(discriminant(&types[ty]), fields.collect::<Vec<_>>()))
            }
            Type::Opaque(name) => of(&(discriminant(&types[ty]), types.opaque_name(*name))),
            Type::Vector { element: part, .. }
            | Type::Matrix { column: part, .. }
            | Type::CoopMatrix(CoopMatrix { element: part, .. })
            | Type::Array { element: part, .. }
            | Type::RuntimeArray { element: part, .. }
            | Type::Pointer { pointee: part, .. }
            | Type::Resource { contents: part, .. }
            | Type::Descriptors { element: part, .. }
            | Type::Image(Image { channel: part, .. })
            | Type::SampledImage(part) => {
                let part = self.type_hash(std::mem::replace(part, TypeId::VOID));
                of(&(shape, part))
            }
            Type::Void
            | Type::Bool
            | Type::Int { .. }
            | Type::Float { .. }
            | Type::Sampler
            | Type::Address => of(&shape),
        };
        *slot(&mut self.type_hashes, ty.index()) = Some(hash);
        hash
    }

    fn write(&mut self, value: impl Hash) {
        value.hash(&mut self.bytes);
    }
}

/// Numbers things from 1 in the order that they are met.
#[derive(Default)]
struct Seen {
    numbers: Vec<u32>,
    count: u32,
}

impl Seen {
    /// Writes a thing's number, or 0 if the caller is to write the thing itself.
    fn first_time(&mut self, index: usize, bytes: &mut Bytes) -> bool {
        let number = slot(&mut self.numbers, index);
        bytes.write_u32(*number);
        let first = *number == 0;
        if first {
            self.count += 1;
            *number = self.count;
        }
        first
    }
}

fn slot<T: Clone + Default>(table: &mut Vec<T>, index: usize) -> &mut T {
    if table.len() <= index {
        table.resize(index + 32, T::default());
    }
    &mut table[index]
}

/// Collects what `Hash` writes, with numbers in LEB128: short, and alike on every machine.
#[derive(Default)]
struct Bytes(Vec<u8>);

impl Bytes {
    fn digest(&self) -> [u8; 32] {
        blake3::hash(&self.0).into()
    }
}

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn write_u64(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    fn write_u16(&mut self, number: u16) {
        self.write_u64(number.into());
    }

    fn write_u32(&mut self, number: u32) {
        self.write_u64(number.into());
    }

    fn write_usize(&mut self, number: usize) {
        self.write_u64(number as u64);
    }

    fn finish(&self) -> u64 {
        let digest = self.digest();
        u64::from_le_bytes(std::array::from_fn(|index| digest[index]))
    }
}
