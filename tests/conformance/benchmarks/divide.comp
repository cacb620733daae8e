#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Dividends { uint64_t dividends[]; };
layout(binding = 1) readonly buffer Divisors { uint64_t divisors[]; };
layout(push_constant) uniform Values { uint rounds; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  uint64_t x = dividends[i], divisor = divisors[i];
  for (uint done = 0; done < rounds; done++) {
    x += (x / divisor) ^ 0x9e3779b97f4a7c15ul;
    divisor += 1;
  }
  dividends[i] = x;
}
