//! Generates shaders like a game engine's. They include a megabyte of headers, and each is built for
//! every combination of the engine's switches, though it reads only a few.

use std::{fmt::Write, fs, path::Path};

use anyhow::Result;

use super::Job;

const HEADERS: usize = 40;
const HEADER_BYTES: usize = (1 << 20) / HEADERS;
/// The headers read `QUALITY`, and there is one shader for each of these.
const SWITCHES: [&str; 4] = ["SHADOWS", "FOG", "SKINNED", "INSTANCED"];

pub(super) fn write(folder: &Path) -> Result<Vec<Job>> {
    let mut all = String::new();
    for header in 0..HEADERS {
        fs::write(folder.join(format!("part{header}.glsl")), part(header)?)?;
        writeln!(all, "#include <part{header}.glsl>")?;
    }
    fs::write(folder.join("engine.glsl"), all)?;

    let mut jobs = Vec::new();
    for (shader, switch) in SWITCHES.iter().enumerate() {
        let path = folder.join(format!("pass{shader}.frag"));
        let source = format!(
            "#version 450
#include <engine.glsl>
layout(location = 0) in vec3 normal;
layout(location = 0) out vec4 colour;
void main() {{
  vec3 light = shade_{shader}_20(normal, gl_FragCoord.xyz, 0.5);
#if {switch}
  light *= shade_30_{shader}(light, normal, 0.25);
#endif
  colour = vec4(light, 1.0);
}}
"
        );
        fs::write(&path, source)?;
        for permutation in 0..2 << SWITCHES.len() {
            let names = SWITCHES.iter().chain(&["QUALITY"]).enumerate();
            let defines = names.map(|(bit, name)| format!("-D{name}={}", permutation >> bit & 1));
            let fixed = [
                format!("-I{}", folder.display()),
                path.display().to_string(),
            ];
            jobs.push(fixed.into_iter().chain(defines).collect());
        }
    }
    Ok(jobs)
}

/// Functions with comments, macros and conditionals, each calling the one before.
fn part(header: usize) -> Result<String> {
    let mut text = format!("#ifndef PART_{header}\n#define PART_{header}\n");
    for function in 0.. {
        if text.len() > HEADER_BYTES {
            break;
        }
        let base = match function {
            0 => "normal".into(),
            _ => format!("shade_{header}_{}(normal, view, roughness)", function - 1),
        };
        write!(
            text,
            "
// One term of the lighting model. The result is in linear light, and is not clamped: the caller
// adds the terms up and tone-maps the sum.
#define GAIN_{header}_{function} {function}.25
vec3 shade_{header}_{function}(vec3 normal, vec3 view, float roughness) {{
    vec3 halfway = normalize({base} + view);
    float facing = max(dot(normal, halfway), 0.0);
#if QUALITY > 0
    float spread = roughness * roughness;
    facing = spread / (facing * facing * (spread - 1.0) + 1.0);
#endif
    return mix(halfway, normal, facing) * GAIN_{header}_{function};
}}
"
        )?;
    }
    Ok(text + "#endif\n")
}
