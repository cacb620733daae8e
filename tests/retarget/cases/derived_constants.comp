// on: swiftshader lavapipe
// set: 0=2147483651 1=3
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
// Constants that follow from the host's through vectors and other widths, as values and as sizes.
layout(local_size_x = 4) in;
layout(constant_id = 0) const uint LARGE = 5;
layout(constant_id = 1) const int SMALL = 2;
const uint64_t WIDE = uint64_t(LARGE) * 3ul;
const u64vec2 BOTH = u64vec2(uvec2(LARGE, 7));
const int16_t SHORT = int16_t(SMALL) * -3s;
const ivec3 SIDES = ivec3(SMALL, 2, SMALL + 1) * 2;
layout(binding = 0) buffer Data { uint64_t wide[8]; uint sizes[]; };
shared uint narrowed[uint(WIDE) & 15u];
shared uint divided[int(SHORT / -2s)];
shared uint swizzled[SIDES.zy.x + (SIDES - 1).x];
shared uint bytes[uint(uint8_t(LARGE + 258u))];
uint start = LARGE + 1;

void main() {
  uint i = gl_GlobalInvocationID.x;
  wide[i] = wide[i] * LARGE + WIDE + BOTH[i & 1] + SHORT;
  sizes[i] = uint[](narrowed.length(), divided.length(), swizzled.length(), bytes.length())[i & 3] + start;
}
