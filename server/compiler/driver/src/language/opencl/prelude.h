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
#undef cl_intel_bfloat16_conversions
#undef cl_intel_device_side_avc_motion_estimation
#undef cl_intel_subgroup_buffer_prefetch
#undef cl_intel_subgroup_local_block_io
#undef cl_intel_subgroups
#undef cl_intel_subgroups_char
#undef cl_intel_subgroups_long
#undef cl_intel_subgroups_short
#undef cl_khr_extended_bit_ops
#undef cl_khr_gl_msaa_sharing
#undef cl_khr_kernel_clock
#undef cl_khr_mipmap_image
#undef cl_khr_mipmap_image_writes
#undef cl_khr_subgroup_clustered_reduce
#undef cl_khr_subgroup_named_barrier
#undef cl_khr_subgroup_rotate
#undef __opencl_c_device_enqueue
#undef __opencl_c_ext_fp16_global_atomic_add
#undef __opencl_c_ext_fp16_global_atomic_load_store
#undef __opencl_c_ext_fp16_global_atomic_min_max
#undef __opencl_c_ext_fp16_local_atomic_add
#undef __opencl_c_ext_fp16_local_atomic_load_store
#undef __opencl_c_ext_fp16_local_atomic_min_max
#undef __opencl_c_ext_fp32_global_atomic_add
#undef __opencl_c_ext_fp32_global_atomic_min_max
#undef __opencl_c_ext_fp32_local_atomic_add
#undef __opencl_c_ext_fp32_local_atomic_min_max
#undef __opencl_c_ext_fp64_global_atomic_add
#undef __opencl_c_ext_fp64_global_atomic_min_max
#undef __opencl_c_ext_fp64_local_atomic_add
#undef __opencl_c_ext_fp64_local_atomic_min_max
#undef __opencl_c_kernel_clock_scope_device
#undef __opencl_c_kernel_clock_scope_sub_group
#undef __opencl_c_kernel_clock_scope_work_group
#undef __opencl_c_pipes

// Drivers take these two on 64 bits as well, which by the standard only the older names do.
#define atomic_add atom_add
#define atomic_cmpxchg atom_cmpxchg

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
// clang's SPIR-V reads this one as `vload_half3`.
#define vloada_half3(index, from) vload_half3(0, (from) + (size_t)(index) * 4)

// clang's SPIR-V converts between integers by the sign of the result, and not by that of the operand. So
// these stay calls too. A macro for each conversion to integers follows this file.
#define SPVC_CONVERT(name, renamed, ...) ({ \
  __auto_type spvc_operand = +(__VA_ARGS__); \
  __typeof__(name(spvc_operand)) renamed(__typeof__(+spvc_operand)) __attribute__((overloadable)); \
  renamed(spvc_operand); })
