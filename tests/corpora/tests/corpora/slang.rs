//! Slang, on the API and through `spvc-slangc`.

mod corpus;
mod drop_in;

use std::os::unix::fs::symlink;

use spvc_client::{
    blocking::Client,
    proto::{CompileRequest, Include},
};
use spvc_drivers::Driver;
use spvc_harness::{Server, client_of, corpora::slang::slangc, unused_loopback_address};

use crate::fixture::{Fixture, dispatch, refusal, request, storage};

const MAIN: &str = "import lib.wide_maths;\nRWStructuredBuffer<uint64_t> b;\n\
    [shader(\"compute\")] [numthreads(1, 1, 1)]\nvoid main() { b[0] = scaled(b[0]) + OFFSET; }\n";
const LIBRARY: &str = "public uint64_t scaled(uint64_t x) { return x * 0x100000001ull; }\n";
const EMPTY_MAIN: &str = "[shader(\"compute\")] [numthreads(1, 1, 1)] void main() {}";

fn project() -> Fixture {
    let fixture = Fixture::new();
    fixture.write("a.slang", MAIN);
    fixture.write("modules/lib/wide-maths.slang", LIBRARY);
    fixture
}

#[test]
fn long_integers_run_on_a_device_that_has_none() {
    let fixture = project();
    for (driver, target) in [
        (Driver::Lavapipe, "--features Int64"),
        (Driver::SwiftShader, "--target vulkan1.1"),
        (Driver::SwiftShader, "--target vulkan1.0"),
        (Driver::Llvmpipe, "--target opengl4.5"),
    ] {
        let module = fixture.module(&format!("a.slang -I modules -DOFFSET {target}"));
        assert_eq!(
            dispatch(driver, &module, 1, vec![storage(0, &[0xffff_ffff, 2])]),
            [[0, 2]],
            "{target}"
        );
    }
}

#[test]
fn a_changed_module_is_a_miss_and_another_checkout_a_hit() {
    let fixture = project();
    let first = fixture.module("a.slang -I modules -DOFFSET=1");
    fixture.write("other/b.slang", MAIN);
    fixture.write("other/lib/wide-maths.slang", LIBRARY);
    assert_eq!(fixture.module("other/b.slang -DOFFSET=1"), first);
    assert_eq!(fixture.server.stats().front_end_runs, 1);
    fixture.write(
        "modules/lib/wide-maths.slang",
        LIBRARY.replace("01ull", "02ull"),
    );
    assert_ne!(fixture.module("a.slang -I modules -DOFFSET=1"), first);
    assert!(fixture.client.targets().unwrap().versions["slang"].starts_with("2026."));
}

#[test]
fn a_name_from_a_macro_is_looked_for_beside_its_includer_first() {
    let fixture = Fixture::new();
    let lines = "#if 0\n#include <v.h>\n#endif\n#include NAME\n";
    fixture.write("a.slang", format!("{lines}RWStructuredBuffer<int> b;\n[shader(\"compute\")] [numthreads(1, 1, 1)] void main() {{ b[0] = V; }}"));
    fixture.write(
        "a.cl",
        format!("{lines}kernel void k(global int *b) {{ *b = V; }}"),
    );
    fixture.write("far/v.h", "#define V 111");
    fixture.write("v.h", "#define V 222");
    for source in ["a.slang", "a.cl"] {
        let text = fixture
            .spvc_client(&format!("disassemble {source} -Ifar -DNAME=\"v.h\""))
            .text();
        assert!(text.contains("_222") && !text.contains("_111"), "{source}");
    }
}

#[test]
fn vectors_are_selected_by_one_condition_for_an_old_vulkan() {
    let fixture = Fixture::new();
    fixture.write("a.slang", "RWStructuredBuffer<int2> b;\n[shader(\"compute\")] [numthreads(1, 1, 1)] void main() { b[0] = select(b[0].x > 0, b[1], b[0]); }");
    let module = fixture.module("a.slang --target vulkan1.1");
    assert_eq!(
        dispatch(
            Driver::SwiftShader,
            &module,
            1,
            vec![storage(0, &[1, 2, 3, 4])]
        ),
        [[3, 4, 3, 4]]
    );
}

#[test]
fn a_client_with_no_folders_names_its_modules() {
    let fixture = Fixture::new();
    let job = |includes| CompileRequest {
        includes,
        defines: vec!["OFFSET=1".into()],
        ..request("slang", MAIN)
    };
    let missing = refusal(fixture.client.compile(job(vec![])));
    assert_eq!(
        (missing.status, &*missing.missing_includes[0].name),
        (409, "lib/wide_maths.slang")
    );
    let include = |name: &str| Include {
        name: name.into(),
        content: LIBRARY.into(),
        ..Include::default()
    };
    let reply = fixture.compile(job(vec![
        include("unused.slang"),
        include("lib/wide-maths.slang"),
    ]));
    assert_eq!(reply.included, ["lib/wide-maths.slang"]);
}

