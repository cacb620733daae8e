// options: -cl-std=CL1.2
// not by clang15-O2, whose translator does not know `freeze`
#include "ids.h"

kernel void signed_texels(read_only image2d_t signed_in, write_only image2d_t signed_out) {
  const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST | CLK_NORMALIZED_COORDS_FALSE;
  int2 at = (int2)(ID % 16, ID / 16);
  write_imagei(signed_out, at, (read_imagei(signed_in, edge, at * 2 - 3) >> 3) + (read_imagei(signed_in, at) >> 9));
}
