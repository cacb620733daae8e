// options: -cl-std=CL1.2
// not by clang15-O2, whose translator stops at the 2-bit integer that the switch becomes
#include "ids.h"

kernel void two_ways_into_a_loop(global uint *out) {
  uint x = out[ID], turns = 0;
  if (x & 1) goto odd;
even:
  x = x / 2 + turns;
  if (++turns > 9) goto done;
odd:
  x = x * 3 + 1;
  if (x & 2) goto even;
  if (++turns < 20) goto odd;
done:
  out[ID] = x + turns;
}

kernel void a_switch_into_a_loop(global uint *out, global uint *a) {
  uint count = a[ID] % 11 + 1, turns = (count + 3) / 4, sum = 0;
  global uint *from = a + ID;
  switch (count % 4) {
    case 0: do { sum = sum * 3 + *from++;
    case 3: sum = sum * 5 + *from++;
    case 2: sum = sum * 7 + *from++;
    case 1: sum = sum * 9 + *from++; } while (--turns);
  }
  out[ID] = sum;
}

kernel void loop_hints(global uint *out, uint n) {
  uint sum = out[ID];
#pragma unroll
  for (int i = 0; i < 4; i++) sum = sum * 3 + i;
#pragma unroll 2
  for (uint i = 0; i < n; i++) sum ^= sum >> 3;
#pragma nounroll
  for (uint i = 0; i < n; i++) sum += sum << 5;
  out[ID] = sum;
}
