// A box blur. Past an edge, the nearest pixel repeats.
kernel void blur(global const float *restrict in, global float *restrict out,
                 int width, int height, int radius) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  float sum = 0;
  for (int j = y - radius; j <= y + radius; j++)
    for (int i = x - radius; i <= x + radius; i++)
      sum += in[clamp(j, 0, height - 1) * width + clamp(i, 0, width - 1)];
  int side = 2 * radius + 1;
  out[y * width + x] = sum / (side * side);
}
