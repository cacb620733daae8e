#version 450
#extension GL_EXT_scalar_block_layout : require
#extension GL_ARB_gpu_shader_int64 : require
layout(local_size_x = 1) in;
struct Vertex { uvec3 position; uvec2 uv; };
layout(binding = 0, scalar) buffer Vertices { uint count; Vertex vertices[]; };
layout(binding = 1, std140) uniform Settings { uint spaced[5]; uint64_t wide; Vertex first; };
layout(binding = 2, std430) buffer Matrices { layout(row_major) mat3x2 rows[2]; mat2x3 columns[2]; };
layout(set = 1, binding = 0, std140) buffer Padded { mat2 spread[2]; uint copied[2][5]; };

void main() {
  uint i = gl_WorkGroupID.x;
  Vertex vertex = vertices[i + 2];
  vertex.uv += first.uv + uint(wide >> 40) + vertices.length();
  vertices[i] = vertex;
  mat3x2 m = mat3x2(1, 2, 3, 4, 5, float(spaced[i] & 15u));
  rows[i] = m;
  rows[i][i + 1] = rows[i][i] * 2.0;
  rows[i][2][i] += 8.0;
  columns[i] = transpose(rows[i]);
  spread[i] = (m * columns[i] + outerProduct(m[0], m[2])) * 2.0;
  copied[i] = spaced;
}
