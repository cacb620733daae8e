// options: -cl-std=CL1.2
// not by clang15-O0 or clang15-O2, whose translator fails on this file
#include "ids.h"
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST | CLK_NORMALIZED_COORDS_FALSE;
constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST | CLK_NORMALIZED_COORDS_FALSE;
constant sampler_t smooth = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR | CLK_NORMALIZED_COORDS_FALSE;
constant sampler_t repeat = CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR | CLK_NORMALIZED_COORDS_TRUE;
constant sampler_t mirror = CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_NEAREST | CLK_NORMALIZED_COORDS_TRUE;

#define AT ((int2)(ID % 16, ID / 16))
// Some are outside the image, and none is on the line between two texels.
#define AROUND (convert_float2(AT) * (float2)(1.5f, 3.0f) - 2.375f)

static float4 pair(read_only image2d_t image, sampler_t sampler, int2 at) {
  return read_imagef(image, sampler, at) + read_imagef(image, sampler, at + 1);
}

kernel void constant_samplers(global float4 *out, read_only image2d_t image) {
  global float4 *own = out + ID * 6;
  own[0] = pair(image, edge, AT * 3 - 4);
  own[1] = pair(image, border, AT * 3 - 4);
  own[2] = read_imagef(image, edge, AROUND);
  own[3] = read_imagef(image, smooth, AROUND);
  own[4] = read_imagef(image, repeat, AROUND / 16);
  own[5] = read_imagef(image, mirror, AROUND / 8);
}

kernel void sampler_arguments(global float4 *out, read_only image2d_t image, sampler_t texels, sampler_t normalized) {
  out[ID * 3] = pair(image, texels, AT * 3 - 4);
  out[ID * 3 + 1] = read_imagef(image, texels, AROUND);
  out[ID * 3 + 2] = read_imagef(image, normalized, AROUND / 16);
}

kernel void a_sampler_argument_for_a_volume(global float4 *out, read_only image3d_t volume, sampler_t texels) {
  out[ID] = read_imagef(volume, texels, (float4)(AROUND, ID % 5 - 0.25f, 0)) + read_imagef(volume, texels, (int4)(AT, 1, 0));
}

kernel void unsigned_texels(read_only image2d_t unsigned_in, write_only image2d_t unsigned_out) {
  write_imageui(unsigned_out, AT, read_imageui(unsigned_in, border, AT - 1) + read_imageui(unsigned_in, AT));
}

kernel void lines(read_only image1d_t line, read_only image1d_array_t lines, write_only image1d_array_t out) {
  float4 sum = read_imagef(line, smooth, AROUND.x) + read_imagef(lines, edge, AT - 1) + read_imagef(line, AT.x);
  if (AT.y < 3) write_imagef(out, AT, sum + (float)get_image_width(line));
}

kernel void volumes(read_only image3d_t volume, read_only image2d_array_t layers, write_only image3d_t out) {
  float4 at = (float4)(AROUND, ID % 5 - 0.25f, 0);
  float4 sum = read_imagef(volume, smooth, at) + read_imagef(layers, edge, at) + read_imagef(layers, (int4)(AT, 1, 0));
  write_imagef(out, (int4)(AT, ID % 4, 0), sum);
}

kernel void queries(global int *out, read_only image2d_t plane, read_only image3d_t volume, write_only image2d_array_t layers) {
  int4 size = get_image_dim(volume);
  int all[] = {size.x, size.y, size.z, size.w, get_image_depth(volume), get_image_dim(plane).y, get_image_height(layers),
               get_image_array_size(layers), get_image_channel_order(plane), get_image_channel_data_type(plane)};
  out[ID] = all[ID % 10];
}
