typedef struct { uchar tag; ushort pair[3]; ulong wide; uint3 lanes; } Record;
typedef struct __attribute__((packed)) { uchar first; uint odd; ushort last; } Packed;
typedef struct { uint scale; uchar bytes[4]; ulong offset; } Settings;
constant Record TABLE[2] = {{1, {2, 3, 4}, 0x100000005ul, (uint3)(6, 7, 8)}, {9, {10, 11, 12}, 13, (uint3)(14)}};

__attribute__((noinline)) uint sum(global const uchar *from, global const uchar *to) {
  uint total = 0;
  while (from != to) total = total * 3 + *from++;
  return total;
}

__attribute__((noinline)) global uint *choose(global uint *a, global uint *b, uint which) {
  return which & 1 ? a + 3 : which & 2 ? b - 1 : 0;
}

__attribute__((noinline)) uint spoil(Settings copy, uint i) {
  copy.bytes[i & 3] += 1;
  return copy.bytes[1] * copy.scale;
}

kernel void pointers(global Record *records, global Packed *packed, global uint *a, global uint *b,
                     constant short *shorts, Settings settings, uchar shift, ulong wide, Packed tight) {
  size_t i = get_global_id(0);
  Record record = TABLE[i & 1];
  record.pair[i % 3] += shorts[i];
  record.wide += wide + settings.offset + spoil(settings, i) + settings.bytes[1];
  records[i].tag = record.tag + ((private uchar *)&record.wide)[i & 7];
  records[i].wide = record.wide + record.pair[1];
  records[i].lanes.y = record.lanes.z + sum((global uchar *)(a + 512) + i, (global uchar *)(b == a ? b : a + 520));
  packed[i].odd = packed[i + 32].odd >> (shift & 7) ^ tight.odd;
  packed[i + 64] = packed[i + 96];
  global uint *chosen = choose(a + i, b + i + 1, records[i].wide);
  if (chosen) *chosen += 1;
  b[64 + i] = (global uchar *)(a + i) - (global uchar *)a;
  ((global uchar *)b)[1024 + i] = get_local_id(0) + get_group_id(0) * get_local_size(0) + get_global_size(0);
}
