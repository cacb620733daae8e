//! Each load's requests.

use std::{io::Write, iter};

use bytes::Bytes;
use flate2::{Compression, write::GzEncoder};
use futures_util::{FutureExt, StreamExt, future::BoxFuture};
use spvc_client::{Client, blocking, proto::*};

use super::{
    Ending, Load, Release,
    clients::{
        Conduct::{self, *},
        Request,
    },
};
use crate::{Server, client_of, kernels};

const MIB: usize = 1 << 20;
const JSON: &str = "Content-Type: application/json\r\n";
const GZIP: &str = "Content-Encoding: gzip\r\n";

pub const ALL_LOADS: [Load; 14] = [
    STALLED_UPLOADS,
    STALLED_GRPC_UPLOADS,
    STALLED_GZIP_UPLOADS,
    WHOLE_GZIP_UPLOADS,
    UNREAD_MODULE,
    UNREAD_JSON,
    UNREAD_GRPC_REPLIES,
    UNREAD_BATCHES,
    HUGE_DISASSEMBLY,
    LARGE_DISASSEMBLIES,
    LARGE_BATCHES,
    MANY_INCLUDES,
    IDLE_CONNECTIONS,
    IDLE_HTTP2_CONNECTIONS,
];

pub const STALLED_UPLOADS: Load = Load {
    name: "100 uploads of 15 MiB that stall before their last byte",
    stalls: true,
    statuses: &[503],
    clients: |server, release| {
        copies(
            100,
            post("", padded(0, 15 * MIB)),
            StallsUpload,
            server,
            release,
        )
    },
};

pub const STALLED_GRPC_UPLOADS: Load = Load {
    name: "The same over gRPC",
    clients: |server, release| {
        let request = Request::grpc("Compile", [kernels::request(padded(0, 15 * MIB))]);
        copies(100, request, StallsUpload, server, release)
    },
    ..STALLED_UPLOADS
};

pub const STALLED_GZIP_UPLOADS: Load = Load {
    name: "30 gzip uploads that unpack to 63 MiB each, and stall",
    clients: |server, release| copies(30, post(GZIP, gzip_bomb()), StallsUpload, server, release),
    ..STALLED_UPLOADS
};

pub const WHOLE_GZIP_UPLOADS: Load = Load {
    name: "The same, sent whole",
    stalls: false,
    statuses: &[413, 503],
    clients: |server, release| copies(30, post(GZIP, gzip_bomb()), Ordinary, server, release),
};

pub const UNREAD_MODULE: Load = Load {
    name: "400 clients that ask for a module of 8 MB and do not read it",
    stalls: true,
    statuses: &[200, 503],
    clients: |server, release| {
        let line = format!("GET /v1/modules/{}", compile_large_module(server).1);
        copies(
            400,
            Request::Rest(line, "", Bytes::new()),
            LeavesUnread,
            server,
            release,
        )
    },
};

pub const UNREAD_JSON: Load = Load {
    name: "The same in JSON",
    clients: |server, release| {
        let request = post(
            JSON,
            serde_json::to_vec(&compile_large_module(server).0).unwrap(),
        );
        copies(400, request, LeavesUnread, server, release)
    },
    ..UNREAD_MODULE
};

pub const UNREAD_GRPC_REPLIES: Load = Load {
    name: "The same over gRPC",
    clients: |server, release| {
        let request = Request::grpc("Compile", [compile_large_module(server).0]);
        copies(400, request, LeavesUnread, server, release)
    },
    ..UNREAD_MODULE
};

pub const UNREAD_BATCHES: Load = Load {
    name: "40 batches that ask for it 50 times each and do not read",
    clients: |server, release| {
        let job = CompileBatchRequest {
            id: "large".into(),
            request: Some(compile_large_module(server).0),
        };
        let request = Request::grpc("CompileBatch", iter::repeat_n(job, 50));
        copies(40, request, LeavesUnread, server, release)
    },
    ..UNREAD_MODULE
};

pub const HUGE_DISASSEMBLY: Load = Load {
    name: "The disassembly of a shader that uses a 1,000-letter name 40,000 times",
    stalls: false,
    statuses: &[413],
    clients: |server, release| copies(1, disassembly(40_000), Ordinary, server, release),
};

pub const LARGE_DISASSEMBLIES: Load = Load {
    name: "50 of one that uses it 10,000 times",
    stalls: false,
    statuses: &[200, 503],
    clients: |server, release| copies(50, disassembly(10_000), Ordinary, server, release),
};

