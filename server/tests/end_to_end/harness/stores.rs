//! Real stores for the shared cache, on loopback, and a certificate for them and for the server.

use std::{
    fs,
    net::{TcpListener, TcpStream},
    path::Path,
    process::Command,
    sync::atomic::{AtomicU16, Ordering::Relaxed},
};

use object_store::{ObjectStoreExt, aws::AmazonS3Builder};
use tempfile::TempDir;

use super::{Process, eventually, http_client, send};

/// Always given to a server that uses S3, which would otherwise look for a cloud machine's role.
pub(crate) const S3_KEYS: [(&str, &str); 2] = [
    ("AWS_ACCESS_KEY_ID", "spvc-test"),
    ("AWS_SECRET_ACCESS_KEY", "spvc-test-secret"),
];

pub(crate) struct Redis {
    pub(crate) process: Process,
    pub(crate) port: u16,
    _folder: TempDir,
}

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

impl Redis {
    pub(crate) async fn start() -> Self {
        Self::start_on(free_port(), "--port", &[]).await
    }

    pub(crate) async fn start_on(port: u16, port_flag: &str, arguments: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let mut command = Command::new("redis-server");
        command.args([
            "--bind",
            "127.0.0.1",
            "--save",
            "",
            port_flag,
            &port.to_string(),
        ]);
        let mut process = Process::start(command.args(arguments), folder.path());
        until_listening(&mut process, folder.path(), port).await;
        Self {
            process,
            port,
            _folder: folder,
        }
    }

    pub(crate) fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub(crate) fn query<T: redis::FromRedisValue>(&self, command: &mut redis::Cmd) -> T {
        let mut client = redis::Client::open(self.url()).unwrap();
        command.query(&mut client).unwrap()
    }

    /// The names of all entries, once there are this many.
    pub(crate) async fn until_it_holds(&self, count: usize) -> Vec<String> {
        eventually("Redis holds the entries", async || {
            let names: Vec<String> = self.query(redis::cmd("KEYS").arg("*"));
            (names.len() == count).then_some(names)
        })
        .await
    }
}

impl S3 {
    /// With an empty bucket named `cache`, which only [`S3_KEYS`] can use.
    pub(crate) async fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let identities = serde_json::json!({ "identities": [{
            "name": "spvc",
            "credentials": [{ "accessKey": S3_KEYS[0].1, "secretKey": S3_KEYS[1].1 }],
            "actions": ["Admin", "Read", "Write", "List"],
        }] });
        fs::write(folder.path().join("s3.json"), identities.to_string()).unwrap();
        let weed = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../target/tools/seaweedfs/bin/weed"
        );
        let mut command = Command::new(weed);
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
        let mut process = Process::start(&mut command, folder.path());
        until_listening(&mut process, folder.path(), s3).await;
        // A bucket is a folder of the filer's.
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

/// From below the range that the system hands out, so that nothing takes it while its store is down.
pub(crate) fn free_port() -> u16 {
    static TAKEN: AtomicU16 = AtomicU16::new(0);
    let first = 20_000 + (std::process::id() % 100) as u16 * 100;
    let mut ports = std::iter::repeat_with(|| first + TAKEN.fetch_add(1, Relaxed));
    let is_free = |port: &u16| TcpListener::bind(("127.0.0.1", *port)).is_ok();
    ports.find(is_free).unwrap()
}

async fn until_listening(process: &mut Process, folder: &Path, port: u16) {
    eventually("the store listens", async || {
        process.assert_running(folder);
        TcpStream::connect(("127.0.0.1", port)).ok()
    })
    .await;
}
