// options: -cl-std=CL1.2
#include "ids.h"

typedef struct { global uint *data; int step; } Cursor;
typedef struct Node { struct Node *next; uint value; } Node;

static uint next(Cursor *it) { uint value = *it->data; it->data += it->step; return value; }
static global uint *larger(global uint *a, global uint *b) { return *a > *b ? a : b; }

kernel void in_structs_and_arrays(global uint *out, global uint *a, global uint *b) {
  Cursor cursors[2] = {{a + ID, 3}, {b + 600 - ID, -2}};
  uint sum = 0;
  for (int i = 0; i < 9; i++) sum = sum * 31 + next(&cursors[sum >> 7 & 1]);
  out[ID] = sum;
}

kernel void returned_and_written(global uint *a, global uint *b) { *larger(a + ID, b + ID) = ID; }

kernel void compared(global uint *out, global uint *a) {
  uint sum = 0;
  global uint *first = a + ID, *end = first + a[ID] % 7, *found = 0;
  for (global uint *it = first; it < end; it++) if (*it & 1) found = it; else sum += *it;
  out[ID] = sum + (found ? found - a : -1) + (found == first);
}

kernel void through_integers(global uint *out, global uchar *bytes) {
  uintptr_t address = ((uintptr_t)(bytes + ID) + 3) & ~(uintptr_t)3;
  out[ID] = *(global uint *)address + (uint)(address - (uintptr_t)bytes);
}

kernel void linked_list(global uint *out, global uint *a) {
  Node nodes[6], *head = 0;
  for (int i = 0; i < 6; i++) {
    nodes[i].value = a[ID * 6 + i];
    Node **place = &head;
    while (*place && (*place)->value < nodes[i].value) place = &(*place)->next;
    nodes[i].next = *place;
    *place = &nodes[i];
  }
  uint sum = 0;
  for (Node *it = head; it; it = it->next) sum = sum * 3 + it->value;
  out[ID] = sum;
}

kernel void swapped_buffers(global uint *out, local uint *one, local uint *other) {
  one[LOCAL_ID] = out[ID];
  for (int step = 1; step < 32; step *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    other[LOCAL_ID] = one[LOCAL_ID] + (LOCAL_ID >= step ? one[LOCAL_ID - step] : 0);
    local uint *kept = one; one = other; other = kept;
  }
  out[ID] = one[LOCAL_ID];
}

kernel void many_views(global uint *words) {
  global uint *own = words + ID * 8;
  ((global uint4 *)own)[1] += ((global uint4 *)own)[0];
  ((global ushort *)own)[9] ^= ((global uchar *)own)[21];
  ((global ulong *)own)[0] = ((global ulong *)own)[2] * own[5];
  vstore3(vload3(0, own + 1) + 1, 0, own + 5);
}

kernel void pointers_to_an_array_of_them(global uint *out, global uint *a) {
  global uint *rows[3] = {a + ID, a + ID * 2, a + 7};
  global uint *(*both[2])[3] = {&rows + 0, ID & 1 ? &rows : &rows + 0};
  out[ID] = *(*both[ID >> 1 & 1])[ID % 3];
}
