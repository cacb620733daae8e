//! The Slang of slangpy, slosh and stensor.

use std::{fs, path::PathBuf};

use anyhow::Result;

use super::{
    fetch::{crate_folder, wheel_folder},
    files_below,
};
use crate::tool;

pub fn slangc() -> PathBuf {
    tool("slang/slangtorch/bin/slangc")
}

/// The command line of each file that has an entry point, without its output. Its last word is the file. Some
/// need what only their own programs supply, and `slangc` refuses those.
pub fn jobs() -> Result<Vec<Vec<String>>> {
    let slangpy = wheel_folder("slangpy", "0.43.1", "slangpy")?;
    let stensor = crate_folder("stensor", "0.4.2", "shaders")?;
    let slosh = crate_folder("slosh3d", "0.10.0", "shaders")?;
    let include = |folder: &PathBuf| format!("-I{}", folder.display());
    let projects = [
        (
            &slangpy,
            vec![
                include(&slangpy.join("shaders")),
                include(&slangpy.join("slang")),
            ],
        ),
        (&stensor, vec![include(&stensor)]),
        (
            &slosh,
            vec![include(&slosh), include(&stensor), "-DDIM=3".into()],
        ),
    ];
    let mut jobs = Vec::new();
    for (folder, options) in projects {
        for file in files_below(folder, &[".slang"])? {
            if fs::read_to_string(&file)?.contains("[shader(") {
                let usual = ["-target", "spirv", "-O0"].map(String::from);
                jobs.push([&usual[..], &options, &[file.display().to_string()]].concat());
            }
        }
    }
    Ok(jobs)
}
