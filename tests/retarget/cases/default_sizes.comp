#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 4, local_size_x_id = 0) in;
layout(constant_id = 1) const uint EXTRA = 3;
layout(constant_id = 2) const uint SCALE = 7;
layout(binding = 0) buffer Data { uint8_t data[]; };
shared uint tile[gl_WorkGroupSize.x + EXTRA];

void main() {
  uint i = gl_GlobalInvocationID.x, lane = gl_LocalInvocationID.x;
  tile[lane + EXTRA] = data[i] * SCALE;
  barrier();
  data[i] = uint8_t(tile[tile.length() - 1 - lane] + gl_NumWorkGroups.x);
}
