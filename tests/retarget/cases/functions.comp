#version 450
#extension GL_ARB_gpu_shader_int64 : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Out { uvec4 results[16][12]; };
layout(binding = 1) readonly buffer In { uvec4 seeds[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  uvec4 u = seeds[i], high, low, carry;
  ivec4 s = ivec4(u), exponent;
  // Quarters, so that every result is exact.
  vec4 f = vec4(s >> 26) / 4.0, whole;
  umulExtended(u, u.yzwx, high, low);
  results[i][0] = high ^ low ^ uaddCarry(u, u.wzyx, carry);
  results[i][1] = carry + bitfieldExtract(u, 3, 9) + bitfieldExtract(s, 20, int(i % 13)) + bitfieldInsert(u, low, 7, int(i));
  results[i][2] = findMSB(u >> i) + findMSB(s >> i) * 64 + findLSB(u << i) * 4096 + bitCount(u) + bitfieldReverse(u);
  results[i][3] = floatBitsToUint(frexp(f + 0.125, exponent)) + exponent;
  results[i][4] = ivec4(modf(f, whole) * 4.0 + whole * 16.0 + ldexp(f, ivec4(2, 3, 4, 5)));
  results[i][5] = ivec4(4.0 * (fract(f) + sign(f) + step(1.0, f) + mix(f, f.yxwz, 0.5) * 2.0 + clamp(f, -1.0, 2.0)));
  results[i][6] = uvec4(packHalf2x16(f.xy + 0.125), packUnorm4x8(step(0.0, f)), packSnorm2x16(sign(f.zw)), dot(f, f) * 16.0);
  results[i][7] = ivec4(ivec3(cross(f.xyz, f.yzw) * 16.0), unpackHalf2x16(u.x & 0x4fff).x * 8.0);
  results[i][8] = ivec4(reflect(f, vec4(0, 1, 0, 0)) * 4.0 + roundEven(f) + mod(f, 2.0) * 4.0);
  results[i][9] = uvec4(isnan(uintBitsToFloat(u | 0x7f000000u))) + uvec4(any(lessThan(f, vec4(-4))), all(notEqual(f, f.wzyx)), uint64_t(u.x) >> 3, 0);
}
