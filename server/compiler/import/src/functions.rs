//! Reads a function as labelled blocks and branches.
//!
//! The IR has no phis. Each becomes a variable, which every predecessor stores to before it branches
//! and the block loads as it starts.

use crate::arithmetic::{with_sign, wrong_operands};
use crate::block_order::BlockOrder;
use crate::reader::{Builder, Reader, value, value_of_type};
use crate::{Refusal, Result, instructions, kernel, shader};
use rspirv::spirv;
use spvc_ir::{FunctionId, Imported, Op, Type, TypeId, Value};
use spvc_spirv::{Block, Function, Id, Instruction, Targets};

pub(crate) fn read<'a>(reader: &mut Reader<'_, 'a>, function: &Function<'a>) -> Result<FunctionId> {
    let owner = reader.declaration_site("function", function.id);
    let result = reader
        .value_type(function.result)
        .map_err(|it| it.within(owner))?;
    let site = reader.named_site(owner, function.id);
    reader.values.clear();
    reader.last_location = None;
    let mut b = Builder::new(reader, result, site);
    b.site = owner;
    match body(&mut b, function) {
        Ok(()) => Ok(b.finish()),
        Err(refusal) => Err(refusal.within(b.site)),
    }
}

fn body<'a>(b: &mut Builder<'_, '_, 'a>, function: &Function<'a>) -> Result<()> {
    let order = BlockOrder::of(b.source, function)?;
    let size: usize = order.blocks.iter().map(|it| it.0.body.len() + 3).sum();
    b.function.reserve(size + size / 2);
    parameters(b, function)?;
    let phis = Phis::declare(b, &order)?;
    let is_straight = matches!(&order.blocks[..], [(_, targets)] if targets.is_empty());
    let mut phi_variables = phis.variables.iter();
    for (number, (block, targets)) in order.blocks.iter().enumerate() {
        if !is_straight {
            b.effect(Op::Imported(Imported::Label(number as u32)), &[]);
        }
        for (phi, variable) in block.phis.iter().zip(&mut phi_variables) {
            let value = b.load(*variable);
            b.define(phi.id, value);
        }
        for it in &block.body {
            move_to(b, it);
            instructions::read(b, it)?;
            b.check_size()?;
        }
        move_to(b, &block.terminator);
        for &(variable, id) in &phis.stores[number] {
            let ty = b.pointee(variable);
            let value = value_of_type(b, id, ty)?;
            b.store(variable, value);
        }
        match targets.is_empty() {
            true => exit(b, &block.terminator)?,
            false => branch(b, &order, block, targets)?,
        }
    }
    b.check_size()
}

fn move_to(b: &mut Builder, it: &Instruction) {
    if b.source.has_locations() {
        let previous = b.site;
        b.site = b.site_of(it, previous);
    }
}

fn parameters<'a>(b: &mut Builder<'_, '_, 'a>, function: &Function<'a>) -> Result<()> {
    let owner = b.site;
    for it in &function.parameters {
        let ty = match b.is_kernel {
            true => b.value_type(it.ty)?,
            false => shader::parameter(b, it)?,
        };
        b.site = b.named_site(owner, it.id);
        let value = b.push_exactly(Op::Parameter, ty, &[]);
        b.define(it.id, value);
    }
    b.site = owner;
    match b.is_kernel {
        true => kernel::start_function(b, function),
        false => Ok(()),
    }
}

struct Phis {
    /// In the order of the phis.
    variables: Vec<Value>,
    /// By block: each variable that it stores to, and the value.
    stores: Vec<Vec<(Value, Id)>>,
}

impl Phis {
    fn declare(b: &mut Builder, order: &BlockOrder) -> Result<Self> {
        let (mut variables, mut stores) = (Vec::new(), vec![Vec::new(); order.blocks.len()]);
        for phi in order.blocks.iter().flat_map(|it| &it.0.phis) {
            let ty = b.value_type(phi.ty)?;
            if !b.types.is_data(ty) {
                refuse!("an image or a sampler is selected at run time");
            }
            let variable = b.undefined_variable(ty);
            variables.push(variable);
            for &[value, label] in phi.operands.as_chunks().0 {
                if let Some(predecessor) = order.number(label) {
                    stores[predecessor as usize].push((variable, value));
                }
            }
        }
        Ok(Self { variables, stores })
    }
}

fn branch(b: &mut Builder, order: &BlockOrder, block: &Block, targets: &Targets) -> Result<()> {
    let number = |b: &mut Builder, label| b.word(order.number(label).unwrap_or(Imported::NO_BLOCK));
    let it = &block.terminator;
    let (op, operands) = match (it.op, &targets[..]) {
        (spirv::Op::Switch, [cases @ .., (default, _)]) => {
            let selector = value(b, it.word(0)?)?;
            if !matches!(b.types[b.ty(selector)], Type::Int { .. }) {
                return Err(wrong_operands(it.op));
            }
            let selector = with_sign(b, selector, false);
            let mut operands = vec![selector, number(b, *default)];
            for &(label, value) in cases {
                let value = b.constant(b.ty(selector), value.unwrap_or(0));
                operands.extend([value, number(b, label)]);
            }
            (Imported::BranchTable, operands)
        }
        (_, &[(yes, _), (no, _)]) => {
            let condition = value_of_type(b, it.word(0)?, TypeId::BOOL)?;
            (
                Imported::BranchIf,
                vec![condition, number(b, yes), number(b, no)],
            )
        }
        _ => (Imported::Branch, vec![number(b, targets[0].0)]),
    };
    // No code may stand between the merge and the branch.
    // LLVM's translator leaves merge instructions in kernels, where they state nothing.
    if let Some(merge) = block.merge.filter(|_| !b.is_kernel) {
        let count = 1 + usize::from(merge.op == spirv::Op::LoopMerge);
        let labels = merge.operands.iter().take(count);
        let operands: smallvec::SmallVec<[_; 2]> = labels.map(|it| number(b, *it)).collect();
        b.effect(Op::Imported(Imported::Merge), &operands);
    }
    b.effect(Op::Imported(op), &operands);
    Ok(())
}

fn exit(b: &mut Builder, it: &Instruction) -> Result<()> {
    use spirv::Op::*;
    let result = b.function.result;
    let (op, value) = match it.op {
        Return | Unreachable if result == TypeId::VOID => (Op::Return, None),
        Unreachable if b.types.is_data(result) => (Op::Return, Some(b.zero(result))),
        ReturnValue => (Op::Return, Some(value_of_type(b, it.word(0)?, result)?)),
        Kill | TerminateInvocation => (Op::Discard, None),
        Return => return Err(Refusal::malformed("a function returns no value")),
        other => refuse!("`Op{other:?}` cannot be retargeted"),
    };
    b.effect(op, value.as_slice());
    Ok(())
}
