//! Programs that copy the parts of one random type between every kind of memory.

use fastrand::Rng;
use spvc_harness::Launch;
use spvc_interpreter::{Scalar, Type};

use super::{Program, shrink::KEEP};
use crate::values;

const INVOCATIONS: usize = 4;
/// How many elements of `out` each invocation owns.
const SLOTS: usize = 6;
/// The largest type. Together with the parameter before it, it must fit in Vulkan's push constants.
const MOST_BYTES: usize = 96;

/// The places that a program may read, and whether a generic pointer can point to each.
const SOURCES: [(&str, bool); 8] = [
    ("source[next]", true),
    ("tail.items[i]", true),
    ("common[next]", true),
    ("own", true),
    ("fixed.items[and(i, 1)]", false),
    ("TABLE[and(i, 1)]", false),
    ("value", false),
    ("whole", false),
];

impl Program {
    pub fn of_layout(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let head = Data::scalar(random, false);
        let data = loop {
            let data = Data::any(random, 3, seed % 8 == 7);
            if (1..=MOST_BYTES).contains(&data.ty.size()) {
                break data;
            }
        };
        let (stride, ahead) = (data.ty.stride(), 32);
        let sizes = [
            (
                "source",
                (INVOCATIONS * stride + random.usize(..40)).next_multiple_of(4),
            ),
            ("tail", ahead + INVOCATIONS * stride),
            ("fixed", (ahead + 2 * stride).next_multiple_of(16)),
            ("head", head.ty.size()),
            ("value", data.ty.size()),
            (
                "out",
                ((INVOCATIONS * SLOTS + 2) * stride).next_multiple_of(4),
            ),
            ("lengths", 16),
        ];
        let mut bytes = |size| {
            (0..size)
                .map(|_| random.u8(..).saturating_sub(30))
                .collect()
        };
        Self {
            name: format!("layout-{seed}"),
            launch: Launch::new([1; 3], sizes.map(|(name, size)| (name, bytes(size)))),
            lines: write(&head, &data, random)
                .lines()
                .map(str::to_owned)
                .collect(),
            state: None,
        }
    }
}

fn write(head: &Data, data: &Data, random: &mut Rng) -> String {
    let (head, ty) = (&head.text, &data.text);
    let table = [(); 2].map(|()| data.constant(random)).join(", ");
    let (mut functions, mut copies) = (String::new(), String::new());
    for slot in 1..SLOTS + 3 {
        let (path, part) = data.path(random);
        let (from, can_point) = SOURCES[random.usize(..SOURCES.len())];
        let to = match slot {
            ..SLOTS => format!("out[add(mul(i, {SLOTS}), {slot})]"),
            _ => ["own", "tail.items[i]"][random.usize(..2)].to_owned(),
        };
        if can_point && random.bool() {
            let part = &part.text;
            functions += &format!(
                "fn copy{slot}(to: ptr<generic, {part}>, from: ptr<generic, {part}, read>) {{ to.* = from.* }}\n"
            );
            copies += &format!("  copy{slot}(&{to}{path}, &{from}{path})\n");
        } else {
            copies += &format!("  {to}{path} = {from}{path}\n");
        }
    }
    // Each invocation stores its own element or lane of one value.
    let (path, part) = data.path_through_structs(random);
    let last = INVOCATIONS * SLOTS;
    let [in_shared, in_buffer] = ["common[0]", &format!("out[{last}]")].map(|to| match part.ty {
        Type::Array {
            length: count @ 1..,
            ..
        }
        | Type::Vector(count, _) => {
            format!("if lt(i, {count}) {{ {to}{path}[i] = whole{path}[i] }}")
        }
        _ => String::new(),
    });
    format!(
        "type T = {ty}
type Tail = struct {{ head: {head}, items: runtime_array<T> }}
type Fixed = struct {{ head: {head}, items: array<2, T> }}
const TABLE = make<array<2, T>>({table})
{functions}kernel layout(source: buffer<T, read>, tail: block<Tail>, fixed: uniform<Fixed>, head: {head}, value: T, out: buffer<T>, lengths: buffer<u32>) workgroup({INVOCATIONS}) {{
  let i = global_id(0)
  let next = rem(add(i, 1), {INVOCATIONS})
  let whole = source[i]
  var own = tail.items[i]
  shared common: array<{INVOCATIONS}, T>
  common[i] = source[next]
  barrier() {KEEP}
  {in_shared}
  {in_buffer}
  barrier() {KEEP}
{copies}  out[mul(i, {SLOTS})] = own
  if eq(i, 1) {{ out[add({last}, 1)] = common[0] }}
  if eq(i, 2) {{ tail.head = select(eq(len(lengths), 4), head, fixed.head) }}
  lengths[i] = select(eq(i, 0), len(source), len(tail.items))
}}"
    )
}

/// A type and its KIR text, which may state offsets and strides.
#[derive(Clone)]
struct Data {
    text: String,
    ty: Type,
    /// A struct's fields. Any other aggregate has one part: its element, column or lane.
    parts: Vec<Data>,
}

impl Data {
    fn any(random: &mut Rng, depth: u32, doubles: bool) -> Self {
        let part = |random: &mut Rng| Self::any(random, depth - 1, doubles);
        match random.u8(if depth == 3 { 2 } else { 0 }..if depth == 0 { 6 } else { 13 }) {
            0..=2 => Self::scalar(random, doubles),
            3..=5 if random.u8(..6) == 0 => Self::matrix(random),
            3..=5 => {
                let lanes = [2, 2, 3, 3, 4, 4, 5, 7, 8, 16, 19][random.usize(..11)];
                Self::scalar(random, doubles).vector(lanes)
            }
            6 | 7 => part(random).array(random),
            _ => {
                let fields = (0..random.u8(1..=4)).map(|_| part(random)).collect();
                Self::structure(fields, random)
            }
        }
    }

