// on: vulkan1.1
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_ARB_shader_stencil_export : require
#extension GL_AMD_shader_early_and_late_fragment_tests : require
#extension GL_AMD_shader_explicit_vertex_parameter : require
#extension GL_AMD_shader_trinary_minmax : require
layout(early_and_late_fragment_tests_amd, stencil_ref_greater_front_amd) in;
layout(depth_greater) out float gl_FragDepth;
layout(location = 0) __explicitInterpAMD in vec2 corner;
void main() {
  gl_FragDepth = mid3(gl_BaryCoordSmoothAMD.x, 0.25, interpolateAtVertexAMD(corner, 1).y);
  gl_FragStencilRefARB = int8_t(gl_FragCoord.x);
}
