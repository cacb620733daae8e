//! How each program's host builds its sources, and what it passes its kernels.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use spvc_harness::corpora::{
    fetch::{debian_folder, wheel_folder},
    llama,
};

use crate::opencl::Source;
use crate::opencl::inputs::{Conventions, IMAGE_SIDE, axis};

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Program {
    /// llama.cpp's OpenCL back end
    Ggml,
    /// Azimuthal integration of X-ray images
    Pyfai,
    /// The image operations of a photo editor
    Darktable,
    /// Filters, denoising and transforms of volumes
    Gputools,
}

impl Program {
    pub(crate) fn sources(self) -> Result<Vec<Source>> {
        match self {
            Self::Ggml => {
                let read = |path: PathBuf| {
                    let sizes = match path.file_stem().unwrap_or_default().to_string_lossy() {
                        it if it.starts_with("flash_attn") => {
                            "-DDK=64 -DDV=64 -DBLOCK_M=64 -DBLOCK_N=32"
                        }
                        it if it.ends_with("_spec") => {
                            "-DLINE_STRIDE_A=2048 -DBLOCK_STRIDE_A=16384"
                        }
                        _ => "",
                    };
                    Source::read(
                        &path,
                        &format!("-cl-std=CL2.0 -DSIMDGROUP_WIDTH=64 {sizes}"),
                    )
                };
                files(&llama::folder("ggml-opencl/kernels")?)?
                    .into_iter()
                    .map(read)
                    .collect()
            }
            Self::Pyfai => pyfai(),
            Self::Gputools => gputools(),
            Self::Darktable => {
                let folder = debian_folder("darktable", "usr/share/darktable/kernels")?;
                files(&folder)?
                    .iter()
                    .map(|it| Source::read(it, "-cl-std=CL1.2"))
                    .collect()
            }
        }
    }

    pub(super) fn conventions(self, kernel: &str) -> Conventions {
        let line = Conventions {
            axes: const { &[axis(4, 64)] },
            integer: |_| 1,
            index_bound: 2,
            buffer_bytes: 1 << 19,
        };
        match self {
            Self::Ggml => Conventions {
                axes: const { &[axis(2, 32), axis(1, 1), axis(1, 1)] },
                integer: tensor,
                ..line
            },
            Self::Pyfai => Conventions {
                axes: match kernel.rsplit('_').next() {
                    Some("horizontal") => const { &[axis(2, 1), axis(1, 64)] },
                    Some("vertical") => const { &[axis(1, 64), axis(2, 1)] },
                    _ => line.axes,
                },
                integer: |name| {
                    if name.contains("size") || name.contains("nbins") {
                        256
                    } else {
                        1
                    }
                },
                ..line
            },
            Self::Gputools => Conventions {
                axes: const { &[axis(4, 4), axis(2, 4), axis(2, 2)] },
                integer: |name| match name {
                    "Nx" => 16,
                    "Ny" => 8,
                    "Nz" => 4,
                    _ => 1,
                },
                ..line
            },
            Self::Darktable => Conventions {
                axes: const { &[axis(4, IMAGE_SIDE / 4), axis(4, IMAGE_SIDE / 4)] },
                integer: photograph,
                ..line
            },
        }
    }

    pub(super) fn why_not_comparable(self, kernel: &str) -> Option<&'static str> {
        let mut rows = include_str!("not-comparable.tsv")
            .lines()
            .filter_map(|it| it.split_once('\t'));
        rows.find(|it| it.1.split(' ').any(|it| it == kernel))
            .map(|it| it.0)
    }
}

/// The sides of an image, and small grids and blocks.
fn photograph(name: &str) -> i64 {
    match name {
        "w" | "h" | "wd" | "ht" => IMAGE_SIDE.into(),
        _ if name.ends_with("width") || name.ends_with("height") => IMAGE_SIDE.into(),
        "level" | "blocksize" | "sizex" | "sizey" | "sizez" => (IMAGE_SIDE / 4).into(),
        _ => 1,
    }
}

/// The extents and strides of a tensor of 256 by 2 floats.
fn tensor(name: &str) -> i64 {
    let axis = name.chars().last().and_then(|it| it.to_digit(4));
    match (name.get(..2), axis) {
        _ if name.contains("off") => 0,
        (Some("ne"), Some(axis)) => [256, 2, 1, 1][axis as usize],
        (Some("nb"), Some(axis)) => [4, 1024, 2048, 2048][axis as usize],
        _ if matches!(name, "n" | "k" | "K" | "ne") => 256,
        _ => 1,
    }
}

/// Its Python joins files, and takes their `#include` lines out.
fn pyfai() -> Result<Vec<Source>> {
    const JOINED: [&str; 12] = [
        "preprocess memset ocl_azim_CSR collective/reduction collective/scan collective/comb_sort medfilt",
        "preprocess ocl_histo",
        "preprocess memset ocl_azim_LUT",
        "preprocess memset ocl_azim_CSR sparsify peakfinder",
        "simple_peak_picker",
        "bitonic separate sigma_clip",
        "addition kahan",
        "ocl_bispev",
        "ocl_hist_pixelsplit",
        "ocl_lut",
        "ocl_lut_pixelsplit",
        "reduction_test4",
    ];
    let folder = wheel_folder("pyfai", "2026.9.0", "pyFAI/resources/openCL")?;
    let first = wheel_folder("silx", "3.1.3", "silx/resources/opencl")?.join("doubleword.cl");
    let options = "-cl-std=CL1.2 -DNIMAGE=256 -DNBINS=256 -DBINS=256 -DNLUT=4 -DON_CPU=0 -DWORKGROUP_SIZE=64 -DPOS_SIZE=1024 -DSIZE=256 -DEPS=1e-7f";
    let join = |names: &str| {
        let mut source = Source::read(&first, options)?;
        for name in names.split(' ') {
            source.path = folder.join(name).with_extension("cl");
            let text = Source::read(&source.path, "")?.text;
            source.text.extend(
                text.split_inclusive('\n')
                    .filter(|it| !it.starts_with("#include ")),
            );
            source.text.push('\n');
        }
        Ok(source)
    };
    JOINED.into_iter().map(join).collect()
}

/// Its templates, which only its Python can expand, are left out.
fn gputools() -> Result<Vec<Source>> {
    let root = wheel_folder("gputools", "0.3.1", "gputools")?;
    let options = "-cl-std=CL1.2 -DDTYPE=float -DFS=1 -DBS=2 -DADDRESSMODE=CLK_ADDRESS_CLAMP";
    let mut sources = Vec::new();
    for part in [
        "convolve",
        "core",
        "deconv",
        "denoise",
        "fft",
        "noise",
        "transforms",
    ] {
        for path in files(&root.join(part).join("kernels"))? {
            sources.push(Source::read(&path, options)?);
        }
    }
    sources.retain(|it| !it.text.contains("${"));
    Ok(sources)
}

fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::from_iter(fs::read_dir(folder)?.flatten().map(|it| it.path()));
    paths.retain(|it| it.extension().is_some_and(|it| it == "cl"));
    paths.sort();
    Ok(paths)
}
