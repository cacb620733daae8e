#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#extension GL_EXT_shader_8bit_storage : require
// Without 8-bit storage, a store of one byte becomes atomics on its word.

layout(local_size_x = 64) in;
layout(binding = 0) buffer Pixels { uint8_t pixels[]; };
layout(push_constant) uniform Settings { uint amount; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  pixels[i] = uint8_t(min(uint(pixels[i]) + amount, 255));
}
