//! Conversions to `bfloat16_t`, on devices that lack it.

use anyhow::{Result, ensure};
use spvc_drivers::Driver::{Lavapipe, SwiftShader};
use spvc_retarget::{Compiler, launch::PositionalLaunch, request};

/// Converts 64 numbers of the type `FROM`: one by one, as vectors, and as a matrix if GLSL has one of it.
const SHADER: &str = "
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_bfloat16 : require
#define MATRIX(T) coopmat<T, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Given { FROM given[]; };
layout(binding = 1) buffer Found { bfloat16_t found[]; };

void main() {
  uint i = gl_LocalInvocationIndex;
  found[i] = bfloat16_t(given[i]);
  found[64 + i] = bf16vec2(PAIR(given[63 - i], given[i])).y;
#if BYTES == 8
  found[128 + i] = found[i];
#else
  if (gl_SubgroupID != 0) return;
  MATRIX(FROM) matrix;
  coopMatLoad(matrix, given, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
  coopMatStore(MATRIX(bfloat16_t)(matrix), found, 128, 8, gl_CooperativeMatrixLayoutRowMajor);
#endif
}";
const COUNT: usize = 64;
const SIGN: u16 = 0x8000;

/// A number's bytes, and the `bfloat16` that is nearest to it.
type Case = (Vec<u8>, u16);

/// A number that is just beside a tie would become one on its way through an `f32`.
pub(crate) fn conversions_round_once(compiler: &Compiler) -> Result<()> {
    for (ty, pair, cases) in [
        ("float64_t", "f64vec2", doubles()),
        ("uint32_t", "u32vec2", integers(4, false)),
        ("int32_t", "i32vec2", integers(4, true)),
        ("uint64_t", "u64vec2", integers(8, false)),
        ("int64_t", "i64vec2", integers(8, true)),
    ] {
        let (given, expected): (Vec<_>, Vec<_>) = cases.into_iter().cycle().take(COUNT).unzip();
        let bytes = given[0].len();
        let source = format!(
            "#version 450\n#define FROM {ty}\n#define PAIR {pair}\n#define BYTES {bytes}\n{SHADER}"
        );
        let launch = PositionalLaunch {
            groups: [1; 3],
            buffers: vec![given.concat(), vec![0; 3 * 2 * COUNT]],
            ..PositionalLaunch::default()
        };
        for (driver, features) in [(SwiftShader, ""), (Lavapipe, ",Int64,Float64")] {
            let target = format!("vulkan1.1 GroupNonUniformArithmetic{features}");
            let module = compiler.compile(request("glsl", source.clone(), &target))?;
            let bytes = launch.run(&module, driver)?.swap_remove(1);
            let found =
                Vec::from_iter(bytes.as_chunks().0.iter().map(|it| u16::from_le_bytes(*it)));
            ensure!(
                found == expected.repeat(3),
                "{ty} on {driver} gives {found:x?}, and not thrice {expected:x?}"
            );
        }
    }
    Ok(())
}

/// For the tie above each of these `bfloat16`s: the tie, a least step from it, and where that rounds to.
fn near_ties(lower: &[u16]) -> impl Iterator<Item = (f64, i8, u16)> {
    lower.iter().flat_map(|&lower| {
        let tie = f32::from_bits(u32::from(lower) << 16 | 0x8000).into();
        [(-1, lower), (0, lower + lower % 2), (1, lower + 1)].map(|(step, to)| (tie, step, to))
    })
}

fn doubles() -> Vec<Case> {
    // Zero, subnormals, numbers near 1, and the largest.
    let lower = [
        0,
        1,
        0x7e,
        0x3f80,
        0x3f81,
        0x7f7f,
        SIGN | 2,
        SIGN | 0x3f80,
        SIGN | 0x3f81,
    ];
    let near = near_ties(&lower).map(|(tie, step, to)| {
        (
            f64::from_bits(tie.to_bits().wrapping_add_signed(step.into())),
            to,
        )
    });
    let special = [
        (0.0, 0),
        (1e-300, 0),
        (1e300, 0x7f80),
        (f64::NEG_INFINITY, SIGN | 0x7f80),
    ];
    Vec::from_iter(
        near.chain(special)
            .map(|(it, to)| (it.to_le_bytes().into(), to)),
    )
}

fn integers(bytes: usize, signed: bool) -> Vec<Case> {
    let power = |exponent: usize| (127 + exponent as u16) << 7;
    let top = power(8 * bytes - 1 - usize::from(signed));
    let lower = [
        power(9),
        power(17) + 1,
        power(26),
        power(26) + 1,
        top,
        top + 1,
        top + 0x7f,
    ];
    let mut cases = vec![(0, 0), (1, power(0))];
    for (tie, step, to) in near_ties(&lower) {
        let number = tie as i128 + i128::from(step);
        cases.push((number, to));
        cases.extend(signed.then_some((-number, SIGN | to)));
    }
    cases.extend(signed.then_some((-1 << (8 * bytes - 1), SIGN | power(8 * bytes - 1))));
    Vec::from_iter(
        cases
            .iter()
            .map(|(it, to)| (it.to_le_bytes()[..bytes].into(), *to)),
    )
}
