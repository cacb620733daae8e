//! The little that reflection needs from a module's functions.
//!
//! It scans for that. [`Module::read`] would also sort every instruction into a block, which takes
//! several times as long.

use crate::scan::instructions_from;
use crate::{Id, Instruction, Module};
use foldhash::{HashMap, HashSet};
use rspirv::spirv::Op;

#[derive(Default)]
pub(super) struct Functions(HashMap<Id, Summary>);

#[derive(Default)]
struct Summary {
    /// The id and the type of each.
    parameters: Vec<(Id, Id)>,
    callees: Vec<Id>,
    uses: HashSet<Use>,
}

/// A global variable, and which member is used of the struct that it holds, alone or in an array.
/// With no member, any of them may be.
type Use = (Id, Option<u32>);

/// What an entry point uses.
pub(super) struct Usage {
    variables: HashSet<Id>,
    parts: HashSet<Use>,
}

impl Functions {
    pub(super) fn of(module: &Module) -> Self {
        let mut functions = Self::default();
        let mut current = &mut Summary::default();
        for it in instructions_from(module.words, module.functions_offset).flatten() {
            match (it.op, it.operands) {
                (Op::Function, _) => current = functions.0.entry(it.id).or_default(),
                (Op::FunctionParameter, _) => current.parameters.push((it.id, it.ty)),
                (Op::FunctionCall, [callee, ..]) => current.callees.push(*callee),
                _ => {}
            }
            // Only the declarations have been indexed, so a variable that is found is global.
            let pointers = pointer_operands(&it).iter();
            for &variable in pointers.filter(|it| module.is(**it, Op::Variable)) {
                current.uses.insert((variable, member(module, &it)));
            }
        }
        functions
    }

    pub(super) fn parameters(&self, function: Id) -> &[(Id, Id)] {
        self.0.get(&function).map_or(&[], |it| &it.parameters)
    }

    /// Everything that a function, or any function that it calls, uses.
    pub(super) fn usage(&self, function: Id) -> Usage {
        let (mut reached, mut pending) = (HashSet::default(), vec![function]);
        let mut parts = HashSet::<Use>::default();
        while let Some(id) = pending.pop() {
            if let (true, Some(function)) = (reached.insert(id), self.0.get(&id)) {
                pending.extend(&function.callees);
                parts.extend(&function.uses);
            }
        }
        let variables = parts.iter().map(|it| it.0).collect();
        Usage { variables, parts }
    }
}

impl Usage {
    pub(super) fn has(&self, variable: Id) -> bool {
        self.variables.contains(&variable)
    }

    pub(super) fn has_member(&self, variable: Id, member: u32) -> bool {
        self.parts.contains(&(variable, Some(member))) || self.parts.contains(&(variable, None))
    }
}

/// The member that an instruction picks from a global variable.
fn member(module: &Module, it: &Instruction) -> Option<u32> {
    match (it.op, it.operands) {
        (Op::ArrayLength, &[_, member]) => Some(member),
        (Op::AccessChain | Op::InBoundsAccessChain, [variable, indices @ ..]) => {
            let mut ty = module.get(module.pointee(*variable).ok()?)?;
            for index in indices {
                match ty.op {
                    Op::TypeStruct => return Some(module.number(*index)? as u32),
                    Op::TypeArray | Op::TypeRuntimeArray => ty = module.get(ty.word(0).ok()?)?,
                    _ => break,
                }
            }
            None
        }
        _ => None,
    }
}

/// The operands of an instruction that can be a global variable.
fn pointer_operands<'a>(it: &Instruction<'a>) -> &'a [Id] {
    use Op::*;
    let count = match it.op {
        Store | CopyMemory | AtomicStore | PtrEqual | PtrNotEqual | PtrDiff => 2,
        FunctionCall | Select | Phi => it.operands.len(),
        // After the set and the instruction's number. `interpolateAt` takes a variable.
        ExtInst => return it.operands.get(2..).unwrap_or_default(),
        Load | AccessChain | InBoundsAccessChain | PtrAccessChain | CopyObject | ReturnValue => 1,
        ArrayLength | ImageTexelPointer | AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => 1,
        CooperativeMatrixLoadKHR | CooperativeMatrixStoreKHR => 1,
        CooperativeVectorLoadNV | CooperativeVectorStoreNV => 1,
        op => usize::from((AtomicLoad..=AtomicXor).contains(&op)),
    };
    it.operands.get(..count).unwrap_or_default()
}
