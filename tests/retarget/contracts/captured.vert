// on: vulkan1.1
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
struct Inner { vec2 uv; float weight; };
layout(location = 0, xfb_buffer = 1, xfb_stride = 48) out Captured {
  layout(xfb_offset = 0) vec4 at;
  layout(xfb_offset = 16) invariant Inner inner;
} captured;
layout(location = 4, xfb_buffer = 0, xfb_offset = 4) out float alone;
layout(location = 5) invariant out Inner loose;
void main() {
  captured.at = vec4(uint16_t(gl_VertexIndex), gl_InstanceIndex, gl_BaseVertex, gl_DrawID);
  captured.inner = Inner(vec2(1), 2);
  loose = Inner(vec2(3), 4);
  alone = 1;
  gl_PointSize = 2;
}
