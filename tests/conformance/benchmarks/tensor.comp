#version 450
// The same kernel as tensor.kir, for four subgroups of 32 and tiles of 16 by 16.
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer A { uvec4 a[]; };
layout(binding = 1) readonly buffer B { uvec4 b[]; };
layout(binding = 2) writeonly buffer C { vec4 c[]; };
layout(push_constant) uniform Values { uint n; };
shared uvec4 left[640];
shared uvec4 right[640];

#define Sum coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>
const int ROW_MAJOR = gl_CooperativeMatrixLayoutRowMajor;

void main() {
  uint i = gl_LocalInvocationID.x, pitch = n >> 3;
  uint from_a = (gl_WorkGroupID.y * 128 + (i >> 2)) * pitch + (i & 3);
  uint from_b = (i >> 4) * pitch + gl_WorkGroupID.x * 16 + (i & 15);
  uint to_left = (i >> 2) * 5 + (i & 3), to_right = (i >> 4) * 17 + (i & 15);
  uvec4 next_a[4], next_b[4];
  [[unroll]] for (uint j = 0; j < 4; j++) {
    next_a[j] = a[from_a + pitch * 32 * j];
    next_b[j] = b[from_b + pitch * 8 * j];
  }
  uint row = (gl_SubgroupID >> 1) * 64, column = (gl_SubgroupID & 1) * 64;
  Sum sums[4][4];
  [[unroll]] for (uint r = 0; r < 4; r++) {
    [[unroll]] for (uint s = 0; s < 4; s++) sums[r][s] = Sum(0);
  }
  for (uint k = 0; k < n;) {
    [[unroll]] for (uint j = 0; j < 4; j++) {
      left[to_left + 160 * j] = next_a[j];
      right[to_right + 136 * j] = next_b[j];
    }
    barrier();
    k += 32;
    if (k < n) {
      from_a += 4;
      from_b += pitch * 32;
      [[unroll]] for (uint j = 0; j < 4; j++) {
        next_a[j] = a[from_a + pitch * 32 * j];
        next_b[j] = b[from_b + pitch * 8 * j];
      }
    }
    [[unroll]] for (uint step = 0; step < 2; step++) {
      coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> y[4];
      [[unroll]] for (uint s = 0; s < 4; s++) {
        coopMatLoad(y[s], right, step * 272 + (column >> 3) + s * 2, 17, ROW_MAJOR);
      }
      [[unroll]] for (uint r = 0; r < 4; r++) {
        coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> x;
        coopMatLoad(x, left, (row + r * 16) * 5 + step * 2, 5, ROW_MAJOR);
        [[unroll]] for (uint s = 0; s < 4; s++) sums[r][s] = coopMatMulAdd(x, y[s], sums[r][s]);
      }
    }
    barrier();
  }
  uint stride = n >> 2;
  uint corner = (gl_WorkGroupID.y * 128 + row) * stride + gl_WorkGroupID.x * 32 + (column >> 2);
  [[unroll]] for (uint r = 0; r < 4; r++) {
    [[unroll]] for (uint s = 0; s < 4; s++) {
      coopMatStore(sums[r][s], c, corner + r * 16 * stride + s * 4, stride, ROW_MAJOR);
    }
  }
}
