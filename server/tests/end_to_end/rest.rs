use std::io::{Read, Write};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use reqwest::Method;
use spvc_proto::v1::{CompileRequest, ListTargetsResponse};

use crate::harness::*;

const SAXPY: &str = include_str!("../../../docs/examples/saxpy.kir");
const SPLITMIX: &str = include_str!("../../../docs/examples/splitmix.kir");

#[tokio::test]
async fn a_source_of_any_content_type_gives_a_module_and_then_a_hit() {
    let server = Server::start(&[]).await;
    let first = server.compile(SAXPY).await;
    assert_valid(&first.body, "vulkan1.2");
    assert_eq!(first.cache(), "miss");
    assert_eq!(first.header("content-type"), "application/spirv");
    assert_eq!(first.header("etag"), format!("\"{}\"", first.key()));
    assert_eq!(first.header("spvc-compiler"), server.stats().await.compiler);
    for media in ["text/plain", "application/x-www-form-urlencoded"] {
        let again = send(server.post("", SAXPY).header("content-type", media)).await;
        assert_eq!((again.cache(), again.key()), ("hit; memory", first.key()));
        assert_eq!(again.body, first.body);
    }
    let stats = server.stats().await;
    assert_eq!(
        (stats.requests, stats.hits, stats.misses, stats.compiles),
        (3, 2, 1, 1)
    );
    let parses = server
        .metric(r#"spvc_stage_seconds_count{stage="check"}"#)
        .await;
    assert_eq!(parses, 1.0, "bytes seen before skip parsing");
}

#[tokio::test]
async fn every_listed_environment_compiles() {
    let server = Server::start(&[]).await;
    let listing: ListTargetsResponse =
        serde_json::from_slice(&server.get("/v1/targets").await.body).unwrap();
    assert_eq!(listing.environments.len(), 10);
    assert!(listing.features.contains(&"Vector16".into()) && listing.limits["source_bytes"] > 0);
    assert!(listing.versions["spirv-tools"].starts_with("SPIRV-Tools"));
    for environment in listing.environments {
        let name = &environment.name;
        for options in [
            "",
            "&optimize=performance",
            "&optimize=size&debug_info=true",
        ] {
            let reply = send(server.post(&format!("target={name}{options}"), SPLITMIX)).await;
            assert_eq!(reply.status, 200, "{name}{options}: {reply:?}");
            assert_valid(&reply.body, name);
        }
        let features = environment.optional_features.join(",");
        let listed = send(server.post(&format!("target={name}&features={features}"), SAXPY)).await;
        let all = send(server.post(&format!("target={name}&features=all"), SAXPY)).await;
        assert_eq!(listed.key(), all.key());
        for version in environment.spirv_versions {
            let query = format!("target={name}&spirv_version={version}");
            let header = send(server.post(&query, SAXPY)).await.body;
            assert_eq!(format!("{}.{}", header[6], header[5]), version);
        }
    }
}

#[tokio::test]
async fn json_carries_reflection_and_disassembly() {
    let server = Server::start(&[]).await;
    let raw = send(server.post("features=Int64", SPLITMIX)).await;
    let mut asked = CompileRequest {
        features: vec!["Int64".into()],
        ..request(SPLITMIX)
    };
    let plain = send(server.post_json(&asked)).await.response();
    assert_eq!((&plain.module, &*plain.key), (&raw.body, raw.key()));
    assert_eq!((&*plain.cache, &*plain.disassembly), ("hit; memory", ""));
    let reflection = plain.reflection.unwrap();
    assert!(reflection.capabilities.contains(&"Int64".into()));
    let entry = &reflection.entry_points[0];
    assert_eq!((&*entry.name, &*entry.stage), ("splitmix", "compute"));
    assert_eq!(entry.workgroup_size, [64, 1, 1]);
    let out = &entry.parameters[1];
    assert_eq!(
        (&*out.name, &*out.kind, out.writable),
        ("out", "buffer", true)
    );
    assert_eq!((out.descriptor.unwrap().binding, out.stride), (1, Some(8)));

    asked.disassemble = true;
    let text = send(server.post_json(&asked)).await.response().disassembly;
    assert!(text.contains("OpTypeInt 64 0"), "{text}");
}

#[tokio::test]
async fn one_entry_point_can_be_chosen() {
    let server = Server::start(&[]).await;
    let both = format!("{SAXPY}{SPLITMIX}");
    let chosen = send(server.post("entry=saxpy", &both)).await;
    assert_eq!(chosen.key(), server.compile(SAXPY).await.key());
    assert_ne!(chosen.key(), server.compile(&both).await.key());
    let problem = send(server.post("entry=other", &both))
        .await
        .problem(422, "source");
    assert!(problem.detail.contains("other"), "{problem:?}");
}

#[tokio::test]
async fn a_module_is_fetched_by_key_until_it_is_purged() {
    let server = Server::start(&[]).await;
    let compiled = server.compile(&kernel(1)).await;
    let path = format!("/v1/modules/{}", compiled.key());
    let fetched = server.get(&path).await;
    assert_eq!(fetched.body, compiled.body);
    assert_eq!(
        fetched.header("cache-control"),
        "public, max-age=31536000, immutable"
    );
    let revalidation = server
        .request(Method::GET, &path)
        .header("if-none-match", fetched.header("etag"));
    assert_eq!(send(revalidation).await.status, 304);

    for _ in 0..2 {
        assert_eq!(server.purge(compiled.key()).await.status, 204);
        server.get(&path).await.problem(404, "not-found");
    }
    assert_eq!(server.compile(&kernel(1)).await.cache(), "miss");
}

#[tokio::test]
async fn a_build_can_pin_the_compiler() {
    let server = Server::start(&[]).await;
    let ours = server.stats().await.compiler;
    let pinned = send(server.post(&format!("require_compiler={ours}"), kernel(1))).await;
    assert_eq!(pinned.status, 200);
    let other = send(server.post("require_compiler=0123", kernel(1))).await;
    assert!(other.problem(412, "compiler").detail.contains(&ours));
}

#[tokio::test]
async fn large_bodies_travel_compressed_both_ways() {
    let server = Server::start(&[]).await;
    let source = branching_kernel(300);
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(source.as_bytes()).unwrap();
    let packed = server
        .post("", packer.finish().unwrap())
        .header("content-encoding", "gzip");
    let reply = send(packed.header("accept-encoding", "gzip")).await;
    assert_eq!(reply.header("content-encoding"), "gzip");
    let mut module = Vec::new();
    GzDecoder::new(&reply.body[..])
        .read_to_end(&mut module)
        .unwrap();
    assert_eq!(module, server.compile(&source).await.body);

    let small = send(server.post("", kernel(1)).header("accept-encoding", "gzip")).await;
    assert_valid(&small.body, "vulkan1.2");
}

#[tokio::test]
async fn memory_stays_within_its_bound_and_keeps_what_is_new() {
    let server = Server::start(&["--cache-memory-size=64KiB", "--cache-disk-size=0"]).await;
    for number in 0..100 {
        server.compile(&kernel(number)).await;
        // One module under many spellings fills the index of raw requests, which counts too.
        server.compile(&format!("{}// {number}", kernel(0))).await;
    }
    let size = server.tier("memory").await.size_bytes.unwrap();
    assert!((48 << 10..=64 << 10).contains(&size), "{size}");
    for (number, cache) in [(99, "hit; memory"), (0, "hit; memory"), (1, "miss")] {
        assert_eq!(server.compile(&kernel(number)).await.cache(), cache);
    }
}

#[tokio::test]
async fn metrics_count_what_happened() {
    let server = Server::start(&[]).await;
    for source in [&kernel(1), &kernel(1), "nonsense"] {
        send(server.post("", source)).await;
    }
    for (name, value) in [
        ("spvc_requests_total", 3.0),
        ("spvc_cache_misses_total", 1.0),
        (r#"spvc_cache_hits_total{tier="memory"}"#, 1.0),
        (r#"spvc_failures_total{cause="source"}"#, 1.0),
        (r#"spvc_stage_seconds_count{stage="validate"}"#, 1.0),
        (r#"spvc_worker_restarts_total{cause="crash"}"#, 0.0),
        ("spvc_queue_length", 0.0),
        ("spvc_workers", 1.0),
    ] {
        assert_eq!(server.metric(name).await, value, "{name}");
    }
    let page = server.get("/metrics").await;
    assert!(page.header("content-type").starts_with("text/plain"));
    assert!(page.text().contains("# TYPE spvc_requests_total counter"));
    for probe in ["/healthz", "/readyz", "/"] {
        assert_eq!(server.get(probe).await.status, 200);
    }
}

#[tokio::test]
async fn the_log_is_json_with_request_ids_whatever_users_send() {
    let mut server = Server::start(&[]).await;
    let named = send(
        server
            .post("", kernel(1))
            .header("x-request-id", "build-17"),
    )
    .await;
    assert_eq!(named.header("x-request-id"), "build-17");
    let odd = server.post("file_name=a%0A%22b%1B", "nonsense");
    let renamed = send(odd.header("x-request-id", "two \"words\"")).await;
    server.stop().await;

    let parse = |line| serde_json::from_str(line).unwrap();
    let log = server.read("stderr");
    let lines: Vec<serde_json::Value> = log.lines().map(parse).collect();
    let about = |reply: &Reply| {
        let id = reply.header("x-request-id");
        lines.iter().find(|line| line["request_id"] == id).unwrap()
    };
    assert_eq!(about(&named)["key"], named.key());
    assert!(
        about(&renamed)["detail"]
            .as_str()
            .unwrap()
            .starts_with("a\n\"b\x1b:1:1")
    );
    assert!(!log.contains("words"));
}
