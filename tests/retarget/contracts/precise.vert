// on: vulkan1.0 vulkan1.3
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) uniform Camera { mat4 view; mat3 turn; vec4 plane; };
layout(location = 0) in vec4 corner;
layout(location = 1) in uint joint;
layout(location = 0) invariant out vec4 shade;
layout(location = 1) out vec3 loose;
invariant gl_Position;
void main() {
  precise vec4 at = -(view * corner) * 2.0 + corner * (view * view) / plane;
  precise float depth = mod(dot(corner, plane), 3.0) - (outerProduct(corner.xyz, plane.xyz) * plane.w)[1].y;
  gl_Position = at;
  shade = vec4(depth, uint16_t(joint), 0, 0);
  loose = turn * corner.xyz + plane.xyz * corner.w;
}
