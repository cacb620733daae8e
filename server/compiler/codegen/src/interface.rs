//! Decides how the host passes each parameter of each entry point. Code generation and reflection
//! both use this result, so they cannot disagree.

use crate::reflection::{Descriptor, ValueBlock};
use crate::unit::emulated;
use crate::{Api, Room, Target};
use spvc_ir::{
    EntryPoint, FunctionId, Module, Op, Passing, Stage, Traits, Type, TypeId, Types, Uses,
    callees_first,
};

/// Where a graphics stage has its push constants on OpenGL. A stage cannot know which bindings the others
/// take, so this is far from the usual ones: it is the last of the 72 that every device has.
pub const OPENGL_PUSH_BINDING: u32 = 71;

pub(crate) struct Interface {
    /// By parameter.
    pub slots: Vec<Slot>,
    pub values: Option<ValueBlock>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Slot {
    pub descriptor: Option<Descriptor>,
    /// The offset in the block of by-value arguments.
    pub offset: Option<u32>,
    pub argument: Option<u32>,
    pub length_argument: Option<u32>,
}

/// By entry point.
pub(crate) fn interfaces(module: &Module, target: &Target) -> Vec<Interface> {
    let entry_points = module.entry_points.iter();
    match target.api() {
        Api::OpenCl => {
            let measured = measured_parameters(module);
            let plan = |it: &EntryPoint| arguments(module, it, &measured[it.function.index()]);
            entry_points.map(plan).collect()
        }
        api => entry_points
            .map(|it| bindings(module, it, api, target.room.push_bytes))
            .collect(),
    }
}

/// The room for push constants with which a module binds as it does with `push_bytes`: the usual room if
/// that does, and otherwise the least.
pub fn least_push_bytes(module: &Module, push_bytes: u32) -> u32 {
    let as_pushed = |it| bindings(module, it, Api::Vulkan, u32::MAX).values;
    let sizes = module
        .entry_points
        .iter()
        .filter_map(as_pushed)
        .map(|it| it.size);
    let (sizes, usual) = (Vec::from_iter(sizes), Room::USUAL.push_bytes);
    match sizes.iter().all(|&it| (it <= push_bytes) == (it <= usual)) {
        true => usual,
        false => sizes
            .into_iter()
            .filter(|&it| it <= push_bytes)
            .max()
            .unwrap_or(0),
    }
}

/// Whether an OpenCL kernel takes a by-value argument as itself, and not as a struct of words.
pub(crate) fn is_native_scalar(types: &Types, ty: TypeId, emulated: Traits) -> bool {
    matches!(types[ty], Type::Int { .. } | Type::Float { .. })
        && !types.traits(ty).intersects(emulated)
}

/// The width in which the host gives a specialization constant: its own if that is native.
pub(crate) fn specialization_bits(types: &Types, ty: TypeId, target: &Target) -> u16 {
    match types.bits(ty) {
        1 if ty == TypeId::BOOL && target.api() == Api::OpenCl => 8,
        bits if is_native_scalar(types, ty, emulated(target)) || types.is_float(ty) => bits,
        bits => bits.next_multiple_of(32),
    }
}

fn bindings(module: &Module, entry: &EntryPoint, api: Api, push_bytes: u32) -> Interface {
    let types = &module.types;
    let parameters = module.functions[entry.function.index()].parameters();
    let mut slots = vec![Slot::default(); parameters.len()];
    // On OpenGL, each element of an array has a binding of its own.
    let span =
        |it: Descriptor| it.binding..it.binding + if api == Api::OpenGl { it.count } else { 1 };

    for explicit in [true, false] {
        for (index, parameter) in parameters.iter().enumerate() {
            let Passing::Descriptor { set, binding } = entry.passing[index] else {
                continue;
            };
            if binding.is_some() != explicit {
                continue;
            }
            let mut next = Descriptor {
                set,
                binding: binding.unwrap_or(0),
                count: match types[parameter.ty] {
                    Type::Descriptors { length, .. } => length.unwrap_or(0),
                    _ => 1,
                },
            };
            let taken = slots.iter().filter_map(|slot| slot.descriptor);
            let mut taken: Vec<_> = taken
                .filter(|it| !explicit && it.set == set)
                .map(span)
                .collect();
            taken.sort_by_key(|range| range.start);
            for range in taken {
                if range.start < span(next).end {
                    next.binding = next.binding.max(range.end);
                }
            }
            slots[index].descriptor = Some(next);
        }
    }

    let (mut end, mut alignment) = (0_u32, 1);
    for (index, parameter) in parameters.iter().enumerate() {
        if entry.passing[index] == Passing::Value {
            let offset = end.next_multiple_of(types.alignment(parameter.ty));
            slots[index].offset = Some(offset);
            end = offset + types.size(parameter.ty);
            alignment = alignment.max(types.alignment(parameter.ty));
        }
    }
    let after_resources = slots
        .iter()
        .filter_map(|it| Some(span(it.descriptor.filter(|it| it.set == 0)?).end))
        .max();
    let is_uniform = api == Api::OpenGl || end.next_multiple_of(alignment.max(4)) > push_bytes;
    // Each stage has values of its own, and OpenGL links only equal blocks at one binding.
    let lowest = match (api, entry.stage) {
        (Api::OpenGl, Stage::Vertex) => OPENGL_PUSH_BINDING - 1,
        (Api::OpenGl, Stage::Fragment) => OPENGL_PUSH_BINDING,
        _ => 0,
    };
    let values = (end > 0).then(|| ValueBlock {
        size: end.next_multiple_of(alignment.max(if is_uniform { 16 } else { 4 })),
        binding: is_uniform.then(|| after_resources.unwrap_or(0).max(lowest)),
    });
    Interface { slots, values }
}

fn arguments(module: &Module, entry: &EntryPoint, measured: &[bool]) -> Interface {
    let parameters = module.functions[entry.function.index()].parameters();
    let mut slots = vec![Slot::default(); parameters.len()];
    let mut next = 0;
    let mut take = |count| (count > 0).then(|| (next, next += count).0);
    for (slot, parameter) in slots.iter_mut().zip(parameters) {
        slot.argument = take(match module.types[parameter.ty] {
            Type::SampledImage(_) => 2,
            _ => u32::from(!module.types.is_empty(parameter.ty)),
        });
    }
    for (slot, measured) in slots.iter_mut().zip(measured) {
        slot.length_argument = take(u32::from(*measured));
    }
    Interface {
        slots,
        values: None,
    }
}

/// For each function and parameter, whether `len` is asked of it, there or in a callee.
fn measured_parameters(module: &Module) -> Vec<Vec<bool>> {
    let mut measured = vec![Vec::new(); module.functions.len()];
    let all = (0..module.functions.len() as u32).map(FunctionId);
    for id in callees_first(&module.functions, all, |_, _| {}) {
        let function = &module.functions[id.index()];
        let mut own = vec![false; function.parameters().len()];
        let may_measure = function.uses().intersects(Uses::LENGTH | Uses::CALL);
        for instruction in function.instructions().iter().filter(|_| may_measure) {
            let by_operand: &[bool] = match instruction.op {
                Op::Length => &[true],
                Op::Call(callee) => &measured[callee.index()],
                _ => continue,
            };
            let operands = function.operands(instruction).iter().zip(by_operand);
            for (operand, _) in operands.filter(|(_, measured)| **measured) {
                let root = function.root(*operand).as_instruction();
                if let Some(parameter) = root.and_then(|index| own.get_mut(index)) {
                    *parameter = true;
                }
            }
        }
        measured[id.index()] = own;
    }
    measured
}
