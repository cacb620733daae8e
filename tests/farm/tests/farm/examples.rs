//! The integrations in docs/examples, each run on a copy.

use std::{fs, process::Command};

use spvc_harness::{Run, Sandbox, Server, repository};

use crate::samples::{BROKEN, sample_sandbox};

fn with_example(name: &str, server: &Server) -> Sandbox {
    let user = sample_sandbox().using([server]);
    let example = repository("docs/examples").join(name);
    Run::of(user.command("cp").arg("-r").arg(example).arg(".")).ok();
    user
}

#[test]
fn cargo_embeds_a_module_with_no_cxx_compiler_and_shows_errors() {
    let server = Server::start(&[]);
    let user = with_example("cargo", &server);
    let client = repository("client");
    let manifest = user
        .text("cargo/Cargo.toml")
        .replace("../../../client", client.to_str().unwrap());
    user.write("cargo/Cargo.toml", manifest);
    user.write(
        "cargo/Cargo.lock",
        fs::read(repository("Cargo.lock")).unwrap(),
    );
    let run = || {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["run", "--quiet", "--offline"])
            .current_dir(user.path("cargo"));
        cargo.env(
            "CARGO_TARGET_DIR",
            concat!(env!("CARGO_TARGET_TMPDIR"), "/cargo-example"),
        );
        cargo
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env("CXX", "false");
        Run::of(cargo.env("SPVC_SERVER", &server.url))
    };
    let size = user.module("cargo/kernels/double.kir").len();
    assert_eq!(run().ok().stdout, format!("{size} bytes of SPIR-V 1.5\n"));
    user.write("cargo/kernels/double.kir", BROKEN);
    run().exits(101, "kernels/double.kir:3:11: error: ");
}

#[test]
fn ninja_rebuilds_only_what_an_edit_changes() {
    let server = Server::start(&[]);
    let user = with_example("cmake", &server);
    Run::of(
        user.command("cmake")
            .args(["-G", "Ninja", "-S", "cmake", "-B", "build"]),
    )
    .ok();
    let ninja = || {
        Run::of(user.command("ninja").args(["-C", "build"]))
            .ok()
            .stdout
    };
    assert_eq!(ninja().matches("Compiling").count(), 3);
    assert_eq!(
        user.read("build/splitmix.spv"),
        user.module("splitmix.kir -f Int64")
    );
    assert!(ninja().contains("no work to do"));

    user.write("saxpy.kir", user.text("saxpy.kir") + "// A comment.\n");
    let log = ninja();
    assert!(
        log.contains("Compiling saxpy.spv") && !log.contains("Packing"),
        "{log}"
    );

    user.write(
        "splitmix.kir",
        user.text("splitmix.kir").replace("30", "29"),
    );
    let log = ninja();
    assert!(log.contains("Packing") && !log.contains("saxpy"), "{log}");
}

#[test]
fn the_rest_pipeline_gives_what_the_client_gives() {
    let server = Server::start(&[]);
    let user = with_example("rest", &server);
    let mut script = user.command(user.path("rest/compile-assets.sh"));
    script.args(["opengl4.5", "my assets", "broken.kir", "saxpy.kir"]);
    Run::of(&mut script).exits(1, "broken.kir:3:11: error: ");
    user.spvc_client("compile saxpy.kir --target opengl --reflect saxpy.json")
        .ok();
    assert_eq!(user.read("my assets/saxpy.spv"), user.read("saxpy.spv"));
    assert_eq!(user.json("my assets/saxpy.json"), user.json("saxpy.json"));
    assert_eq!(user.path("my assets").read_dir().unwrap().count(), 2);
}

#[test]
fn the_opencl_host_runs_its_kernel_and_notices_a_wrong_one() {
    let server = Server::start(&[]);
    let mut user = with_example("opencl", &server);
    let lavapipe = format!(
        "/usr/share/vulkan/icd.d/lvp_icd.{}.json",
        std::env::consts::ARCH
    );
    user.set("VK_ICD_FILENAMES", &lavapipe);
    let run = || {
        user.spvc_client("compile opencl/blur.cl --target vulkan1.1 -o opencl/blur.h")
            .ok();
        let words = "-Wall -Wextra -Werror opencl/host.c -o blur -lvulkan";
        Run::of(user.command("cc").args(words.split(' '))).ok();
        Run::of(&mut user.command(user.path("blur")))
    };
    assert_eq!(run().ok().stdout, "60000 pixels are right\n");

    let wrong = user.text("opencl/blur.cl").replace("j <= y", "j < y");
    user.write("opencl/blur.cl", wrong);
    run().exits(1, "and should be");
}
