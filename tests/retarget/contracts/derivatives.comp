// on: vulkan1.1 vulkan1.3
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_NV_compute_shader_derivatives : require
#extension GL_EXT_spirv_intrinsics : require
// DenormPreserve for 16 bits, and for 32 bits SignedZeroInfNanPreserve and RoundingModeRTZ.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4464], 4459, 16);
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4468], 4463, 32);
layout(local_size_x_id = 7, local_size_y = 2, derivative_group_quadsNV) in;
layout(binding = 0) buffer Data { float values[]; };
void main() { values[uint16_t(gl_LocalInvocationIndex)] = dFdx(values[gl_LocalInvocationID.x]) * 3 + 1; }
