//! OpenCL C as source, through the client and a server that runs clang.

use spvc_harness::Server;

use crate::samples::sample_sandbox;

const SCALE: &str = "#include \"factor.h\"\nkernel void scale(global float *x) { x[get_global_id(0)] *= FACTOR + EXTRA; }\n";
const FRONT_END_RUNS: &str = "spvc_front_end_runs_total";

#[test]
fn clang_runs_again_only_if_the_source_a_header_or_an_option_changes() {
    let server = Server::start(&[]);
    let user = sample_sandbox().using([&server]);
    user.write("scale.cl", SCALE);
    user.write("héaders/factor.h", "#define FACTOR 2\n");
    let module =
        |options: &str| user.module(&format!("scale.cl -I héaders -t vulkan1.1 {options}"));
    let first = module("-D EXTRA=1");
    let runs = server.metric(FRONT_END_RUNS);
    assert_eq!(module("-D EXTRA=1"), first);
    assert_eq!(server.metric(FRONT_END_RUNS), runs);

    assert_ne!(module("-D EXTRA=2"), first);
    assert_eq!(module("-D EXTRA=1 --cl-std CL2.0"), first);
    user.write("héaders/factor.h", "#define FACTOR 3\n");
    assert_ne!(module("-D EXTRA=1"), first);

    user.write(
        "héaders/factor.h",
        "\u{feff}// Café\r\n#define FACTOR \\\r\n 2\r\n",
    );
    user.write(
        "scale.cl",
        format!("\u{feff}{}", SCALE.replace('\n', "\r\n")),
    );
    assert_eq!(module("-D EXTRA=1"), first);
}

#[test]
fn errors_warnings_and_refusals_name_their_lines() {
    let server = Server::start(&[]);
    let user = sample_sandbox().using([&server]);
    user.write("scale.cl", SCALE);
    user.spvc_client("compile scale.cl")
        .exits(1, "scale.cl:1:10: error: ");
    user.write("factor.h", "\nint broken(;\n");
    user.spvc_client("compile scale.cl")
        .exits(1, "factor.h:2:12: error: ");
    user.spvc_client("compile scale.cl --cl-option=-load")
        .exits(1, "unknown OpenCL option \"-load\"");

    user.write(
        "far.cl",
        "kernel void k(ulong address) {\n  *(global int *)address = 1;\n}",
    );
    user.spvc_client("compile far.cl").exits(
        1,
        "far.cl:2: error: in the function `k`: a pointer is used that is not known",
    );
    user.write(
        "print.cl",
        "kernel void k(global int *x) { printf(\"%d\", x[0]++); }",
    );
    assert!(
        user.spvc_client("compile print.cl")
            .ok()
            .stderr
            .contains("warning: calls to `printf` are dropped")
    );
}

#[test]
fn a_source_cannot_include_a_file_that_only_the_server_has() {
    let server = Server::start(&[]);
    let header = server.path("private.h");
    std::fs::write(&header, "#error the server read its own disk\n").unwrap();
    let source =
        format!("#if __has_include({header:?})\n#include {header:?}\n#endif\nkernel void k() {{}}");
    let request = spvc_client::proto::CompileRequest {
        source: source.into(),
        language: "opencl".into(),
        ..Default::default()
    };
    let client = spvc_client::blocking::Client::new(spvc_harness::client_of([&server])).unwrap();
    assert!(!client.compile(request).unwrap().module.is_empty());
}

#[test]
fn a_server_without_clang_says_so_and_compiles_all_else() {
    let server = Server::start(&["--clang", "no-such-clang"]);
    let user = sample_sandbox().using([&server]);
    user.write("empty.cl", "kernel void k() {}");
    user.spvc_client("compile empty.cl")
        .exits(1, "install clang 22 or later");
    user.spvc_client("compile saxpy.kir").ok();
}
