use std::fs;

use futures_util::stream;
use reqwest::Method;
use spvc_proto::v1::{compiler_client::CompilerClient, *};
use tempfile::NamedTempFile;
use tonic::{
    Code, Request,
    transport::{self, Channel, ClientTlsConfig},
};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use crate::harness::*;

/// With how many of the scopes each may use; `None` for tokens that the server does not know.
const TOKENS: [(&str, Option<usize>); 5] = [
    ("", None),
    ("secret-admi", None),
    ("secret-read", Some(1)),
    ("secret-compile", Some(2)),
    ("secret-admin", Some(3)),
];

async fn guarded_server() -> Server {
    let file = NamedTempFile::new().unwrap();
    fs::write(
        &file,
        "secret-read read\nsecret-compile\nsecret-admin admin\n",
    )
    .unwrap();
    let path = file.path().to_str().unwrap();
    Server::start(&["--tokens-file", path, "--log-level=trace"]).await
}

#[tokio::test]
async fn each_route_needs_its_scope_and_no_token_is_logged() {
    let mut server = guarded_server().await;
    let compiled = send(server.post("", kernel(1)).bearer_auth("secret-compile")).await;
    let module = format!("/v1/modules/{}", compiled.key());
    let fetched = send(
        server
            .request(Method::GET, &module)
            .bearer_auth("secret-read"),
    )
    .await;
    assert!(fetched.header("cache-control").starts_with("private"));
    for (token, scopes) in TOKENS {
        for (method, path, needed) in [
            (Method::GET, "/healthz", 0),
            (Method::GET, "/readyz", 0),
            (Method::GET, "/metrics", 0),
            (Method::GET, "/v1/targets", 1),
            (Method::GET, "/v1/stats", 1),
            (Method::GET, &module, 1),
            (Method::POST, "/v1/compile", 2),
            (Method::DELETE, &module, 3),
        ] {
            let mut call = server.request(method, path).body(kernel(1));
            if !token.is_empty() {
                call = call.bearer_auth(token);
            }
            let reply = send(call).await;
            if scopes.unwrap_or(0) >= needed {
                assert!(reply.status < 300, "{token} {path}: {reply:?}");
            } else if scopes.is_some() {
                reply.problem(403, "forbidden");
            } else {
                reply.problem(401, "unauthenticated");
                assert_eq!(reply.header("www-authenticate"), "Bearer");
            }
        }
    }
    server.stop().await;
    let output = server.read("stderr") + &server.read("stdout");
    assert!(
        output.contains("denied") && !output.contains("secret"),
        "{output}"
    );
}

#[tokio::test]
async fn each_call_needs_its_scope() {
    let server = guarded_server().await;
    let mut health = HealthClient::new(server.channel().await);
    health.check(HealthCheckRequest::default()).await.unwrap();
    for (token, scopes) in TOKENS {
        let mut client =
            CompilerClient::with_interceptor(server.channel().await, |mut call: Request<()>| {
                let header = format!("bearer {token}").trim().parse().unwrap();
                call.metadata_mut().insert("authorization", header);
                Ok(call)
            });
        let (key, asked) = ("0".repeat(64), request(&kernel(1)));
        let explain = ExplainKeyRequest {
            request: Some(asked.clone()),
        };
        for (needed, refusal) in [
            (1, client.list_targets(ListTargetsRequest {}).await.err()),
            (1, client.get_stats(GetStatsRequest {}).await.err()),
            (
                1,
                client
                    .get_module(GetModuleRequest { key: key.clone() })
                    .await
                    .err(),
            ),
            (2, client.compile(asked).await.err()),
            (2, client.compile_batch(stream::empty()).await.err()),
            (
                2,
                client.convert_kir(ConvertKirRequest::default()).await.err(),
            ),
            (2, client.explain_key(explain).await.err()),
            (
                3,
                client
                    .delete_module(DeleteModuleRequest { key })
                    .await
                    .err(),
            ),
        ] {
            let code = refusal
                .map(|status| status.code())
                .filter(|code| *code != Code::NotFound);
            let expected = match scopes {
                None => Some(Code::Unauthenticated),
                Some(scopes) => (scopes < needed).then_some(Code::PermissionDenied),
            };
            assert_eq!(code, expected, "{token}, needing {needed}");
        }
    }
}

#[tokio::test]
async fn a_page_of_another_origin_cannot_drive_a_local_daemon() {
    let server = Server::start(&["--allow-host=spvc.example"]).await;
    // These names are only ever the text of a header.
    for (host, origin, status) in [
        ("127.0.0.1:7878", None, 200),
        ("[::1]:7878", None, 200),
        ("localhost:7878", Some("http://localhost:7878"), 200),
        ("spvc.example", Some("https://spvc.example"), 200),
        ("127.0.0.1:7878", Some("https://spvc.example"), 200),
        ("localhost:7878", Some("http://localhost:3000"), 403),
        ("localhost:7878", Some("https://other.example"), 403),
        ("localhost:7878", Some("null"), 403),
        (
            "rebound.example:7878",
            Some("http://rebound.example:7878"),
            403,
        ),
        ("localhost.example", None, 403),
    ] {
        let mut call = server.post("", kernel(1)).header("host", host);
        if let Some(origin) = origin {
            call = call.header("origin", origin);
        }
        let reply = send(call).await;
        assert_eq!(reply.status, status, "{host} {origin:?}");
        assert!(!reply.headers.contains_key("access-control-allow-origin"));
    }
    assert_eq!(server.stats().await.requests, 5);
}

#[tokio::test]
async fn tls_carries_both_protocols() {
    let certificate = Certificate::new();
    let mut server = Server::start(&[
        "--tls-cert",
        &certificate.chain,
        "--tls-key",
        &certificate.key,
    ])
    .await;
    assert!(
        server.post("", kernel(1)).send().await.is_err(),
        "the certificate is unknown"
    );
    let in_the_clear = server
        .http
        .get(format!("http://{}/healthz", server.address()));
    assert!(in_the_clear.send().await.is_err());

    let pem = fs::read(&certificate.chain).unwrap();
    let trusting = http_client().tls_certs_only(reqwest::Certificate::from_pem(&pem));
    server.http = trusting.build().unwrap();
    let over_rest = server.compile(&kernel(1)).await;
    let tls = ClientTlsConfig::new().ca_certificate(transport::Certificate::from_pem(pem));
    let endpoint = Channel::from_shared(server.url.clone())
        .unwrap()
        .tls_config(tls);
    let mut client = CompilerClient::new(endpoint.unwrap().connect().await.unwrap());
    assert_eq!(
        client
            .compile(request(&kernel(1)))
            .await
            .unwrap()
            .get_ref()
            .module,
        over_rest.body
    );

    let other = Certificate::new();
    let message =
        Server::refusal(&["--tls-cert", &certificate.chain, "--tls-key", &other.key]).await;
    assert!(message.contains("usable pair"), "{message}");
}
