//! Runs the playground in a browser, and checks the OpenAPI document against the server. These tests
//! need what tests/setup/web.sh installs, and for the playground also Slang, clang and jq.

use serde_json::Value;
use spvc_harness::{Run, Sandbox, Server, repository, tool};

use crate::samples::sample_sandbox;

const TOKEN: &str = "a-token-for-the-web-tests";
/// It has only the `read` scope.
const READER_TOKEN: &str = "a-token-that-cannot-compile";

fn server_with_token(user: &Sandbox, scope: &str) -> Server {
    user.write("tokens", format!("{TOKEN} {scope}\n{READER_TOKEN} read\n"));
    Server::start(&["--tokens-file", user.path("tokens").to_str().unwrap()])
}

fn get(user: &Sandbox, server: &Server, path: &str) -> Run {
    let url = format!("{}{path}", server.url);
    Run::of(user.command("curl").args(["-sS", &url])).ok()
}

#[test]
fn the_playground_works_in_a_browser() {
    let user = sample_sandbox();
    let slang = tool("slang/slangtorch/bin/slangc");
    let open = Server::start(&["--slang", slang.to_str().unwrap()]);
    let guarded = server_with_token(&user, "compile");
    let mut node = user.command("node");
    node.arg(repository("tests/web/playground.test.js"))
        // Without it, Chromium cannot download to a path with an accent.
        .env("LANG", "C.UTF-8")
        .env("OPEN_SERVER", &open.url)
        .env("GUARDED_SERVER", &guarded.url)
        .env("TOKEN", TOKEN)
        .env("READER_TOKEN", READER_TOKEN);
    Run::of(&mut node).ok();
}

#[test]
fn schemathesis_finds_no_mismatch() {
    let user = sample_sandbox();
    let server = server_with_token(&user, "admin");
    let mut schemathesis = user.command(tool("schemathesis/bin/schemathesis"));
    (schemathesis.arg("--config-file")).arg(repository("tests/web/schemathesis.toml"));
    schemathesis
        .args(["run", &format!("{}/openapi.json", server.url)])
        .args(["--header", &format!("Authorization: Bearer {TOKEN}")]);
    Run::of(&mut schemathesis).ok();
    let metrics = get(&user, &server, "/metrics").stdout;
    let compiles = metrics.split_once("\nspvc_compiles_total ").unwrap().1;
    assert!(!compiles.starts_with('0'), "its examples should compile");
}

#[test]
fn each_described_parameter_is_taken() {
    let (user, server) = (sample_sandbox(), Server::start(&[]));
    let document = get(&user, &server, "/openapi.json").json();
    let compile = &document["paths"]["/v1/compile"]["post"];
    let parameters = compile["parameters"].as_array().unwrap();
    let is_taken = |name: &str| {
        let url = format!("{}/v1/compile?{name}=1", server.url);
        let reply = Run::of(user.command("curl").args(["-sS", "-d", "x", &url])).json();
        !reply["detail"].to_string().contains("unknown parameter")
    };
    assert!(parameters.len() > 10 && !is_taken("feature"));
    for parameter in parameters {
        assert!(is_taken(parameter["name"].as_str().unwrap()), "{parameter}");
    }

    // The comments of the .proto files are the descriptions, those of nested messages too.
    let schemas = &document["components"]["schemas"];
    let description = |field: &Value| field["description"].as_str().unwrap().to_owned();
    let key = &schemas["CompileResponse"]["properties"]["key"];
    assert_eq!(description(key), "The cache key, in hex.");
    assert!(description(&schemas["Kir.Expression"]).contains("one of `name`, `number`"));
}