#[test]
fn the_servers_own_files_are_out_of_reach() {
    let fixture = Fixture::new();
    fixture.write("own.slang", "#error the server has read this");
    let path = fixture.path("own.slang").display().to_string();
    for line in [
        format!("#include \"{path}\""),
        format!("import \"{path}\";"),
        format!("module m; __include \"{path}\";"),
    ] {
        let problem = refusal(
            fixture
                .client
                .compile(request("slang", format!("{line}\n{EMPTY_MAIN}"))),
        );
        assert_eq!(problem.status, 409, "{problem:?}");
    }
    for name in [
        path.clone(),
        format!("{path}-module"),
        "-".into(),
        "-v".into(),
    ] {
        let named = CompileRequest {
            file_name: name,
            debug_info: true,
            ..request("slang", EMPTY_MAIN)
        };
        assert!(fixture.compile(named).included.is_empty());
    }
    for option in [
        "-o out.spv",
        "-I/",
        "-r own.slang-module",
        "-dump-intermediates",
        "own.slang",
        "-entry",
        "-profile -o",
    ] {
        let job = CompileRequest {
            slang_options: vec![option.into()],
            ..request("slang", EMPTY_MAIN)
        };
        assert_eq!(refusal(fixture.client.compile(job)).status, 400, "{option}");
    }
}

#[test]
fn no_job_sees_what_an_earlier_one_declared() {
    let server = Server::start(&["--workers=1", "--slang", &slangc().to_string_lossy()]);
    let client = Client::new(client_of([&server])).unwrap();
    let source = "import m;\nRWStructuredBuffer<int> b;\n[shader(\"compute\")] [numthreads(1, 1, 1)] void main() { b[0] = b[0].next(); }";
    let job = |module: &str, define: &str| CompileRequest {
        includes: vec![Include {
            name: "m.slang".into(),
            content: module.to_owned().into(),
            ..Include::default()
        }],
        defines: vec![define.into()],
        ..request("slang", source)
    };
    let module = "public extension int { public int next() { return this + STEP; } }";
    for step in [1, 2] {
        let reply = client
            .compile(job(module, &format!("STEP={step}")))
            .unwrap();
        assert_eq!(
            dispatch(Driver::Lavapipe, &reply.module, 1, vec![storage(0, &[10])]),
            [[10 + step]]
        );
    }
    assert!(
        refusal(client.compile(job(module, "OTHER")))
            .detail
            .contains("STEP")
    );
    assert!(
        refusal(client.compile(job("", "STEP=1")))
            .detail
            .contains("next")
    );
}

#[test]
fn diagnostics_and_refusals_have_their_files_and_lines() {
    let fixture = project();
    fixture
        .spvc_client("compile a.slang -I modules")
        .exits(1, "a.slang:4:37: error: undefined identifier 'OFFSET'");
    fixture.spvc_client("compile a.slang -DOFFSET").exits(
        1,
        "a.slang:1:8: error: cannot open file 'lib/wide_maths.slang'",
    );
    fixture.write(
        "modules/lib/wide-maths.slang",
        format!("\u{feff}// é\r\n{LIBRARY}int f(float x) {{ return x; }}"),
    );
    for debug in ["", "-g"] {
        fixture
            .spvc_client(&format!("compile a.slang -I modules -DOFFSET {debug}"))
            .exits(
                0,
                "modules/lib/wide-maths.slang:3:25: warning: implicit conversion",
            );
    }
    fixture.write("b.slang", "RWStructuredBuffer<Atomic<uint64_t>> b;\n[shader(\"compute\")] [numthreads(1, 1, 1)] void main() {\n  b[0].add(1);\n}");
    fixture.spvc_client("compile b.slang").exits(1, "b.slang:3");
}

#[test]
fn hlsl_of_shader_model_6_compiles_as_slang() {
    let fixture = Fixture::new();
    let source = "RWByteAddressBuffer b;\n[numthreads(4, 1, 1)] void sum(uint i : SV_DispatchThreadID) {\n\
        uint64_t x = b.Load<uint64_t>(8 * i);\n  b.Store<uint64_t>(8 * i, select(i > 1, x << 33, x + 1));\n}";
    fixture.write("a.hlsl", source);
    fixture
        .spvc_client("compile a.hlsl --stage compute --entry sum")
        .exits(1, "error");
    fixture
        .spvc_client("compile a.hlsl --language slang --stage compute --entry sum --reflect a.json")
        .quiet();
    assert_eq!(fixture.json("a.json")["entryPoints"][0]["name"], "sum");
    fixture.write("b.hlsl", source.replace("sum", "main"));
    let module = fixture.module("b.hlsl --language slang --stage compute --target vulkan1.1");
    let result = dispatch(
        Driver::SwiftShader,
        &module,
        1,
        vec![storage(0, &[1, 0, u32::MAX, 0, 3, 0, 4, 0])],
    );
    assert_eq!(result, [[2, 0, 0, 1, 0, 6, 0, 8]]);
}

#[test]
fn a_server_finds_slang_on_its_path_or_says_what_to_install() {
    let folder = tempfile::tempdir().unwrap();
    let client = || {
        let server = Server::start_at(unused_loopback_address(), |it| {
            it.env("PATH", folder.path())
        });
        (Client::new(client_of([&server])).unwrap(), server)
    };
    let (without, _server) = client();
    assert!(
        !without
            .targets()
            .unwrap()
            .languages
            .contains(&"slang".into())
    );
    let problem = refusal(without.compile(request("slang", EMPTY_MAIN)));
    assert!(
        problem.status == 400 && problem.detail.contains("install Slang"),
        "{problem:?}"
    );
    without
        .compile(request("glsl", "#version 450\nvoid main() {}"))
        .unwrap();

    symlink(slangc(), folder.path().join("slangc")).unwrap();
    let (with, _server) = client();
    assert!(with.targets().unwrap().languages.contains(&"slang".into()));
    with.compile(request("slang", EMPTY_MAIN)).unwrap();
}
