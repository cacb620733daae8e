//! Chooses the type in which each variable is declared, and gives the lvalue of the whole variable.

use super::bytes::{Base, Bytes, widest_piece};
use super::form::{self, Form, Forms, LayoutRules, ROOT_ALIGNMENT, Shape};
use super::lvalue::Lvalue;
use super::{flat, packing};
use crate::Workaround;
use crate::lower::indexing::has_no_lane_pointer;
use crate::unit::{Builder, Role, Unit};
use foldhash::HashSet;
use spvc_ir::{Field, Op, ResourceKind, Space, Traits, Type, TypeId, Value};
use std::rc::Rc;

pub(super) struct Roots {
    forms: Forms,
    /// By global.
    globals: Vec<Option<Root>>,
    /// The types of the locals and shared variables that a generic pointer may point into.
    exposed: HashSet<TypeId>,
    /// The types of the locals that are kept as words.
    in_words: HashSet<TypeId>,
    has_generic_pointers: bool,
}

#[derive(Clone)]
enum Root {
    Typed(Rc<Form>),
    /// The form is the only member of a struct.
    Wrapped(Rc<Form>),
    /// An array of words is the only member of a struct, and starts at this byte offset.
    Shifted(u32),
    /// The memory is accessed through pointer casts, and its address has this alignment.
    Cast(u32),
}

impl Roots {
    /// Gives each global its new type.
    pub(super) fn declare(unit: &mut Unit<'_>) -> Self {
        let mut roots = Self {
            forms: Forms::default(),
            globals: Vec::with_capacity(unit.globals.len()),
            exposed: HashSet::default(),
            in_words: HashSet::default(),
            has_generic_pointers: false,
        };
        roots.survey(unit);
        let flat = flat::words_at_once(unit);
        for index in 0..unit.globals.len() {
            let global = unit.globals[index];
            let declared =
                roots.declare_global(unit, global.ty, global.role, flat.get(&index).copied());
            unit.globals[index].ty = declared.as_ref().map_or(global.ty, |it| it.0);
            roots.globals.push(declared.map(|it| it.1));
        }
        roots
    }

    pub(super) fn changes_locals(&self) -> bool {
        self.has_generic_pointers
            || !self.forms.lane_addressed.is_empty()
            || !self.in_words.is_empty()
    }

    /// The lvalue of a global that was a pointer. A resource gets its lvalue from `Contents`.
    pub(super) fn global(
        &self,
        b: &mut Builder<'_, '_>,
        index: usize,
        value: Value,
        was_pointer: bool,
    ) -> Option<Lvalue> {
        let root = self.globals.get(index)?.as_ref().filter(|_| was_pointer)?;
        Some(root.lvalue(b, value))
    }

    pub(super) fn contents(
        &self,
        b: &mut Builder<'_, '_>,
        index: usize,
        resource: Value,
    ) -> Option<Lvalue> {
        let mut pointer = resource;
        if let Type::Resource {
            kind,
            contents,
            writable,
        } = b.types[b.ty(resource)]
        {
            let ty = b.types.pointer(kind.space(), contents, writable);
            pointer = b.push_exactly(Op::Contents, ty, &[resource]);
        }
        Some(self.globals[index].as_ref()?.lvalue(b, pointer))
    }

    /// A `Variable` or a `Parameter`.
    pub(super) fn local(
        &mut self,
        b: &mut Builder<'_, '_>,
        op: Op,
        ty: TypeId,
    ) -> (Value, Option<Lvalue>) {
        let declared = match b.types.target_of(ty).filter(|_| self.changes_locals()) {
            Some((Space::Generic, pointee)) => Some((
                generic_pointer(b, pointee),
                Root::Cast(b.types.scalar_alignment(pointee)),
            )),
            Some((space, pointee)) => self.private(b, space, pointee),
            None => None,
        };
        let value = b.push_exactly(op, declared.as_ref().map_or(ty, |it| it.0), &[]);
        (value, declared.map(|(_, root)| root.lvalue(b, value)))
    }

