//! How includes reach the server.

use serde_json::{Value, json};
use spvc_client::proto::{CompileRequest, Include};
use spvc_harness::Run;

use crate::fixture::{Fixture, refusal, request};

const USES_VALUE: &str = "layout(binding = 0) buffer B { int x; };\nvoid main() { x = VALUE; }\n";

/// The constant that the module stores.
#[track_caller]
fn value(fixture: &Fixture, words: &str) -> String {
    let text = fixture.spvc_client(&format!("disassemble {words}")).text();
    let store = text.lines().find(|line| line.contains("OpStore")).unwrap();
    store.rsplit("%int_").next().unwrap().into()
}

fn post(fixture: &Fixture, request: &CompileRequest) -> Value {
    fixture.write("request.json", serde_json::to_vec(request).unwrap());
    let mut curl = fixture.command("curl");
    curl.args(["-sS", "--noproxy", "*", "--json", "@request.json"]);
    let reply = Run::of(curl.arg(format!("{}/v1/compile", fixture.server.url))).quiet();
    serde_json::from_slice(&reply).unwrap()
}

fn include(name: &str, content: &str) -> Include {
    Include {
        name: name.into(),
        content: content.to_owned().into(),
        ..Include::default()
    }
}

#[test]
fn the_server_names_what_is_missing_and_who_asked() {
    let fixture = Fixture::new();
    let mut request = request(
        "glsl",
        format!("#version 450\n#include \"lib/a.h\"\n{USES_VALUE}"),
    );
    request.includes = vec![include("lib/a.h", "\n#include \"../lib/b.h\"")];
    let problem = post(&fixture, &request);
    assert_eq!(problem["status"], 409);
    let directive = json!({ "name": "../lib/b.h", "includer": "lib/a.h", "angled": false });
    assert_eq!(problem["missingIncludes"][0]["directive"], directive);
    assert_eq!(problem["diagnostics"][0]["line"], 2);

    let content = "#define VALUE 1";
    let by_hash = Include {
        blake3: blake3::hash(content.as_bytes()).to_string(),
        ..include("lib/b.h", "")
    };
    request.includes.push(by_hash.clone());
    assert_eq!(
        post(&fixture, &request)["missingIncludes"][0]["blake3"],
        by_hash.blake3
    );
    request.includes[1].content = "other".into();
    assert_eq!(post(&fixture, &request)["status"], 400);
    request.includes[1].content = content.into();
    assert_eq!(
        post(&fixture, &request)["included"],
        json!(["lib/a.h", "lib/b.h"])
    );

    // The server now has the file, so its hash is enough, even for another compile.
    request.includes[1] = by_hash;
    request.optimize = "size".into();
    assert_eq!(post(&fixture, &request)["cache"], "miss");
}

#[test]
fn the_server_never_reads_its_own_disk() {
    let fixture = Fixture::new();
    fixture.write("secret.h", "#define VALUE 1\n");
    let path = fixture.path("secret.h").display().to_string();
    for language in ["glsl", "hlsl"] {
        let problem = refusal(
            fixture
                .client
                .compile(request(language, format!("#include \"{path}\"\n"))),
        );
        assert_eq!(
            (problem.status, &problem.missing_includes[0].name),
            (409, &path)
        );
    }
}

#[test]
fn the_client_looks_afresh_on_each_run() {
    let fixture = Fixture::new();
    fixture.write(
        "src/a.comp",
        format!("#version 450\n#include \"value.h\"\n{USES_VALUE}"),
    );
    for (file, number) in [
        ("second/value.h", "1"),
        ("second/value.h", "2"),
        ("first/value.h", "3"),
        ("src/value.h", "4"),
    ] {
        fixture.write(file, format!("#define VALUE {number}"));
        assert_eq!(value(&fixture, "src/a.comp -I first -I second"), number);
    }
    let choice = "#ifdef NAME\n#include NAME\n#elif defined OTHER\n#include \"absent.h\"\n#else\n#include <value.h>\n#endif";
    fixture.write(
        "src/b.comp",
        format!("#version 450\n{choice}\n{USES_VALUE}"),
    );
    assert_eq!(value(&fixture, "src/b.comp -I first"), "3");
    assert_eq!(
        value(&fixture, "src/b.comp -I first -DNAME=\"value.h\""),
        "4"
    );
    assert_eq!(
        value(&fixture, "src/b.comp -DNAME=\"../second/value.h\""),
        "2"
    );
    fixture
        .spvc_client("compile src/b.comp -DOTHER")
        .exits(1, "src/b.comp:5:1: error: '#include' : Cannot find");
}

#[test]
fn large_headers_are_sent_until_the_server_has_them() {
    let fixture = Fixture::new();
    let mut source = String::from("#version 450\n");
    // There are more missing files than one gRPC status can list.
    for n in 0..200 {
        fixture.write(
            &format!("{n}.h"),
            format!("//{}\nconst int c{n} = {n};", "-".repeat(2000)),
        );
        source += &format!("#include \"{n}.h\"\n");
    }
    fixture.write("a.comp", source + USES_VALUE);
    assert_eq!(value(&fixture, "a.comp -DVALUE=c199"), "199");
    let before = fixture.server.stats().requests;
    assert_eq!(value(&fixture, "a.comp -DVALUE=c7"), "7");
    assert_eq!(fixture.server.stats().requests, before + 1);
}

#[test]
fn an_error_in_a_header_shows_that_headers_line() {
    let fixture = Fixture::new();
    fixture.write("a.comp", "#version 450\n#include \"é.h\"\nvoid main() {}");
    fixture.write(
        "é.h",
        "\u{feff}// ü\r\nint f() { /* é */   return nothing; }\r\n",
    );
    let expected = "é.h:2:28: error: 'nothing' : undeclared identifier\n    2 | int f() { /* é */   return nothing; }\n";
    fixture.spvc_client("compile a.comp").exits(1, expected);
}

#[test]
fn endless_includes_and_crashes_harm_nobody_else() {
    let fixture = Fixture::new();
    fixture.write("loop/a.comp", "#version 450\n#include \"b.h\"");
    fixture.write("loop/b.h", "#include \"../loop/b.h\"");
    fixture
        .spvc_glslc("loop/a.comp")
        .exits(1, "loop/b.h:1: error: '#include' : nested over 200 deep");

    let sum = "x + ".repeat(300_000);
    let source = format!(
        "#version 450\n{}",
        USES_VALUE.replace("VALUE", &(sum + "x"))
    );
    let problem = refusal(fixture.client.compile(request("glsl", source)));
    assert_eq!(
        (problem.status, &*problem.r#type),
        (422, "urn:spvc:problem:crash")
    );

    fixture.write("B.COMP", format!("#version 450\n{USES_VALUE}"));
    assert_eq!(value(&fixture, "B.COMP -DVALUE"), "1");
}
