//! Drops each instruction whose result is never used, and each variable that is never read.

use crate::walk::{each_function, is_pure};
use foldhash::HashMap;
use spvc_ir::build::Editor;
use spvc_ir::{Function, Imported, Instruction, Op};

pub(crate) fn run(editor: &mut Editor) {
    each_function(
        editor,
        |_, function| Some(live_instructions(function)).filter(|live| live.contains(&false)),
        |b, walk, live| {
            for index in (0..live.len()).filter(|it| live[*it]) {
                walk.copy(b, index);
            }
        },
    );
}

/// Works back from the effects. A store to a variable is live only once the variable is, so a counter
/// that feeds only itself is dead.
fn live_instructions(function: &Function) -> Vec<bool> {
    let instructions = function.instructions();
    let (mut pending, mut stores) = (Vec::new(), HashMap::<usize, Vec<usize>>::default());
    for (index, it) in instructions.iter().enumerate() {
        let root = (it.op == Op::Store).then(|| function.root(function.operands(it)[0]));
        match root.and_then(|it| it.as_instruction()) {
            Some(root) if instructions[root].op == Op::Variable => {
                stores.entry(root).or_default().push(index)
            }
            _ if may_have_effect(function, it) => pending.push(index),
            _ => {}
        }
    }
    let mut live = vec![false; instructions.len()];
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut live[index], true) {
            let it = &instructions[index];
            pending.extend(
                function
                    .operands(it)
                    .iter()
                    .filter_map(|it| it.as_instruction()),
            );
            if it.op == Op::Variable {
                pending.extend(stores.remove(&index).unwrap_or_default());
            }
        }
    }
    live
}

fn may_have_effect(function: &Function, it: &Instruction) -> bool {
    use Imported::{AddressToInteger, Allocation, IntegerToAddress, Offset, Resource};
    use Op::{AddressOf, Contents, Element, Field, Global, Variable, View};
    match it.op {
        Variable | Global(_) | AddressOf | Contents | Field(_) | Element | View => false,
        // Other memory may be volatile.
        Op::Load => {
            let root = function.definition(function.root(function.operands(it)[0]));
            root.is_none_or(|it| it.op != Variable)
        }
        Op::Imported(Imported::Load(access)) => access.is_volatile,
        Op::Imported(
            Allocation(_) | Offset(_) | Resource(_) | AddressToInteger | IntegerToAddress,
        ) => false,
        _ => !is_pure(it),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::after;
    use expect_test::expect;

    #[test]
    fn a_counter_that_feeds_only_itself_is_dropped() {
        let body = "var unused: u32 var used: u32
            loop { unused = add(unused, x[0]) used = add(used, 1) if eq(used, n) { break } }
            x[1] = used";
        expect![[r#"
            kernel k(x: buffer<u32>, n: u32) workgroup(1) {
                var used: u32 = 0
                L0: loop {
                    let _ = x[0]
                    used = add(used, 1)
                    if eq(used, n) {
                        break L0
                    }
                }
                x[1] = used
            }
        "#]]
        .assert_eq(&after(super::run, body));
    }
}
