// options: -cl-std=CL2.0
#include "ids.h"

global int starts[4] = {10, 20, 30, 40};
global int *global chosen = &starts[2];
global uint scratch[128];

static void add(uint *to, const uint *from) { *to = *to * 5 + *from; }

kernel void any_space(global uint *out, global uint *a) {
  local uint shared[32];
  uint own = ID;
  shared[LOCAL_ID] = a[ID + 200];
  uint *places[3] = {&own, &shared[LOCAL_ID], a + ID};
  for (int i = 0; i < 5; i++) add(places[(ID + i) % 3], places[own % 3]);
  out[ID] = own ^ shared[LOCAL_ID];
}

kernel void program_variables(global uint *out) {
  scratch[ID] += starts[ID & 3] + chosen[ID & 1];
  work_group_barrier(CLK_GLOBAL_MEM_FENCE);
  out[ID] = scratch[ID ^ 1];
}

kernel void atomics(global atomic_int *counters, global int *a) {
  atomic_fetch_add_explicit(counters, a[ID], memory_order_relaxed);
  atomic_fetch_min(counters + 1, a[ID]);
  atomic_fetch_or(counters + 2, 1 << ID % 9);
  int seen = atomic_load(counters + 3);
  while (!atomic_compare_exchange_strong(counters + 3, &seen, seen ^ a[ID])) {}
}

kernel void workgroup_functions(global int *out, global int *a) {
  int x = a[ID] >> 8;
  global int *own = out + ID * 8;
  own[0] = work_group_reduce_add(x);
  own[1] = work_group_reduce_min(x);
  own[2] = work_group_scan_inclusive_add(x);
  own[3] = work_group_scan_exclusive_max(x);
  own[4] = work_group_broadcast(x, 3, 1);
  own[5] = !work_group_any(x % 29 == 0) + 2 * !work_group_all(x % 29 != 1);
  own[6] = work_group_reduce_max((uint)x);
  own[7] = get_local_linear_id() * 1000 + get_global_linear_id();
}
