//! Lets a function be given a pointer to a part of a variable.
//!
//! SPIR-V passes only pointers to whole variables, so the part is copied to a variable of its own
//! and back. That is exact, since WGSL forbids a call to write to a variable that it reaches twice.

use foldhash::HashMap;
use naga::{
    AddressSpace, Arena, Block, Expression, Function, GlobalVariable, Handle, LocalVariable,
    Module, Span, Statement, Type, TypeInner, UniqueArena,
};

use super::{Fault, each_block};

/// The variable or argument that a pointer points into.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Root {
    Argument(u32),
    Local(Handle<LocalVariable>),
    Private(Handle<GlobalVariable>),
}

/// The roots that a function reaches, each with whether it writes to it.
type Uses = HashMap<Root, bool>;

struct Callee {
    /// For each argument that is a pointer, the type and space of what it points to.
    pointees: Vec<Option<(Handle<Type>, AddressSpace)>>,
    uses: Uses,
}

/// Returns whether it changed the module.
pub(super) fn pass_copies(module: &mut Module) -> Result<bool, Fault> {
    let arguments = module.functions.iter().flat_map(|(_, it)| &it.arguments);
    if arguments
        .filter_map(|it| pointee(it.ty, &module.types))
        .count()
        == 0
    {
        return Ok(false);
    }
    let mut pass = Pass {
        globals: &mut module.global_variables,
        callees: Vec::new(),
        has_changed: false,
    };
    // A function comes after those that it calls.
    let called = module.functions.iter_mut().map(|(_, function)| function);
    for function in called.chain(module.entry_points.iter_mut().map(|it| &mut it.function)) {
        let mut uses = pass.function(function)?;
        uses.retain(|root, _| !matches!(root, Root::Local(_)));
        let arguments = function.arguments.iter();
        let pointees = arguments.map(|it| pointee(it.ty, &module.types)).collect();
        pass.callees.push(Callee { pointees, uses });
    }
    Ok(pass.has_changed)
}

struct Pass<'a> {
    globals: &'a mut Arena<GlobalVariable>,
    callees: Vec<Callee>,
    has_changed: bool,
}

impl Pass<'_> {
    fn function(&mut self, function: &mut Function) -> Result<Uses, Fault> {
        let mut uses = Uses::default();
        for (_, expression) in function.expressions.iter() {
            if let Expression::Load { pointer } = *expression {
                uses.extend(self.root(pointer, function).map(|root| (root, false)));
            }
        }
        let (mut body, mut verdict) = (std::mem::take(&mut function.body), Ok(()));
        each_block(&mut body, &mut |block| {
            for (mut statement, span) in std::mem::take(block).span_into_iter() {
                let mut after = Block::new();
                match &mut statement {
                    Statement::Store { pointer, .. } => {
                        uses.extend(self.root(*pointer, function).map(|root| (root, true)));
                    }
                    Statement::Call {
                        function: callee,
                        arguments,
                        ..
                    } => {
                        let callee = callee.index();
                        if !self.follow_call(callee, arguments, function, &mut uses) {
                            verdict = Err(Fault::at(span, ALIASED.into()));
                        }
                        after = self.copy_arguments(callee, arguments, function, block, span);
                    }
                    _ => {}
                }
                block.push(statement, span);
                block.extend_block(after);
            }
        });
        function.body = body;
        verdict.map(|()| uses)
    }

    /// Adds what the call reaches to `uses`. False if a copy would hide a write from another pointer.
    fn follow_call(
        &self,
        callee: usize,
        arguments: &[Handle<Expression>],
        function: &Function,
        uses: &mut Uses,
    ) -> bool {
        // How often the call reaches each root, whether it writes to it, and whether it is copied.
        let mut reached = HashMap::<Root, (u32, bool, bool)>::default();
        for (&root, &writes) in &self.callees[callee].uses {
            let (root, is_copied) = match root {
                Root::Argument(index) => {
                    let argument = arguments[index as usize];
                    (self.root(argument, function), is_part(argument, function))
                }
                _ => (Some(root), false),
            };
            if let Some(root) = root {
                let seen = reached.entry(root).or_default();
                *seen = (seen.0 + 1, seen.1 | writes, seen.2 | is_copied);
                *uses.entry(root).or_default() |= writes;
            }
        }
        (reached.into_values())
            .all(|(count, writes, is_copied)| count == 1 || !writes || !is_copied)
    }

    /// Returns the statements that copy the parts back.
    fn copy_arguments(
        &mut self,
        callee: usize,
        arguments: &mut [Handle<Expression>],
        function: &mut Function,
        before: &mut Block,
        span: Span,
    ) -> Block {
        let (callee, mut after) = (&self.callees[callee], Block::new());
        for ((index, argument), pointee) in (0..).zip(arguments).zip(&callee.pointees) {
            let Some((ty, space)) = pointee.filter(|_| is_part(*argument, function)) else {
                continue;
            };
            let (name, init) = (None, None);
            let variable = if space == AddressSpace::Private {
                let variable = GlobalVariable {
                    name,
                    space,
                    binding: None,
                    ty,
                    init,
                    memory_decorations: Default::default(),
                };
                Expression::GlobalVariable(self.globals.append(variable, span))
            } else {
                let variable = LocalVariable { name, ty, init };
                Expression::LocalVariable(function.local_variables.append(variable, span))
            };
            let part = std::mem::replace(argument, function.expressions.append(variable, span));
            copy(part, *argument, function, before, span);
            if callee.uses.get(&Root::Argument(index)) == Some(&true) {
                copy(*argument, part, function, &mut after, span);
            }
            self.has_changed = true;
        }
        after
    }

    fn root(&self, mut pointer: Handle<Expression>, function: &Function) -> Option<Root> {
        loop {
            match function.expressions[pointer] {
                Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => {
                    pointer = base;
                }
                Expression::FunctionArgument(index) => return Some(Root::Argument(index)),
                Expression::LocalVariable(local) => return Some(Root::Local(local)),
                Expression::GlobalVariable(global)
                    if self.globals[global].space == AddressSpace::Private =>
                {
                    return Some(Root::Private(global));
                }
                _ => return None,
            }
        }
    }
}

const ALIASED: &str = "this call reaches one variable in two ways and writes to it, which WGSL \
                       forbids even for different parts of the variable";

fn pointee(ty: Handle<Type>, types: &UniqueArena<Type>) -> Option<(Handle<Type>, AddressSpace)> {
    match types[ty].inner {
        TypeInner::Pointer { base, space } => Some((base, space)),
        _ => None,
    }
}

fn is_part(pointer: Handle<Expression>, function: &Function) -> bool {
    matches!(
        function.expressions[pointer],
        Expression::Access { .. } | Expression::AccessIndex { .. }
    )
}

fn copy(
    from: Handle<Expression>,
    pointer: Handle<Expression>,
    function: &mut Function,
    block: &mut Block,
    span: Span,
) {
    let value = (function.expressions).append(Expression::Load { pointer: from }, span);
    let range = naga::Range::new_from_bounds(value, value);
    block.push(Statement::Emit(range), span);
    block.push(Statement::Store { pointer, value }, span);
}
