//! Replaces a load of a variable by the value that was last stored or loaded, where only one can be.
//!
//! The IR has no phis, so a variable stays wherever two values meet: after a construct that stores to
//! it, and in a loop that does.

use crate::Builder;
use crate::walk::{Walk, each_function, ends, plain_variables};
use foldhash::HashMap;
use spvc_ir::build::Editor;
use spvc_ir::{Op, TypeId, Value};

pub(crate) fn run(editor: &mut Editor) {
    each_function(
        editor,
        |editor, it| Some(plain_variables(editor, it)).filter(|it| it.iter().any(Option::is_some)),
        forward,
    );
}

fn forward(b: &mut Builder, walk: &mut Walk, plain: Vec<Option<TypeId>>) {
    let mut state = State {
        known: vec![None; plain.len()],
        ..State::default()
    };
    for (index, it) in walk.instructions().filter(|it| it.1.op == Op::Store) {
        let stores = walk
            .first_operand(it)
            .map(|it| state.stores.entry(it).or_default());
        stores.into_iter().for_each(|it| it.push(index));
    }
    let ends = ends(walk.old);
    for (index, it) in walk.instructions() {
        let variable = walk.first_operand(it).filter(|it| plain[*it].is_some());
        if let Some(value) = variable
            .filter(|_| it.op == Op::Load)
            .and_then(|it| state.value_of(it))
        {
            walk.values[index] = value;
            continue;
        }
        walk.copy(b, index);
        match (it.op, variable) {
            (Op::Load, Some(variable)) => {
                state.set(variable, Some((walk.values[index], index)), false)
            }
            (Op::Store, Some(variable)) => {
                state.set(variable, Some((walk.enter(b, it)[1], index)), true)
            }
            (Op::Else | Op::Case, _) => state.end_arm(),
            (Op::End, _) => state.close(index),
            (op, _) if op.opens_construct() => {
                state.constructs.push((state.changes.len(), Vec::new()));
                state
                    .loops
                    .extend((op == Op::Loop).then_some((index, ends[index])));
            }
            _ => {}
        }
    }
}

/// What a variable holds, and the index of the instruction since which it has.
type Known = Option<(Value, usize)>;

#[derive(Default)]
struct State {
    /// By variable.
    known: Vec<Known>,
    /// By variable: the indices of its stores, in order.
    stores: HashMap<usize, Vec<usize>>,
    /// Each change to `known`: the variable, what was known before, and whether it was stored to.
    changes: Vec<(usize, Known, bool)>,
    /// For each open construct: how many changes precede it, and what its ended arms store to.
    constructs: Vec<(usize, Vec<usize>)>,
    /// The first and the last index of each open loop.
    loops: Vec<(usize, usize)>,
}

impl State {
    fn value_of(&self, variable: usize) -> Option<Value> {
        let (value, since) = self.known[variable]?;
        // A store further on comes first if a loop that has been entered since holds it.
        let entered = self
            .loops
            .get(self.loops.partition_point(|it| it.0 < since));
        let is_changed =
            entered
                .zip(self.stores.get(&variable))
                .is_some_and(|(&(start, end), stores)| {
                    stores
                        .get(stores.partition_point(|it| *it < start))
                        .is_some_and(|it| *it < end)
                });
        (!is_changed).then_some(value)
    }

    fn set(&mut self, variable: usize, known: Known, is_stored: bool) {
        let before = std::mem::replace(&mut self.known[variable], known);
        self.changes.push((variable, before, is_stored));
    }

    fn end_arm(&mut self) {
        let (start, stored) = self
            .constructs
            .last_mut()
            .expect("an arm is in a construct");
        for (variable, before, is_stored) in self.changes.drain(*start..).rev() {
            self.known[variable] = before;
            stored.extend(is_stored.then_some(variable));
        }
    }

    fn close(&mut self, index: usize) {
        self.end_arm();
        self.loops.pop_if(|it| it.1 == index);
        let (_, mut stored) = self.constructs.pop().expect("an end closes a construct");
        stored.sort_unstable();
        stored.dedup();
        stored
            .into_iter()
            .for_each(|variable| self.set(variable, None, true));
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::after;
    use expect_test::expect;

    #[test]
    fn a_store_in_one_arm_does_not_reach_the_other() {
        let body = "var v = n if eq(n, 1) { v = 2 x[0] = v } else { x[1] = v } x[2] = v x[3] = v";
        expect![[r#"
            kernel k(x: buffer<u32>, n: u32) workgroup(1) {
                var v: u32 = n
                if eq(n, 1) {
                    v = 2
                    x[0] = 2
                } else {
                    x[1] = n
                }
                let v0 = &x[2]
                let v1 = v
                v0.* = v1
                x[3] = v1
            }
        "#]]
        .assert_eq(&after(super::run, body));
    }

    #[test]
    fn a_store_later_in_a_loop_reaches_its_start() {
        let body = "var changed = n var same = n
            loop { x[changed] = same changed = x[0] if eq(changed, 0) { break } }";
        expect![[r#"
            kernel k(x: buffer<u32>, n: u32) workgroup(1) {
                var changed: u32 = n
                var same: u32 = n
                L0: loop {
                    x[changed] = n
                    let v0 = x[0]
                    changed = v0
                    if eq(v0, 0) {
                        break L0
                    }
                }
            }
        "#]]
        .assert_eq(&after(super::run, body));
    }
}
