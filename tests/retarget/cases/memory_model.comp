#version 450
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
layout(binding = 0) workgroupcoherent buffer Data { uint16_t data[]; };
layout(binding = 1) buffer Counts { uint counts[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  data[i] += uint16_t(i);
  controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
  atomicAdd(counts[i / 4], uint(data[i ^ 1]), gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
}
