//! The kernels of `docs/examples`, against results worked out here in Rust or published elsewhere.

use std::{fmt::Display, fs};

use anyhow::{Result, bail};
use fastrand::Rng;
use libtest_mimic::Trial;
use sha2::{Digest, Sha512};
use spvc_conformance::cases;

use crate::{EXAMPLES, case_trial};

/// Each example becomes a case file, with its directives added at the end.
pub(crate) fn trials() -> Result<Vec<Trial>> {
    let mut trials = Vec::new();
    for entry in fs::read_dir(EXAMPLES)? {
        let path = entry?.path();
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(name) = file_name.strip_suffix(".kir") else {
            continue;
        };
        let directives: String = directives(name)?
            .iter()
            .map(|line| format!("//! {line}\n"))
            .collect();
        let cases = cases::parse(name, &(fs::read_to_string(&path)? + &directives))?;
        trials.extend(cases.into_iter().map(|case| case_trial("examples", case)));
    }
    Ok(trials)
}

fn directives(name: &str) -> Result<Vec<String>> {
    let random = &mut Rng::with_seed(0);
    let mut numbers =
        |count, below: u64| (0..count).map(|_| random.u64(..below)).collect::<Vec<_>>();
    Ok(match name {
        "saxpy" => {
            let (x, y) = (numbers(100, 1000), numbers(100, 1000));
            let sums = x.iter().zip(&y).map(|(x, y)| 2.5 * *x as f32 + *y as f32);
            vec![
                "run: 2".into(),
                "given a: f32 2.5".into(),
                list("given x: f32", &x),
                list("given y: f32", &y),
                list("expect y: f32", sums),
            ]
        }
        "add16" => {
            let (a, b) = (numbers(1024, 1 << 32), numbers(1024, 1 << 32));
            vec![
                list("given a: u32", &a),
                list("given b: u32", &b),
                list(
                    "expect b: u32",
                    a.iter().zip(&b).map(|(a, b)| (a + b) as u32),
                ),
                "code opencl Vector16: 1 OpIAdd %v16uint; 0 OpIAdd %v4uint".into(),
                "code: 4 OpIAdd %v4uint; 0 Vector16".into(),
            ]
        }
        "splitmix" => vec![
            "given seed: u64 0".into(),
            "given out: u64 0*64".into(),
            "expect out: u64 0xe220a8397b1dcdaf 0x6e789e6aa1b965f4 0x06c45d188009454f _*61".into(),
            "code vulkan,opengl: 0 Int64; 0 OpTypeInt 64".into(),
            "code vulkan,opengl Int64: 3 OpIMul %ulong; 0 OpUMulExtended".into(),
        ],
        "matmul" => {
            const N: usize = 32;
            let (a, b) = (numbers(N * N, 50), numbers(N * N, 50));
            let c = (0..N * N).map(|at| {
                (0..N)
                    .map(|k| a[at / N * N + k] * b[k * N + at % N])
                    .sum::<u64>()
            });
            let sizes = [
                "run: 2 2".into(),
                format!("given n: u32 {N}"),
                format!("given c: f32 0*{}", N * N),
            ];
            let values = [
                list("given a: f32", &a),
                list("given b: f32", &b),
                list("expect c: f32", c),
            ];
            [&sizes[..], &values, &["code opencl: 0 Volatile*".into()]].concat()
        }
        "tensor" => {
            let [m, n, k] = [70, 72, 24];
            let (a, b) = (numbers(m * k, 50), numbers(k * n, 50));
            let c = (0..m * n).map(|at| {
                (0..k)
                    .map(|i| a[at / n * k + i] * b[i * n + at % n])
                    .sum::<u64>()
            });
            vec![
                "also: new-lavapipe".into(),
                "run: 2 2".into(),
                format!("given m: u32 {m}"),
                format!("given n: u32 {n}"),
                format!("given k: u32 {k}"),
                list("given a: f16", &a),
                list("given b: f16", &b),
                format!("given c: f32 -1*{}", m * n),
                list("expect c: f32", c),
                "code: 0 OpCooperativeMatrix*".into(),
                "code vulkan1.3 SubgroupSize:32 MatrixShape:16x16x16:f16:f32: 4 OpCooperativeMatrixMulAddKHR".into(),
            ]
        }
        "prefix_sum" => {
            let values = numbers(300, 1 << 50);
            vec![
                list("given values: u64", &values),
                list(
                    "expect values: u64",
                    (1..=300).map(|end| values[..end].iter().sum::<u64>()),
                ),
            ]
        }
        "histogram" => {
            let text = numbers(2000, 256);
            let counts = (0..256).map(|byte| text.iter().filter(|&&other| other == byte).count());
            vec![
                "run: 3".into(),
                list("given text: u8", &text),
                "given counts: u32 0*256".into(),
                list("expect counts: u32", counts),
            ]
        }
        "reduce" => {
            let values = numbers(1000, 1 << 32);
            let total = values.iter().sum::<u64>() as u32;
            vec![
                "run: 3".into(),
                list("given values: u32", &values),
                "given total: u32 0".into(),
                format!("expect total: u32 {total}"),
            ]
        }
        "sha512" => sha512(),
        _ => bail!("docs/examples/{name}.kir has no test"),
    })
}

fn sha512() -> Vec<String> {
    // The one-block and two-block examples of FIPS 180, with their digests.
    let two_blocks = "abcdefghbcdefghicdefghijdefghijkefghijklfghijklmghijklmnhijklmnoijklmnopjklmnopqklmnopqrlmnopqrsmnopqrstnopqrstu";
    let text = two_blocks.repeat(3);
    let mut lines = vec![
        list("given text: u8", text.bytes()),
        "given spans: u32 0 3 0 112".into(),
        "given digests: u64 0*16".into(),
        "expect digests: u64 0xddaf35a193617aba 0xcc417349ae204131 0x12e6fa4e89a97ea2 0x0a9eeee64b55d39a".into(),
        "expect digests: u64 0x2192992a274fc1a8 0x36ba3c23a3feebbd 0x454d4423643ce80e 0x2a9ac94fa54ca49f".into(),
        "expect digests: u64 0x8e959b75dae313da 0x8cf4f72814fc143f 0x8f7779c6eb9f7fa1 0x7299aeadb6889018".into(),
        "expect digests: u64 0x501d289e4900f7e4 0x331b99dec4b5433a 0xc7d329eeb6dd2654 0x5e96e55b874be909".into(),
    ];
    // Lengths on each side of where the padding needs another block.
    for (start, length) in [0, 1, 111, 127, 128, 239, 240].into_iter().enumerate() {
        let digest = Sha512::digest(&text[start..start + length]);
        lines.push(format!("given spans: u32 {start} {length}"));
        lines.push("given digests: u64 0*8".into());
        lines.push(list(
            "expect digests: u64",
            digest.as_chunks().0.iter().copied().map(u64::from_be_bytes),
        ));
    }
    lines
}

fn list(start: &str, values: impl IntoIterator<Item = impl Display>) -> String {
    values
        .into_iter()
        .fold(start.to_owned(), |line, value| format!("{line} {value}"))
}
