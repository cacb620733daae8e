// A deep zoom needs doubles. On a device without Float64, spvc computes them with integers.
kernel void mandelbrot(global uint *steps, double2 corner, double pitch, uint limit) {
  uint x = get_global_id(0), y = get_global_id(1);
  double2 c = corner + pitch * (double2)(x, y), z = 0;
  uint step = 0;
  for (; step < limit && z.x * z.x + z.y * z.y < 4; step++)
    z = (double2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
  steps[y * get_global_size(0) + x] = step;
}
