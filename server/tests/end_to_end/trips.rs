//! Which requests need a worker, and how often.

use spvc_proto::v1::{CompileRequest, CompileResponse, ConvertKirRequest, Include};
use tokio::spawn;

use crate::{harness::*, workers::stalled};

const GLSL: &str = "#version 450
#extension GL_none : warn
layout(binding = 0) buffer B { int x; };
void main() { x = 1; }
";
const HLSL: &str = "RWStructuredBuffer<int> x; [numthreads(1, 1, 1)] void main() { x[0] = 1; }";
const WGSL: &str = "@group(0) @binding(0) var<storage, read_write> x: u32;
@compute @workgroup_size(1) fn main() { x = 1u; }";

fn shader(language: &str, source: &str) -> CompileRequest {
    CompileRequest {
        language: language.into(),
        stage: "compute".into(),
        ..request(source)
    }
}

/// The reply, and how many jobs the workers were given for it.
async fn counted(server: &Server, request: &CompileRequest) -> (CompileResponse, u32) {
    let before = server.metric("spvc_worker_jobs_total").await;
    let response = send(server.post_json(request)).await.response();
    let after = server.metric("spvc_worker_jobs_total").await;
    (response, (after - before) as u32)
}

#[tokio::test]
async fn a_miss_is_one_job_whatever_it_takes() {
    let server = Server::start(&[]).await;
    let tests_macros =
        format!("{GLSL}#ifdef VULKAN\n#if GL_EXT_multiview\nshared int y;\n#endif\n#endif");
    for source in [
        request(&kernel(1)),
        shader("glsl", GLSL),
        shader("glsl", &tests_macros),
        shader("hlsl", HLSL),
        shader("wgsl", WGSL),
    ] {
        // A shader has to be retargeted for the second.
        for target in ["vulkan1.2", "opencl1.2"] {
            let request = CompileRequest {
                target: target.into(),
                optimize: "performance".into(),
                disassemble: true,
                ..source.clone()
            };
            let (response, jobs) = counted(&server, &request).await;
            assert_eq!((&*response.cache, jobs), ("miss", 1), "{request:?}");
            assert!(response.disassembly.contains("OpEntryPoint"));
            assert_eq!(
                response.reflection.unwrap().entry_points[0]
                    .parameters
                    .len(),
                1
            );
        }
    }
}

#[tokio::test]
async fn glslangs_macros_are_asked_for_once() {
    let server = Server::start(&[]).await;
    let source = format!("{GLSL}#ifndef GL_EXT_multiview\n#error\n#endif");
    let (first, _) = counted(&server, &shader("glsl", &source)).await;
    let (second, jobs) = counted(&server, &shader("glsl", &format!("\n{source}"))).await;
    assert_eq!(
        (&*second.cache, &second.key, jobs),
        ("hit; memory", &first.key, 0)
    );
    assert_eq!((first.warnings[0].line, second.warnings[0].line), (2, 3));
}

#[tokio::test]
async fn a_hit_gets_its_disassembly_from_a_worker_and_then_from_memory() {
    let server = Server::start(&[]).await;
    server.compile(&kernel(1)).await;
    for (comment, expected_jobs) in [("// one", 1), ("// two", 0)] {
        let request = CompileRequest {
            disassemble: true,
            ..request(&(kernel(1) + comment))
        };
        let (response, jobs) = counted(&server, &request).await;
        assert_eq!((&*response.cache, jobs), ("hit; memory", expected_jobs));
        assert!(response.disassembly.contains("OpEntryPoint"));
    }
}

