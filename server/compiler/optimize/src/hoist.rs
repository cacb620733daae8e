//! Moves what a loop computes alike each time round to just before the loop.
//!
//! Nothing is moved out of an `if` or a `switch`, where it might seldom run.

use crate::walk::{each_function, is_pure};
use spvc_ir::build::Editor;
use spvc_ir::{Function, Instruction, Math, Op, Uses};

pub(crate) fn run(editor: &mut Editor) {
    each_function(editor, new_order, |b, walk, order| {
        order.into_iter().for_each(|index| walk.copy(b, index));
    });
}

/// The indices of the instructions, in their new order.
fn new_order(editor: &Editor, function: &Function) -> Option<Vec<usize>> {
    function.uses().contains(Uses::LOOP).then_some(())?;
    let instructions = function.instructions();
    // An instruction that stays has twice its index plus one, and one that moves has twice its loop's.
    let (mut places, mut open) = (Vec::with_capacity(instructions.len()), Vec::new());
    for (index, it) in instructions.iter().enumerate() {
        let mut place = 2 * index + 1;
        if may_run_early(editor, it) {
            let operands = function
                .operands(it)
                .iter()
                .filter_map(|it| it.as_instruction());
            let earliest = operands.map(|it| places[it]).max().unwrap_or(0);
            let can_leave = |opener: &&usize| {
                earliest <= 2 * **opener
                    && matches!(instructions[**opener].op, Op::Loop | Op::Block)
            };
            let left = open.iter().rev().take_while(can_leave);
            let outermost = left.filter(|it| instructions[**it].op == Op::Loop).last();
            place = outermost.map_or(place, |it| 2 * it);
        } else if it.op.opens_construct() {
            open.push(index);
        } else if it.op == Op::End {
            open.pop();
        }
        places.push(place);
    }
    places.iter().any(|it| it % 2 == 0).then(|| {
        let mut order: Vec<_> = (0..places.len()).collect();
        order.sort_by_key(|index| places[*index]);
        order
    })
}

/// An earlier exit from the loop may be all that keeps a divisor from 0, or an index in range.
fn may_run_early(editor: &Editor, it: &Instruction) -> bool {
    use Math::{DivFloorUnchecked, DivUnchecked, ModUnchecked, RemUnchecked};
    match it.op {
        Op::Math(DivUnchecked | RemUnchecked | DivFloorUnchecked | ModUnchecked) => {
            editor.types.is_float(it.ty)
        }
        Op::ExtractDynamic => false,
        _ => is_pure(it),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::after;
    use expect_test::expect;

    #[test]
    fn each_value_leaves_as_many_loops_as_its_operands_allow() {
        let body = "loop {
              let row = x[0]
              loop {
                if eq(n, x[1]) { x[3] = mul(n, 9) break }
                x[add(mul(n, 4), row)] = div_unchecked(7, n)
              }
              if eq(row, 0) { break }
            }";
        expect![[r#"
            kernel k(x: buffer<u32>, n: u32) workgroup(1) {
                let v0 = mul(n, 4)
                L0: loop {
                    let v1 = x[0]
                    let v2 = add(v0, v1)
                    L1: loop {
                        if eq(n, x[1]) {
                            x[3] = mul(n, 9)
                            break L1
                        }
                        x[v2] = div_unchecked(7, n)
                    }
                    if eq(v1, 0) {
                        break L0
                    }
                }
            }
        "#]]
        .assert_eq(&after(super::run, body));
    }
}
