const TILE: u32 = 16;
alias Tile = array<array<f32, 16>, 16>;

@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> c: array<f32>;
@group(0) @binding(3) var<uniform> n: u32;
var<workgroup> tile_a: Tile;
var<workgroup> tile_b: Tile;

@compute @workgroup_size(16, 16)
fn matmul(@builtin(local_invocation_id) local: vec3<u32>, @builtin(global_invocation_id) global: vec3<u32>) {
  let x = local.x;
  let y = local.y;
  let column = global.x;
  let row = global.y;
  var sum: f32;
  var start: u32;
  loop {
    if start >= n { break; }
    tile_a[y][x] = a[row * n + start + x];
    tile_b[y][x] = b[(start + y) * n + column];
    workgroupBarrier();
    var k: u32;
    loop {
      if k >= TILE { break; }
      sum = fma(tile_a[y][k], tile_b[k][x], sum);
      k = k + 1;
    }
    workgroupBarrier();
    start = start + TILE;
  }
  c[row * n + column] = sum;
}
