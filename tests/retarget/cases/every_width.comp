// on: swiftshader lavapipe
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
// The bit instructions and the extended ones, at each width. Every result is exact.
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Given { ivec4 given[]; };
layout(binding = 1) buffer Results { int results[16][64]; };

#define KEEP(value) results[gl_GlobalInvocationID.x][count++] = int(value)
#define INTEGERS(T, U) { \
  T a = T(it.x), b = T(it.y); \
  KEEP(abs(a) >> 1); KEEP(sign(a)); KEEP(min(a, b) >> 3); KEEP(max(U(a), U(b)) >> 3); \
  KEEP(clamp(a, T(-9), T(100))); KEEP(mix(a, b, a < b)); }

void main() {
  ivec4 it = given[gl_GlobalInvocationID.x];
  int count = 0;
  INTEGERS(int8_t, uint8_t)
  INTEGERS(int16_t, uint16_t)
  INTEGERS(int64_t, uint64_t)
  f16vec4 h = f16vec4(it & 15) - 7.25hf, whole = floor(h);
  float16_t integral;
  int exponent;
  KEEP(modf(h.x, integral) * 4.0hf); KEEP(integral); KEEP(frexp(h.y, exponent) * 64.0hf); KEEP(exponent);
  KEEP(ldexp(h.z, it.w & 3) * 4.0hf); KEEP(fract(h.w) * 4.0hf); KEEP(roundEven(h.x * 2.0hf)); KEEP(ceil(h.y));
  KEEP(trunc(h.z)); KEEP(sign(h.w)); KEEP(step(h.x, h.y)); KEEP(mod(whole.x, 4.0hf));
  KEEP(fma(whole.x, whole.y, whole.z)); KEEP(mix(whole.x, whole.y, 0.5hf) * 2.0hf); KEEP(clamp(h.x, -2.0hf, 3.0hf));
  KEEP(cross(whole.xyz, whole.wzx).y); KEEP(reflect(whole.xy, f16vec2(0, 1)).y); KEEP(faceforward(whole.x, h.y, h.z));
  f16mat2 matrix = f16mat2(whole);
  KEEP(determinant(matrix)); KEEP((transpose(matrix) * matrix)[1].x); KEEP((outerProduct(whole.xy, whole.zw) * 2.0hf)[0].y);
  KEEP(inverse(f16mat2(1, 0, whole.x, 1))[1].x);
  precise f16vec2 exact = matrix * whole.xy + whole.zw;
  KEEP(exact.x); KEEP(packFloat2x16(h.xy)); KEEP(halfBitsToInt16(h.z)); KEEP(isinf(h.x * 60000.0hf));
}
