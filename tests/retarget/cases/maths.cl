// Functions whose results are exact, or are rounded here until they are, over the whole range of floats.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void maths(global int4 *out, global const int4 *in, global double2 *doubles, double step) {
  size_t i = get_global_id(0);
  int4 s = in[i], quotient, sign;
  float4 x = ldexp(convert_float4(s >> 8), (s & 127) - 64), y = x.yzwx;
  out += i * 6;
  out[0] = as_int4(fmod(x, y)) ^ as_int4(remainder(y, x)) * 3;
  out[1] = as_int4(remquo(x, y, &quotient)) + (quotient & 7);
  out[2] = ilogb(x) + convert_int4(logb(y)) * 1000;
  lgamma_r(convert_float4(s >> 27) + 0.5f, &sign);
  out[3] = sign + convert_int4_rte(pown(convert_float4(s >> 29), (s & 3) + 1)) * 4;
  float huge = ldexp(1.0f, 100 + (s.x & 15)), tiny = ldexp(1.0f, -100 - (s.x & 15));
  out[4] = convert_int4_rte((float4)(
    length((float2)(3 * huge, 4 * huge)) / huge * 64,
    length((float3)(2 * tiny, 3 * tiny, 6 * tiny)) / tiny * 64,
    normalize((float2)(3 * huge, -4 * huge)) * 100));
  out[5] = convert_int4_rte((float4)(distance(huge, -huge) / huge, native_sqrt(huge / tiny > 0 ? 16.0f : 9.0f), rootn(-32.0f - (s.y & 1), 5), cbrt(huge) / cbrt(huge / 8)));

  double2 d = convert_double2(s.xy) * 1e-3;
  doubles[i] = fma(d, d.yx, sqrt(fabs(d))) / (d + (double)(as_long(step) & 255)) + convert_double2(convert_long2(d * 1e6));
}
