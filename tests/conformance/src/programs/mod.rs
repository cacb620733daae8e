//! Random programs that mix operations, widths, control flow, calls and memory, against the interpreter.

mod arithmetic;
mod expressions;
mod idioms;
mod layouts;
mod shrink;
mod statements;

use fastrand::Rng;
use spvc_harness::{Contents, Launch};
use spvc_interpreter::{Number, Scalar, Type, Value};

use crate::{
    sweep::{Subject, Tally},
    values,
};
use arithmetic::{OPERATIONS, Shape};
use shrink::Shrinker;

const INVOCATIONS: usize = 32;

/// A kernel with its inputs. Every byte of every buffer is compared.
#[derive(Clone)]
pub struct Program {
    name: String,
    /// The program's text, with one statement or brace on each line.
    lines: Vec<String>,
    launch: Launch,
    /// The element type of the buffer `states`, if there is one.
    state: Option<Type>,
}

impl Program {
    /// Each invocation works on its own element of each buffer.
    pub fn new(seed: u64) -> Self {
        let mut writer = Writer::new(seed);
        let state = Type::structure(
            (0..6)
                .map(|_| writer.any_type())
                .chain([Type::Scalar(Scalar::U32)]),
        );
        // If the elements are narrower than a word, several invocations store to the same word.
        let (cell, given) = (writer.any_number(), writer.any_number());
        writer.module(&state, &cell, &given);
        let random = &mut writer.random;
        let arguments = [
            ("states", inputs(&state, INVOCATIONS, random)),
            ("cells", inputs(&cell, INVOCATIONS, random)),
            ("given", inputs(&given, 1, random)[..given.size()].to_vec()),
        ];
        Self {
            name: format!("program-{seed}"),
            lines: writer.lines,
            launch: Launch::new([2, 1, 1], arguments),
            state: Some(state),
        }
    }

    fn describe_fault(&self, name: &str, index: usize, expected: &[u8], actual: &[u8]) -> String {
        let (found, wanted) = (actual[index], expected[index]);
        let byte = format!("byte {index} of `{name}` is {found:#04x}, not {wanted:#04x}");
        let Some(state) = self.state.as_ref().filter(|_| name == "states") else {
            return byte;
        };
        let invocation = index / state.stride();
        let [given, expected, actual] =
            [&self.launch.arguments[name].bytes, expected, actual].map(|bytes| {
                let fields = state.load(&bytes[invocation * state.stride()..]);
                let numbers = |field: &Value| {
                    let patterns = field.numbers().into_iter().map(Number::pattern);
                    patterns.map(|it| format!("{it:#x}")).collect::<Vec<_>>()
                };
                let fields = fields.list().iter().map(|it| numbers(it).join(" "));
                fields.collect::<Vec<_>>()
            });
        let fields = (0..state.count()).filter(|&field| expected[field] != actual[field]);
        let fields =
            fields.map(|field| format!("; m{field} is {}, not {}", actual[field], expected[field]));
        let (given, fields) = (given.join(", "), fields.collect::<String>());
        format!("{byte}: invocation {invocation} began with {given}{fields}")
    }
}

impl Subject for Program {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn text(&self) -> String {
        self.lines.join("\n") + "\n"
    }

    fn launch(&self) -> Launch {
        self.launch.clone()
    }

    fn compare(&self, expected: &Contents, actual: &Contents, _strict: bool) -> Tally {
        let first_wrong = |(name, expected): (&String, &Vec<u8>)| {
            let mut pairs = expected.iter().zip(&actual[name]);
            let index = pairs.position(|(expected, actual)| expected != actual)?;
            Some(self.describe_fault(name, index, expected, &actual[name]))
        };
        Tally {
            cells: 1,
            values: expected.values().map(Vec::len).sum(),
            failures: expected.iter().find_map(first_wrong).into_iter().collect(),
            ..Tally::default()
        }
    }