#[tokio::test]
async fn a_source_over_the_daemons_budget_gets_the_same_reply_from_a_worker() {
    let folding = "const UNUSED = bit_reverse(splat<vec<256, u1024>>(1))";
    let including = CompileRequest {
        includes: vec![Include {
            name: "h".into(),
            content: format!("/*{}*/", " ".repeat(1 << 20)).into(),
            ..Include::default()
        }],
        ..shader("glsl", &format!("{GLSL}{}", "#include \"h\"\n".repeat(20)))
    };
    for (small, large) in [
        (request(&kernel(1)), request(&(kernel(1) + folding))),
        (
            request(&kernel(2)),
            request(&(kernel(2) + &" ".repeat(1 << 20))),
        ),
        (shader("glsl", GLSL), including),
    ] {
        // Each finds what the other has built.
        for (first, second, expected_jobs) in [(&large, &small, 0), (&small, &large, 1)] {
            let server = Server::start(&[]).await;
            let (miss, jobs) = counted(&server, first).await;
            assert_eq!((&*miss.cache, jobs), ("miss", 1));
            let (hit, jobs) = counted(&server, second).await;
            assert_eq!((&*hit.cache, jobs), ("hit; memory", expected_jobs));
            assert_eq!(
                (&hit.key, &hit.module, &hit.reflection, &hit.warnings),
                (&miss.key, &miss.module, &miss.reflection, &miss.warnings)
            );
            assert_eq!(counted(&server, second).await.1, 0);
        }
    }
}

#[tokio::test]
async fn a_large_message_is_converted_by_a_worker() {
    let server = Server::start(&[]).await;
    let mut client = server.grpc().await;
    let mut messages = Vec::new();
    for (padding, jobs) in [(0, 0.0), (100_000, 1.0)] {
        let request = ConvertKirRequest {
            source: (kernel(1) + &" ".repeat(padding)).into(),
            ..ConvertKirRequest::default()
        };
        messages.push(
            client
                .convert_kir(request)
                .await
                .unwrap()
                .into_inner()
                .kir
                .unwrap(),
        );
        assert_eq!(server.metric("spvc_worker_jobs_total").await, jobs);
    }
    assert_eq!(messages[0], messages[1]);
}

/// The first job learns its module's key in the only worker, while the second leads that key's flight
/// and queues for the same worker.
#[tokio::test]
async fn a_worker_never_waits_for_a_job_that_is_queueing_behind_it() {
    let module = send(Server::start(&[]).await.post_json(&shader("glsl", GLSL))).await;
    let binary = CompileRequest {
        source: module.response().module,
        ..shader("spirv", "")
    };
    let large = request(&(kernel(1) + &" ".repeat(1 << 20)));
    for (first, second, warnings) in [
        (large, request(&kernel(1)), 0),
        (shader("glsl", GLSL), binary, 1),
    ] {
        let (server, worker) = stalled(&[]).await;
        let first = spawn(send(server.post_json(&first)));
        server.until("one runs", |it| it.busy_workers == 1).await;
        let second = spawn(send(server.post_json(&second)));
        server.until("one queues", |it| it.queued == 1).await;
        signal(worker, Signal::CONT);
        let (first, second) = (
            first.await.unwrap().response(),
            second.await.unwrap().response(),
        );
        assert_eq!((&*first.cache, &*second.cache), ("hit; in-flight", "miss"));
        assert_eq!(first.module, second.module);
        assert_eq!((first.warnings.len(), second.warnings.len()), (warnings, 0));
        assert_eq!(server.stats().await.compiles, 2);
    }
}

#[tokio::test]
async fn a_job_whose_flight_fails_gets_its_own_failure() {
    let (server, worker) = stalled(&[]).await;
    let source = "kernel k(x: buffer<u64>) workgroup(1) { x[0] = atomic_add(&x[1], 1) }";
    let large = spawn(send(
        server.post("file_name=large", "\n".repeat(1 << 20) + source),
    ));
    server.until("one runs", |it| it.busy_workers == 1).await;
    let small = spawn(send(server.post("file_name=small", source)));
    server.until("one queues", |it| it.queued == 1).await;
    signal(worker, Signal::CONT);
    for (asker, place) in [(large, ("large", (1 << 20) + 1)), (small, ("small", 1))] {
        let error = &asker.await.unwrap().problem(422, "unsupported").diagnostics[0];
        assert_eq!((&*error.file, error.line), place);
    }
}
