//! GLSL, HLSL, WGSL and SPIR-V through the real programs: other people's shaders, and our own.

mod archives;
mod builds;
mod debug_info;
mod described;
mod devices;
mod fixture;
mod glslang;
mod glslc;
mod guide;
mod hlsl;
mod includes;
mod known_faults;
mod languages;
mod manifests;
mod optimizer;
mod outputs;
mod pipelines;
mod preprocessor;
mod projects;
mod reflection;
mod second_opinion;
mod sharing;
mod slang;
mod twice;
mod wgsl;
