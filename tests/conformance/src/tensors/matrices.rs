//! A kernel that loads three matrices, multiplies them, changes the result by element and stores it.

use fastrand::Rng;
use spvc_harness::Launch;
use spvc_interpreter::Scalar;

use super::{TensorKernel, elements, memory::Memory, pick};

/// How many products the kernel computes. Subgroups take them in turn.
const JOBS: usize = 3;
/// Every device has room for this many bytes of staged matrices.
const MOST_SHARED: usize = 7000;
/// The most elements of a matrix for each invocation.
const MOST_EACH: usize = 64;

pub(super) fn kernel(random: &mut Rng) -> TensorKernel {
    let [a, b, c] = elements(random);
    let sides: &[_] = if random.u8(..3) > 0 {
        &[8, 16, 16, 32]
    } else {
        &[1, 3, 8, 12, 16, 20, 33]
    };
    let [m, n, k] = [(); 3].map(|()| pick(random, sides));
    let result = match c.is_float() {
        _ if random.bool() => c,
        true => pick(
            random,
            &[
                Scalar::Float(16),
                Scalar::Float(32),
                Scalar::Signed(32),
                Scalar::Signed(8),
            ],
        ),
        false => pick(
            random,
            &[Scalar::Float(32), Scalar::Unsigned(32), Scalar::Unsigned(8)],
        ),
    };
    let mut memory = |name, element, size| Memory::new(random, name, element, size, JOBS);
    let memories = [
        memory("left", a, [m, k]),
        memory("right", b, [k, n]),
        memory("addend", c, [m, n]),
        memory("out", result, [m, n]),
    ];
    let mut arguments: Vec<_> = memories
        .iter()
        .map(|it| (it.name, it.contents(random)))
        .collect();
    let is_staged: Vec<_> = arguments
        .iter()
        .map(|it| it.0 != "addend" && it.1.len() < MOST_SHARED / 2 && random.bool())
        .collect();
    arguments.push(("nought", vec![0; 4]));

    let mut text = String::new();
    for (id, (name, size)) in [("M", m), ("N", n), ("K", k)].into_iter().enumerate() {
        if random.u8(..12) == 0 {
            text += &format!("@id({id}) const {name}: u32 = 2\n");
            arguments.push((name, (size as u32).to_le_bytes().into()));
        } else {
            text += &format!("const {name}: u32 = {size}\n");
        }
    }
    // A size that the host sets takes the same code as a subgroup of unknown size, here up to 128.
    let (width, height) = pick(
        random,
        &[
            (32, 1),
            (32, 1),
            (64, 1),
            (128, 1),
            (32, 2),
            (8, 4),
            (4, 1),
            (20, 1),
            (1, 1),
        ],
    );
    // A device has only so much memory for each invocation.
    let width = if m * n.max(k) > MOST_EACH * width {
        32
    } else {
        width
    };
    let id = if width % 32 == 0 && random.u8(..6) == 0 {
        "@id(3) "
    } else {
        ""
    };
    let scope = pick(random, &["subgroup", "workgroup"]);
    let (first, step) = if scope == "subgroup" {
        ("subgroup_id()", "subgroup_count()")
    } else {
        ("0", "1")
    };
    let parameters: String = (memories.iter())
        .map(|it| {
            format!(
                "{}: buffer<{}{}>, ",
                it.name,
                it.unit,
                if it.name == "right" { ", read" } else { "" }
            )
        })
        .collect();
    text += &format!(
        "{id}const WIDTH: u32 = {width}
type A = coop_matrix<M, K, {a}, a, {scope}>
type B = coop_matrix<K, N, {b}, b, {scope}>
type C = coop_matrix<M, N, {c}, accumulator, {scope}>

fn step(x: A, y: B, sum: ptr<local, C>) {{ sum.* = coop_mul_add(x, y, sum.*) }}

kernel product({parameters}nought: u32) workgroup(WIDTH, {height}) {{
"
    );
    let staged = || {
        memories
            .iter()
            .zip(&is_staged)
            .filter(|it| *it.1)
            .map(|it| it.0)
    };
    let copy = |it: &Memory, from: &str, to: &str| {
        let (name, units) = (it.name, it.units);
        format!(
            "  var i = add(local_id(0), mul(WIDTH, local_id(1)))
  loop {{ if ge(i, {units}) {{ break }}  {to}{name}[i] = {from}{name}[i]  i = add(i, mul(WIDTH, {height})) }}
"
        )
    };
    for it in staged() {
        text += &format!(
            "  shared near_{}: array<{}, {}>\n{}  barrier()\n",
            it.name,
            it.units,
            it.unit,
            copy(it, "", "near_")
        );
    }
    let places = [0, 1, 2, 3].map(|index| {
        let (it, prefix) = (
            &memories[index],
            if is_staged[index] { "near_" } else { "" },
        );
        format!("{prefix}{}, {}", it.name, it.operands())
    });
    let body = body(
        random,
        &places,
        &format!("coop_matrix<M, N, {result}, accumulator, {scope}>"),
        c,
    );
    text += &format!(
        "  var job: u32 = {first}\n  loop {{\n    if ge(job, {JOBS}) {{ break }}\n{body}    job = add(job, {step})\n  }}\n  barrier()\n"
    );
    text.extend(
        staged()
            .filter(|it| it.name != "right")
            .map(|it| copy(it, "near_", "")),
    );
    TensorKernel {
        seed: 0,
        text: text + "}\n",
        launch: Launch::new([1; 3], arguments),
        outputs: memories.iter().map(|it| (it.name, it.element)).collect(),
        ranges: Vec::new(),
    }
}

fn body(
    random: &mut Rng,
    [left, right, addend, out]: &[String; 4],
    result: &str,
    sum: Scalar,
) -> String {
    let mut factor = |ty: &str, place: &str| {
        let change = pick(random, &["X", "X", "X", "add(X, 1)", "neg(X)", "max(X, 1)"]);
        change.replace('X', &format!("coop_load<{ty}>({place})"))
    };
    let mut lines = vec![
        format!("let x = {}", factor("A", left)),
        format!("let y = {}", factor("B", right)),
    ];
    let first = [&format!("= coop_load<C>({addend})")[..], "", "= 3"][random.usize(..3)].to_owned();
    lines.push(format!("var sum: C {first}"));
    let products = [
        "sum = coop_mul_add(x, y, sum)",
        "step(x, y, &sum)  step(x, y, &sum)",
        "var both: array<2, C>  both[nought] = coop_mul_add(x, y, sum)  sum = select(eq(job, 1), both[1], both[0])",
    ];
    lines.push(pick(random, &products).to_owned());
    let changes = [
        "",
        "sum = sub(mul(sum, 2), 1)",
        "sum = clamp(sum, 1, splat<C>(9))",
        if sum.is_float() {
            "sum = floor(div(sum, 4))"
        } else {
            "sum = xor(shr(sum, 3), div(sum, 7))"
        },
        "var i: u32  loop { if ge(i, len(sum)) { break }  sum[i] = min(add(sum[i], 1), 5)  i = add(i, 1) }",
    ];
    lines.push(pick(random, &changes).to_owned());
    lines.push(format!("coop_store({out}, cast<{result}>(sum))"));
    // A store over what was loaded needs no barrier.
    lines.extend((random.u8(..3) == 0).then(|| format!("coop_store({left}, add(x, 1))")));
    lines.extend((random.u8(..3) == 0).then(|| format!("coop_store({addend}, sum)")));
    lines.iter().map(|it| format!("    {it}\n")).collect()
}
