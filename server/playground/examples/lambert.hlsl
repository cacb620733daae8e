// A fragment shader with one directional light.
cbuffer Light : register(b0) { float3 direction; float3 colour; };

float4 main(float3 normal : NORMAL) : SV_Target {
  float lit = saturate(dot(normalize(normal), -direction));
  return float4(colour * lit, 1);
}
