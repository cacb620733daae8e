use std::{collections::BTreeMap, time::Duration};

use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use spvc_proto::v1::{compile_batch_response::Result as Outcome, *};
use tonic::{Code, Request, codec::CompressionEncoding};
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};
use tonic_reflection::pb::v1::{
    ServerReflectionRequest, server_reflection_client::ServerReflectionClient,
    server_reflection_request::MessageRequest,
};

use crate::harness::*;

pub(crate) fn job(id: impl ToString, source: &str) -> CompileBatchRequest {
    CompileBatchRequest {
        id: id.to_string(),
        request: Some(request(source)),
    }
}

/// These jobs, from a client that then keeps its side of the stream open.
pub(crate) fn left_open(jobs: Vec<CompileBatchRequest>) -> impl Stream<Item = CompileBatchRequest> {
    stream::iter(jobs).chain(stream::pending())
}

#[tokio::test]
async fn every_call_agrees_with_rest() {
    let server = Server::start(&[]).await;
    let mut client = server.grpc().await;
    let compiled = client
        .compile(request(&kernel(1)))
        .await
        .unwrap()
        .into_inner();
    let over_rest = send(server.post_json(&request(&kernel(1))))
        .await
        .response();
    assert_eq!(compiled.cache, "miss");
    assert_eq!(
        over_rest,
        CompileResponse {
            cache: "hit; memory".into(),
            ..compiled.clone()
        }
    );

    let targets = client
        .list_targets(ListTargetsRequest {})
        .await
        .unwrap()
        .into_inner();
    assert_eq!(
        targets,
        serde_json::from_slice(&server.get("/v1/targets").await.body).unwrap()
    );
    assert_eq!(
        client
            .get_stats(GetStatsRequest {})
            .await
            .unwrap()
            .get_ref()
            .requests,
        2
    );

    let get = GetModuleRequest {
        key: compiled.key.clone(),
    };
    assert_eq!(
        client
            .get_module(get.clone())
            .await
            .unwrap()
            .get_ref()
            .module,
        compiled.module
    );
    for found in [true, false] {
        let delete = DeleteModuleRequest {
            key: compiled.key.clone(),
        };
        assert_eq!(
            client.delete_module(delete).await.unwrap().get_ref().found,
            found
        );
    }
    assert_eq!(
        client.get_module(get).await.unwrap_err().code(),
        Code::NotFound
    );

    let status = client.compile(request("nonsense")).await.unwrap_err();
    assert_eq!(status.code(), Code::InvalidArgument);
    let over_rest = send(server.post("", "nonsense"))
        .await
        .problem(422, "source");
    assert_eq!(Problem::from_status(&status), Some(over_rest));
}

#[tokio::test]
async fn a_batch_larger_than_the_queue_answers_every_job_despite_failures() {
    let server = Server::start(&["--queue-size=0"]).await;
    let source = |id| {
        if id % 10 == 3 {
            "nonsense".into()
        } else {
            kernel(id % 150)
        }
    };
    let empty = CompileBatchRequest {
        id: "300".into(),
        request: None,
    };
    let jobs = (0..300).map(move |id| job(id, &source(id))).chain([empty]);
    let results = server
        .grpc()
        .await
        .compile_batch(stream::iter(jobs))
        .await
        .unwrap();
    let by_id = results
        .into_inner()
        .map_ok(|it| (it.id.parse::<u32>().unwrap(), it.result.unwrap()));
    let results: BTreeMap<_, _> = by_id.try_collect().await.unwrap();
    assert_eq!(results.len(), 301);
    for (id, result) in results {
        match result {
            Outcome::Response(it) => assert_eq!(it.module, server.compile(&source(id)).await.body),
            Outcome::Problem(it) if id == 300 => assert_eq!(it.status, 400),
            Outcome::Problem(it) => assert_eq!((id % 10, it.status), (3, 422)),
        }
    }
    assert_eq!(server.stats().await.compiles, 135);
}

#[tokio::test]
async fn a_batch_gives_results_as_they_finish() {
    let server = Server::start(&[]).await;
    server.compile(&kernel(1)).await;
    let [worker] = server.process.children().await;
    signal(worker, Signal::STOP);
    let jobs = left_open(vec![job("slow", &kernel(2)), job("hit", &kernel(1))]);
    let mut results = server
        .grpc()
        .await
        .compile_batch(jobs)
        .await
        .unwrap()
        .into_inner();
    assert_eq!(results.message().await.unwrap().unwrap().id, "hit");
    signal(worker, Signal::CONT);
    assert_eq!(results.message().await.unwrap().unwrap().id, "slow");
}

