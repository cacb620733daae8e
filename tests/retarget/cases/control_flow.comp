#version 450
#extension GL_ARB_gpu_shader_int64 : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint data[]; };
shared uint counter;

uint search(uint x) {
  for (uint a = 0; a < 5; ++a) {
    for (uint b = a; b < 5; b += 1 + (x & 1)) {
      if (((x >> (a + b)) & 7) == 0) continue;
      if (((x >> a) & 15) == b) return a * 5 + b;
      if (((x >> b) & 7) == 1) break;
    }
  }
  return 99;
}

void main() {
  uint i = gl_GlobalInvocationID.x, x = data[i], sum = 0, a = 1, b = 2;
  if (gl_LocalInvocationIndex == 0) counter = 0;
  barrier();
  uint round = 0;
  do {
    switch ((x >> round) & 7) {
      case 0: sum += 5; continue;
      case 1: case 2: sum += 7;
      default: sum *= 3; if (sum > 40) break;
      case 5: sum ^= 1; break;
    }
    uint swapped = a; a = b; b = swapped;
    if (x % 5 == round && sum > 3 || x % 7 == round) break;
  } while (++round < 6);
  atomicAdd(counter, round);
  groupMemoryBarrier();
  barrier();
  data[i] = uint(uint64_t(sum) * 0x100000001ul >> 32) + search(x) * 1000 + a + counter * 100000;
  atomicMax(data[32], x);
  atomicMin(data[33 + i], sum);
  atomicCompSwap(data[64 + i], data[64 + i] ^ (x & 1), b);
}
