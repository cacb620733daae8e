//! The client's `compile`, `disassemble` and `convert` commands.

use std::fs::File;

use spvc_harness::{Run, Server, repository};

use crate::samples::{BROKEN, sample_sandbox};

#[test]
fn success_is_silent_and_leaves_the_module_and_its_reflection() {
    let server = Server::start(&[]);
    let user = sample_sandbox().using([&server]);
    let run = user
        .spvc_client("compile saxpy.kir --reflect saxpy.json")
        .ok();
    assert_eq!(run.stdout + &run.stderr, "");
    assert_eq!(user.read("saxpy.spv"), user.module("saxpy.kir"));
    let parameter = &user.json("saxpy.json")["entryPoints"][0]["parameters"][0];
    assert_eq!(parameter["name"], "a");
    assert_eq!(parameter["descriptor"]["binding"], 0);

    let mut piped = user.client_command("compile - -o -");
    let piped = Run::of(piped.stdin(File::open(user.path("saxpy.kir")).unwrap()));
    assert_eq!(piped.ok().bytes, user.read("saxpy.spv"));
    assert_eq!(server.stats().compiles, 1);
}

#[test]
fn options_reach_the_compiler() {
    let server = Server::start(&[]);
    let user = sample_sandbox().using([&server]);
    for (options, text, expected) in [
        ("--features int64,Int8", "OpCapability Int64", true),
        ("--features all,-Int64", "OpCapability Int64", false),
        ("--target opencl --features -Int64", "Physical32", true),
        ("--target opencl", "Physical64", true),
        ("-g", "splitmix.kir", true),
        ("", "splitmix.kir", false),
    ] {
        let run = user
            .spvc_client(&format!("disassemble splitmix.kir {options}"))
            .ok();
        assert_eq!(run.stdout.contains(text), expected, "{options}");
    }
    assert_eq!(
        user.module("saxpy.kir --spirv-version 1.3")[4..8],
        [0, 3, 1, 0]
    );
    user.spvc_client("compile saxpy.kir --target vulkan9")
        .exits(1, "vulkan9");
    user.spvc_client("compile saxpy.kir --entry other")
        .exits(1, "other");
}

#[test]
fn errors_show_their_line_and_leave_the_old_output() {
    let server = Server::start(&[]);
    let user = sample_sandbox().using([&server]);
    user.write("broken.spv", "old");
    let plain = user
        .spvc_client("compile broken.kir")
        .exits(1, "broken.kir:2:11: error: ");
    assert!(
        plain
            .stderr
            .contains("    3 |   let b = second\n      |           ^\n")
    );
    assert_eq!(user.read("broken.spv"), b"old");

    user.write(
        "broken.kir",
        format!("\u{feff}{}", BROKEN.trim_end().replace('\n', "\r\n")),
    );
    assert_eq!(user.spvc_client("compile broken.kir").stderr, plain.stderr);
}

#[test]
fn one_bad_source_among_several_stops_no_other() {
    let server = Server::start(&[]);
    let user = sample_sandbox().using([&server]);
    user.spvc_client("compile saxpy.kir broken.kir absent.kir splitmix.kir -o out/")
        .exits(1, "cannot read absent.kir")
        .exits(1, "broken.kir:2:11");
    assert_eq!(user.read("out/saxpy.spv"), user.module("saxpy.kir"));
    assert_eq!(user.read("out/splitmix.spv"), user.module("splitmix.kir"));
    assert_eq!(user.path("out").read_dir().unwrap().count(), 2);
}

#[test]
fn misuse_is_status_2_and_loses_nothing() {
    let mut user = sample_sandbox();
    let source = user.read("saxpy.kir");
    user.write("other/saxpy.kir", &source);
    for (words, complaint) in [
        ("compile", "FILE"),
        ("compile saxpy.kir -o ./saxpy.kir", "would be overwritten"),
        ("compile saxpy.kir other/saxpy.kir", "written twice"),
        (
            "compile saxpy.kir splitmix.kir -o one.spv",
            "need a directory",
        ),
        (
            "compile saxpy.kir --server ftp://localhost",
            "http://HOST:PORT",
        ),
        ("compile saxpy.kir --token-file absent", "absent"),
    ] {
        user.spvc_client(words).exits(2, complaint);
    }
    user.set("SPVC_TIMEOUT", "soon");
    user.spvc_client("compile saxpy.kir")
        .exits(2, "SPVC_TIMEOUT");
    assert_eq!(user.read("saxpy.kir"), source);
}

#[test]
fn text_and_message_share_bytes_and_key() {
    let server = Server::start(&[]);
    let user = sample_sandbox().using([&server]);
    let module = user.module("splitmix.kir");
    user.write(
        "message.json",
        user.spvc_client("convert splitmix.kir").ok().bytes,
    );
    user.write(
        "again.kir",
        user.spvc_client("convert message.json").ok().bytes,
    );
    assert_eq!(user.module("message.json"), module);
    assert_eq!(user.module("again.kir"), module);
    assert_eq!(server.stats().compiles, 1);

    user.write(
        "broken.json",
        user.spvc_client("convert broken.kir").ok().bytes,
    );
    user.spvc_client("compile broken.json").exits(
        1,
        "broken.json: error: declarations[0].kernel.body[0].let.value: ",
    );
}

#[test]
fn the_manuals_message_is_the_text_beside_it() {
    let server = Server::start(&[]);
    let user = sample_sandbox().using([&server]);
    let page = std::fs::read_to_string(repository("docs/kir-message.md")).unwrap();
    for language in ["kir", "json"] {
        let (_, rest) = page.split_once(&format!("```{language}\n")).unwrap();
        user.write(
            &format!("page.{language}"),
            rest.split_once("```").unwrap().0,
        );
    }
    assert_eq!(user.module("page.json"), user.module("page.kir"));
}
