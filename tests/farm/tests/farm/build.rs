//! The client's `build` command.

use serde_json::json;
use spvc_harness::{Run, Server};

use crate::samples::sample_sandbox;

const MANIFEST: &str = r#"
[[compile]]
sources = ["../s*.kir"]
targets = ["vulkan1.2", "opengl4.5"]
features = { bare = [], wide = ["Int64"] }
reflect = "out/{target}/{features}/{name}.json"
"#;

#[test]
fn every_combination_is_built_and_only_changes_are_written() {
    let server = Server::start(&[]);
    let user = sample_sandbox().using([&server]);
    user.write(
        "project/spvc.toml",
        format!("\u{feff}{}", MANIFEST.replace('\n', "\r\n")),
    );
    let build = || user.spvc_client("build project/spvc.toml --report report.json");
    let first = build().ok();
    assert_eq!(
        first.stderr,
        "jobs: 8, hits: 0, misses: 8, failures: 0, written: 8\n"
    );

    let jobs = user.json("report.json")["jobs"].take();
    for job in jobs.as_array().unwrap() {
        let [source, target, output] =
            ["source", "target", "output"].map(|name| job[name].as_str().unwrap());
        let features = if job["features"] == "wide" {
            "-f Int64"
        } else {
            ""
        };
        assert_eq!(
            user.read(output),
            user.module(&format!("{source} -t {target} {features}"))
        );
    }
    let reflection = user.json("project/out/vulkan1.2/wide/splitmix.json");
    assert!(
        reflection["capabilities"]
            .as_array()
            .unwrap()
            .contains(&json!("Int64"))
    );

    let untouched = "project/out/vulkan1.2/bare/saxpy.spv";
    let stamp = user.stamp(untouched);
    user.write("saxpy.kir", user.text("saxpy.kir") + "// A comment.\n");
    user.write(
        "splitmix.kir",
        user.text("splitmix.kir").replace("30", "29"),
    );
    build().exits(0, "hits: 4, misses: 4, failures: 0, written: 4");
    assert_eq!(user.stamp(untouched), stamp);
}

#[test]
fn keep_going_builds_the_rest_and_tells_each_mistake_once() {
    let server = Server::start(&[]);
    let user = sample_sandbox().using([&server]);
    let sources = r#"sources = ["absent.kir", "broken.kir", "saxpy.kir"]"#;
    user.write(
        "spvc.toml",
        format!("[[compile]]\n{sources}\ntargets = ['vulkan', 'opencl']"),
    );
    user.spvc_client("build spvc.toml")
        .exits(1, "failures: 2, skipped: 4");

    let run = user
        .spvc_client("build spvc.toml --keep-going --report -")
        .exits(1, "absent.kir");
    assert_eq!(run.stderr.matches("broken.kir:2:11").count(), 1);
    let report = run.json();
    let summary =
        json!({"jobs": 6, "hits": 0, "misses": 2, "failures": 4, "skipped": 0, "written": 2});
    assert_eq!(report["summary"], summary);
    assert_eq!(report["jobs"][3]["diagnostics"][1]["line"], 3);
    assert_eq!(
        user.read("out/opencl/bare/saxpy.spv"),
        user.module("saxpy.kir -t opencl")
    );
}

#[test]
fn a_bad_manifest_is_refused_before_any_work() {
    let user = sample_sandbox();
    for (group, complaint) in [
        (
            "source = ['saxpy.kir']",
            "spvc.toml:2:1: error: unknown field `source`",
        ),
        ("sources = ['*.wgsl']", "no file matches"),
        ("sources = []", "at least one source"),
        (
            "sources = ['*.kir']\noutput = '{nmae}.spv'",
            "{name}, {path}",
        ),
        (
            "sources = ['*.kir']\noutput = '{target}.spv'",
            "written twice",
        ),
        (
            "sources = ['*.kir']\noutput = '{name}.kir'",
            "would be overwritten",
        ),
    ] {
        user.write("spvc.toml", format!("[[compile]]\n{group}\n"));
        user.spvc_client("build spvc.toml").exits(2, complaint);
    }
}

#[test]
fn a_terminal_gets_a_progress_bar() {
    let server = Server::start(&[]);
    let user = sample_sandbox().using([&server]);
    user.write("project/spvc.toml", MANIFEST);
    let mut terminal = user.command("script");
    terminal.args(["-qec", "spvc-client build project/spvc.toml", "/dev/null"]);
    let screen = Run::of(terminal.env("TERM", "xterm")).ok().stdout;
    assert!(
        screen.contains("1/8") && screen.contains("misses: 8"),
        "{screen}"
    );
}
