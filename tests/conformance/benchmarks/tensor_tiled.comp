#version 450
// The same product without tensor cores. Each invocation keeps 8 by 8 sums in registers. The slices are
// converted once, and A is transposed, so that each step is four loads of a vec4 and 64 multiply-adds.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer A { uvec4 a[]; };
layout(binding = 1) readonly buffer B { uvec4 b[]; };
layout(binding = 2) writeonly buffer C { vec4 c[]; };
layout(push_constant) uniform Values { uint n; };
shared vec4 left[16][33];
shared vec4 right[16][32];

vec4 floats(uvec2 halves) { return vec4(unpackHalf2x16(halves.x), unpackHalf2x16(halves.y)); }

void main() {
  uint i = gl_LocalInvocationID.x, pitch = n >> 3, row = i >> 4, column = i & 15;
  uint from_a = (gl_WorkGroupID.y * 128 + (i >> 1)) * pitch + (i & 1);
  uint from_b = row * pitch + gl_WorkGroupID.x * 16 + column;
  uvec4 next_a = a[from_a], next_b = b[from_b];
  vec4 sums[8][2];
  [[unroll]] for (uint r = 0; r < 8; r++) sums[r][0] = sums[r][1] = vec4(0);
  for (uint k = 0; k < n;) {
    vec4 low = floats(next_a.xy), high = floats(next_a.zw);
    [[unroll]] for (uint j = 0; j < 4; j++) {
      left[(i & 1) * 8 + j][i >> 3][(i >> 1) & 3] = low[j];
      left[(i & 1) * 8 + j + 4][i >> 3][(i >> 1) & 3] = high[j];
    }
    right[row][column] = floats(next_b.xy);
    right[row][column + 16] = floats(next_b.zw);
    barrier();
    k += 16;
    if (k < n) {
      from_a += 2;
      from_b += pitch * 16;
      next_a = a[from_a];
      next_b = b[from_b];
    }
    [[unroll]] for (uint step = 0; step < 16; step++) {
      vec4 x[2] = vec4[](left[step][row * 2], left[step][row * 2 + 1]);
      vec4 y[2] = vec4[](right[step][column], right[step][column + 16]);
      [[unroll]] for (uint r = 0; r < 8; r++) {
        [[unroll]] for (uint s = 0; s < 2; s++) sums[r][s] = fma(vec4(x[r >> 2][r & 3]), y[s], sums[r][s]);
      }
    }
    barrier();
  }
  uint stride = n >> 2, corner = (gl_WorkGroupID.y * 128 + row * 8) * stride + gl_WorkGroupID.x * 32 + column * 2;
  [[unroll]] for (uint r = 0; r < 8; r++) {
    [[unroll]] for (uint s = 0; s < 2; s++) c[corner + r * stride + s] = sums[r][s];
  }
}
