// Both stages of a tinted sprite. Choose one entry point, or compile both into one module.
struct Sprite { float4x4 transform; float4 tint; }
struct Corner { float4 position : SV_Position; float2 uv : TEXCOORD; }

ConstantBuffer<Sprite> sprite;
Sampler2D picture;

[shader("vertex")]
Corner place(float2 position : POSITION, float2 uv : TEXCOORD) {
  return { mul(sprite.transform, float4(position, 0, 1)), uv };
}

[shader("fragment")]
float4 paint(Corner corner) : SV_Target {
  return picture.Sample(corner.uv) * sprite.tint;
}
