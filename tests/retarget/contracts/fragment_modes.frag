// on: vulkan1.1 vulkan1.3
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_ARB_post_depth_coverage : require
#extension GL_ARB_fragment_shader_interlock : require
#extension GL_EXT_maximal_reconvergence : require
#extension GL_EXT_subgroup_uniform_control_flow : require
#extension GL_EXT_shader_quad_control : require
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_NV_fragment_shader_barycentric : require
#extension GL_EXT_multiview : require
layout(post_depth_coverage, early_fragment_tests, pixel_interlock_ordered) in;
layout(full_quads) in;
layout(location = 0) pervertexNV in vec3 corners[];
layout(location = 1) sample in vec2 uv;
layout(location = 0, index = 0) out mediump vec4 color;
layout(location = 0, index = 1) out vec4 weight;
layout(binding = 0, r32ui) coherent volatile restrict uniform uimage2D counts;
void main() [[maximally_reconverges, subgroup_uniform_control_flow]] {
  // Its value is not used, but it has the stage run for each sample.
  int unused = gl_SampleID;
  if (uv.x > 1) demote;
  beginInvocationInterlockARB();
  imageStore(counts, ivec2(0), imageLoad(counts, ivec2(0)) + uint16_t(gl_ViewIndex));
  endInvocationInterlockARB();
  color = vec4(corners[1] * gl_BaryCoordNV, gl_HelperInvocation);
  weight = vec4(interpolateAtOffset(uv, vec2(0.25)), uv);
}
