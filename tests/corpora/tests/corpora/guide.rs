//! Runs the shell blocks of docs/guide.md as they are written, one section in each test.

use std::fs;

use spvc_harness::{Redis, Run, repository};

use crate::fixture::Fixture;

/// Runs the section whose heading starts with `heading`, in a copy of docs/examples.
#[track_caller]
fn follow(heading: &str, variables: &[(&str, &str)]) -> (Fixture, Run) {
    let page = fs::read_to_string(repository("docs/guide.md")).unwrap();
    let section = page.split("\n## ").find(|it| it.starts_with(heading));
    // A section that fails must not leave its servers running.
    let mut script = String::from("trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT\n");
    for block in section.unwrap().split("```sh\n").skip(1) {
        script += block.split_once("```").unwrap().0;
    }

    let fixture = Fixture::new();
    let examples = repository("docs/examples/.");
    Run::of(fixture.command("cp").arg("-r").arg(examples).arg(".")).ok();
    let mut shell = fixture.command("timeout");
    shell.args(["600", "bash", "-euc", &script]);
    let run = Run::of(shell.envs(variables.iter().copied())).ok();
    (fixture, run)
}

#[test]
fn speed_up_a_build() {
    let (fixture, _) = follow("Speed up a build", &[]);
    assert!(fixture.path("build/triangle.frag.spv").exists());
    assert_eq!(fixture.server.stats().requests, 7);
}

#[test]
fn run_a_shader_on_a_lesser_device() {
    let (fixture, _) = follow("Run a shader", &[]);
    assert_eq!(fixture.json("hash.json")["emulated"][0], "Int64");
}

#[test]
fn port_an_opencl_program() {
    let lavapipe = format!(
        "/usr/share/vulkan/icd.d/lvp_icd.{}.json",
        std::env::consts::ARCH
    );
    let (_, run) = follow("Port an OpenCL", &[("VK_ICD_FILENAMES", &lavapipe)]);
    assert_eq!(run.stdout, "60000 pixels are right\n");
}

#[test]
fn write_a_kernel() {
    let (fixture, _) = follow("Write a kernel", &[]);
    assert_eq!(fixture.read("scale.spv"), fixture.module("scale.kir"));
}

#[test]
fn run_a_farm() {
    let redis = Redis::start();
    let (fixture, _) = follow("Run a farm", &[("REDIS_URL", &redis.url())]);
    assert_eq!(fixture.server.stats().requests, 0);
    assert_eq!(fixture.read("out/saxpy.spv"), fixture.module("saxpy.kir"));
}
