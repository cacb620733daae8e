#version 450
// The same kernel as tensor.kir, for eight subgroups of 32 and tiles of 16 by 16.
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer A { uvec4 a[]; };
layout(binding = 1) readonly buffer B { uvec4 b[]; };
layout(binding = 2) writeonly buffer C { vec4 c[]; };
layout(push_constant) uniform Values { uint n; };
shared uvec4 left[640];
shared uvec4 right[544];

#define Sum coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>
const int ROW_MAJOR = gl_CooperativeMatrixLayoutRowMajor;

void main() {
  uint i = gl_LocalInvocationID.x, pitch = n >> 3;
  uint from_a = (gl_WorkGroupID.y * 128 + (i >> 2)) * pitch + (i & 3);
  uint from_b = (i >> 4) * pitch + gl_WorkGroupID.x * 16 + (i & 15);
  uint to_left = (i >> 2) * 5 + (i & 3), to_right = (i >> 4) * 17 + (i & 15);
  uvec4 a0 = a[from_a], a1 = a[from_a + pitch * 64], b0 = b[from_b], b1 = b[from_b + pitch * 16];
  uint row = (gl_SubgroupID >> 2) * 64, column = (gl_SubgroupID & 3) * 32;
  Sum sums[4][2];
  [[unroll]] for (uint r = 0; r < 4; r++) {
    [[unroll]] for (uint s = 0; s < 2; s++) sums[r][s] = Sum(0);
  }
  for (uint k = 0; k < n;) {
    left[to_left] = a0;
    left[to_left + 320] = a1;
    right[to_right] = b0;
    right[to_right + 272] = b1;
    barrier();
    k += 32;
    if (k < n) {
      from_a += 4;
      from_b += pitch * 32;
      a0 = a[from_a];
      a1 = a[from_a + pitch * 64];
      b0 = b[from_b];
      b1 = b[from_b + pitch * 16];
    }
    [[unroll]] for (uint step = 0; step < 2; step++) {
      coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> y[2];
      [[unroll]] for (uint s = 0; s < 2; s++) {
        coopMatLoad(y[s], right, step * 272 + (column >> 3) + s * 2, 17, ROW_MAJOR);
      }
      [[unroll]] for (uint r = 0; r < 4; r++) {
        coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> x;
        coopMatLoad(x, left, (row + r * 16) * 5 + step * 2, 5, ROW_MAJOR);
        [[unroll]] for (uint s = 0; s < 2; s++) sums[r][s] = coopMatMulAdd(x, y[s], sums[r][s]);
      }
    }
    barrier();
  }
  uint stride = n >> 2;
  uint corner = (gl_WorkGroupID.y * 128 + row) * stride + gl_WorkGroupID.x * 32 + (column >> 2);
  [[unroll]] for (uint r = 0; r < 4; r++) {
    [[unroll]] for (uint s = 0; s < 2; s++) {
      coopMatStore(sums[r][s], c, corner + r * 16 * stride + s * 4, stride, ROW_MAJOR);
    }
  }
}
