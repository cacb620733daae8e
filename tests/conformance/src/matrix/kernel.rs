//! Many cells in one kernel: each invocation reads a row of operands and writes a row of results.

use std::{fmt::Write, sync::OnceLock};

use spvc_harness::{Contents, Launch};
use spvc_interpreter::{Number, Type, Value};

use super::{
    Shape,
    cells::{Cell, Operand},
    floats::{self, Difference},
    inputs::{self, Role},
};
use crate::{
    Source,
    sweep::{Subject, Tally},
};

const WORKGROUP: usize = 32;
/// At least this many values go through each cell.
const VALUES: usize = 256;
/// Fills the outputs beforehand, to reveal a store that is missing or that overwrites padding.
const UNWRITTEN: u8 = 0xa5;

pub struct Kernel {
    name: String,
    shape: Shape,
    cells: Vec<Cell>,
    roles: Vec<Role>,
    seed: u64,
    /// The interpreter's outputs for inputs whose subnormals are zeros.
    flushed: OnceLock<Vec<u8>>,
}

impl Kernel {
    pub(super) fn new(shape: Shape, cells: Vec<Cell>, seed: u64) -> Self {
        let mut roles = Vec::new();
        for role in cells.iter().flat_map(Cell::roles).chain([Role::First]) {
            if !roles.contains(&role) {
                roles.push(role);
            }
        }
        let name = format!(
            "{}x{}-{}-{}",
            shape.scalar,
            shape.lanes,
            cells[0].operation(),
            cells.len()
        );
        Self {
            name,
            shape,
            cells,
            roles,
            seed,
            flushed: OnceLock::new(),
        }
    }

    fn rows(&self) -> usize {
        VALUES
            .div_ceil(self.shape.lanes)
            .next_multiple_of(WORKGROUP)
    }

    fn input(&self) -> Type {
        Type::structure(self.roles.iter().map(|role| role.ty(self.shape)))
    }

    fn output(&self) -> Type {
        Type::structure(self.cells.iter().map(|cell| cell.result.clone()))
    }

    fn position(&self, role: Role) -> usize {
        self.roles
            .iter()
            .position(|other| *other == role)
            .expect("every cell's roles are listed")
    }

    fn write(&self, constant: impl Fn(&str) -> String) -> String {
        let mut text = format!(
            "type Input = {}\ntype Output = {}\n\n",
            self.input(),
            self.output()
        );
        let _ = writeln!(
            text,
            "kernel cells(inputs: buffer<Input, read>, outputs: buffer<Output>) workgroup({WORKGROUP}) {{"
        );
        text += "  let i = global_id(0)\n";
        for position in 0..self.roles.len() {
            let _ = writeln!(text, "  let x{position} = inputs[i].m{position}");
        }
        for (index, cell) in self.cells.iter().enumerate() {
            let _ = writeln!(
                text,
                "  outputs[i].m{index} = {}",
                self.call(cell, |position| format!("x{position}"), &constant)
            );
        }
        text + "}\n"
    }

    fn call(
        &self,
        cell: &Cell,
        input: impl Fn(usize) -> String,
        constant: impl Fn(&str) -> String,
    ) -> String {
        let spell = |operand: &Operand| match operand {
            Operand::Input(role) => input(self.position(*role)),
            Operand::Constant(text, _) => constant(text),
        };
        format!(
            "{}({})",
            cell.callee,
            cell.operands
                .iter()
                .map(spell)
                .collect::<Vec<_>>()
                .join(", ")
        )
    }

    fn flushed_outputs(&self) -> &[u8] {
        self.flushed.get_or_init(|| {
            let source = Source::new(&self.reference_text(), None).expect("it has been checked");
            let outputs = source.interpret(&self.launch_with(floats::flush));
            outputs.expect("zeros are in every domain")["outputs"].clone()
        })
    }

    fn launch_with(&self, change: fn(&mut Value)) -> Launch {
        let (input, rows) = (self.input(), self.rows());
        let mut inputs = vec![UNWRITTEN; rows * input.stride()];
        for (row, bytes) in inputs.chunks_mut(input.stride()).enumerate() {
            let mut operands = inputs::row(self.shape, &self.roles, self.seed, row);
            change(&mut operands);
            input.store(&operands, bytes);
        }
        let outputs = vec![UNWRITTEN; rows * self.output().stride()];
        Launch::new(
            [(rows / WORKGROUP) as u32, 1, 1],
            [("inputs", inputs), ("outputs", outputs)],
        )
    }

