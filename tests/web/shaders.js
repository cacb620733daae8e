// The tests' inputs. None is among the playground's examples.

/** Three entry points, none of them `main`, and a function that returns a stage's struct but is not one. */
export const WATER_HLSL = `// float4 Old() : SV_Target { return 0; }
cbuffer Frame : register(b0) { float4x4 camera; float time; };
[[vk::binding(1, 2)]] Texture2D ripples;
[[vk::binding(2, 2)]] SamplerState smoothly;
[[vk::binding(3)]] RWStructuredBuffer<float> heights;
struct Surface { float4 position : SV_Position; float2 uv : TEXCOORD0; };

Surface Flat(float2 uv) { Surface s; s.position = float4(uv, 0, 1); s.uv = uv; return s; }

Surface WaterVS(float3 position : POSITION, float2 uv : TEXCOORD0) {
  Surface s = Flat(uv);
  s.position = mul(camera, float4(position, 1));
  return s;
}
float4 WaterPS(Surface s) : SV_TARGET { return min(ripples.Sample(smoothly, s.uv + time), 0.5); }
[numthreads(8, 4, 1)]
void Waves(uint3 id : SV_DispatchThreadID) { heights[id.x] = sin(time); }
`;

export const FOG_GLSL = `#version 450
// Brouillard épais 🙂
#ifndef DENSITY
#define DENSITY 0.5
#endif
layout(constant_id = 7) const int STEPS = 3;
layout(set = 1, binding = 4) uniform Air { vec3 tint; mat4 view; } air;
layout(push_constant) uniform Eye { float near; float far; };
layout(location = 2) flat in ivec2 tile;
layout(location = 0) out vec4 colour;
void main() { colour = air.view * vec4(air.tint, clamp(near, 0, far) * DENSITY * STEPS * tile.x); }
`;

export const SUM_GLSL = `#version 450
#extension GL_ARB_gpu_shader_int64 : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Totals { uint64_t totals[]; };
void main() { totals[gl_GlobalInvocationID.x] /= totals[0]; }
`;

export const TWO_KIR = `kernel clear(out: buffer<u32>) workgroup(4) { out[global_id(0)] = 0 }
kernel fill(out: buffer<u32>, value: u32) workgroup(4) { out[global_id(0)] = value }
`;

export const TWO_WGSL = `override größe: f32 = 1;
@vertex fn ecke(@location(3) ort: vec2f) -> @builtin(position) vec4f { return vec4f(ort * größe, 0, 1); }
@fragment fn färbe() -> @location(0) vec4f { return vec4f(größe); }
`;

export const TWO_OPENCL = `#define SCALE(name, by) kernel void name(global float *x) { x[get_global_id(0)] *= by; }
SCALE(twice, 2)
__kernel void divide(global float *x, float by) { x[get_global_id(0)] /= by; }
`;

export const TWO_SLANG = `RWStructuredBuffer<float4x4> frames;
[shader("compute")] [numthreads(4, 1, 1)] void reset(uint3 id : SV_DispatchThreadID) { frames[id.x][0][1] = 0; }
[shader("compute")] [numthreads(4, 1, 1)] void spin(uint3 id : SV_DispatchThreadID) { frames[id.x][1][0] += 1; }
`;

/** @param {string} name Of its entry point. */
export const emptyAssembly = (name) => `OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "${name}"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%type = OpTypeFunction %void
%main = OpFunction %void None %type
%label = OpLabel
OpReturn
OpFunctionEnd
`;

/** A source, and the headers that it reaches from its folder. */
export const LIT_FILES = {
  "lit.frag": `#version 450
#include "lib/light.glsl"
#include <gamma.h>
layout(location = 0) out vec4 colour;
void main() { colour = vec4(light() * GAMMA); }
`,
  "lib/light.glsl": '#include "units.h"\nfloat light() { return LUX; }\n',
  "lib/units.h": "#define LUX 683.0\n",
  "gamma.h": "#define GAMMA 2.2\n",
};

/**
 * A file in the form that `vulkaninfo --json` writes.
 * @param {Record<string, boolean>} devices Whether each has 64-bit integers.
 */
export function deviceFile(devices) {
  /** @param {(name: string, shaderInt64: boolean) => object} describe */
  const each = (describe) => Object.fromEntries(Object.entries(devices).map((it) => [it[0], describe(...it)]));
  return JSON.stringify({
    capabilities: each((_, shaderInt64) => ({ features: { VkPhysicalDeviceFeatures: { shaderInt64 } } })),
    profiles: each((name) => ({ version: 1, "api-version": "1.1.0", capabilities: [name] })),
  });
}
