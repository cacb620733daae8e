import colour;

[shader("fragment")]
float4 shade(float3 light) : SV_Target
{
    return float4(toDisplay(light), 1);
}
