// options: -cl-std=CL1.2
// not by clang22-O0 or clang22-O2, whose modules lose the sign of what is converted and the stride of vloada_half3
#include "ids.h"

#define TO(T, N, x) sum = sum * 31 + convert_ulong##N(convert_##T##N(x)) + 7 * convert_ulong##N(convert_##T##N##_sat(x));
#define TO_ALL(N, x) TO(char, N, x) TO(uchar, N, x) TO(short, N, x) TO(ushort, N, x) \
                     TO(int, N, x) TO(uint, N, x) TO(long, N, x) TO(ulong, N, x)
#define FROM(T, N) kernel void from_##T##N(global ulong##N *out, global T##N *in) { \
  ulong##N sum = 0; \
  T##N x = in[ID] >> (T##N)(ID % (8 * sizeof(T))); \
  TO_ALL(N, x) \
  out[ID] = sum + convert_ulong##N(convert_long##N##_rte(x)) + convert_ulong##N(as_uint##N(convert_float##N(x))); }

FROM(char, ) FROM(uchar, 2) FROM(short, 4) FROM(ushort, ) FROM(int, ) FROM(uint, 2) FROM(long, 2) FROM(ulong, )

kernel void from_floats(global ulong2 *out, global int2 *in) {
  float2 x = convert_float2(in[ID] >> ID % 32) * 0.75f;
  out[ID] = convert_ulong2(convert_short2_sat_rtn(x)) + 3 * convert_ulong2(convert_uint2_sat_rtp(x)) + 5 * convert_ulong2(convert_long2(x));
}

kernel void aligned_halves(global float4 *out, global half *in) { out[ID] = (float4)(vloada_half3(ID, in), 1); }
