#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
// A 64-bit FNV-1a hash of each word. Without Int64, spvc retargets the module to 32-bit limbs.

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) writeonly buffer Hashes { uint64_t hashes[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  uint64_t hash = 0xcbf29ce484222325ul;
  for (uint shift = 0; shift < 32; shift += 8) {
    hash ^= uint64_t((words[i] >> shift) & 0xff);
    hash *= 0x100000001b3ul;
  }
  hashes[i] = hash;
}
