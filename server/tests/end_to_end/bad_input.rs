//! Each mistake gets its status and a message that names it, and the server goes on.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use reqwest::Method;

use crate::harness::*;

async fn assert_unharmed(server: &Server) {
    server.compile(&kernel(0)).await;
    assert_eq!(server.stats().await.worker_restarts, 0);
}

#[tokio::test]
async fn bad_parameters_are_named() {
    let server = Server::start(&[]).await;
    let long_name = format!("file_name={}", "a".repeat(20_000));
    for (query, status, kind, named) in [
        ("target=metal", 400, "target", "metal"),
        ("target=%FF", 400, "target", "unknown target"),
        ("features=Int65", 400, "target", "Int65"),
        ("target=vulkan&features=Vector16", 400, "target", "Vector16"),
        ("target=vulkan1.0&spirv_version=1.6", 400, "target", "1.6"),
        ("language=cobol", 400, "language", "cobol"),
        ("optimize=more", 400, "malformed", "more"),
        ("debug_info=maybe", 400, "malformed", "maybe"),
        ("feature=Int64", 400, "malformed", "\"feature\""),
        ("target=vulkan&target=opencl", 400, "malformed", "twice"),
        ("debug_info&file_name=a%00b", 400, "malformed", "NUL"),
        (&long_name, 413, "limit", "16384"),
    ] {
        let problem = send(server.post(query, kernel(1)))
            .await
            .problem(status, kind);
        assert!(problem.detail.contains(named), "{problem:?}");
    }
    assert_unharmed(&server).await;
}

#[tokio::test]
async fn bad_requests_are_problems_too() {
    let server = Server::start(&[]).await;
    for body in [
        "",
        "{",
        "[]",
        r#"{"sorce":""}"#,
        r#"{"source":"not base64!"}"#,
        &"[".repeat(100_000),
    ] {
        let json = server
            .post("", body)
            .header("content-type", "Application/JSON; charset=utf-8");
        send(json).await.problem(400, "malformed");
    }
    let encoded = |encoding| {
        server
            .post("", kernel(1))
            .header("content-encoding", encoding)
    };
    send(encoded("gzip")).await.problem(400, "malformed");
    send(encoded("lzma")).await.problem(415, "encoding");
    for key in ["abc", "%FF", "..%2F..%2Fledger"] {
        server
            .get(&format!("/v1/modules/{key}"))
            .await
            .problem(400, "malformed");
    }
    server.get("/v2/compile").await.problem(404, "not-found");
    let wrong_method = send(server.request(Method::PUT, "/v1/compile")).await;
    wrong_method.problem(405, "method");
    assert_eq!(wrong_method.header("allow"), "POST");
    assert_unharmed(&server).await;
}

#[tokio::test]
async fn json_that_nests_deeper_than_protobuf_may_is_refused() {
    let server = Server::start(&[]).await;
    let value = r#"{"addressOf":"#.repeat(105) + r#"{"name":"x"}"# + &"}".repeat(105);
    let body = r#"{"kir":{"expressions":[VALUE]}}"#.replace("VALUE", &value);
    let json = server
        .post("", body)
        .header("content-type", "application/json");
    let problem = send(json).await.problem(400, "malformed");
    assert!(problem.detail.contains("100 messages deep"), "{problem:?}");
    assert_unharmed(&server).await;
}

#[tokio::test]
async fn errors_come_several_at_a_time_with_their_places() {
    let server = Server::start(&[]).await;
    let source =
        "kernel k(out: buffer<u32>) workgroup(1) {\n  out[0] = first\n  out[1] =  second\n}";
    let reply = send(server.post("file_name=caf%C3%A9.kir", source)).await;
    let found = reply.problem(422, "source").diagnostics;
    let places: Vec<_> = found
        .iter()
        .map(|it| (&*it.severity, &*it.file, it.line, it.column))
        .collect();
    assert_eq!(
        places,
        [("error", "café.kir", 2, 12), ("error", "café.kir", 3, 13)]
    );
    assert!(found[0].message.contains("first") && found[1].message.contains("second"));
}

#[tokio::test]
async fn sources_that_cannot_compile_are_refused() {
    let server = Server::start(&[]).await;
    let within = |body: &str| format!("kernel k(out: buffer<u32>) workgroup(1) {{ {body} }}");
    let nested = |open: &str, middle: &str, close: &str| {
        format!("{}{middle}{}", open.repeat(100_000), close.repeat(100_000))
    };
    let doubling = (1..200).map(|n| format!("type T{n} = struct {{ a: T{0}, b: T{0} }}\n", n - 1));
    let doubling = format!(
        "type T0 = u32\n{}{}",
        doubling.collect::<String>(),
        within("var x: T199")
    );
    for (source, status, named) in [
        (String::new(), 422, "entry point"),
        ("fn f() {}".into(), 422, "entry point"),
        (format!("fn f() {{ f() }} {}", within("f()")), 422, "recurs"),
        (
            format!("type T = array<2, T> {}", within("var x: T")),
            422,
            "T",
        ),
        (
            within("var x: array<4000000000, array<4000000000, u32>>"),
            413,
            "limit",
        ),
        (doubling, 413, "limit"),
        (within(&nested("block {", "", "}")), 413, "limit"),
        (
            within(&format!("out[0] = {}", nested("not(", "1", ")"))),
            413,
            "limit",
        ),
        (
            within(&format!("var x: {}", nested("array<1, ", "u32", ">"))),
            413,
            "limit",
        ),
        (branching_kernel(100_000), 413, "limit"),
        (" ".repeat((16 << 20) + 1), 413, "limit"),
    ] {
        let kind = if status == 413 { "limit" } else { "source" };
        let problem = send(server.post("", &source)).await.problem(status, kind);
        assert!(problem.detail.contains(named), "{problem:?}");
    }
    send(server.post("", b"\x03\x02\x23\x07\xff\0"))
        .await
        .problem(422, "source");
    assert_unharmed(&server).await;
}

#[tokio::test]
async fn an_instruction_misused_by_name_is_the_sources_fault_and_is_not_cached() {
    let server = Server::start(&[]).await;
    let source =
        r#"kernel k(x: buffer<u32>) workgroup(1) { x[0] = spirv<u32>("OpFNegate", x[1]) }"#;
    for compiles in 1..3 {
        let problem = send(server.post("", source)).await.problem(422, "source");
        assert!(problem.detail.contains("Expected floating"), "{problem:?}");
        assert_eq!(server.stats().await.compiles, compiles);
    }
}

#[tokio::test]
async fn an_oversized_body_is_refused_while_it_is_still_being_sent() {
    let server = Server::start(&[]).await;
    let huge = vec![b' '; (64 << 20) + 1];
    send(server.post("", &huge)).await.problem(413, "limit");

    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(&huge).unwrap();
    let bomb = server.post("", packer.finish().unwrap());
    send(bomb.header("content-encoding", "gzip"))
        .await
        .problem(413, "limit");
    assert_unharmed(&server).await;
}
