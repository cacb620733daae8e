//! Generates random OpenCL C programs that are heavy in pointers and have one defined result.
//!
//! The programs are correct by construction:
//! - A pointer's type says which indices are valid from it and whether it may be null.
//! - Expressions have no side effects, and their arithmetic is unsigned.
//! - Only variables that outlive every pointer to them have their address taken.
//! - Each part of a buffer has one type, the same in `a` and `b`.
//! - Loop counters are read-only to the loop's body.

mod control;
mod expressions;
mod functions;
mod kernel;
mod places;
mod statements;
mod types;
mod variables;

use std::rc::Rc;

use fastrand::Rng;

use self::{functions::Helper, places::Place, statements::Exits, types::Record};

/// An OpenCL C 2.0 program for workgroups of four work-items, whose kernel is
/// `k(global uint *out, global uint *a, global uint *b, constant uint *c, local uint *scratch, uint n)`.
///
/// `c` has 64 words, and the other buffers have 64 for each work-item. `a` and `b` may be the same.
pub fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut generator = Generator {
        features: Features::new(&mut rng),
        rng,
        records: Vec::new(),
        helpers: Vec::new(),
        scope: Vec::new(),
        exits: Exits::default(),
        lines: Vec::new(),
        names: 0,
        budget: 0,
        at_program_scope: false,
    };
    let tables = generator.capture(Generator::tables);
    let visible_to_helpers = generator.scope.clone();
    let prologue = generator.capture(Generator::prologue);
    let helpers = generator.capture(|it| it.helpers(&visible_to_helpers));
    let body = generator.capture(Generator::kernel_body);
    let records = generator.records.iter().map(|it| it.definition()).collect();
    indent([records, tables, helpers, prologue, body].concat())
}

/// What a program may use. Leaving features out lets the others occur more densely.
struct Features {
    size: usize,
    narrow_and_wide: bool,
    vectors: bool,
    records: bool,
    unions: bool,
    packed: bool,
    byte_views: bool,
    buffer_views: bool,
    tables: bool,
    local: bool,
    generic: bool,
    nulls: bool,
    round_trips: bool,
    nested_pointers: bool,
    helpers: bool,
    gotos: bool,
}

impl Features {
    fn new(rng: &mut Rng) -> Self {
        let size = rng.usize(1..=4);
        let mut on = |percent| rng.u32(..100) < percent;
        Self {
            size,
            narrow_and_wide: on(70),
            vectors: on(50),
            records: on(80),
            unions: on(40),
            packed: on(35),
            byte_views: on(35),
            buffer_views: on(50),
            tables: on(50),
            local: on(55),
            generic: on(55),
            nulls: on(50),
            round_trips: on(35),
            nested_pointers: on(65),
            helpers: on(75),
            gotos: on(35),
        }
    }
}

struct Generator {
    rng: Rng,
    features: Features,
    records: Vec<Rc<Record>>,
    helpers: Vec<Helper>,
    /// The variables that the code being written may use.
    scope: Vec<Place>,
    exits: Exits,
    lines: Vec<String>,
    names: usize,
    /// How many more statements the current function should get.
    budget: usize,
    /// Whether expressions must be constant.
    at_program_scope: bool,
}

impl Generator {
    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    fn capture(&mut self, write: impl FnOnce(&mut Self)) -> Vec<String> {
        write(self);
        std::mem::take(&mut self.lines)
    }
}

fn indent(lines: Vec<String>) -> String {
    let mut text = String::new();
    let mut level = 0;
    for line in lines {
        level -= usize::from(line.starts_with('}'));
        text += &format!("{}{line}\n", "  ".repeat(level));
        level += usize::from(line.ends_with('{'));
    }
    text
}
