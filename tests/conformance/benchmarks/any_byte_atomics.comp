#version 450
// `any_byte.comp` as it has to be written for a device with no 8-bit storage.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) buffer Words { uint words[]; };
layout(push_constant) uniform Values { uint mask; };

void main() {
  uint i = gl_GlobalInvocationID.x & mask;
  uint shift = (i & 3) * 8;
  uint bits = ((source[i >> 2] >> shift) + 1 & 0xff) << shift;
  atomicAnd(words[i >> 2], bits | ~(0xffu << shift));
  atomicOr(words[i >> 2], bits);
}