pub const LARGE_BATCHES: Load = Load {
    name: "16 batches, each of 100 sources of 1 MiB",
    stalls: false,
    statuses: &[200],
    clients: |server, _| {
        let requests: Vec<_> = (0..100)
            .map(|seed| kernels::request(padded(seed, MIB)))
            .collect();
        let batch = |_| {
            let (client, mut requests) =
                (Client::new(client_of([server])).unwrap(), requests.clone());
            fastrand::shuffle(&mut requests);
            let run = async move {
                let mut results = client.compile_batch(requests);
                while let Some((_, result)) = results.next().await {
                    result.unwrap();
                }
                Ending::Status(200)
            };
            run.boxed()
        };
        (0..16).map(batch).collect()
    },
};

pub const MANY_INCLUDES: Load = Load {
    name: "60 requests, each with 50,000 includes",
    stalls: false,
    statuses: &[200, 503],
    clients: |server, release| {
        let include = |index| Include {
            name: format!("{index}.h"),
            content: format!("// {index}\n").into(),
            ..Include::default()
        };
        let request = CompileRequest {
            includes: (0..50_000).map(include).collect(),
            ..glsl("#include \"7.h\"\nvoid main() {}\n")
        };
        copies(
            60,
            Request::grpc("Compile", [request]),
            Ordinary,
            server,
            release,
        )
    },
};

pub const IDLE_CONNECTIONS: Load = Load {
    name: "9,000 connections that begin a request and send no more",
    stalls: false,
    statuses: &[],
    clients: |server, release| {
        copies(
            9000,
            Request::Nothing(b"GET / HTTP/1.1\r\n"),
            StallsUpload,
            server,
            release,
        )
    },
};

pub const IDLE_HTTP2_CONNECTIONS: Load = Load {
    name: "9,000 idle connections of HTTP/2",
    clients: |server, release| {
        let preface_and_settings = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";
        copies(
            9000,
            Request::Nothing(preface_and_settings),
            StallsUpload,
            server,
            release,
        )
    },
    ..IDLE_CONNECTIONS
};

fn copies(
    count: usize,
    request: Request,
    conduct: Conduct,
    server: &Server,
    release: &Release,
) -> Vec<BoxFuture<'static, Ending>> {
    let send = |request: Request| request.send(server.address(), conduct, release);
    iter::repeat_n(request, count).map(send).collect()
}

fn post(headers: &'static str, body: impl Into<Bytes>) -> Request {
    Request::Rest("POST /v1/compile".into(), headers, body.into())
}

/// A kernel, and a comment that brings it to this size.
fn padded(seed: u32, bytes: usize) -> String {
    let kernel = kernels::hash(seed, 1) + "// ";
    let padding = ".".repeat(bytes - kernel.len());
    kernel + &padding
}

fn gzip_bomb() -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(padded(0, 63 * MIB).as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn glsl(text: &str) -> CompileRequest {
    CompileRequest {
        source: format!("#version 450\n{text}").into(),
        language: "glsl".into(),
        stage: "compute".into(),
        ..CompileRequest::default()
    }
}

/// Gives a small request for a large module, and the module's key.
fn compile_large_module(server: &Server) -> (CompileRequest, String) {
    // Debug info holds the text of a header, which can then be sent as its hash.
    let header = Bytes::from(format!("// {}\n", ".".repeat(76)).repeat(100_000));
    let mut request = CompileRequest {
        includes: vec![Include {
            name: "long.h".into(),
            blake3: blake3::hash(&header).to_string(),
            content: header,
            ..Include::default()
        }],
        debug_info: true,
        ..glsl("#include \"long.h\"\nvoid main() {}\n")
    };
    let client = blocking::Client::new(client_of([server])).unwrap();
    let reply = client.compile(request.clone()).unwrap();
    assert!(reply.module.len() > 8_000_000);
    request.includes[0].content.clear();
    (request, reply.key)
}

fn disassembly(uses: usize) -> Request {
    let (name, statements) = ("n".repeat(1000), "N += 1;\n".repeat(uses));
    let text = format!("#define N {name}\nshared uint N;\nvoid main() {{\n{statements}}}\n");
    let request = CompileRequest {
        disassemble: true,
        ..glsl(&text)
    };
    post(JSON, serde_json::to_vec(&request).unwrap())
}