    fn scalar(random: &mut Rng, doubles: bool) -> Self {
        let odd = [random.u32(1..32), random.u32(33..=130)];
        let bits = [8, 8, 16, 32, 32, 64, odd[0], odd[1]][random.usize(..8)];
        Self::of(match random.u8(..9) {
            0 => Scalar::Bool,
            1 => Scalar::Float(16),
            2 => Scalar::Float(32),
            3 | 4 if doubles => Scalar::Float(64),
            3..=5 => Scalar::Signed(bits),
            _ => Scalar::Unsigned(bits),
        })
    }

    fn of(scalar: Scalar) -> Self {
        Self {
            text: scalar.to_string(),
            ty: Type::Scalar(scalar),
            parts: Vec::new(),
        }
    }

    fn vector(self, lanes: usize) -> Self {
        let Type::Scalar(scalar) = self.ty else {
            unreachable!("a lane is a scalar")
        };
        let ty = Type::Vector(lanes, scalar);
        Self {
            text: ty.to_string(),
            ty,
            parts: vec![self],
        }
    }

    fn matrix(random: &mut Rng) -> Self {
        let (columns, rows) = (random.usize(2..=4), random.usize(2..=4));
        let scalar = Scalar::Float(if random.bool() { 16 } else { 32 });
        let column = Self::of(scalar).vector(rows);
        Self {
            text: format!("mat<{columns}, {rows}, {scalar}>"),
            ty: Type::array(columns, column.ty.clone()),
            parts: vec![column],
        }
    }

    /// More than 16 elements are copied by a loop.
    fn array(self, random: &mut Rng) -> Self {
        let length = [0, 1, 2, 2, 3, 5, 17][random.usize(..7)];
        let (stride, stated) = match self.ty.size() {
            size @ 1.. if random.u8(..4) == 0 => {
                let stride = self.any_position(size, random);
                (stride, format!(", stride({stride})"))
            }
            _ => (self.ty.stride(), String::new()),
        };
        Self {
            text: format!("array<{length}, {}{stated}>", self.text),
            ty: Type::Array {
                length,
                stride,
                element: self.ty.clone().into(),
            },
            parts: vec![self],
        }
    }

    fn structure(parts: Vec<Self>, random: &mut Rng) -> Self {
        let (mut end, mut texts, mut fields) = (0, Vec::new(), Vec::new());
        for (index, part) in parts.iter().enumerate() {
            let stated = (random.u8(..8) == 0).then(|| part.any_position(end, random));
            let offset = stated.unwrap_or(end.next_multiple_of(part.ty.alignment()));
            let attribute = stated.map(|offset| format!("@offset({offset}) "));
            texts.push(format!(
                "{}m{index}: {}",
                attribute.unwrap_or_default(),
                part.text
            ));
            fields.push((offset, part.ty.clone()));
            end = offset + part.ty.size();
        }
        Self {
            text: format!("struct {{ {} }}", texts.join(", ")),
            ty: Type::Struct(fields.into()),
            parts,
        }
    }

    /// A legal explicit offset or stride. It is aligned for the scalars, but perhaps not for the
    /// vectors.
    fn any_position(&self, least: usize, random: &mut Rng) -> usize {
        let step = self.scalar_alignment();
        least.next_multiple_of(step) + step * random.usize(..3)
    }

    fn scalar_alignment(&self) -> usize {
        let of_parts = self.parts.iter().map(Self::scalar_alignment);
        of_parts.max().unwrap_or(self.ty.alignment())
    }

    fn part(&self, index: usize) -> &Self {
        self.parts.get(index).unwrap_or(&self.parts[0])
    }

    fn constant(&self, random: &mut Rng) -> String {
        match self.ty {
            Type::Scalar(scalar) if scalar.is_float() => values::tame(scalar, random).to_string(),
            Type::Scalar(scalar) => values::any(scalar, random).to_string(),
            _ => {
                let parts = (0..self.ty.count()).map(|index| self.part(index).constant(random));
                format!(
                    "make<{}>({})",
                    self.text,
                    parts.collect::<Vec<_>>().join(", ")
                )
            }
        }
    }

    /// A random access path, which may be empty, and the part that it reaches.
    fn path(&self, random: &mut Rng) -> (String, &Self) {
        if self.ty.count() == 0 || random.u8(..4) == 0 {
            return (String::new(), self);
        }
        let (index, count) = (random.usize(..self.ty.count()), self.ty.count());
        let step = match self.ty {
            Type::Struct(_) => format!(".m{index}"),
            _ if random.bool() => format!("[{index}]"),
            _ => format!("[rem(add(i, {index}), {count})]"),
        };
        let (rest, part) = self.part(index).path(random);
        (step + &rest, part)
    }

    /// A random access path through struct fields only, so that it is the same for every invocation.
    fn path_through_structs(&self, random: &mut Rng) -> (String, &Self) {
        let Type::Struct(_) = self.ty else {
            return (String::new(), self);
        };
        let index = random.usize(..self.parts.len());
        let (rest, part) = self.parts[index].path_through_structs(random);
        (format!(".m{index}{rest}"), part)
    }
}
