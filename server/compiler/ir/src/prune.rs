//! Drops what no entry point reaches, and numbers the rest in order of first use.

use crate::{Function, FunctionId, Module, Op, Site, TypeId};

/// The module need not be valid: an index that is out of range stays so, for the verifier to find.
pub(crate) fn keep_reachable(module: &mut Module) {
    let mut old_functions = std::mem::take(&mut module.functions);
    let mut functions = Renumbering::new(old_functions.len());
    let mut globals = Renumbering::new(module.globals.len());
    let mut raw_instructions = Renumbering::new(module.raw_instructions.len());

    for entry in &mut module.entry_points {
        entry.function = FunctionId(functions.add(entry.function.0));
    }
    while let Some(&old) = functions.kept.get(module.functions.len()) {
        // Each entry point needs a function of its own.
        if let Some(first) = module.functions.get(functions.new_indices[old] as usize) {
            module.functions.push(first.clone());
            continue;
        }
        let empty = Function::new(TypeId::VOID, Site::default());
        let mut function = std::mem::replace(&mut old_functions[old], empty);
        for op in function.ops_mut() {
            match op {
                Op::Call(callee) => callee.0 = functions.index_of(callee.0),
                Op::Global(index) => *index = globals.index_of(*index),
                Op::Raw(index) => *index = raw_instructions.index_of(*index),
                _ => {}
            }
        }
        module.functions.push(function);
    }
    globals.apply(&mut module.globals);
    raw_instructions.apply(&mut module.raw_instructions);
}

const UNUSED: u32 = u32::MAX;

struct Renumbering {
    /// By old index.
    new_indices: Vec<u32>,
    /// The old indices, in their new order.
    kept: Vec<usize>,
}

impl Renumbering {
    fn new(count: usize) -> Self {
        Self {
            new_indices: vec![UNUSED; count],
            kept: Vec::with_capacity(count),
        }
    }

    fn index_of(&mut self, old: u32) -> u32 {
        match self.new_indices.get(old as usize) {
            Some(&new) if new != UNUSED => new,
            _ => self.add(old),
        }
    }

    /// Gives an item the next index, even if it has one already.
    fn add(&mut self, old: u32) -> u32 {
        let Some(first) = self.new_indices.get_mut(old as usize) else {
            return UNUSED;
        };
        let new = self.kept.len() as u32;
        *first = new.min(*first);
        self.kept.push(old as usize);
        new
    }

    fn apply<T>(&self, items: &mut Vec<T>) {
        let mut old: Vec<_> = items.drain(..).map(Some).collect();
        items.extend(self.kept.iter().filter_map(|index| old[*index].take()));
    }
}
