//! Devices on the command line, in a manifest and in a URL.

use serde_json::json;
use spvc_harness::Run;

use super::description;
use crate::fixture::Fixture;

const KERNEL: &str = "kernel k(x: buffer<u64>) workgroup(256) { x[0] = mul(x[1], x[2]) }";

fn with_files() -> Fixture {
    let fixture = Fixture::new();
    let limits =
        json!({"maxComputeWorkGroupInvocations": 256, "maxComputeWorkGroupSize": [256, 256, 64]});
    fixture.write("in/k.kir", KERNEL);
    fixture.write(
        "in/desk é.json",
        description(3, &["shaderInt64"], limits.clone()),
    );
    fixture.write("in/old.json", description(1, &[], limits));
    fixture
}

#[test]
fn a_file_or_a_name_is_a_device() {
    let fixture = with_files();
    fixture.write("desk.json", fixture.read("in/desk é.json"));
    assert_eq!(
        fixture.module("in/k.kir --device desk.json"),
        fixture.module("in/k.kir -t vulkan1.3 -f Int64")
    );
    assert_eq!(
        fixture.module("in/k.kir --device desk.json#phone --device in/old.json"),
        fixture.module("in/k.kir -t vulkan1.1")
    );
    assert_eq!(
        fixture.module("in/k.kir --device vp_khr_roadmap_2022"),
        fixture.module("in/k.kir -t vulkan1.3")
    );
    fixture
        .spvc_client("compile in/k.kir --device desk.json --depfile k.d")
        .quiet();
    assert!(fixture.text("k.d").contains("desk.json"));

    fixture.write("empty.json", "");
    for (arguments, status, complaint) in [
        (
            "--device VP_ANDROID_baseline_2022",
            1,
            "maxComputeWorkGroupInvocations is 128",
        ),
        (
            "--device pixel",
            1,
            "the built-in ones are VP_KHR_roadmap_2022",
        ),
        ("--device gone.json", 2, "cannot read gone.json"),
        (
            "--device empty.json",
            1,
            "\"empty.json\": it is not a Vulkan profile",
        ),
        (
            "--device desk.json#tablet",
            1,
            "it has no profile \"tablet\"",
        ),
        ("--device desk.json --reflect desk.json", 2, "desk.json"),
    ] {
        fixture
            .spvc_client(&format!("compile in/k.kir {arguments}"))
            .exits(status, complaint);
    }
    assert!(
        fixture
            .spvc_client("targets")
            .text()
            .contains("VP_ANDROID_baseline_2021")
    );
}

#[test]
fn a_manifest_has_devices_beside_it() {
    let fixture = with_files();
    let manifest = r#"
        [[compile]]
        sources = ["k.kir"]
        device = "desk é.json"
        [[compile]]
        sources = ["k.kir"]
        device = ["VP_KHR_roadmap_2024", "old.json"]
        [[compile]]
        sources = ["k.kir"]
        device = "desk é.json"
        targets = ["vulkan1.0"]"#;
    fixture.write("in/spvc.toml", manifest);
    fixture.spvc_client("build -q in/spvc.toml").quiet();
    for (folder, options) in [
        ("desk é", "vulkan1.3 -f Int64"),
        ("VP_KHR_roadmap_2024", "vulkan1.1"),
        ("vulkan1.0", "vulkan1.0 -f Int64"),
    ] {
        assert_eq!(
            fixture.read(&format!("in/out/{folder}/bare/k.spv")),
            fixture.module(&format!("in/k.kir -t {options}"))
        );
    }
}

#[test]
fn a_bare_module_is_checked_too() {
    let fixture = with_files();
    let post = |device: &str| {
        let url = format!(
            "{}/v1/compile?target=vulkan1.1&device={device}",
            fixture.server.url
        );
        Run::of(
            fixture
                .command("curl")
                .args(["-s", "--data-binary", KERNEL, &url]),
        )
    };
    assert_eq!(
        post("VP_KHR_roadmap_2022").bytes,
        fixture.module("in/k.kir -t vulkan1.1")
    );
    let problem = post("VP_KHR_roadmap_2022,VP_ANDROID_baseline_2022").json();
    assert_eq!(problem["type"], "urn:spvc:problem:unsupported");
    assert_eq!(fixture.server.stats().compiles, 1);
}
