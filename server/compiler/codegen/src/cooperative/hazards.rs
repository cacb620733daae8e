//! Finds what may come between a function's accesses to matrices in memory.

use foldhash::{HashMap, HashSet};
use spvc_ir::{Cooperative, Function, Instruction, Module, Op, Space, Type, TypeId, Value};

/// Each set holds indices of instructions.
#[derive(Default)]
pub(super) struct Hazards {
    /// The loads that only give factors, of products before which memory cannot change. Such a product can
    /// read each element when it needs it, which saves the registers for a whole factor.
    pub deferrable: HashSet<usize>,
    /// The stores that run once, to a buffer that nothing else accesses, and so need not wait.
    pub lone_stores: HashSet<usize>,
}

impl Hazards {
    pub(super) fn of(module: &Module, function: &Function, is_entry_point: bool) -> Self {
        let instructions = function.instructions();
        let disturbs = disturbing(module, function);
        let (mut hazards, mut accesses) = (Self::default(), HashMap::<Value, u32>::default());
        let (mut last_disturbance, mut open, mut loops) = (0, Vec::new(), 0);
        for (index, it) in instructions.iter().enumerate() {
            for (position, operand) in function.operands(it).iter().enumerate() {
                let Some(source) = operand.as_instruction() else {
                    continue;
                };
                let is_factor = it.op == Op::Cooperative(Cooperative::MulAdd) && position < 2;
                let is_fresh = || {
                    last_disturbance < source
                        || is_read_only(module, function, &instructions[source])
                };
                if hazards.deferrable.contains(&source) && !(is_factor && is_fresh()) {
                    hazards.deferrable.remove(&source);
                }
                let derives = matches!(
                    it.op,
                    Op::Contents | Op::Field(_) | Op::Element | Op::Descriptor | Op::Length
                );
                if module.types.is_reference(instructions[source].ty) && !derives {
                    *accesses.entry(function.root(*operand)).or_default() += 1;
                }
            }
            match it.op {
                Op::Cooperative(Cooperative::Load(_)) => _ = hazards.deferrable.insert(index),
                Op::Cooperative(Cooperative::Store(_)) if is_entry_point && loops == 0 => {
                    _ = hazards.lone_stores.insert(index)
                }
                Op::End => loops -= usize::from(open.pop() == Some(Op::Loop)),
                op if op.opens_construct() => {
                    open.push(op);
                    loops += usize::from(op == Op::Loop);
                }
                _ => {}
            }
            if disturbs[index] {
                last_disturbance = index;
            }
        }
        hazards.lone_stores.retain(|index| {
            let root = function.root(function.operands(&instructions[*index])[0]);
            function
                .definition(root)
                .is_some_and(|it| it.op == Op::Parameter)
                && accesses.get(&root) == Some(&1)
        });
        hazards
    }
}

fn is_read_only(module: &Module, function: &Function, load: &Instruction) -> bool {
    let root = function.root(function.operands(load)[0]);
    matches!(
        module.types[function.type_of(root, &module.constants)],
        Type::Resource {
            writable: false,
            ..
        }
    )
}

/// By instruction: whether memory that others see may be different after it. A loop counts at its start
/// if anything in it does.
fn disturbing(module: &Module, function: &Function) -> Vec<bool> {
    let space = |it: &Value| {
        module
            .types
            .target_of(function.type_of(*it, &module.constants))
            .map(|it| it.0)
    };
    let (mut all, mut open, mut last) = (Vec::new(), Vec::new(), 0);
    for (index, it) in function.instructions().iter().enumerate() {
        let operands = function.operands(it);
        let disturbs = match it.op {
            Op::Store => space(&operands[0]) != Some(Space::Local),
            Op::Raw(_) => it.ty == TypeId::VOID || operands.iter().any(|it| space(it).is_some()),
            Op::Atomic(_) | Op::Barrier | Op::SubgroupBarrier | Op::Call(_) => true,
            op => matches!(op, Op::Cooperative(Cooperative::Store(_))),
        };
        all.push(disturbs);
        last = if disturbs { index } else { last };
        if it.op.opens_construct() {
            open.push((index, it.op));
        } else if let Some((start, Op::Loop)) = open.pop_if(|_| it.op == Op::End) {
            all[start] = last > start;
        }
    }
    all
}