    fn survey(&mut self, unit: &Unit<'_>) {
        let may_change_any_type = unit.is_kernel()
            || unit.needs(Workaround::IndexedVectorsAsArrays)
            || unit.needs(Workaround::WordsForIndexedLanes)
            || unit.needs(Workaround::WordsForVariablesAndTables);
        for function in &unit.functions {
            let target = |it| unit.types.target_of(function.type_of(it, &unit.constants));
            let is_concerned = may_change_any_type
                || (function.traits()).intersects(unit.emulated | Traits::FLOAT16);
            for instruction in function.instructions().iter().filter(|_| is_concerned) {
                let operands = function.operands(instruction);
                let pointer = match instruction.op {
                    Op::Element => operands[0],
                    Op::ConvertPointer => function.root(operands[0]),
                    _ => continue,
                };
                self.has_generic_pointers |= instruction.op == Op::ConvertPointer;
                if operands.get(1).is_some_and(|it| it.as_constant().is_none())
                    && let Some((Space::Local | Space::Private, ty)) =
                        target(function.root(pointer))
                    && packing::packs_indexed_local(unit, ty)
                {
                    self.in_words.insert(ty);
                }
                match (instruction.op, target(pointer)) {
                    (Op::ConvertPointer, Some((Space::Local | Space::Shared, ty))) => {
                        self.exposed.insert(ty);
                    }
                    (Op::Element, Some((Space::Local | Space::Shared | Space::Private, ty)))
                        if has_no_lane_pointer(unit, ty, operands[1]) =>
                    {
                        self.forms.lane_addressed.insert(ty);
                    }
                    (Op::Element, Some((Space::Global, ty)))
                        if unit.needs(Workaround::WordsForIndexedLanes)
                            && unit.types.lanes(ty) > 1
                            && operands[1].as_constant().is_none() =>
                    {
                        self.forms.lane_addressed_in_buffers.insert(ty);
                    }
                    _ => {}
                }
            }
        }
    }

    /// With `flat`, it is an array of vectors of so many words.
    fn declare_global(
        &mut self,
        unit: &mut Unit<'_>,
        ty: TypeId,
        role: Role,
        flat: Option<u16>,
    ) -> Option<(TypeId, Root)> {
        Some(match unit.types[ty] {
            Type::Descriptors { length, element } => {
                let (element, root) = self.declare_global(unit, element, role, flat)?;
                (
                    unit.types.intern(Type::Descriptors { length, element }),
                    root,
                )
            }
            Type::Resource {
                kind,
                contents,
                writable,
            } if unit.is_kernel() => {
                let pointee = usual_piece(unit, contents);
                (
                    unit.types.pointer(kind.space(), pointee, writable),
                    Root::Cast(ROOT_ALIGNMENT),
                )
            }
            Type::Resource {
                kind,
                contents,
                writable,
            } => {
                let rules = if kind == ResourceKind::Uniform {
                    LayoutRules::Uniform
                } else {
                    LayoutRules::Storage
                };
                let (contents, root) = match flat.map(|lanes| unit.types.vector(lanes, TypeId::U32))
                {
                    Some(words) => wrapped(Rc::new(form::units(unit, words, None)), unit),
                    None => self.block(unit, contents, rules),
                };
                (
                    unit.types.intern(Type::Resource {
                        kind,
                        contents,
                        writable,
                    }),
                    root,
                )
            }
            Type::Pointer {
                space: Space::Values,
                pointee,
                ..
            } => {
                let (block, root) = match role {
                    Role::PushConstants => self.block(unit, pointee, LayoutRules::PushConstants),
                    _ => wrapped(words(unit, pointee, TypeId::U32), unit),
                };
                (unit.types.pointer(Space::Values, block, false), root)
            }
            Type::Pointer { space, pointee, .. }
                if let Some(lanes) = flat
                    && !self.exposed.contains(&pointee) =>
            {
                let of = unit.types.vector(lanes, TypeId::U32);
                let form = words(unit, pointee, of);
                (
                    unit.types.pointer(space, form.declared, true),
                    Root::Typed(form),
                )
            }
            Type::Pointer {
                space: space @ (Space::Shared | Space::Private | Space::Local),
                pointee,
                ..
            } => {
                return self.private(unit, space, pointee);
            }
            _ => return None,
        })
    }

    /// The struct of a shader's block: one that mirrors the contents if the rules allow, else words.
    fn block(
        &mut self,
        unit: &mut Unit<'_>,
        contents: TypeId,
        rules: LayoutRules,
    ) -> (TypeId, Root) {
        let has_bytes = !form::has_no_bytes(unit, contents);
        let mirror = has_bytes.then(|| self.forms.of(unit, contents, ROOT_ALIGNMENT, rules));
        let mirror = mirror.flatten();
        if mirror.is_none() && rules == LayoutRules::PushConstants {
            return occupied_words(unit, contents);
        }
        let form = mirror.unwrap_or_else(|| match rules {
            LayoutRules::Storage => Rc::new(form::units(unit, TypeId::U32, None)),
            _ => {
                let four_words = unit.types.vector(4, TypeId::U32);
                words(unit, contents, four_words)
            }
        });
        match form.shape {
            Shape::Struct(_) => (form.declared, Root::Typed(form)),
            _ => wrapped(form, unit),
        }
    }

