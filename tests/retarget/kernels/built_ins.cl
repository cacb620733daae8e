// options: -cl-std=CL1.2
#include "ids.h"

kernel void atomics(global int *out, global int *a) {
  local int shared[2];
  if (LOCAL_ID < 2) shared[LOCAL_ID] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(out); atomic_dec(out + 1); atomic_sub(out + 2, a[ID]); atomic_xor(out + 3, a[ID]);
  atomic_min(out + 4, a[ID]); atomic_max((global uint *)out + 5, (uint)a[ID]);
  atomic_inc(shared); atomic_max(shared + 1, a[ID]);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  out[ID + 8] = atomic_xchg(a + 200 + ID, ID) + atomic_cmpxchg(a + 400 + ID, a[400 + ID], 7);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[ID + 200] = shared[ID & 1];
}

kernel void conversions(global int *out, global int *a) {
  float x = (a[ID] >> 18) * 0.25f;
  global int *own = out + ID * 8;
  own[0] = as_int(convert_uchar4_sat_rte((float4)(x, -x, x * 0.125f, 2.5f)));
  own[1] = convert_int_rtn(x) + convert_int_rtp(x) * 3;
  own[2] = as_int(convert_float_rtz(a[ID]));
  own[3] = as_int(convert_float_rtp((uint)a[ID]));
  own[4] = convert_uint_sat(a[ID]) + convert_char_sat((uint)a[ID] >> 24);
  own[5] = any((int2)(a[ID], a[ID + 1])) + 2 * all((int2)(a[ID], a[ID + 2]));
}

kernel void halves(global ushort *out, global half *in, global float *x) {
  global half *own = (global half *)out + ID * 16;
  vstore_half4(vload_half4(ID, in) * 2.0f, 0, own);
  vstorea_half4_rtz(vloada_half4(ID, in) * x[ID], 1, own);
  vstore_half3(vload_half3(ID, in), 4, own);
  vstore_half_rtp(x[ID], 8, own);
  vstore_half_rtn(-x[ID], 9, own);
}

kernel void asynchronous_copies(global uint *out, global uint *a, local uint *tile) {
  event_t events[2];
  events[0] = async_work_group_copy(tile, a + GROUP * 50, 50, 0);
  events[1] = async_work_group_strided_copy((local uint2 *)tile + 25, (global uint2 *)a + GROUP, 7, 5, 0);
  wait_group_events(2, events);
  tile[LOCAL_ID] += tile[63 - LOCAL_ID];
  barrier(CLK_LOCAL_MEM_FENCE);
  event_t done = async_work_group_copy(out + GROUP * 64, tile, 64, 0);
  wait_group_events(1, &done);
}
