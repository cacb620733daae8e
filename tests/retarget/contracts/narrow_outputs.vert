// on: vulkan1.0 vulkan1.2
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
struct Pair { f16vec2 low; int16_t high[2]; };
layout(location = 0) in f16vec4 corner;
layout(location = 1) in u16vec2 code;
layout(location = 0) out f16vec4 shade;
layout(location = 1) out f16mat2 turn;
layout(location = 3) out Mixed { flat uint16_t which; vec3 wide; centroid float16_t several[3]; } mixed;
layout(location = 8) flat out Pair pair;
layout(location = 11, component = 2) flat out i16vec2 signed;
void main() {
  gl_Position = vec4(corner);
  shade = corner * 0.5hf;
  shade[code.x & 3us] = corner[code.y & 3us];
  turn = f16mat2(corner);
  turn[1].x += determinant(turn) + inverse(turn)[0].y;
  mixed.which = code.x + code.y;
  mixed.several = float16_t[](corner.x, corner.y, corner.z);
  pair = Pair(corner.xy, int16_t[](int16_t(code.x), -3s));
  signed = -i16vec2(code);
}
