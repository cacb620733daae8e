//! A discarded fragment continues as a helper invocation, and writes nothing.

use spvc_client::proto::CompileRequest;
use spvc_drivers::{Driver, Job, Stage, Work};
use spvc_harness::{run_job, words};

use crate::fixture::{Fixture, request, storage};

/// Each pixel of a 2 by 2 image would show how fast `value` grows to the right. The left ones are discarded.
const SOURCE: &str = "struct Log { count: atomic<u32>, slots: array<u32, 4> }
    @group(0) @binding(0) var<storage, read_write> log: Log;
    @vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
      return vec4(f32(i & 1) * 4 - 1, f32(i >> 1) * 4 - 1, 0, 1); }
    fn leave(at: vec4f) -> f32 { if at.x < 1 { discard; return 0.25; } return 0.75; }
    fn note(slot: u32) { loop { if atomicCompareExchangeWeak(&log.count, 99, 0).exchanged || true { break; } }
      log.slots[slot] = min(atomicAdd(&log.count, 1), 0) + 7; }
    @fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
      let value = leave(at); note(u32(at.x) + 2 * u32(at.y)); return vec4(dpdx(value) * 0.4, 0, 0, 1); }
    @compute @workgroup_size(1) fn other() { note(0); }";

#[test]
fn a_discarded_fragment_helps_its_neighbours() {
    let fixture = Fixture::new();
    for (target, demotes) in [
        ("vulkan1.0", false),
        ("vulkan1.2", false),
        ("vulkan1.3", true),
    ] {
        for optimize in ["none", "performance"] {
            let compile = |entry: &str| {
                fixture.compile(CompileRequest {
                    target: target.into(),
                    optimize: optimize.into(),
                    entry: entry.into(),
                    disassemble: true,
                    ..request("wgsl", SOURCE)
                })
            };
            assert_eq!(
                compile("").disassembly.contains("OpKill"),
                !demotes,
                "{target}"
            );
            let [vertex, fragment] = ["corner", "main"].map(|entry| Stage {
                words: words(&compile(entry).module),
                entry: entry.into(),
            });
            let job = Job {
                work: Work::Draw {
                    vertex,
                    fragment,
                    vertices: 3,
                    attributes: Vec::new(),
                    size: [2, 2],
                },
                bindings: vec![storage(0, &[0; 5])],
                specialization: Vec::new(),
                runs: 1,
            };
            let outcome = run_job(Driver::Lavapipe, &job).unwrap();
            assert_eq!(
                outcome.pixels,
                [0, 0, 0, 0, 51, 0, 0, 255].repeat(2),
                "{target}, {optimize}"
            );
            assert_eq!(
                words(&outcome.contents[0]),
                [2, 0, 7, 0, 7],
                "{target}, {optimize}"
            );
        }
    }
}

#[test]
fn with_no_one_to_help_a_discard_needs_no_flag() {
    let response = Fixture::new().compile(CompileRequest {
        disassemble: true,
        ..request("wgsl", SOURCE.replace("dpdx", "abs"))
    });
    assert!(response.disassembly.contains("OpKill") && !response.disassembly.contains("Private"));
}