    /// Describes the first wrong result of a cell in one row, and counts those that are excused.
    /// The result is at `start` in the outputs.
    fn explain(
        &self,
        cell: &Cell,
        inputs: &Value,
        [expected, actual]: [Value; 2],
        start: usize,
        strict: bool,
        excused: &mut usize,
    ) -> Option<String> {
        let (expected, actual) = (expected.numbers(), actual.numbers());
        if expected == actual {
            return Some(format!(
                "{} stored wrong bits outside its value",
                cell.callee
            ));
        }
        let is_by_lane = !matches!(cell.operation(), "shuffle" | "bitcast")
            && expected.len() >= self.shape.lanes;
        let differing = expected
            .iter()
            .zip(&actual)
            .enumerate()
            .filter(|(_, (expected, actual))| expected != actual);
        for (index, (expected, actual)) in differing {
            let relevant = |lanes: Vec<&Number>| -> Vec<Number> {
                match is_by_lane {
                    true => vec![lanes[index % lanes.len()].clone()],
                    false => lanes.into_iter().cloned().collect(),
                }
            };
            let operand = |position: usize| relevant(inputs.list()[position].numbers());
            let operands = cell.operands.iter().flat_map(|it| match it {
                Operand::Input(role) => operand(self.position(*role)),
                Operand::Constant(_, lanes) => relevant(lanes.iter().collect()),
            });
            let difference = Difference {
                operation: cell.operation(),
                is_approximate: cell.is_approximate,
                operands: &operands.collect::<Vec<_>>(),
                expected,
                actual,
            };
            if difference.is_close_enough() {
                continue;
            }
            let flushed = || {
                let bytes = &self.flushed_outputs()[start..][..cell.result.size()];
                cell.result.load(bytes).numbers()[index].clone()
            };
            if !strict && difference.is_excused(flushed) {
                *excused += 1;
                continue;
            }
            let call = self.call(
                cell,
                |position| {
                    operand(position)
                        .iter()
                        .map(|lane| lane.to_string())
                        .collect::<Vec<_>>()
                        .join(" ")
                },
                str::to_owned,
            );
            return Some(format!(
                "{call} gave {actual}, not {expected}, in scalar {index} of its result"
            ));
        }
        None
    }
}

impl Subject for Kernel {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn text(&self) -> String {
        self.write(str::to_owned)
    }

    /// Hides each constant from the checker. The interpreter then computes at run time what the
    /// compiler folds.
    fn reference_text(&self) -> String {
        self.write(|text| {
            if text.starts_with('[') {
                text.to_owned()
            } else {
                format!("select(lt(i, 9), {text}, {text})")
            }
        })
    }

    fn launch(&self) -> Launch {
        self.launch_with(|_| {})
    }

    fn compare(&self, expected: &Contents, actual: &Contents, strict: bool) -> Tally {
        let (input, output) = (self.input(), self.output());
        let mut tally = Tally {
            cells: self.cells.len(),
            values: self.cells.len() * self.rows() * self.shape.lanes,
            ..Tally::default()
        };
        let (inputs, expected, mut actual) = (
            &expected["inputs"],
            &expected["outputs"],
            actual["outputs"].clone(),
        );
        for (cell, (offset, result)) in self.cells.iter().zip(output.parts()) {
            let mut wrong = Vec::new();
            for (row, inputs) in inputs.chunks(input.stride()).enumerate() {
                let start = row * output.stride() + offset;
                let (expected, actual) = (
                    &expected[start..][..result.size()],
                    &mut actual[start..][..result.size()],
                );
                if expected != actual {
                    let values = [result.load(expected), result.load(actual)];
                    wrong.extend(self.explain(
                        cell,
                        &input.load(inputs),
                        values,
                        start,
                        strict,
                        &mut tally.excused,
                    ));
                    actual.copy_from_slice(expected);
                }
            }
            tally.failures.extend(
                wrong
                    .first()
                    .map(|first| format!("{first} ({} of {} rows)", wrong.len(), self.rows())),
            );
        }
        if *expected != actual {
            tally.failures.push("a store changed padding".to_owned());
        }
        tally
    }

    fn narrow(&self, fails: &mut dyn FnMut(&Self) -> bool) -> Option<Self> {
        if self.cells.len() == 1 {
            return None;
        }
        let halves = self.cells.chunks(self.cells.len().div_ceil(2));
        let half = halves
            .map(|cells| Self::new(self.shape, cells.to_vec(), self.seed))
            .find(|half| fails(half))?;
        Some(half.narrow(fails).unwrap_or(half))
    }
}
