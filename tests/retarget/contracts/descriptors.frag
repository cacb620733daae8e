// on: vulkan1.1 vulkan1.3
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_nonuniform_qualifier : require
layout(constant_id = 1) const int STEP = 1;
layout(constant_id = 2) const uint CHANNEL = 2;
layout(constant_id = 3) const float UNUSED = 0.5;
layout(constant_id = 4) const double ALSO_UNUSED = 0.25;
const ivec2 DIAGONAL = ivec2(STEP, -STEP);
layout(set = 1, binding = 0) uniform texture2D pictures[];
layout(set = 1, binding = 1) uniform sampler filters[4];
layout(binding = 2) uniform sampler2D plain;
layout(binding = 3, input_attachment_index = 2) uniform subpassInput below;
layout(binding = 4) readonly restrict buffer Table { uint8_t bytes[]; } tables[2];
layout(binding = 5) buffer Mixed { coherent uint total; uint16_t rest[]; };
layout(location = 0) flat in int which;
layout(location = 0) out vec4 color;
void main() {
  vec2 uv = vec2(tables[nonuniformEXT(which)].bytes[0], rest[total]);
  color = texture(nonuniformEXT(sampler2D(pictures[which], filters[which])), uv) + subpassLoad(below);
  color += textureLodOffset(plain, uv, 0, ivec2(STEP, STEP)) + textureOffset(plain, uv, DIAGONAL);
  color += texelFetchOffset(plain, ivec2(uv), 0, DIAGONAL.yx * 2 + 1) * CHANNEL;
}
