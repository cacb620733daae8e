// options: -cl-std=CL2.0
#include "ids.h"
#pragma OPENCL EXTENSION cl_khr_subgroups : enable

// The results are the same at any size of subgroup.
kernel void any_size(global uint *out, global uint *a) {
  local uint sums[32];
  uint sum = sub_group_reduce_add(a[ID]), total = 0;
  if (get_sub_group_local_id() == 0) sums[get_sub_group_id()] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = 0; i < get_num_sub_groups(); i++) total += sums[i];
  out[ID] = total + sub_group_scan_inclusive_add(a[ID]) - sub_group_scan_exclusive_add(a[ID]);
}

__attribute__((intel_reqd_sub_group_size(16))) kernel void required_size(global int *out, global int *a) {
  int x = a[ID] >> 8;
  global int *own = out + ID * 4;
  own[0] = sub_group_reduce_min(x);
  own[1] = sub_group_scan_exclusive_add(x);
  own[2] = sub_group_broadcast(x, 5);
  own[3] = get_sub_group_id() * 10000 + get_sub_group_local_id() * 100 + get_sub_group_size();
}
