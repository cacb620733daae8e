//! The same kernels in KIR and in WGSL.

use std::fmt::Write;

pub(crate) const SAXPY: &str = include_str!("../../../docs/examples/saxpy.kir");

pub(crate) struct Pair {
    pub name: String,
    pub kir: String,
    pub wgsl: String,
}

pub(crate) fn saxpy() -> Pair {
    Pair {
        name: "saxpy".to_owned(),
        kir: SAXPY.to_owned(),
        wgsl: include_str!("../kernels/saxpy.wgsl").to_owned(),
    }
}

pub(crate) fn matmul() -> Pair {
    Pair {
        name: "matmul".to_owned(),
        kir: include_str!("../../../docs/examples/matmul.kir").to_owned(),
        wgsl: include_str!("../kernels/matmul.wgsl").to_owned(),
    }
}

/// One kernel of about so many lines, as a generator would unroll it: loads, integer and float
/// arithmetic, a branch in every ten lines, and stores.
pub(crate) fn unrolled(lines: usize) -> Pair {
    let mut kir = "kernel unrolled(words: buffer<u32>, reals: buffer<f32>) workgroup(64) {
  let i = global_id(0)
  var h: u32 = i
  var sum: f32 = 0.0
"
    .to_owned();
    let mut wgsl = "@group(0) @binding(0) var<storage, read_write> words: array<u32>;
@group(0) @binding(1) var<storage, read_write> reals: array<f32>;
@compute @workgroup_size(64)
fn unrolled(@builtin(global_invocation_id) id: vec3<u32>) {
  let i = id.x;
  var h: u32 = i;
  var sum: f32 = 0.0;
"
    .to_owned();
    for n in 0..lines / 10 {
        let (factor, shift) = (n * 2 + 40_503, n % 13 + 3);
        let _ = write!(
            kir,
            "  let at{n} = add(i, {n})
  let w{n} = words[at{n}]
  h = mul(xor(h, w{n}), {factor})
  h = xor(h, shr(h, {shift}))
  let r{n} = mul(reals[at{n}], {n}.5)
  if lt(and(h, 255), {shift}) {{
    sum = add(sum, r{n})
  }}
  reals[at{n}] = sub(sum, cast<f32>(w{n}))
  words[at{n}] = min(h, w{n})
"
        );
        let _ = write!(
            wgsl,
            "  let at{n} = i + {n};
  let w{n} = words[at{n}];
  h = (h ^ w{n}) * {factor};
  h = h ^ (h >> {shift});
  let r{n} = reals[at{n}] * {n}.5;
  if (h & 255) < {shift} {{
    sum = sum + r{n};
  }}
  reals[at{n}] = sum - f32(w{n});
  words[at{n}] = min(h, w{n});
"
        );
    }
    Pair {
        name: format!("{lines} lines"),
        kir: kir + "}\n",
        wgsl: wgsl + "}\n",
    }
}

/// A kernel that calls so many functions, each with a struct type of its own.
pub(crate) fn functions(count: usize) -> String {
    let mut declarations = String::new();
    let mut calls = String::new();
    for n in 1..=count {
        let _ = writeln!(
            declarations,
            "type T{n} = struct {{ a: array<{n}, u32>, b: u64 }}
fn f{n}(x: u64) -> u64 {{
  var t: T{n}
  t.b = mul(x, {n})
  return add(t.b, cast<u64>(t.a[0]))
}}"
        );
        let _ = writeln!(calls, "  out[{n}] = f{n}(out[0])");
    }
    format!("{declarations}kernel calls(out: buffer<u64>) workgroup(1) {{\n{calls}}}\n")
}
