//! Times a large product of `f16` matrices, with tensor cores and without.

use std::path::Path;

use anyhow::Result;
use spvc_codegen::Target;
use spvc_drivers::Job;
use spvc_harness::{Launch, describe};
use spvc_interpreter::Scalar;

use super::{ENVIRONMENT, Settings, peer_job, time_alike};
use crate::Source;

pub(super) const PEERS: [(&str, &str); 2] = [
    ("tensor", include_str!("../../benchmarks/tensor.comp")),
    (
        "tensor_tiled",
        include_str!("../../benchmarks/tensor_tiled.comp"),
    ),
];

const STAGED: &str = include_str!("../../benchmarks/tensor.kir");
const EXAMPLE: &str = include_str!("../../../../docs/examples/tensor.kir");
const EMULATED: &str = "-CooperativeMatrixKHR";

/// Gives a Markdown table. Fails if the modules' results differ. The first GLSL needs NVIDIA's shapes and
/// subgroups, so it is left out on any other device.
pub fn time_tensors(peers: &Path, settings: &Settings) -> Result<String> {
    let device = describe(settings.driver)?;
    let n = settings.load.isqrt().next_multiple_of(128);
    let job = |kir, block: u32, removal: &str| -> Result<Job> {
        let target = Target::new(
            ENVIRONMENT,
            None,
            device.features.iter().map(String::as_str).chain([removal]),
        )?;
        let module = Source::new(kir, None)?.compile(&target)?;
        launch(n, block).job(&module.words, &module.reflection)
    };
    let staged = job(STAGED, 128, "")?;
    let peer = |index: usize| peer_job(&staged, &peers.join(PEERS[index].0).with_extension("spv"));
    let mut rows = vec![("GLSL without tensor cores", peer(1)?)];
    let has = |name| device.features.iter().any(|it| it == name);
    if has("MatrixShape:16x16x16:f16:f16:f32") && has("SubgroupSize:32-32") {
        rows.push(("GLSL with tensor cores", peer(0)?));
    }
    rows.extend([
        ("KIR", staged),
        ("KIR, emulated", job(STAGED, 128, EMULATED)?),
        (
            "KIR, emulated, without `Float16`",
            job(STAGED, 128, "-Float16")?,
        ),
        ("The manual's example", job(EXAMPLE, 64, "")?),
        (
            "The manual's example, emulated",
            job(EXAMPLE, 64, EMULATED)?,
        ),
    ]);
    let (titles, mut jobs): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    let times = time_alike(settings, &mut jobs)?;
    let last_glsl = &times[titles.iter().filter(|it| it.starts_with("GLSL")).count() - 1];
    let mut table = format!(
        "| {n}³ product | µs | TFLOP/s | Time over the first | Over the last GLSL |\n|---|---|---|---|---|\n"
    );
    for (title, time) in titles.iter().zip(&times) {
        let (seconds, ratio) = (time.seconds(), time.over(&times[0]));
        let speed = 2.0 * f64::from(n).powi(3) / seconds / 1e12;
        table += &format!(
            "| {title} | {:.0} | {speed:.1} | {ratio:.3} | {:.3} |\n",
            seconds * 1e6,
            time.over(last_glsl)
        );
    }
    Ok(table)
}

/// Small whole numbers, whose sums are exact in any order.
fn launch(n: u32, block: u32) -> Launch {
    let halves = |period: i32| {
        let numbers = (0..period).flat_map(|it| {
            Scalar::Float(16)
                .nearest((it - period / 2).into())
                .to_bytes()
        });
        Vec::from_iter(numbers)
            .into_iter()
            .cycle()
            .take(2 * (n * n) as usize)
            .collect()
    };
    let sizes = ["m", "n", "k"].map(|name| (name, n.to_le_bytes().into()));
    let buffers = [
        ("a", halves(13)),
        ("b", halves(11)),
        ("c", vec![0; 4 * (n * n) as usize]),
    ];
    Launch::new([n / block, n / block, 1], buffers.into_iter().chain(sizes))
}
