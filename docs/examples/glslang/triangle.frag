#version 450
#extension GL_GOOGLE_include_directive : require
#include "colour.glsl"

layout(location = 0) in vec3 colour;
layout(location = 0) out vec4 pixel;

void main() {
  pixel = vec4(encode(colour), 1.0);
}
