module colour;

public float3 toDisplay(float3 light)
{
    return pow(light, 1 / 2.2);
}