    fn private(&mut self, unit: &mut Unit<'_>, space: Space, ty: TypeId) -> Option<(TypeId, Root)> {
        let is_packed = match space {
            Space::Shared => packing::packs_shared(unit, ty),
            _ => self.in_words.contains(&ty),
        };
        let (declared, root) = if self.exposed.contains(&ty) {
            let filler = filler(unit, ty);
            (
                words(unit, ty, filler).declared,
                Root::Cast(unit.types.size(filler)),
            )
        } else if is_packed {
            let form = words(unit, ty, TypeId::U32);
            (form.declared, Root::Typed(form))
        } else {
            let may_change = !self.forms.lane_addressed.is_empty()
                || (space == Space::Shared && form::has_long_atomics(unit));
            let form = may_change.then(|| self.forms.of(unit, ty, 1, LayoutRules::Private))?;
            let form = form.filter(|it| !matches!(it.shape, Shape::Same))?;
            (form.declared, Root::Typed(form))
        };
        Some((unit.types.pointer(space, declared, true), root))
    }
}

impl Root {
    fn lvalue(&self, b: &mut Builder<'_, '_>, pointer: Value) -> Lvalue {
        match self {
            Self::Typed(form) => Lvalue::of(pointer, form),
            Self::Wrapped(form) => Lvalue::of(b.field(pointer, 0), form),
            Self::Shifted(start) => {
                let words = Bytes::at(Base::Units(b.field(pointer, 0)), ROOT_ALIGNMENT);
                Lvalue::Bytes(words.after(start.wrapping_neg()))
            }
            Self::Cast(alignment) => Lvalue::Bytes(Bytes::at(Base::Pointer(pointer), *alignment)),
        }
    }
}

/// The type in which a generic pointer to `pointee` is passed.
pub(super) fn generic_pointer(unit: &mut Unit<'_>, pointee: TypeId) -> TypeId {
    let filler = filler(unit, pointee);
    unit.types.pointer(Space::Generic, filler, true)
}

/// A native type that is as aligned as any scalar in `ty`, and no larger.
pub(super) fn filler(unit: &mut Unit<'_>, ty: TypeId) -> TypeId {
    let integer = unit
        .types
        .int(unit.types.scalar_alignment(ty) as u16 * 8, false);
    match unit.is_native(integer) {
        true => integer,
        false => unit
            .types
            .vector(unit.types.size(integer).div_ceil(4) as u16, TypeId::U32),
    }
}

/// The pointee to declare for an OpenCL buffer: the type of most accesses, so that those need no
/// cast.
fn usual_piece(unit: &mut Unit<'_>, contents: TypeId) -> TypeId {
    match unit.types[contents] {
        Type::RuntimeArray { element, .. } if unit.types.is_scalar_or_vector(element) => {
            let Some(scalar) = form::storage_scalar(unit, unit.types.scalar(element)) else {
                return TypeId::U32;
            };
            let lanes = widest_piece(unit, unit.types.size(element) / unit.types.size(scalar));
            unit.types.vector(lanes, scalar)
        }
        _ => filler(unit, contents),
    }
}

/// An array of `of` that is long enough to hold the bytes of `ty`.
fn words(unit: &mut Unit<'_>, ty: TypeId, of: TypeId) -> Rc<Form> {
    if let Type::Array {
        length_from: Some(_),
        stride,
        ..
    } = unit.types[ty]
        && stride == unit.types.size(of)
    {
        let mut form = form::units(unit, of, None);
        form.declared = unit.types.array_like(ty, of);
        return Rc::new(form);
    }
    require_fixed_size(unit, ty);
    let count = unit.types.size(ty).div_ceil(unit.types.size(of)).max(1);
    Rc::new(form::units(unit, of, Some(count)))
}

fn occupied_words(unit: &mut Unit<'_>, contents: TypeId) -> (TypeId, Root) {
    require_fixed_size(unit, contents);
    let bytes = super::push_range::occupied_words(unit, contents);
    let ty = unit.types.array(bytes.len() as u32 / 4, TypeId::U32);
    let offset = bytes.start;
    let block = unit.types.structure_at(&[Field { ty, offset }]);
    (block, Root::Shifted(offset))
}

fn require_fixed_size(unit: &mut Unit<'_>, ty: TypeId) {
    if unit.types.traits(ty).contains(Traits::SPECIALIZED) {
        let message = "on this target, memory that is accessed in words holds an array whose \
                       length the host sets";
        unit.refuse(unit.source.functions[0].site, message);
    }
}

fn wrapped(form: Rc<Form>, unit: &mut Unit<'_>) -> (TypeId, Root) {
    let (ty, offset) = (form.declared, 0);
    (
        unit.types.structure_at(&[Field { ty, offset }]),
        Root::Wrapped(form),
    )
}
