//! The faults that lie before a module's functions.

use super::MAX_DEPTH;
use super::instructions::{CLANG_22, GENERATOR};
use super::local_arrays::WORKGROUP;
use super::mender::Mender;
use crate::{Id, Instruction, scan_declarations};
use foldhash::{HashMap, HashSet};
use rspirv::spirv::Op;

/// Each entry point may get this many variables, so the module's own size does not bound the work.
const MAX_INTERFACE: usize = 1024;

/// The LLVM translator's number as a module's maker.
const TRANSLATOR: u32 = 6;

pub(super) fn mend(m: &mut Mender) {
    let (mut decorations, mut casts) = (HashSet::default(), Casts::default());
    let (mut variables, mut is_interface_wrong) =
        (Vec::new(), m.module.words[GENERATOR] >> 16 == TRANSLATOR);
    for it in scan_declarations(m.module.words) {
        match it.op {
            Op::Decorate if !decorations.insert(it.operands) => m.patch.remove(it.offset),
            Op::ConstantNull if !it.operands.is_empty() => m.replace(&it, it.op, &[]),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                for position in 0..it.operands.len() {
                    casts.set_operand(m, &it, position, member_type(m, it.ty, position));
                }
            }
            Op::SpecConstantOp => _ = count_bytes(m, &it),
            Op::Variable => {
                let pointee = m.module.get(it.ty).and_then(|it| it.word(1).ok());
                let retyped = match it.operands {
                    &[WORKGROUP, initial] if m.source.is_some() => {
                        uninitialize(m, &it, initial, pointee)
                    }
                    _ if casts.set_operand(m, &it, 1, pointee).is_some() => None,
                    _ => retype(m, &it, it.operands),
                };
                is_interface_wrong |= retyped.is_some();
                variables.push(retyped.unwrap_or(it.id));
            }
            _ => {}
        }
    }
    // Since SPIR-V 1.4 an entry point must list each variable that it uses, and may list others.
    if is_interface_wrong && crate::minor_version(m.module.words) >= 4 {
        for it in scan_declarations(m.module.words).filter(|it| it.op == Op::EntryPoint) {
            let head = it.operands.len() - it.text(2).1.len();
            if head + variables.len() <= MAX_INTERFACE {
                m.replace(&it, it.op, &[&it.operands[..head], &variables].concat());
            }
        }
    }
}

/// Takes out an initializer that was only there to keep a `local` variable's type. Gives any new variable.
fn uninitialize(m: &mut Mender, it: &Instruction, initial: Id, pointee: Option<Id>) -> Option<Id> {
    let is_lost = m.module.type_id(initial) != pointee;
    let retyped = is_lost.then(|| retype(m, it, &[WORKGROUP])).flatten();
    if retyped.is_none() {
        m.replace(it, it.op, &[WORKGROUP]);
    }
    retyped
}

/// An array or a struct may be declared as its first part. This adds a variable of the initializer's type, and makes the
/// old one a cast of it. `operands` are the new one's.
fn retype(m: &mut Mender, it: &Instruction, operands: &[u32]) -> Option<Id> {
    let &[class, initial] = it.operands else {
        return None;
    };
    let ty = m
        .module
        .type_id(initial)
        .filter(|it| m.module.is(*it, Op::TypeArray) || m.module.is(*it, Op::TypeStruct))?;
    let pointer = m.patch.new_id();
    m.patch
        .insert(it.offset, Op::TypePointer, &[pointer, class, ty]);
    let variable = m.before(it, Op::Variable, pointer, operands);
    m.replace(it, Op::SpecConstantOp, &[Op::Bitcast as u32, variable]);
    m.undecorate(it.id);
    Some(variable)
}

/// clang 22 writes a constant address, which is a variable's plus so many bytes, as an index into that variable.
fn count_bytes(m: &mut Mender, it: &Instruction) -> Option<()> {
    let &[op, base, zero, bytes] = it.operands else {
        return None;
    };
    let is_chain = [Op::PtrAccessChain as u32, Op::InBoundsPtrAccessChain as u32].contains(&op);
    let pointee = m.module.number_type(m.module.get(it.ty)?.word(1).ok()?)?;
    let is_zero = m.module.is(zero, Op::ConstantNull) || m.module.number(zero) == Some(0);
    if is_chain
        && is_zero
        && (pointee.bits, pointee.lanes) == (8, 1)
        && m.module.words[GENERATOR] == CLANG_22
    {
        let base = m.before(it, Op::SpecConstantOp, it.ty, &[Op::Bitcast as u32, base]);
        m.replace(it, it.op, &[op, base, bytes]);
    }
    Some(())
}

fn member_type(m: &Mender, composite: Id, position: usize) -> Option<Id> {
    let ty = m.module.get(composite)?;
    ty.word(if ty.op == Op::TypeStruct { position } else { 0 })
        .ok()
}

/// LLVM's pointers have no pointee. The one that is made up for a constant, or for a struct that holds it,
/// may not be the one wanted. This has the constants that replace them, by old constant and type.
#[derive(Default)]
struct Casts(HashMap<(Id, Id), Option<Id>>);

impl Casts {
    fn set_operand(
        &mut self,
        m: &mut Mender,
        it: &Instruction,
        position: usize,
        wanted: Option<Id>,
    ) -> Option<()> {
        let cast = self.cast(m, it, *it.operands.get(position)?, wanted?, 0)?;
        m.patch.set_operand(it, position, cast);
        Some(())
    }

    fn cast(
        &mut self,
        m: &mut Mender,
        user: &Instruction,
        value: Id,
        wanted: Id,
        depth: u32,
    ) -> Option<Id> {
        let old = m.module.get(value)?;
        if old.ty == wanted {
            return Some(value);
        } else if let Some(known) = self.0.get(&(value, wanted)) {
            return *known;
        }
        self.0.insert((value, wanted), None);
        let kind = m
            .module
            .get(wanted)
            .filter(|it| m.module.is(old.ty, it.op))?
            .op;
        let (op, operands) = match (kind, old.op) {
            (Op::TypePointer, _) => (Op::SpecConstantOp, vec![Op::Bitcast as u32, value]),
            (Op::TypeStruct | Op::TypeArray, Op::ConstantNull | Op::Undef) => (old.op, Vec::new()),
            (Op::TypeStruct | Op::TypeArray, Op::ConstantComposite | Op::SpecConstantComposite)
                if depth < MAX_DEPTH =>
            {
                let member = |(position, member): (usize, &Id)| {
                    let wanted = member_type(m, wanted, position)?;
                    self.cast(m, user, *member, wanted, depth + 1)
                };
                (
                    old.op,
                    old.operands
                        .iter()
                        .enumerate()
                        .map(member)
                        .collect::<Option<_>>()?,
                )
            }
            _ => return None,
        };
        let cast = Some(m.before(user, op, wanted, &operands));
        self.0.insert((value, wanted), cast);
        cast
    }
}
