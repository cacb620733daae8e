//! Generic gRPC tools, which know spvc only from server reflection or the .proto files.

use std::fs::File;

use serde_json::{Value, json};
use spvc_client::proto::{CompileRequest, CompileResponse};
use spvc_harness::{Run, Sandbox, Server, repository, tool};

use crate::samples::{BROKEN, sample_sandbox};

fn grpcurl(user: &Sandbox, server: &Server, method: &str, messages: &[Value]) -> Run {
    user.write(
        "messages",
        messages.iter().map(Value::to_string).collect::<String>(),
    );
    let mut command = user.command(tool("farm/bin/grpcurl"));
    command.args(["-plaintext", "-d", "@", server.address(), method]);
    Run::of(command.stdin(File::open(user.path("messages")).unwrap()))
}

fn request(source: String) -> Value {
    let request: CompileRequest = spvc_harness::kernels::request(source);
    json!({"source": json!(request)["source"], "target": "opencl1.2"})
}

#[test]
fn grpcurl_compiles_by_reflection_alone() {
    let server = Server::start(&[]);
    let user = sample_sandbox().using([&server]);
    let call = |method, messages: &[Value]| grpcurl(&user, &server, method, messages);
    let (good, bad) = (request(user.text("saxpy.kir")), request(BROKEN.into()));
    assert_eq!(
        call("grpc.health.v1.Health/Check", &[json!({})])
            .ok()
            .json()["status"],
        "SERVING"
    );

    let reply = call("spvc.v1.Compiler/Compile", std::slice::from_ref(&good)).ok();
    let reply: CompileResponse = serde_json::from_str(&reply.stdout).unwrap();
    assert_eq!(reply.module, user.module("saxpy.kir --target opencl"));

    // grpcurl exits with 64 plus the gRPC code.
    call("spvc.v1.Compiler/Compile", std::slice::from_ref(&bad))
        .exits(64 + 3, "InvalidArgument")
        .exits(64 + 3, r#""line": 3"#);

    let jobs = [
        json!({"id": "bad", "request": bad}),
        json!({"id": "good", "request": good}),
    ];
    let batch = call("spvc.v1.Compiler/CompileBatch", &jobs).ok().stdout;
    let results = serde_json::Deserializer::from_str(&batch).into_iter::<Value>();
    let mut results: Vec<_> = results.map(Result::unwrap).collect();
    results.sort_by_key(|result| result["id"].to_string());
    assert_eq!(results[0]["problem"]["status"], 422);
    assert_eq!(results[1]["response"]["key"], reply.key);
}

#[test]
fn the_proto_files_pass_buf_lint() {
    let user = sample_sandbox();
    Run::of(
        user.command(tool("farm/bin/buf"))
            .arg("lint")
            .current_dir(repository("proto")),
    )
    .ok();
}
