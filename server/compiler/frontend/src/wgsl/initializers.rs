//! Turns a variable's initializer into a store, where naga fails to evaluate it as a constant.
//!
//! naga takes `var v = bitcast<i32>(an_override)` for a variable with a constant initializer, and
//! then finds that it cannot evaluate the call.

use foldhash::HashMap;
use naga::{Expression, Function, Statement};

use super::each_block;

pub(super) fn store_computed(function: &mut Function) {
    let mut is_constant = Vec::new();
    let mut pointers = HashMap::<_, Vec<_>>::default();
    for (_, expression) in function.expressions.iter() {
        is_constant.push(match expression {
            Expression::Literal(_) | Expression::Constant(_) | Expression::ZeroValue(_) => true,
            Expression::Splat { value, .. } => is_constant[value.index()],
            Expression::Compose { components, .. } => {
                components.iter().all(|it| is_constant[it.index()])
            }
            _ => false,
        });
    }
    let mut computed = HashMap::default();
    for (handle, variable) in function.local_variables.iter_mut() {
        computed.extend(
            variable
                .init
                .take_if(|it| !is_constant[it.index()])
                .map(|it| (handle, it)),
        );
    }
    if computed.is_empty() {
        return;
    }
    for (pointer, expression) in function.expressions.iter() {
        if let Expression::LocalVariable(variable) = expression
            && let Some(value) = computed.remove(variable)
        {
            pointers.entry(value).or_default().push(pointer);
        }
    }
    // Such a variable is in no loop, so its value is computed once.
    each_block(&mut function.body, &mut |block| {
        for (statement, span) in std::mem::take(block).span_into_iter() {
            let values = match &statement {
                Statement::Emit(values) => Some(values.clone()),
                _ => None,
            };
            block.push(statement, span);
            for value in values.into_iter().flatten() {
                for pointer in pointers.remove(&value).unwrap_or_default() {
                    block.push(Statement::Store { pointer, value }, span);
                }
            }
        }
    });
}
