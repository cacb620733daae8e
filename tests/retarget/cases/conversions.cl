kernel void conversions(global int16 *out, global const int16 *in, global uchar *bytes, global half *halves) {
  size_t i = get_global_id(0);
  int16 s = in[i];
  float16 f = convert_float16(s >> 22) * 0.25f;
  out[i * 3] = convert_int16_rtp(f) + convert_int16_rtn(f) * 3 + convert_int16_rte(f) * 5 + convert_int16(convert_uchar16_sat(f));
  out[i * 3 + 1] = as_int16(convert_float16_rtz(s)) ^ as_int16(convert_float16_rtp(as_uint16(s))) * 3 ^ as_int16(convert_float16_rtn(s)) * 5;
  out[i * 3 + 2] = convert_int16(convert_short16_sat(s >> 15)) + convert_int16(convert_char16_sat(as_uint16(s) >> 24)) + (s.sfedcba9876543210 < s ? s : -s);
  vstore3(convert_uchar3_sat(s.s012 >> 23), i, bytes + 1);
  vstore_half4_rtz(convert_float4(s.lo.lo >> 17) + 0.25f, i, halves);
  vstore_half_rtp(convert_float(s.s7 >> 18), 128 + i, halves);
}
