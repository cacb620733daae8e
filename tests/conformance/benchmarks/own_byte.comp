#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_8bit_storage : require
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Source { uint8_t source[]; };
layout(binding = 1) buffer Bytes { uint8_t bytes[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  bytes[i] = source[i] + uint8_t(1);
}