#[tokio::test]
async fn a_callers_deadline_ends_its_wait_but_not_the_compile() {
    let server = Server::start(&[]).await;
    let [worker] = server.process.children().await;
    signal(worker, Signal::STOP);
    // A client does not enforce the deadline once a stream has begun, so this is the server's doing.
    let mut call = Request::new(left_open(vec![job(1, &kernel(1))]));
    call.set_timeout(Duration::from_secs(2));
    let mut results = server
        .grpc()
        .await
        .compile_batch(call)
        .await
        .unwrap()
        .into_inner();
    assert_eq!(
        results.message().await.unwrap_err().code(),
        Code::DeadlineExceeded
    );
    signal(worker, Signal::CONT);
    assert!(server.compile(&kernel(1)).await.cache().starts_with("hit"));
}

#[tokio::test]
async fn messages_far_above_4_mb_pass_plain_or_compressed() {
    let server = Server::start(&[]).await;
    let padded = format!("{}//{}", kernel(1), "x".repeat(6 << 20));
    let expected = server.compile(&kernel(1)).await;
    let plain = server.grpc().await;
    let clients = [CompressionEncoding::Zstd, CompressionEncoding::Gzip].map(|encoding| {
        plain
            .clone()
            .send_compressed(encoding)
            .accept_compressed(encoding)
    });
    for mut client in clients.into_iter().chain([plain]) {
        // A result repeats its job's id, which makes it as large as need be.
        let large = job("i".repeat(6 << 20), &padded);
        let mut results = client
            .compile_batch(stream::iter([large]))
            .await
            .unwrap()
            .into_inner();
        let result = results.message().await.unwrap().unwrap();
        assert_eq!(result.id.len(), 6 << 20);
        assert!(matches!(result.result, Some(Outcome::Response(it)) if it.module == expected.body));
    }
}

#[tokio::test]
async fn an_oversized_or_garbled_message_is_the_callers_fault() {
    let server = Server::start(&[]).await;
    let plain = server.grpc().await;
    for mut client in [
        plain.clone().send_compressed(CompressionEncoding::Zstd),
        plain,
    ] {
        let status = client
            .compile(request(&" ".repeat(65 << 20)))
            .await
            .unwrap_err();
        assert_eq!(status.code(), Code::ResourceExhausted);
        assert_eq!(Problem::from_status(&status).unwrap().status, 413);
    }
    for garbled in [
        &b"\0\0\0\0\x02\xff\xff"[..],
        b"\0\0\0\0\x09cut",
        b"\x07\0\0\0\0",
        b"",
    ] {
        let call = server.request(reqwest::Method::POST, "/spvc.v1.Compiler/Compile");
        let reply = send(
            call.header("content-type", "application/grpc")
                .body(garbled),
        )
        .await;
        assert_eq!(reply.header("grpc-status"), "3", "{reply:?}");
    }
}

#[tokio::test]
async fn health_and_reflection_know_the_service() {
    let server = Server::start(&[]).await;
    for service in ["", "spvc.v1.Compiler"] {
        let mut health = HealthClient::new(server.channel().await);
        let answer = health
            .check(HealthCheckRequest {
                service: service.into(),
            })
            .await;
        assert_eq!(answer.unwrap().get_ref().status(), ServingStatus::Serving);
    }
    let question = ServerReflectionRequest {
        host: String::new(),
        message_request: Some(MessageRequest::ListServices(String::new())),
    };
    let mut reflection = ServerReflectionClient::new(server.channel().await);
    let answers = reflection
        .server_reflection_info(stream::iter([question]))
        .await;
    let answer = format!("{:?}", answers.unwrap().into_inner().message().await);
    assert!(answer.contains("spvc.v1.Compiler") && answer.contains("grpc.health.v1.Health"));
}

#[tokio::test]
async fn a_module_travels_as_a_message_too() {
    let server = Server::start(&[]).await;
    let client = server.grpc().await;
    let convert = async |source: &str, kir| {
        let source = source.to_owned().into();
        let asked = ConvertKirRequest {
            source,
            kir,
            ..ConvertKirRequest::default()
        };
        client
            .clone()
            .convert_kir(asked)
            .await
            .unwrap()
            .into_inner()
    };
    let ask = async |source, kir| {
        send(server.post_json(&CompileRequest {
            kir,
            ..request(source)
        }))
        .await
    };
    let message = convert(&kernel(1), None).await.kir;
    let compiled = ask("", message.clone()).await.response();
    let printed = server
        .compile(&convert("", message.clone()).await.source)
        .await;
    assert_eq!(
        (printed.cache(), printed.body.clone()),
        ("hit; memory", compiled.module)
    );

    ask("// and text", message).await.problem(400, "malformed");
    let unknown_name = convert(&kernel(1).replace("= 1", "= one"), None).await.kir;
    let problem = ask("", unknown_name).await.problem(422, "source");
    assert!(
        problem.detail.contains("declarations[0].kernel.body[0]"),
        "{problem:?}"
    );
    let json = server.post("", r#"{"kir": {"declarations": [{}]}}"#);
    send(json.header("content-type", "application/json"))
        .await
        .problem(400, "malformed");
}
