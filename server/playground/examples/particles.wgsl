// One step of falling particles. The Reflection tab has the layout of each struct.
struct Particle { position: vec3f, mass: f32, velocity: vec3f }
struct Step { gravity: vec3f, seconds: f32 }

@group(0) @binding(0) var<storage, read_write> particles: array<Particle>;
@group(0) @binding(1) var<uniform> step: Step;

@compute @workgroup_size(64)
fn fall(@builtin(global_invocation_id) id: vec3u) {
  if id.x >= arrayLength(&particles) { return; }
  particles[id.x].velocity += step.gravity * step.seconds;
  particles[id.x].position += particles[id.x].velocity * step.seconds;
}
