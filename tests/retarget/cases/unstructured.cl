kernel void unstructured(global uint *data, global int *counts) {
  local uint tile[8];
  local uchar flags[8];
  size_t i = get_global_id(0), lane = get_local_id(0);
  uint x = data[i], sum = 0, a = 1, b = 2;
  for (uint outer = 0; outer < 5; ++outer) {
    for (uint inner = outer; inner < 6; inner += 1 + (x & 1)) {
      uint bits = x >> (outer + inner);
      if (bits % 13 == 3) goto found;
      if (bits % 11 == 1 || bits % 17 == 6) goto next;
      switch ((int)bits % 7) {
        case 0: sum += 5; continue;
        case 2: sum += 7;
        case 4: sum *= 3; break;
        case 5: goto missing;
      }
      uint swapped = a; a = b; b = swapped;
    }
    sum += 100;
  next:;
  }
  for (global int *p = counts + 1 + lane; p >= counts; --p) sum += 3;
missing:
  sum ^= 0x8000;
found:
  // Invocations leave the loops at different times, and must all have left them here.
  tile[lane] = sum + a;
  flags[lane] = x;
  barrier(CLK_LOCAL_MEM_FENCE);
  data[i] = tile[7 - lane] + flags[(lane + 3) & 7];
  atomic_min(counts, (int)x);
  atomic_inc(counts + 1 + (x & 3));
  atomic_cmpxchg(counts + 8 + i, counts[8 + i] ^ (x & 1), b);
}
