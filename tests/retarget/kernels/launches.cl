// options: -cl-std=CL1.2
#include "ids.h"

#define ALONG(axis) (uint8)(get_global_id(axis), get_global_offset(axis), get_global_size(axis), get_local_id(axis), \
                            get_local_size(axis), get_group_id(axis), get_num_groups(axis), get_work_dim())

kernel void sizes(global uint8 *out) {
  out[ID * 3] = ALONG(0);
  out[ID * 3 + 1] = ALONG(1);
  out[ID * 3 + 2] = ALONG(2);
}

typedef struct { char tag; int4 numbers[12]; short last; } Block224;

kernel void many_arguments(global int *out, char a, Block224 given, long b, int16 c, short d, float4 e, int16 f) {
  out[ID] = given.numbers[ID % 12].y + given.last + given.tag + a + b + c.sf + d + as_int(e.z) + f.s3;
}

kernel void in_place(global uint *a, global uint *same_a) {
  a[ID] += 1;
  same_a[ID] *= 3;
  a[ID] ^= same_a[ID] >> 4;
}

kernel void read_after_written(global const uint *in, global uint *same_out, uint n) {
  for (uint i = 0; i < n; i++) same_out[ID * 16 + i + 1] = in[ID * 16 + i] * 3 + in[ID * 16 + 1];
}

kernel void in_place_as_another_type(global uchar *bytes, global uint *same_words) {
  uint before = same_words[ID];
  bytes[ID * 4 + 1] = 9;
  same_words[ID] += before;
}

kernel void knows_that_it_is_in_place(global uint *in, global uint *same_out, global uint *other) {
  same_out[ID] = (in == same_out) + 2 * (in + 1 == same_out) + 4 * (other == in) + 8 * ((ID & 1 ? in : other) == same_out);
}