    fn narrow(&self, fails: &mut dyn FnMut(&Self) -> bool) -> Option<Self> {
        let with = |lines: &[String]| Self {
            lines: lines.to_vec(),
            ..self.clone()
        };
        let mut shrinker = Shrinker::new(self.lines.clone(), |lines| fails(&with(lines)));
        // Changing an index or a condition of a layout program would make its invocations race.
        while shrinker.drop_statements() | (self.state.is_some() && shrinker.simplify_calls()) {}
        Some(with(shrinker.lines()))
    }
}

/// Half of the values are edge cases. The rest are random bytes, even in the bits that a load ignores.
fn inputs(ty: &Type, count: usize, random: &mut Rng) -> Vec<u8> {
    let byte = |_| [0, 0, 1, 0xff, random.u8(..), random.u8(..)][random.usize(..6)];
    let mut bytes: Vec<_> = (0..count * ty.stride()).map(byte).collect();
    for element in bytes.chunks_mut(ty.stride()).step_by(2) {
        let value = ty.fill(
            &mut |scalar| match scalar != Scalar::Bool && random.bool() {
                true => values::edge(scalar, random.usize(..values::EDGES)),
                false => values::any(scalar, random),
            },
        );
        ty.store(&value, element);
    }
    bytes
}

struct Writer {
    random: Rng,
    lines: Vec<String>,
    /// Each program uses only a few types, so that its values can be operands of each other's
    /// operations.
    types: Vec<Type>,
    operations: Vec<(Shape, &'static str)>,
    float: Scalar,
    functions: Vec<Function>,
    /// The variables in scope.
    variables: Vec<Variable>,
    /// The enclosing loops and blocks, with whether each is a loop.
    labels: Vec<(String, bool)>,
    result: Option<Type>,
    names: usize,
    depth: usize,
    /// Drivers inline everything, so each function may make only so many calls.
    calls_left: usize,
    /// If the function has barriers, no invocation may return early.
    has_barriers: bool,
}

#[derive(Clone)]
struct Function {
    name: String,
    /// Each parameter's type, and its address space if it is a pointer.
    parameters: Vec<(Type, Option<&'static str>)>,
    result: Option<Type>,
}

#[derive(Clone)]
struct Variable {
    text: String,
    ty: Type,
    /// The address space, if the variable is in memory.
    space: Option<&'static str>,
}

impl Writer {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut types = vec![Type::Scalar(Scalar::U32), Type::Scalar(Scalar::Bool)];
        for _ in 0..3 {
            let bits = [8, 16, 32, 64, random.u32(1..32), random.u32(33..=100)][random.usize(..6)];
            let scalar = if random.bool() {
                Scalar::Signed(bits)
            } else {
                Scalar::Unsigned(bits)
            };
            types.push(Type::Scalar(scalar));
            if random.bool() {
                types.push(Type::Vector(
                    random.usize(
                        2..=if bits > 64 {
                            3
                        } else if bits > 32 {
                            4
                        } else {
                            6
                        },
                    ),
                    scalar,
                ));
            }
        }
        for _ in 0..3 {
            let (length, is_array) = (random.usize(1..=3), random.bool());
            let mut part = |_| {
                random
                    .choice(
                        types
                            .iter()
                            .filter(|ty| ty.size() <= 32)
                            .collect::<Vec<_>>(),
                    )
                    .cloned()
                    .expect("u32 is small")
            };
            let aggregate = if is_array {
                Type::array(length, part(0))
            } else {
                Type::structure((0..=length).map(part))
            };
            types.push(aggregate);
        }
        let named = OPERATIONS
            .into_iter()
            .flat_map(|(shape, names)| names.iter().map(move |name| (shape, *name)));
        let count = random.usize(4..=16);
        Self {
            operations: random.choose_multiple(named, count),
            float: Scalar::Float([16, 32, 32, 64][random.usize(..4)]),
            random,
            lines: Vec::new(),
            types,
            functions: Vec::new(),
            variables: Vec::new(),
            labels: Vec::new(),
            result: None,
            names: 0,
            depth: 0,
            calls_left: 0,
            has_barriers: false,
        }
    }

    fn any_type(&mut self) -> Type {
        self.types[self.random.usize(..self.types.len())].clone()
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.lines
            .push(format!("{}{}", "  ".repeat(self.depth), text.as_ref()));
    }
}
