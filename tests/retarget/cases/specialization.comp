// on: swiftshader lavapipe
// set: 0=4 3=5 4=1
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x_id = 0) in;
layout(constant_id = 0) const uint WIDTH = 32;
layout(constant_id = 3) const int ROWS = 2;
layout(constant_id = 4) const bool FLIP = false;
layout(constant_id = 9) const float UNUSED = 1.5;
const int CELLS = (FLIP ? ROWS * 2 : ROWS) + ROWS % 3;
layout(binding = 0) buffer Data { u64vec2 data[]; };
shared uint odd[ROWS % 3 + 1];
shared u64vec2 tile[gl_WorkGroupSize.x * 2];

void fill(out uint16_t rows[ROWS], uint seed) {
  for (int row = 0; row < ROWS; ++row) rows[row] = uint16_t(seed >> row);
}

void main() {
  uint i = gl_GlobalInvocationID.x, lane = gl_LocalInvocationID.x;
  uint16_t rows[ROWS];
  fill(rows, uint(data[i].x));
  tile[lane + gl_WorkGroupSize.x] = data[i];
  tile[lane + gl_WorkGroupSize.x][i & 1] += rows[ROWS - 1];
  barrier();
  data[i] = tile[gl_WorkGroupSize.x * 2 - 1 - lane] + CELLS + WIDTH + rows.length() * odd.length();
}
