//! Times spvc beside its peers, in turns, and prints medians and ratios.

mod compiler;
mod kernels;
mod service;
mod timing;

use clap::{Parser, ValueEnum};

/// The server's allocator, for the peer too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Times spvc beside its peers
#[derive(Parser)]
struct Arguments {
    /// The parts to run [default: all]
    parts: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Text to words, beside naga
    Compiler,
    /// Text to words, for ten times the input
    Growth,
    /// A miss, beside glslc and spirv-val, and the idle server's memory
    Service,
}

fn main() -> anyhow::Result<()> {
    let Arguments { parts } = Arguments::parse();
    for part in Part::value_variants() {
        match part {
            _ if !parts.is_empty() && !parts.contains(part) => {}
            Part::Compiler => compiler::beside_naga()?,
            Part::Growth => compiler::growth()?,
            Part::Service => service::miss_and_memory()?,
        }
    }
    Ok(())
}
