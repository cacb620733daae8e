#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
struct Record { uint tag; int64_t value; u64vec3 lanes; };
layout(binding = 0) buffer Out { Record records[]; } results;
layout(binding = 1) readonly buffer In { uint64_t seeds[]; };
layout(push_constant) uniform Values { uint rounds; uint64_t step; };
const uint64_t TABLE[3] = { 0x100000005ul, 7ul, 0xffffffffffffffful };
uint64_t calls = 3ul;

uint64_t stir(inout uint64_t state) {
  calls += 0xfffffffful;
  uint64_t z = (state += step);
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ul;
  return z ^ (z >> 31);
}

void main() {
  uint i = gl_GlobalInvocationID.x;
  uint64_t state = seeds[i];
  u64vec3 lanes = u64vec3(TABLE[i % 3], seeds.length(), gl_LocalInvocationIndex);
  for (uint round = 0; round < (rounds & 3) + 3; ++round) lanes[round % 3] ^= stir(state) / (uint64_t(round) + 3);
  int64_t value = int64_t(state);
  value = clamp(abs(value >> 9), 5l, 1l << 52) * sign(value) / -7l + int64_t(min(lanes.x, calls));
  results.records[i] = Record(unpack32(lanes.y).y + uint(value < 0), value, lanes);
  results.records[i + 16].lanes[i % 3] = pack64(uvec2(i, uint(float(state >> 48))));
}
