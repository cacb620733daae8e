//! The Khronos validator as its crate ships: its build, its default options and the system's
//! allocator, which is why this is a package of its own.
//!
//! For each line of input, it validates the module that its argument names, and prints how many
//! nanoseconds that took.

use std::time::Instant;
use std::{env, fs, io};

use anyhow::{Context, Result};
use spirv_tools::TargetEnv;
use spirv_tools::val::{self, Validator};

fn main() -> Result<()> {
    let module = fs::read(env::args_os().nth(1).context("name a module")?)?;
    let words = module.as_chunks().0.iter();
    let words: Vec<_> = words.copied().map(u32::from_le_bytes).collect();
    let validator = val::create(Some(TargetEnv::Vulkan_1_2));
    for _ in io::stdin().lines() {
        let start = Instant::now();
        validator.validate(&words, None)?;
        println!("{}", start.elapsed().as_nanos());
    }
    Ok(())
}
