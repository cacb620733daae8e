// on: lavapipe
// needs: GroupNonUniformArithmetic,GroupNonUniformBallot,GroupNonUniformVote
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_ARB_gpu_shader_int64 : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint64_t data[]; };

void main() {
  uint i = gl_GlobalInvocationID.x, x = uint(data[i]), sum = 0;
  // Each of these sees only the invocations that reach it together.
  for (uint round = 0; round < 4; ++round) {
    if (((x >> round) & 3) == 0) {
      sum += subgroupBallot(true).x;
      break;
    }
    sum += subgroupInclusiveAdd(round + 1);
  }
  if ((x & 16) != 0) sum += subgroupMax(int(x) >> 20);
  data[i] = uint64_t(subgroupBallot(true).x + uint(subgroupAny(sum > 300))) << 32 | sum + (gl_SubgroupLtMask.x & 255);
}
