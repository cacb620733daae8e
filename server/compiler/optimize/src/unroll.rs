//! Writes out each innermost loop whose counter ends it after a few turns.
//!
//! An array that such a loop indexes then fits in registers. A driver does the same, but only for the
//! shapes of loop that its own front end makes.

use crate::Builder;
use crate::walk::{Walk, ends, plain_variables, rebuild};
use foldhash::HashMap;
use spvc_ir::build::{Context, Editor};
use spvc_ir::{ConstantId, Function, Instruction, Math, Op, Uses, Value};

/// How many loops deep a nest is written out.
pub(crate) const MAX_DEPTH: usize = 3;

const MAX_TURNS: usize = 32;

/// The most instructions that one loop may become.
const MAX_SIZE: usize = 1024;

/// The most instructions that a function may gain in one run, beyond as many as it has.
const MAX_GROWTH: usize = 8192;

/// The most operations between a counter and its test or its next value.
const MAX_STEPS: usize = 4;

/// A loop with one exit that depends on a counter alone. All the numbers are indices of instructions.
struct Counted {
    end: usize,
    /// The `If` and the `End` around that exit.
    test: (usize, usize),
    /// The load of the counter, and the store of its next value.
    load: usize,
    store: usize,
    first: ConstantId,
    has_other_exits: bool,
}

/// Says whether it changed anything.
pub(crate) fn run(editor: &mut Editor) -> bool {
    editor.state_mut().start_pass();
    let mut has_changed = false;
    for index in 0..editor.functions.len() {
        let loops = counted_loops(editor, &editor.functions[index]);
        if !loops.is_empty() {
            rebuild(editor, index, |b, walk| {
                has_changed |= unroll(b, walk, &loops)
            });
        }
    }
    has_changed
}

fn unroll(b: &mut Builder, walk: &mut Walk, loops: &HashMap<usize, Counted>) -> bool {
    let count = walk.old.instructions().len();
    let (mut index, mut room) = (0, MAX_GROWTH + count);
    while index < count {
        let found = loops
            .get(&index)
            .and_then(|it| Some((it, it.turns(b, walk.old)?)));
        let size = found.map_or(usize::MAX, |(it, turns)| (it.end - index) * turns);
        let Some((it, turns)) = found.filter(|_| size <= MAX_SIZE.min(room)) else {
            walk.copy(b, index);
            index += 1;
            continue;
        };
        room -= size;
        if it.has_other_exits {
            walk.values[index] = b.effect(Op::Block, &[]);
        }
        for turn in 1..=turns {
            let after_test = if turn < turns { it.test.1 + 1 } else { it.end };
            (index + 1..it.test.0)
                .chain(after_test..it.end)
                .for_each(|it| walk.copy(b, it));
        }
        if it.has_other_exits {
            b.effect(Op::End, &[]);
        }
        index = it.end + 1;
    }
    room < MAX_GROWTH + count
}

impl Counted {
    /// How often the test is reached.
    fn turns(&self, b: &mut Builder, old: &Function) -> Option<usize> {
        let operand =
            |index: usize, position: usize| old.operands(&old.instructions()[index])[position];
        let mut counter = Value::from(self.first);
        for turn in 1..=MAX_TURNS {
            let is_last = self.evaluate(b, old, operand(self.test.0, 0), counter)?;
            if b.known(is_last)? != 0 {
                return Some(turn);
            }
            counter = self.evaluate(b, old, operand(self.store, 1), counter)?;
        }
        None
    }

    /// Has the builder fold a value that [`counter_of`] has accepted.
    fn evaluate(
        &self,
        b: &mut Builder,
        old: &Function,
        value: Value,
        counter: Value,
    ) -> Option<Value> {
        let Some(it) = old.definition(value) else {
            return Some(value);
        };
        if value == Value::of_instruction(self.load) {
            return Some(counter);
        }
        let operands = old
            .operands(it)
            .iter()
            .map(|it| self.evaluate(b, old, *it, counter));
        let operands = operands.collect::<Option<Vec<_>>>()?;
        Some(b.push(it.op, it.ty, &operands)).filter(|it| it.as_constant().is_some())
    }
}

/// By the index of each one's `Loop`.
fn counted_loops(editor: &Editor, function: &Function) -> HashMap<usize, Counted> {
    let mut found = HashMap::default();
    if !function.uses().contains(Uses::LOOP) {
        return found;
    }
    let (ends, plain) = (ends(function), plain_variables(editor, function));
    // The constants that variables have been given since the last bracket.
    let mut given = HashMap::default();
    for (index, it) in function.instructions().iter().enumerate() {
        if it.op == Op::Loop && ends[index] - index <= MAX_SIZE {
            found.extend(counted(editor, function, index, &ends, &given).map(|it| (index, it)));
        }
        match (it.op, function.operands(it)) {
            (Op::Store, &[variable, value])
                if variable
                    .as_instruction()
                    .is_some_and(|it| plain[it].is_some()) =>
            {
                given.insert(variable, value.as_constant());
            }
            (op, _) if op.opens_construct() || matches!(op, Op::Else | Op::Case | Op::End) => {
                given = HashMap::default()
            }
            _ => {}
        }
    }
    found
}

