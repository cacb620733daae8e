//! The shaders of projects whose builds call glslang, from Debian's sources.

use anyhow::Result;

use super::{fetch::debian_source_folder, files_below};

/// A package, the folder of its shaders, their endings, and its build's options. `@` is that folder.
#[rustfmt::skip]
const BUILDS: [(&str, &str, &[&str], &str); 5] = [
    ("mesa", "src/amd/vulkan/bvh", &[".comp"], "-V -I@ --target-env spirv1.5 -x --quiet"),
    ("mesa", "src/amd/vulkan/radix_sort", &[".comp"], "-V -I@/targets/u64 --target-env spirv1.3 -x --quiet"),
    ("mesa", "src/vulkan/overlay-layer", &[".vert", ".frag"], "-V -x --quiet"),
    ("vkbasalt", "src/shader", &[".vert.glsl", ".frag.glsl"], "-V -x"),
    ("vulkan-tools", "cube", &[".vert", ".frag"], "-V -x"),
];

/// Each shader's command line, without its output.
pub fn jobs() -> Result<Vec<Vec<String>>> {
    let mut jobs = Vec::new();
    for (package, folder, endings, options) in BUILDS {
        let folder = debian_source_folder(package, folder)?;
        let options = options
            .split(' ')
            .map(|it| it.replace('@', &folder.to_string_lossy()));
        let files = files_below(&folder, endings)?;
        jobs.extend(
            files
                .iter()
                .map(|it| options.clone().chain([it.display().to_string()]).collect()),
        );
    }
    Ok(jobs)
}
