// on: swiftshader lavapipe llvmpipe
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
// Blocks that share a binding, as in shaders that read one buffer at several widths.
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Vectors { uvec4 vectors[]; };
layout(binding = 0) readonly buffer Shorts { uint16_t shorts[]; };
layout(binding = 1) buffer Words { uint words[]; };
layout(binding = 1) writeonly restrict buffer Pairs { uvec2 first[256]; uvec2 pairs[]; };
layout(binding = 2) uniform Small { vec2 unused; uint step; };
layout(binding = 2) uniform Large { uvec4 rows[8]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  words[i] += vectors[i].y + shorts[i] + step;
  pairs[i] = rows[i].zw;
}
