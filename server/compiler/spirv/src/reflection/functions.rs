//! The little that reflection needs from a module's functions.
//!
//! It scans for that. [`Module::read`] would also sort every instruction into a block, which takes
//! several times as long.

use crate::scan::instructions_from;
use crate::{Id, Instruction, Module};
use foldhash::{HashMap, HashSet};
use rspirv::spirv::{ExecutionModel, Op};

#[derive(Default)]
pub(super) struct Functions(HashMap<Id, Summary>);

#[derive(Default)]
struct Summary {
    /// The id and the type of each.
    parameters: Vec<(Id, Id)>,
    /// The functions that it calls and the pointers that it uses, among other ids.
    uses: Vec<Id>,
}

impl Functions {
    /// Empty for a shader with one entry point, whose declarations tell everything.
    pub(super) fn of(module: &Module) -> Self {
        let mut functions = Self::default();
        if matches!(&module.entry_points[..], [only] if only.model != ExecutionModel::Kernel) {
            return functions;
        }
        let mut current = &mut Summary::default();
        for it in instructions_from(module.words, module.functions_offset).flatten() {
            match it.op {
                Op::Function => current = functions.0.entry(it.id).or_default(),
                Op::FunctionParameter => current.parameters.push((it.id, it.ty)),
                _ => current.uses.extend(pointer_operands(&it)),
            }
        }
        functions
    }

    pub(super) fn parameters(&self, function: Id) -> &[(Id, Id)] {
        self.0.get(&function).map_or(&[], |it| &it.parameters)
    }

    /// Everything that a function, or any function that it calls, uses.
    pub(super) fn reached_from(&self, function: Id) -> HashSet<Id> {
        let (mut reached, mut pending) = (HashSet::default(), vec![function]);
        while let Some(id) = pending.pop() {
            if let (true, Some(function)) = (reached.insert(id), self.0.get(&id)) {
                pending.extend(&function.uses);
            }
        }
        reached
    }
}

/// The operands of an instruction that can be a function or a global variable.
fn pointer_operands<'a>(it: &Instruction<'a>) -> &'a [Id] {
    use Op::*;
    let count = match it.op {
        Store | CopyMemory | AtomicStore => 2,
        FunctionCall | Select | Phi => it.operands.len(),
        Load | AccessChain | InBoundsAccessChain | PtrAccessChain | CopyObject => 1,
        ArrayLength | ImageTexelPointer | AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => 1,
        op => usize::from((AtomicLoad..=AtomicXor).contains(&op)),
    };
    it.operands.get(..count).unwrap_or_default()
}
