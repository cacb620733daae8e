//! Vello's compute shaders, with Vello's own preprocessor directives expanded so that they are plain
//! WGSL.

use std::{fs, path::Path};

use anyhow::{Context, Result};

use super::fetch::crate_folder;

/// Each variant's name and source.
pub fn shaders() -> Result<Vec<(String, String)>> {
    let folder = crate_folder("vello_shaders", "0.12.1", "shader")?;
    let permutations = fs::read_to_string(folder.join("permutations"))?;
    let mut shaders = Vec::new();
    for entry in fs::read_dir(&folder)? {
        let path = entry?.path();
        let file_name = path.file_name().and_then(|name| name.to_str());
        let Some(stem) = file_name.and_then(|name| name.strip_suffix(".wgsl")) else {
            continue;
        };
        let listed = permutations
            .lines()
            .skip_while(|line| *line != stem)
            .skip(1);
        let mut variants: Vec<_> = listed.map_while(|line| line.strip_prefix("+ ")).collect();
        variants.extend(variants.is_empty().then_some(stem));
        for variant in variants {
            let (name, defines) = variant.split_once(':').unwrap_or((variant, ""));
            shaders.push((name.into(), expand(&path, &folder, defines)?));
        }
    }
    shaders.sort();
    Ok(shaders)
}

fn expand(path: &Path, folder: &Path, defines: &str) -> Result<String> {
    let is_defined = |name| defines.split_whitespace().any(|it| it == name);
    let (source, mut text, mut conditions) = (fs::read_to_string(path)?, String::new(), Vec::new());
    for line in source.lines() {
        let mut words = line.split_whitespace();
        match (words.next(), words.next()) {
            (Some("#ifdef"), Some(name)) => conditions.push(is_defined(name)),
            (Some("#ifndef"), Some(name)) => conditions.push(!is_defined(name)),
            (Some("#else"), _) => *conditions.last_mut().context("#else without #if")? ^= true,
            (Some("#endif"), _) => _ = conditions.pop(),
            _ if conditions.contains(&false) => {}
            (Some("#import"), Some(name)) => {
                text += &expand(&folder.join(format!("shared/{name}.wgsl")), folder, defines)?;
            }
            _ => text = text + line + "\n",
        }
    }
    Ok(text)
}
