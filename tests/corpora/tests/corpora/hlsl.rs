//! HLSL that glslang alone gets wrong.
