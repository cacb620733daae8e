//! How a KIR type is declared in memory.

use crate::unit::Unit;
use crate::{Api, Capability, Workaround};
use foldhash::{HashMap, HashSet};
use spvc_ir::{Field, Function, Traits, Type, TypeId, Uses};
use std::rc::Rc;

/// The alignment that is assumed for the start of a buffer. No type needs more.
pub(super) const ROOT_ALIGNMENT: u32 = 32;

pub(super) struct Form {
    /// The type in the SPIR-V module.
    pub declared: TypeId,
    pub shape: Shape,
    /// The alignment that the API's block rules demand of `declared`.
    alignment: u32,
}

pub(super) enum Shape {
    /// The KIR type itself.
    Same,
    /// One scalar or vector, or an array of them, that holds the bytes in order.
    Units,
    Array(Rc<Form>),
    /// One entry for each KIR field, which is `None` if the field has no bytes.
    Struct(Vec<Option<Member>>),
}

/// The index of a member in the declared struct, and its form.
pub(super) type Member = (u32, Rc<Form>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum LayoutRules {
    /// std430, with narrow numbers if the target can store them.
    Storage,
    /// std430.
    PushConstants,
    /// std140.
    Uniform,
    /// No rules, because the host does not see the memory.
    Private,
}

#[derive(Default)]
pub(super) struct Forms {
    /// The vectors that are arrays of lanes in private memory.
    pub lane_addressed: HashSet<TypeId>,
    /// The vector types that force a storage buffer to be declared as an array of words.
    pub lane_addressed_in_buffers: HashSet<TypeId>,
    known: HashMap<(TypeId, u32, LayoutRules), Option<Rc<Form>>>,
}

impl Forms {
    /// A form with the same structure as the type, at an address with this alignment. `None` if the
    /// layout rules or the target's features allow no such form.
    pub(super) fn of(
        &mut self,
        unit: &mut Unit<'_>,
        ty: TypeId,
        alignment: u32,
        rules: LayoutRules,
    ) -> Option<Rc<Form>> {
        if let Some(known) = self.known.get(&(ty, alignment, rules)) {
            return known.clone();
        }
        let form = match (unit.types[ty], rules) {
            (_, LayoutRules::Private) if has_no_bytes(unit, ty) => Some(same(ty)),
            (Type::Struct(_), _) => self.structure(unit, ty, alignment, rules),
            (Type::Array { .. } | Type::RuntimeArray { .. } | Type::Matrix { .. }, _) => {
                self.array(unit, ty, alignment, rules)
            }
            (Type::Vector { lanes, element }, LayoutRules::Private)
                if self.lane_addressed.contains(&ty) =>
            {
                Some(units(unit, element, Some(lanes.into())))
            }
            (Type::Int { bits: 64, .. }, LayoutRules::Private) if has_long_atomics(unit) => {
                Some(Form {
                    declared: atomic_long(unit),
                    shape: Shape::Units,
                    alignment: 1,
                })
            }
            (_, LayoutRules::Private) => Some(same(ty)),
            (_, LayoutRules::Storage) if self.lane_addressed_in_buffers.contains(&ty) => None,
            _ => leaf(unit, ty, alignment, rules),
        };
        let form = form.and_then(|mut form| {
            if rules == LayoutRules::Uniform && !unit.types.is_scalar_or_vector(form.declared) {
                let stride = unit.types.element(form.declared).map_or(16, |it| it.1);
                form.alignment = form.alignment.max(16);
                stride.is_multiple_of(16).then_some(())?;
            }
            (rules == LayoutRules::Private || form.alignment <= alignment).then(|| Rc::new(form))
        });
        self.known.insert((ty, alignment, rules), form.clone());
        form
    }

    fn array(
        &mut self,
        unit: &mut Unit<'_>,
        ty: TypeId,
        alignment: u32,
        rules: LayoutRules,
    ) -> Option<Form> {
        let (element, stride) = unit.types.element(ty)?;
        let form = self.of(unit, element, aligned_after(alignment, stride), rules)?;
        if let Shape::Same = form.shape {
            return Some(same(ty));
        }
        let element = form.declared;
        // NVIDIA's OpenGL driver ignores an explicit stride and a struct's padding, and
        // miscalculates addresses in a buffer's inner arrays.
        let is_usual = stride
            == unit
                .types
                .size(element)
                .next_multiple_of(if rules == LayoutRules::Uniform {
                    form.alignment.max(16)
                } else {
                    form.alignment
                });
        let is_safe = || {
            is_usual
                && !ends_in_padding(unit, element)
                && (rules == LayoutRules::Uniform || !form.holds_array(unit))
        };
        (rules == LayoutRules::Private
            || !unit.needs(Workaround::WordsForIrregularBlocks)
            || is_safe())
        .then_some(())?;
        let declared = match unit.types[ty] {
            Type::Array {
                length,
                length_from,
                ..
            } => Type::Array {
                length,
                element,
                stride,
                length_from,
            },
            Type::Matrix { columns, .. } => Type::Array {
                length: columns.into(),
                element,
                stride,
                length_from: None,
            },
            _ => Type::RuntimeArray { element, stride },
        };
        Some(Form {
            declared: unit.types.intern(declared),
            alignment: form.alignment,
            shape: Shape::Array(form),
        })
    }

    fn structure(
        &mut self,
        unit: &mut Unit<'_>,
        ty: TypeId,
        alignment: u32,
        rules: LayoutRules,
    ) -> Option<Form> {
        let (mut members, mut forms) = (Vec::new(), Vec::new());
        let (mut free, mut strictest, mut unchanged) = (0, 1, true);
        for index in 0..unit.types.part_count(ty)? {
            let Field { ty, offset } = unit.types.part(ty, index);
            if has_no_bytes(unit, ty) {
                forms.push(None);
                continue;
            }
            let form = self.of(unit, ty, aligned_after(alignment, offset), rules)?;
            let usual = members
                .last()
                .map_or(0, |it: &Field| it.offset + unit.types.size(it.ty));
            let is_usual = offset == usual.next_multiple_of(form.alignment);
            // NVIDIA's OpenGL driver ignores unusual offsets, and its Vulkan driver gets the length
            // wrong for structs that start with a gap.
            let must_be_usual = unit.needs(Workaround::WordsForIrregularBlocks)
                || (unit.needs(Workaround::WordsForLeadingGap)
                    && rules == LayoutRules::Storage
                    && members.is_empty());
            (rules == LayoutRules::Private || (offset >= free && (is_usual || !must_be_usual)))
                .then_some(())?;
            // No member may start in the padding after a struct or an array.
            let is_leaf = unit.types.is_scalar_or_vector(form.declared);
            free = (offset + unit.types.size(ty)).next_multiple_of(if is_leaf {
                1
            } else {
                form.alignment
            });
            strictest = strictest.max(form.alignment);
            unchanged &= matches!(form.shape, Shape::Same);
            members.push(Field {
                ty: form.declared,
                offset,
            });
            forms.push(Some((members.len() as u32 - 1, form)));
        }
        if unchanged {
            return (rules == LayoutRules::Private).then(|| same(ty));
        }
        Some(Form {
            declared: unit.types.structure_at(&members),
            shape: Shape::Struct(forms),
            alignment: strictest,
        })
    }
}

impl Form {
    fn holds_array(&self, unit: &Unit<'_>) -> bool {
        match &self.shape {
            Shape::Struct(members) => members.iter().flatten().any(|(_, it)| it.holds_array(unit)),
            _ => !unit.types.is_scalar_or_vector(self.declared),
        }
    }
}

/// An array of `count` units; with no count, a runtime array.
pub(super) fn units(unit: &mut Unit<'_>, element: TypeId, count: Option<u32>) -> Form {
    let stride = unit.types.stride(element);
    let declared = match count {
        Some(length) => unit.types.array(length, element),
        None => unit.types.intern(Type::RuntimeArray { element, stride }),
    };
    Form {
        declared,
        shape: Shape::Units,
        alignment: unit.types.alignment(element),
    }
}

/// The scalar type in which a buffer stores `element`, in one or several pieces. `None` if the
/// target cannot store anything so narrow.
pub(super) fn storage_scalar(unit: &mut Unit<'_>, element: TypeId) -> Option<TypeId> {
    let (integer, storage) = match unit.types.size(element) {
        1 => (Capability::Int8, Capability::StorageBuffer8BitAccess),
        2 => (Capability::Int16, Capability::StorageBuffer16BitAccess),
        8 if unit.types.is_int(element) && has_long_atomics(unit) => {
            return Some(atomic_long(unit));
        }
        size => {
            let widest = if unit.emulated.contains(Traits::INT64) {
                4
            } else {
                8
            };
            return Some(itself_or_unsigned(unit, element, size.min(widest)));
        }
    };
    let feature = if unit.target.api() == Api::OpenCl {
        integer
    } else {
        storage
    };
    let size = unit.types.size(element);
    unit.target
        .has(feature)
        .then(|| itself_or_unsigned(unit, element, size))
}

/// The 64-bit integer that atomics work on. NVIDIA's OpenGL cannot add to or exchange an unsigned one.
pub(super) fn atomic_long(unit: &mut Unit<'_>) -> TypeId {
    let is_signed = unit.needs(Workaround::SignedLongAtomics);
    unit.types.int(64, is_signed)
}

/// Whether memory must hold every 64-bit integer as an [`atomic_long`].
pub(super) fn has_long_atomics(unit: &Unit<'_>) -> bool {
    let has_atomics = |function: &Function| function.uses().contains(Uses::ATOMIC);
    unit.needs(Workaround::SignedLongAtomics)
        && unit.target.has(Capability::Int64Atomics)
        && unit.functions.iter().any(has_atomics)
}

/// The most bytes to load or store with one instruction.
pub(super) fn most_bytes_at_once(unit: &Unit<'_>) -> u32 {
    match unit.needs(Workaround::AtMostThreeLongLanes) {
        true => 24,
        false => u32::MAX,
    }
}

/// The alignment of an address that is some multiple of `step` after one with `alignment`.
pub(super) fn aligned_after(alignment: u32, step: u32) -> u32 {
    1 << (alignment | step).trailing_zeros()
}

pub(super) fn has_no_bytes(unit: &Unit<'_>, ty: TypeId) -> bool {
    unit.types.is_empty(ty) || matches!(unit.types[ty], Type::RuntimeArray { stride: 0, .. })
}

fn ends_in_padding(unit: &Unit<'_>, ty: TypeId) -> bool {
    let Type::Struct(id) = unit.types[ty] else {
        return false;
    };
    unit.types.fields(id).last().is_some_and(|last| {
        last.offset + unit.types.size(last.ty) < unit.types.size(ty)
            || ends_in_padding(unit, last.ty)
    })
}

fn itself_or_unsigned(unit: &mut Unit<'_>, element: TypeId, size: u32) -> TypeId {
    match element != TypeId::BOOL && unit.is_native(element) {
        true => element,
        false => unit.types.int(size as u16 * 8, false),
    }
}

fn same(declared: TypeId) -> Form {
    Form {
        declared,
        shape: Shape::Same,
        alignment: 1,
    }
}

/// A scalar or vector, in the widest units that its alignment allows.
fn leaf(unit: &mut Unit<'_>, ty: TypeId, alignment: u32, rules: LayoutRules) -> Option<Form> {
    let (element, size) = (unit.types.scalar(ty), unit.types.size(ty));
    let may_be_narrow = rules == LayoutRules::Storage || unit.types.size(element) >= 4;
    let whole_words = size.is_multiple_of(4).then_some(TypeId::U32);
    let scalar = storage_scalar(unit, element)
        .filter(|_| may_be_narrow)
        .or(whole_words)?;
    let scalar_size = unit.types.size(scalar);
    let count = size / scalar_size;
    let fits = |lanes: &u32| {
        let divides = count == *lanes || (*lanes != 3 && count.is_multiple_of(*lanes));
        let is_safe = lanes * scalar_size <= most_bytes_at_once(unit);
        divides && is_safe && lanes.next_power_of_two() * scalar_size <= alignment
    };
    let lanes = [4, 3, 2, 1].into_iter().find(fits)?;
    let declared = unit.types.vector(lanes as u16, scalar);
    Some(match count / lanes {
        1 => Form {
            declared,
            shape: Shape::Units,
            alignment: unit.types.alignment(declared),
        },
        count => units(unit, declared, Some(count)),
    })
}
