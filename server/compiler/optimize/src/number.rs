//! Numbers values, so that nothing is computed again where an earlier result is in scope. It also drops
//! the arm that a constant condition rules out, and what follows a terminator.
//!
//! Constants are folded by the builder, in this pass as in every other.

use crate::Builder;
use crate::walk::{Operands, Walk, copy, each_function, is_pure};
use foldhash::HashMap;
use spvc_ir::build::Editor;
use spvc_ir::{Op, TypeId, Value};

pub(crate) fn run(editor: &mut Editor) {
    each_function(editor, |_, _| Some(()), |b, walk, ()| number(b, walk));
}

struct Construct {
    /// Whether its brackets are copied.
    is_kept: bool,
    /// Whether control reaches it.
    is_entered: bool,
    /// For an `If` on a constant.
    holds: Option<bool>,
    /// Whether the arm of such an `If` that runs has ended in a terminator.
    has_left: bool,
    /// How many results were in scope before it.
    results: usize,
}

fn number(b: &mut Builder, walk: &mut Walk) {
    let mut known = HashMap::<(Op, TypeId, Operands), Value>::default();
    let (mut in_scope, mut open, mut is_reached) = (Vec::new(), Vec::<Construct>::new(), true);
    for (index, it) in walk.instructions() {
        let operands = walk.enter(b, it);
        let mut is_kept = is_reached;
        if it.op.opens_construct() {
            let constant = operands.first().filter(|_| it.op == Op::If && is_reached);
            let holds = constant.and_then(|it| b.known(*it)).map(|it| it != 0);
            is_kept &= holds.is_none();
            open.push(Construct {
                is_kept,
                is_entered: is_reached,
                holds,
                has_left: false,
                results: in_scope.len(),
            });
            is_reached &= holds != Some(false);
        } else if let (Op::Else | Op::Case | Op::End, Some(construct)) = (it.op, open.last_mut()) {
            is_kept = construct.is_kept;
            if is_kept {
                in_scope
                    .drain(construct.results..)
                    .for_each(|key| _ = known.remove(&key));
            }
            is_reached = construct.next_arm(it.op, is_reached);
            open.pop_if(|_| it.op == Op::End);
        } else if it.op.is_terminator() {
            is_reached = false;
        }
        if !is_kept {
            continue;
        }
        walk.values[index] = match is_pure(it) {
            true => *known
                .entry((it.op, it.ty, operands))
                .or_insert_with_key(|key| {
                    in_scope.push(key.clone());
                    copy(b, it, &key.2)
                }),
            false => copy(b, it, &operands),
        };
    }
}

impl Construct {
    /// Whether control reaches what follows this `Else`, `Case` or `End`.
    fn next_arm(&mut self, op: Op, reaches_it: bool) -> bool {
        let Some(holds) = self.holds else {
            return self.is_entered;
        };
        self.has_left |= holds && !reaches_it;
        self.holds = Some(!holds);
        match op {
            Op::End => !self.has_left,
            _ => !holds,
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::after;
    use expect_test::expect;

    #[test]
    fn a_result_is_reused_while_it_is_in_scope() {
        let body =
            "x[0] = mul(n, 3) if eq(n, 1) { x[1] = mul(n, 3) x[2] = mul(n, 5) } x[3] = mul(n, 5)";
        expect![[r#"
            kernel k(x: buffer<u32>, n: u32) workgroup(1) {
                let v0 = &x[0]
                let v1 = mul(n, 3)
                v0.* = v1
                if eq(n, 1) {
                    x[1] = v1
                    x[2] = mul(n, 5)
                }
                x[3] = mul(n, 5)
            }
        "#]]
        .assert_eq(&after(super::run, body));
    }

    #[test]
    fn a_constant_condition_leaves_one_arm() {
        let body = "var two: u32 = 2
            if eq(two, 1) { x[0] = 1 } else { x[0] = mul(two, 4) }
            if eq(two, 2) { return } else { x[1] = 1 }
            x[2] = 1";
        expect![[r#"
            kernel k(x: buffer<u32>, n: u32) workgroup(1) {
                x[0] = 8
            }
        "#]]
        .assert_eq(&after(crate::clean, body));
    }
}
