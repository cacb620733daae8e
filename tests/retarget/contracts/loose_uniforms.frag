// on: opengl4.5
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(origin_upper_left, pixel_center_integer) in vec4 gl_FragCoord;
layout(location = 2) uniform vec4 tint = vec4(1, 0.5, 0.25, 1);
layout(location = 3) uniform float weights[2] = float[](2, 3);
layout(binding = 0) uniform Values { vec4 scale; };
layout(binding = 0) readonly buffer Table { uint table[]; };
layout(binding = 0) uniform sampler2D pictures[2];
layout(binding = 1) uniform sampler2D second;
layout(location = 0) out vec4 color;
void main() {
  color = tint * scale * weights[uint(uint64_t(table[0]) >> 1)] + texture(pictures[0], gl_FragCoord.xy) + texture(second, vec2(0));
}
