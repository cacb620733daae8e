// on: lavapipe
// needs: GroupNonUniformVote
#version 450
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uvec2 votes[]; };

// Zeros of both signs are equal, and ones are not. A NaN is left out: lavapipe, which runs the
// original too, finds it equal to itself.
void main() {
    uint i = gl_GlobalInvocationID.x, zero = votes[100].x >> 31 >> 1;
    double signed_zero = packDouble2x32(uvec2(zero, i << 31));
    double signed_one = packDouble2x32(uvec2(zero, i << 31 | 0x3ff00000u));
    votes[i] = uvec2(subgroupAllEqual(signed_zero), subgroupAllEqual(signed_one));
}
