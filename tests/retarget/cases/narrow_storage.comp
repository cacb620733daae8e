#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
layout(local_size_x = 8) in;
struct Packed { float16_t scale; uint8_t codes[6]; int16_t bias; };
// Two views of one binding.
layout(binding = 0) readonly buffer Blocks { Packed blocks[]; };
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) writeonly buffer Bytes { int8_t bytes[]; };
layout(binding = 2) buffer Halves { f16vec2 halves[]; };
layout(binding = 3) buffer Copies { Packed copies[]; };
shared uint16_t neighbours[8];

void main() {
  uint i = gl_GlobalInvocationID.x, lane = gl_LocalInvocationID.x;
  Packed block = blocks[i];
  neighbours[lane] = uint16_t(block.bias) * uint16_t(block.codes[i % 6]);
  barrier();
  i8vec4 parts = unpack8(int(words[i]));
  bytes[i] = max(parts.x >> 2, parts.w) - int8_t(neighbours[(lane + 1) % 8]);
  float16_t small = float16_t(block.codes[0] & uint8_t(15));
  halves[i] = f16vec2(floor(small * 0.25hf), mix(small, -small, block.bias < 0s));
  block.scale = float16_t(float(block.bias) / 64.0);
  copies[i] = block;
}
