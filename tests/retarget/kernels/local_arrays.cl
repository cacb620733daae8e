// options: -cl-std=CL1.2
// not by clang22-O0 or clang22-O2, whose modules declare these arrays as one element
#include "ids.h"

kernel void whole_arrays_as_arguments(global float *out, global float *x) {
  local float shared[40];
  local int count[2];
  float parts[2];
  int exponents[2];
  event_t done = async_work_group_copy(shared, x, 40, 0);
  wait_group_events(1, &done);
  count[LOCAL_ID & 1] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(count, 2);
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = modf(x[ID] * 9, parts) + frexp(x[ID], exponents) + count[0];
  vstore4(vload4(ID % 9, shared) + parts[0] + (float)exponents[0] + sum, ID, out);
}

kernel void back_and_forth(global uint *out, global uint *a, int turns) {
  local uint even[32], odd[32];
  (turns & 1 ? odd : even)[LOCAL_ID] = a[ID];
  for (int turn = turns; turn > 0; turn--) {
    barrier(CLK_LOCAL_MEM_FENCE);
    local uint *from = turn & 1 ? odd : even, *to = turn & 1 ? even : odd;
    to[LOCAL_ID] = from[LOCAL_ID] * 3 + from[(LOCAL_ID + 5) % 32];
  }
  out[ID] = (turns ? even : odd)[LOCAL_ID];
}

kernel void first_rows(global uint *out, global uint *a, int side) {
  local uint left[2][32], right[2][32];
  local uint (*rows)[32] = side & 1 ? left : right;
  rows[0][LOCAL_ID] = a[ID];
  rows[1][LOCAL_ID] = a[ID] >> 3;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = rows[ID & 1][31 - LOCAL_ID];
}
