//! GLSL with `GL_KHR_cooperative_matrix`, on devices that lack the extension or the shape.

use anyhow::{Context, Result, ensure};
use spvc_drivers::Driver::{self, Lavapipe, NewLavapipe, SwiftShader};
use spvc_retarget::{Compiler, launch::PositionalLaunch, native_target, request};

/// Each subgroup computes the same product. `FACTOR`, `SUM` and `FLAGS` are macros.
const SHADER: &str = "
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_bfloat16 : require
layout(local_size_x = 32) in;
SIZE(0) const int M = 16;
SIZE(1) const int N = 16;
SIZE(2) const int K = 16;
SIZE(3) const int ORDER = gl_CooperativeMatrixLayoutRowMajor;
layout(binding = 0) readonly buffer A { uvec4 a[]; };
layout(binding = 1) readonly buffer B { FACTOR b[]; };
layout(binding = 2) buffer C { SUM c[]; };

void main() {
  if (gl_SubgroupID != 0) return;
  coopmat<FACTOR, gl_ScopeSubgroup, M, K, gl_MatrixUseA> x;
  coopmat<FACTOR, gl_ScopeSubgroup, K, N, gl_MatrixUseB> y;
  coopmat<SUM, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator> sum;
  coopMatLoad(x, a, 0, 2 * BYTES, gl_CooperativeMatrixLayoutRowMajor);
  coopMatLoad(y, b, 0, 32, ORDER);
  coopMatLoad(sum, c, 0, 32, gl_CooperativeMatrixLayoutRowMajor);
  sum = coopMatMulAdd(x, y, sum, FLAGS);
  for (int i = 0; i < sum.length(); ++i) sum[i] -= SUM(1);
  coopMatStore(sum, c, 0, 32, gl_CooperativeMatrixLayoutRowMajor);
}";

/// Each matrix lies in a square with this side.
const SIDE: usize = 32;
const LANES_ALONE: &str = "vulkan1.1 GroupNonUniformArithmetic";

struct Numbers {
    factor: &'static str,
    encode: fn(i32) -> Vec<u8>,
    saturates: bool,
}

const HALVES: Numbers = Numbers {
    factor: "float16_t",
    encode: |it| half::f16::from_f32(it as f32).to_le_bytes().into(),
    saturates: false,
};
const BFLOATS: Numbers = Numbers {
    factor: "bfloat16_t",
    encode: |it| half::bf16::from_f32(it as f32).to_le_bytes().into(),
    saturates: false,
};
const BYTES: Numbers = Numbers {
    factor: "int8_t",
    encode: |it| vec![it as u8],
    saturates: false,
};
const SATURATED: Numbers = Numbers {
    saturates: true,
    ..BYTES
};

pub(crate) fn sizes_and_orders_that_the_host_sets_work(compiler: &Compiler) -> Result<()> {
    for (numbers, driver, set) in [
        (HALVES, SwiftShader, [16, 8, 32, 1]),
        (HALVES, NewLavapipe, [32, 32, 8, 0]),
        (BFLOATS, Lavapipe, [8, 16, 16, 1]),
        (BYTES, Lavapipe, [5, 31, 7, 1]),
        (SATURATED, SwiftShader, [16, 16, 32, 0]),
    ] {
        check(compiler, &numbers, (driver, LANES_ALONE), Some(set))?;
    }
    Ok(())
}

pub(crate) fn a_shape_that_the_device_lacks_is_tiled(compiler: &Compiler) -> Result<()> {
    let target = native_target(NewLavapipe)?;
    for numbers in [HALVES, BYTES] {
        let emulated = check(compiler, &numbers, (NewLavapipe, &target), None)?;
        ensure!(
            !emulated.iter().any(|it| it == "CooperativeMatrixKHR"),
            "{emulated:?}"
        );
    }
    let emulated = check(compiler, &HALVES, (Lavapipe, LANES_ALONE), None)?;
    ensure!(
        emulated.iter().any(|it| it == "CooperativeMatrixKHR"),
        "{emulated:?}"
    );
    Ok(())
}

pub(crate) fn a_device_without_subgroups_is_told_what_it_needs(compiler: &Compiler) -> Result<()> {
    let refusal = compiler.try_compile(request("glsl", source(&HALVES, false), "vulkan1.1"))?;
    let reason = refusal.err().context("it compiles")?;
    ensure!(
        reason.contains("needs Vulkan's feature GroupNonUniformArithmetic"),
        "{reason}"
    );
    Ok(())
}

fn source(numbers: &Numbers, is_specialized: bool) -> String {
    let bytes = (numbers.encode)(0).len();
    format!(
        "#version 450\n#define FACTOR {}\n#define BYTES {bytes}\n#define SUM {}\n#define FLAGS {}\n#define SIZE(id) {}\n{SHADER}",
        numbers.factor,
        if bytes == 1 { "int" } else { "float" },
        if numbers.saturates {
            "gl_MatrixOperandsSaturatingAccumulation"
        } else {
            "0"
        },
        if is_specialized {
            "layout(constant_id = id)"
        } else {
            ""
        },
    )
}

/// `set` has M, N, K and B's order. Gives what the module emulates.
fn check(
    compiler: &Compiler,
    numbers: &Numbers,
    (driver, target): (Driver, &str),
    set: Option<[usize; 4]>,
) -> Result<Vec<String>> {
    let random = &mut fastrand::Rng::with_seed(3);
    let [a, b, mut c] =
        [(); 3].map(|()| Vec::from_iter((0..SIDE * SIDE).map(|_| random.i32(-128..128))));
    if numbers.saturates {
        c.iter_mut().for_each(|it| *it += i32::MAX - 200);
    }
    let encode_sum = |it: &i32| match (numbers.encode)(0).len() {
        1 => it.to_le_bytes(),
        _ => (*it as f32).to_le_bytes(),
    };
    let [left, right] = [&a, &b].map(|all| all.iter().copied().flat_map(numbers.encode).collect());
    let launch = PositionalLaunch {
        groups: [1; 3],
        buffers: vec![left, right, c.iter().flat_map(encode_sum).collect()],
        specialization: (0..)
            .zip(set.iter().flatten().map(|it| *it as u32))
            .collect(),
        ..PositionalLaunch::default()
    };
    let [m, n, k, order] = set.unwrap_or([16, 16, 16, 0]);
    for (row, column) in (0..m).flat_map(|row| (0..n).map(move |column| (row, column))) {
        let term = |i: usize| a[row * SIDE + i] * b[[i * SIDE + column, column * SIDE + i][order]];
        c[row * SIDE + column] = c[row * SIDE + column].saturating_add((0..k).map(term).sum()) - 1;
    }
    let module = compiler.compile(request("glsl", source(numbers, set.is_some()), target))?;
    let found = launch.run(&module, driver)?.swap_remove(2);
    let wrong =
        (found.as_chunks::<4>().0.iter().zip(&c)).position(|(found, it)| *found != encode_sum(it));
    ensure!(
        wrong.is_none(),
        "{} on {driver}: element {wrong:?} is wrong",
        numbers.factor
    );
    Ok(module.reflection.emulated)
}
