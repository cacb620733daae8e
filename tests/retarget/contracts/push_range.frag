// on: vulkan1.0 vulkan1.3
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
struct Light { f16vec3 color; uint8_t kind; };
layout(push_constant) uniform Own { layout(offset = 66) uint16_t first; vec4 tint; Light lights[2]; uint8_t last; };
layout(location = 0) flat in int which;
layout(location = 0) out vec4 color;
void main() { color = tint * float(first + last) + vec4(lights[1].color, lights[0].kind); }
