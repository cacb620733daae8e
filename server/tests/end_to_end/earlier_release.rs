//! A cache that an earlier release has written still opens. Its modules have other keys than this
//! compiler's, so they are asked for by key.
//!
//! `v1_cache` is the disk cache of a server that has compiled one KIR kernel and one GLSL shader.

use std::{fs, path::Path};

use tempfile::TempDir;
use walkdir::WalkDir;

use crate::harness::*;

const MODULES: [&str; 2] = [
    "a0383776a91d5093cb99784b52f4021f7a28c0f2a9138b20f3249b22efdc630c",
    "e2a5c1044e823c4ef6e0ec9ac8329cdfd2835e3fa630c05fa4776041cc38132f",
];
/// The entry that leads from the shader's source to its module.
const RECORD: &str = "7553b909dea0e3c6797045cd39c57a4f5665d73d46fe43d0cea3acc1ddb9dae2";

fn fixture() -> &'static Path {
    Path::new(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/end_to_end/v1_cache"
    ))
}

async fn assert_serves_modules(server: &Server, origin: &str) {
    for key in MODULES {
        let reply = server.get(&format!("/v1/modules/{key}")).await;
        assert_eq!(reply.cache(), origin);
        assert_valid(&reply.body, "vulkan1.2");
    }
    let record = server.get(&format!("/v1/modules/{RECORD}")).await;
    record.problem(404, "not-found");
    assert_eq!(server.compile(&kernel(1)).await.cache(), "miss");
    assert!(
        server
            .stats()
            .await
            .tiers
            .iter()
            .all(|tier| tier.errors == 0)
    );
}

#[tokio::test]
async fn its_disk_cache_opens() {
    let folder = TempDir::new().unwrap();
    for entry in WalkDir::new(fixture()).into_iter().map(Result::unwrap) {
        let copy = folder
            .path()
            .join(entry.path().strip_prefix(fixture()).unwrap());
        match entry.file_type().is_dir() {
            true => fs::create_dir_all(copy).unwrap(),
            false => fs::write(copy, fs::read(entry.path()).unwrap()).unwrap(),
        }
    }
    let server = Server::start(&["--cache-dir", folder.path().to_str().unwrap()]).await;
    assert_serves_modules(&server, "hit; disk").await;
}

#[tokio::test]
async fn its_shared_store_opens() {
    let redis = Redis::start();
    for key in MODULES.into_iter().chain([RECORD]) {
        let stored = fs::read(fixture().join("v1").join(&key[..2]).join(key)).unwrap();
        redis.query::<()>(redis::cmd("SET").arg(format!("spvc:v1:{key}")).arg(stored));
    }
    let server = Server::start(&["--shared-cache", &redis.url(), "--shared-cache-wait=5s"]).await;
    assert_serves_modules(&server, "hit; shared").await;
}
