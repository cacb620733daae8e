//! Real stores for the shared cache, on loopback, and a certificate for them and for the server.

use std::{fs, net::Ipv4Addr, process::Command};

use object_store::{ObjectStoreExt, aws::AmazonS3Builder};
use spvc_harness::tool;
use tempfile::TempDir;

use super::{Process, Redis, eventually, free_port, http_client, send};

/// Always given to a server that uses S3, which would otherwise look for a cloud machine's role.
pub(crate) const S3_KEYS: [(&str, &str); 2] = [
    ("AWS_ACCESS_KEY_ID", "spvc-test"),
    ("AWS_SECRET_ACCESS_KEY", "spvc-test-secret"),
];

pub(crate) struct S3 {
    pub(crate) process: Process,
    pub(crate) endpoint: String,
    _folder: TempDir,
}

/// A self-signed certificate for 127.0.0.1, and its key, as the paths of files.
pub(crate) struct Certificate {
    pub(crate) chain: String,
    pub(crate) key: String,
    _folder: TempDir,
}

pub(crate) trait RedisExt {
    fn query<T: redis::FromRedisValue>(&self, command: &mut redis::Cmd) -> T;

    /// Waits until Redis holds `count` entries, and gives their names.
    async fn until_it_holds(&self, count: usize) -> Vec<String>;
}

impl RedisExt for Redis {
    fn query<T: redis::FromRedisValue>(&self, command: &mut redis::Cmd) -> T {
        let mut client = redis::Client::open(self.url()).unwrap();
        command.query(&mut client).unwrap()
    }

    async fn until_it_holds(&self, count: usize) -> Vec<String> {
        eventually("Redis holds the entries", async || {
            let names: Vec<String> = self.query(redis::cmd("KEYS").arg("*"));
            (names.len() == count).then_some(names)
        })
        .await
    }
}

impl S3 {
    /// Starts SeaweedFS with a bucket named `cache`, which only [`S3_KEYS`] can use.
    pub(crate) async fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let identities = serde_json::json!({ "identities": [{
            "name": "spvc",
            "credentials": [{ "accessKey": S3_KEYS[0].1, "secretKey": S3_KEYS[1].1 }],
            "actions": ["Admin", "Read", "Write", "List"],
        }] });
        fs::write(folder.path().join("s3.json"), identities.to_string()).unwrap();
        let mut command = Command::new(tool("seaweedfs/bin/weed"));
        command
            .env_clear()
            .env("HOME", folder.path())
            .env("TMPDIR", folder.path());
        command.args(
            "server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.peers=none \
             -master.telemetry=false -master.volumeSizeLimitMB=16 -volume.max=32 \
             -volume.minFreeSpace=0 -filer.localSocket=filer.sock -s3 -s3.config=s3.json \
             -s3.localSocket=s3.sock -s3.port.iceberg=0"
                .split(' '),
        );
        let [.., filer, s3] = ["master", "volume", "filer", "s3"].map(|part| {
            let port = free_port();
            command.arg(format!("-{part}.port={port}"));
            command.arg(format!("-{part}.port.grpc={}", free_port()));
            port
        });
        let mut process = Process::spawn_in(&mut command, folder.path());
        process.wait_until_listening((Ipv4Addr::LOCALHOST, s3).into());
        // SeaweedFS makes a bucket when its filer is asked for a folder under /buckets.
        let make_bucket = format!("http://127.0.0.1:{filer}/buckets/cache/");
        let made = send(http_client().build().unwrap().post(make_bucket)).await;
        assert_eq!(made.status, 201, "{made:?}");
        let endpoint = format!("http://127.0.0.1:{s3}");
        let bucket = AmazonS3Builder::new()
            .with_endpoint(&endpoint)
            .with_allow_http(true)
            .with_bucket_name("cache")
            .with_access_key_id(S3_KEYS[0].1)
            .with_secret_access_key(S3_KEYS[1].1);
        // A new SeaweedFS can take a quarter of a minute over one of its first writes.
        let bucket = bucket.build().unwrap();
        for name in ["first", "second", "third"] {
            bucket.put(&name.into(), name.into()).await.unwrap();
        }
        Self {
            process,
            endpoint,
            _folder: folder,
        }
    }
}

impl Certificate {
    pub(crate) fn new() -> Self {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
        let folder = TempDir::new().unwrap();
        let save = |name, pem| {
            let path = folder.path().join(name);
            fs::write(&path, pem).unwrap();
            path.display().to_string()
        };
        Self {
            chain: save("chain.pem", made.cert.pem()),
            key: save("key.pem", made.signing_key.serialize_pem()),
            _folder: folder,
        }
    }
}
