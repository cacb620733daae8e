// Kernels of eight everyday kinds. The benchmark has the size of each one's launch.

kernel void axpy4(global const float4 *x, global float4 *y) {
  size_t at = get_global_id(0);
  y[at] = 0.5f * x[at] + y[at] * 0.25f;
}

#define SIDE 2048
#define QUADS (SIDE / 4)

// Each item makes 4 by 4 results.
kernel void sgemm(global const float4 *a, global const float4 *b, global float4 *c) {
  local float4 of_a[16][16], of_b[16][16];
  int x = get_local_id(0), y = get_local_id(1);
  int column = get_group_id(0) * 16, row = get_group_id(1) * 16;
  float4 sums[4] = {0, 0, 0, 0};
  for (int first = 0; first < SIDE; first += 16) {
    of_a[y][x] = a[(first + y) * QUADS + row + x];
    of_b[y][x] = b[(first + y) * QUADS + column + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++) {
      float4 p = of_a[k][y], q = of_b[k][x];
      sums[0] += p.x * q;
      sums[1] += p.y * q;
      sums[2] += p.z * q;
      sums[3] += p.w * q;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int i = 0; i < 4; i++) c[((row + y) * 4 + i) * QUADS + column + x] = sums[i];
}

kernel void nbody(global const float4 *bodies, global float4 *forces) {
  local float4 others[256];
  float4 own = bodies[get_global_id(0)];
  float3 pull = 0;
  for (uint first = 0; first < get_global_size(0); first += 256) {
    others[get_local_id(0)] = bodies[first + get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < 256; i++) {
      float3 apart = others[i].xyz - own.xyz;
      float nearness = rsqrt(dot(apart, apart) + 0.01f);
      pull += apart * (others[i].w * nearness * nearness * nearness);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  forces[get_global_id(0)] = (float4)(pull, 0);
}

kernel void horner(global const float *x, global float *y) {
  float at = x[get_global_id(0)], sum = 0;
  for (int i = 0; i < 256; i++) sum = fma(sum, at, 0.5f);
  y[get_global_id(0)] = sum;
}

kernel void blur(global const uchar *in, global uchar *out) {
  int x = get_global_id(0), y = get_global_id(1), sum = 0;
  for (int down = -1; down <= 1; down++)
    for (int right = -1; right <= 1; right++)
      sum += in[clamp(y + down, 0, 4095) * 4096 + clamp(x + right, 0, 4095)];
  out[y * 4096 + x] = sum / 9;
}

kernel void scramble(global const uint *in, global uint *out) {
  uint state[16], hash = in[get_global_id(0)];
  for (int i = 0; i < 16; i++) state[i] = hash * (2 * i + 1) + i;
  for (int pass = 0; pass < 8; pass++)
    for (int i = 0; i < 16; i++) {
      state[i] = rotate(state[(i + 13) & 15] ^ state[(i + 8) & 15] ^ state[i] ^ hash, 1u);
      hash += state[i];
    }
  out[get_global_id(0)] = hash;
}

typedef struct { float4 position, velocity; } Particle;

kernel void advance(global Particle *particles) {
  global Particle *own = particles + get_global_id(0);
  own->velocity *= 0.99f;
  own->position += own->velocity * 0.01f;
}

kernel void curves(global const float *x, global float *y) {
  float at = x[get_global_id(0)], sum = 0;
  for (int i = 1; i <= 16; i++) sum += exp(-at * i) * sin(at * i) + log(at + i) + pow(at + 1, 0.1f * i);
  y[get_global_id(0)] = sum;
}
