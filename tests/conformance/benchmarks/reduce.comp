#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 1) buffer Total { uint total[]; };
shared uint sums[128];

void main() {
  uint lane = gl_LocalInvocationID.x, sum = 0;
  for (uint i = gl_GlobalInvocationID.x; i < values.length(); i += gl_NumWorkGroups.x * 128) sum += values[i];
  sums[lane] = sum;
  for (uint width = 64; width > 0; width >>= 1) {
    barrier();
    if (lane < width) sums[lane] += sums[lane + width];
  }
  if (lane == 0) atomicAdd(total[0], sums[0]);
}
