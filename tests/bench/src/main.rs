//! Times spvc beside its peers, in turns, and prints medians and ratios.

mod chart;
mod compiler;
mod device;
mod drop_in;
mod farm;
mod kernels;
mod service;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

/// The server's allocator, for the peer too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Times spvc beside its peers
#[derive(Parser)]
struct Arguments {
    /// The parts to run [default: all]
    parts: Vec<Part>,
    /// Draw the ratios in this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Text to words, beside naga
    Compiler,
    /// Text to words, with three functions of the maths library and without
    Library,
    /// Text to words, for ten times the input
    Growth,
    /// Hits a second over REST beside nginx, and in one batch
    Hits,
    /// A miss, beside the validator alone, glslc and zig
    Miss,
    /// A batch of misses, on two workers and on one
    Workers,
    /// Time and memory, for ten times the entries in the cache
    Entries,
    /// From start to first reply, and the idle server's memory
    Start,
    /// From start to first reply, with a million entries on disk
    Million,
    /// spvc-glslc beside glslc, on llama.cpp's shaders
    Glslc,
    /// The same, on permutations with a megabyte of headers
    Engine,
    /// spvc-glslang beside glslang, on other projects' shaders
    Glslang,
    /// spvc-slangc beside slangc, on one small shader
    Slang,
    /// The same, on other projects' shaders
    SlangProjects,
    /// A whole client process on a hit, beside ccache
    Process,
    /// The same for a device's description, beside a list of features
    Device,
    /// The latency of hits, with the workers idle and busy
    Latency,
    /// 1,000 simultaneous requests for one key
    Herd,
    /// The daemon's peak memory under stalled uploads, unread replies and other loads
    Loads,
    /// Three replicas and Redis under load, while they and the workers are killed
    Soak,
}

fn main() -> anyhow::Result<()> {
    let Arguments { parts, chart } = Arguments::parse();
    for part in Part::value_variants() {
        match part {
            _ if !parts.is_empty() && !parts.contains(part) => {}
            Part::Compiler => compiler::beside_naga()?,
            Part::Library => compiler::with_the_library()?,
            Part::Growth => compiler::growth()?,
            Part::Hits => service::hits::beside_nginx()?,
            Part::Miss => service::misses::beside_peers()?,
            Part::Workers => service::misses::on_two_workers()?,
            Part::Entries => service::entries::growth()?,
            Part::Start => service::start::when_empty()?,
            Part::Million => service::start::with_a_million_entries()?,
            Part::Glslc => drop_in::llama()?,
            Part::Engine => drop_in::engine()?,
            Part::Glslang => drop_in::glslang()?,
            Part::Slang => drop_in::slang::one_shader()?,
            Part::SlangProjects => drop_in::slang::corpus()?,
            Part::Process => drop_in::hit_beside_ccache()?,
            Part::Device => device::hit_beside_features()?,
            Part::Latency => farm::latency::run()?,
            Part::Herd => farm::herd::run()?,
            Part::Loads => farm::loads::run()?,
            Part::Soak => farm::soak::run()?,
        }
    }
    chart.map_or(Ok(()), |path| chart::write(&path))
}
