//! Merges the blocks that share a binding on OpenGL, because Mesa does not link them if their types
//! differ. All of them become the same array of words, and the emitter declares one variable.

use crate::unit::{Role, Unit};
use crate::{Api, Workaround};
use spvc_ir::{ResourceKind, Traits, Type, TypeId};
use std::collections::BTreeMap;

/// A global that is a block or an array of them.
#[derive(Clone, Copy)]
struct Block {
    global: usize,
    /// The length of the array, if it is one.
    length: Option<u32>,
    contents: TypeId,
    writable: bool,
    coherent: bool,
}

pub(super) fn merge(unit: &mut Unit<'_>) {
    if unit.target.api() != Api::OpenGl {
        return;
    }
    // Uniform blocks have bindings of their own.
    let mut bound = BTreeMap::<_, Vec<Block>>::new();
    for (global, it) in unit.globals.iter().enumerate() {
        let (length, one) = match unit.types[it.ty] {
            Type::Descriptors { length, element } => (length, element),
            _ => (None, it.ty),
        };
        if let Role::Descriptor {
            binding, coherent, ..
        } = it.role
            && let Type::Resource {
                kind,
                contents,
                writable,
            } = unit.types[one]
        {
            let owner = (it.entry_point, kind == ResourceKind::Uniform);
            bound.entry((owner, binding)).or_default().push(Block {
                global,
                length,
                contents,
                writable,
                coherent,
            });
        }
    }
    let mut previous = None;
    for ((owner, binding), blocks) in bound {
        let first = blocks[0];
        let is_covered = previous.is_some_and(|(earlier, end)| earlier == owner && binding < end);
        if is_covered || blocks.iter().any(|it| it.length != first.length) {
            let message = format!(
                "on OpenGL each block of an array has a binding, and another block has the \
                 binding {binding} too"
            );
            unit.refuse(unit.globals[first.global].site, message);
        } else if blocks.len() > 1 && unit.needs(Workaround::MergeSharedBindings) {
            as_one(unit, &blocks, owner.1);
        }
        previous = Some((owner, binding.saturating_add(first.length.unwrap_or(1))));
    }
}

fn as_one(unit: &mut Unit<'_>, blocks: &[Block], is_uniform: bool) {
    let is_open = |it: &Block| unit.types.traits(it.contents).contains(Traits::SPECIALIZED);
    if is_uniform && blocks.iter().any(is_open) {
        let message = "on OpenGL, uniform blocks that share a binding cannot hold an array whose \
                       length the host sets";
        unit.refuse(unit.globals[blocks[0].global].site, message);
    }
    // Neither of these arrays is a legal layout for a block of its kind, so `roots` declares the
    // block as words.
    let sizes = blocks.iter().map(|it| unit.types.size(it.contents));
    let (kind, words) = match is_uniform {
        true => (ResourceKind::Uniform, sizes.max().unwrap_or(0).div_ceil(4)),
        false => (ResourceKind::Block, 0),
    };
    let contents = unit.types.array(words, TypeId::U32);
    let mut ty = unit.types.intern(Type::Resource {
        kind,
        contents,
        writable: blocks.iter().any(|it| it.writable),
    });
    if let length @ Some(_) = blocks[0].length {
        let element = ty;
        ty = unit.types.intern(Type::Descriptors { length, element });
    }
    let is_coherent = blocks.iter().any(|it| it.coherent);
    for block in blocks {
        let global = &mut unit.globals[block.global];
        global.ty = ty;
        if let Role::Descriptor { coherent, .. } = &mut global.role {
            *coherent = is_coherent;
        }
    }
}
