#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer States { uint64_t states[]; };
layout(push_constant) uniform Values { uint rounds; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  uint64_t z = states[i];
  for (uint done = 0; done < rounds; done++) {
    z += 0x9e3779b97f4a7c15ul;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ul;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebul;
    z ^= z >> 31;
  }
  states[i] = z;
}
