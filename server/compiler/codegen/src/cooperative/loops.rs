//! Loops and branches that are written out where their counts and conditions are constants. A driver
//! keeps an array in registers only if every index into it is a constant.

use super::Builder;
use super::layout::Share;
use spvc_ir::build::Context;
use spvc_ir::{Op, Value};

/// The most cells for which code is written out. More would not stay in registers, and some drivers
/// would take minutes to compile them.
pub(super) const MOST_CELLS: u32 = 128;

/// Builds `body` for each index below `count`, in a loop unless there are at most `most`.
pub(super) fn each(
    b: &mut Builder,
    count: Value,
    most: u32,
    mut body: impl FnMut(&mut Builder, Value),
) {
    let Some(known) = b.known(count).filter(|it| *it <= most.into()) else {
        return b.repeat(count, |b, index| body(b, index));
    };
    for index in 0..known as u32 {
        if !b.is_exhausted() {
            let index = b.word(index);
            body(b, index);
        }
    }
}

/// Builds `body` for each row and column of the member's own cells.
pub(super) fn each_cell(
    b: &mut Builder,
    share: &Share,
    most: u32,
    mut body: impl FnMut(&mut Builder, [Value; 2]),
) {
    let most = if share.has_at_most(b, most) { most } else { 1 };
    each(b, share.spans[0].count, most, |b, row| {
        each(b, share.spans[1].count, most, |b, column| {
            body(b, [row, column])
        });
    });
}

/// Builds `arm` with true for where the condition holds, and with false for where it does not.
pub(super) fn branch(b: &mut Builder, condition: Value, mut arm: impl FnMut(&mut Builder, bool)) {
    match b.known(condition) {
        Some(known) => arm(b, known != 0),
        None => b.when(condition, |b| {
            arm(b, true);
            b.effect(Op::Else, &[]);
            arm(b, false);
        }),
    }
}

pub(super) fn only_if(b: &mut Builder, condition: Value, then: impl FnOnce(&mut Builder)) {
    match b.known(condition) {
        Some(0) => {}
        Some(_) => then(b),
        None => b.when(condition, |b| then(b)),
    }
}
