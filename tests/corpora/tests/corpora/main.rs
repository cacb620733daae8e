//! GLSL, HLSL, WGSL and SPIR-V through the real programs: other people's shaders, and our own.

mod cmake;
mod desk;
mod glslc;
mod includes;
mod known_faults;
mod languages;
mod manifests;
mod projects;
mod reflection;
mod sharing;
