// Comes before each OpenCL C source.

#pragma clang system_header

// A device's compiler defines this, and clang does not.
#ifndef __OPENCL_VERSION__
#define __OPENCL_VERSION__ __OPENCL_C_VERSION__
#endif

// clang claims these, and either cannot compile them or gives what no shader can do. Without them, a
// portable program takes another path.
#undef cl_amd_media_ops
#undef cl_amd_media_ops2
#undef cl_ext_float_atomics
#undef cl_intel_device_side_avc_motion_estimation
#undef cl_khr_extended_bit_ops
#undef cl_khr_gl_msaa_sharing
#undef cl_khr_kernel_clock
#undef cl_khr_mipmap_image_writes
#undef cl_khr_subgroup_clustered_reduce
#undef cl_khr_subgroup_named_barrier
#undef cl_khr_subgroup_rotate
#undef __opencl_c_device_enqueue
#undef __opencl_c_pipes

// clang's SPIR-V does not tell `fma` from `a * b + c`, nor a signed texel from an unsigned one. Under
// these names the calls stay calls, which `spvc_spirv::translated` replaces.
#define SPVC_RENAMED(name, overload) __asm__("spvc." #name "." #overload) __attribute__((overloadable))

#define SPVC_FMA(T) T fma(T, T, T) SPVC_RENAMED(fma, T);
#define SPVC_FMAS(T) SPVC_FMA(T) SPVC_FMA(T##2) SPVC_FMA(T##3) SPVC_FMA(T##4) SPVC_FMA(T##8) SPVC_FMA(T##16)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
SPVC_FMAS(half)
SPVC_FMAS(float)
SPVC_FMAS(double)

#if __OPENCL_C_VERSION__ >= 200
#define SPVC_READ_WRITE(I, C) \
  int4 read_imagei(read_write I, C) SPVC_RENAMED(read_imagei, both_##I); \
  void write_imagei(read_write I, C, int4) SPVC_RENAMED(write_imagei, both_##I);
#else
#define SPVC_READ_WRITE(I, C)
#endif
#define SPVC_IMAGE(I, C) \
  int4 read_imagei(read_only I, C) SPVC_RENAMED(read_imagei, I); \
  void write_imagei(write_only I, C, int4) SPVC_RENAMED(write_imagei, I); \
  SPVC_READ_WRITE(I, C)
#define SPVC_SAMPLED(I, C, F) \
  int4 read_imagei(read_only I, sampler_t, C) SPVC_RENAMED(read_imagei, C##_##I); \
  int4 read_imagei(read_only I, sampler_t, F) SPVC_RENAMED(read_imagei, F##_##I); \
  SPVC_IMAGE(I, C)
SPVC_IMAGE(image1d_buffer_t, int)
SPVC_SAMPLED(image1d_t, int, float)
SPVC_SAMPLED(image1d_array_t, int2, float2)
SPVC_SAMPLED(image2d_t, int2, float2)
SPVC_SAMPLED(image2d_array_t, int4, float4)
SPVC_SAMPLED(image3d_t, int4, float4)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
