//! The HLSL of gpui's Windows renderer.

use std::{fs, path::PathBuf};

use anyhow::Result;

use super::fetch::crate_folder;

/// The path of the shader file, and each of its entry points with its stage.
pub fn entry_points() -> Result<(PathBuf, Vec<(String, &'static str)>)> {
    let path = crate_folder("gpui", "0.2.2", "src/platform/windows")?.join("shaders.hlsl");
    let entry_point = |line: &str| {
        let (_, name) = line.split_once('(')?.0.split_once(' ')?;
        let stage = ["vertex", "fragment"]
            .into_iter()
            .find(|it| name.ends_with(it))?;
        (!name.contains(' ')).then(|| (name.to_owned(), stage))
    };
    let entry_points = fs::read_to_string(&path)?
        .lines()
        .filter_map(entry_point)
        .collect();
    Ok((path, entry_points))
}