fn counted(
    editor: &Editor,
    function: &Function,
    start: usize,
    ends: &[usize],
    given: &HashMap<Value, Option<ConstantId>>,
) -> Option<Counted> {
    let (all, end) = (function.instructions(), ends[start]);
    let with = |op, operand| {
        (start + 1..end)
            .filter(move |it| all[*it].op == op && function.operands(&all[*it])[0] == operand)
    };
    let itself = Value::of_instruction(start);
    if !all[start + 1..end].iter().all(|it| may_repeat(editor, it))
        || with(Op::Continue, itself).next().is_some()
    {
        return None;
    }
    let next = |it: &usize| Some(ends[*it].max(*it) + 1).filter(|it| *it < end);
    let outermost = Vec::from_iter(std::iter::successors(Some(start + 1), next));
    if outermost.iter().any(|it| all[*it].op.is_terminator()) {
        return None;
    }
    with(Op::Break, itself).find_map(|exit| {
        let test = (exit - 1, ends[exit - 1]);
        let is_alone =
            all[test.0].op == Op::If && all[exit + 1..test.1].iter().all(|it| it.op == Op::Else);
        let load = counter_of(
            function,
            *function
                .operands(&all[test.0])
                .first()
                .filter(|_| is_alone)?,
            MAX_STEPS,
        )?;
        let variable = function.operands(&all[load])[0];
        let &[store] = &Vec::from_iter(with(Op::Store, variable))[..] else {
            return None;
        };
        let is_counter = counter_of(function, function.operands(&all[store])[1], MAX_STEPS)
            == Some(load)
            && [test.0, load, store]
                .iter()
                .all(|it| outermost.contains(it));
        Some(Counted {
            end,
            test,
            load,
            store,
            first: (*given.get(&variable).filter(|_| is_counter)?)?,
            has_other_exits: with(Op::Break, itself).count() > 1,
        })
    })
}

/// The load from which a value follows, by operations whose other operands are constants.
fn counter_of(function: &Function, value: Value, steps: usize) -> Option<usize> {
    let it = function.definition(value)?;
    let mut unknown = function
        .operands(it)
        .iter()
        .filter(|it| it.as_constant().is_none());
    match (it.op, unknown.next(), unknown.next()) {
        (Op::Load, ..) => value.as_instruction(),
        (Op::Math(_), Some(only), None) => counter_of(function, *only, steps.checked_sub(1)?),
        _ => None,
    }
}

/// A call or a function of floats stands for much more code than one instruction.
fn may_repeat(editor: &Editor, it: &Instruction) -> bool {
    use Math::{Abs, Add, Bitcast, Cast, Fma, Mad, Max, Min, Mul, NativeDot, Neg, Select, Sub};
    match it.op {
        Op::Loop | Op::Variable | Op::Call(_) => false,
        Op::Math(
            Abs | Add | Bitcast | Cast | Fma | Mad | Max | Min | Mul | NativeDot | Neg | Select
            | Sub,
        ) => true,
        Op::Math(_) => !editor.types.is_float(it.ty),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::after;
    use expect_test::expect;

    fn clean_and_unroll(editor: &mut crate::Editor) {
        crate::clean(editor);
        crate::unroll(editor);
    }

    #[test]
    fn a_nest_with_tests_at_either_end_is_written_out() {
        let body = "var i: u32 = 0
            loop {
              if ge(i, 2) { break }
              var j: u32 = 4
              loop { x[add(mul(i, 8), j)] = n j = sub(j, 2) if eq(j, 0) { break } }
              i = add(i, 1)
            }";
        expect![[r#"
            kernel k(x: buffer<u32>, n: u32) workgroup(1) {
                x[4] = n
                x[2] = n
                x[12] = n
                x[10] = n
            }
        "#]]
        .assert_eq(&after(clean_and_unroll, body));
    }

    #[test]
    fn another_exit_stays() {
        let body = "var i: u32 = 0 loop { if eq(x[i], n) { break } i = add(i, 1) if eq(i, 2) { break } } x[9] = i";
        expect![[r#"
            kernel k(x: buffer<u32>, n: u32) workgroup(1) {
                var i: u32 = 0
                L0: block {
                    if eq(x[0], n) {
                        break L0
                    }
                    i = 1
                    if eq(x[1], n) {
                        break L0
                    }
                    i = 2
                }
                x[9] = i
            }
        "#]]
        .assert_eq(&after(clean_and_unroll, body));
    }

    #[test]
    fn a_counter_that_is_also_set_in_a_branch_is_not_trusted() {
        let body =
            "var i: u32 = 0 loop { if eq(i, 2) { break } i = add(i, 1) if eq(x[0], n) { i = 0 } }";
        assert!(after(clean_and_unroll, body).contains("loop"));
    }
}
