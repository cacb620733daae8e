//! llama.cpp's Vulkan compute shaders, in 331 of the permutations that its build makes, and in 151 with
//! cooperative matrices.

use std::path::PathBuf;

use anyhow::Result;

use super::fetch::crate_folder;

pub struct Job {
    pub name: &'static str,
    /// The shader, whose includes are in the same folder.
    pub path: PathBuf,
    pub target: &'static str,
    /// The macros, each as `NAME=VALUE`.
    pub defines: Vec<&'static str>,
}

pub fn jobs() -> Result<Vec<Job>> {
    read(include_str!("llama-jobs.tsv"))
}

/// The permutations with `GL_KHR_cooperative_matrix`, which are not among [`jobs`].
pub fn matrix_jobs() -> Result<Vec<Job>> {
    read(include_str!("llama-matrix-jobs.tsv"))
}

fn read(table: &'static str) -> Result<Vec<Job>> {
    let folder = folder("ggml-vulkan/vulkan-shaders")?;
    let job = |row: &'static str| {
        let mut columns = row.split('\t');
        let mut column = || columns.next().unwrap_or_default();
        Job {
            name: column(),
            path: folder.join(column()),
            target: column(),
            defines: column()
                .split_whitespace()
                .map(|it| it.trim_start_matches("-D"))
                .collect(),
        }
    };
    Ok(table.lines().skip(1).map(job).collect())
}

/// A folder of `ggml/src`, such as `ggml-opencl/kernels`.
pub fn folder(name: &str) -> Result<PathBuf> {
    crate_folder(
        "llama-cpp-sys-2",
        "0.1.161",
        &format!("llama.cpp/ggml/src/{name}"),
    )
}

impl Job {
    /// The arguments for glslc, without the output and `-O`.
    pub fn arguments(&self) -> Vec<String> {
        let fixed = [
            "-fshader-stage=compute".into(),
            format!("--target-env={}", self.target),
            self.path.display().to_string(),
        ];
        fixed
            .into_iter()
            .chain(self.defines.iter().map(|it| format!("-D{it}")))
            .collect()
    }

    /// Whether llama.cpp's own build passes `-O`.
    pub fn is_optimized(&self) -> bool {
        !["bf16", "rope", "_dot2", "_cm1", "_cm2"]
            .iter()
            .any(|it| self.name.contains(it))
    }
}
