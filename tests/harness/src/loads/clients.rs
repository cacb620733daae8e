//! Clients of both protocols that can stop sending or never read.

use std::error::Error;

use bytes::Bytes;
use futures_util::{FutureExt, future::BoxFuture};
use prost::Message;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, copy, sink},
    net::TcpStream,
};

use super::{Ending, Release};

type Exchange = Result<Ending, Box<dyn Error + Send + Sync>>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Conduct {
    Ordinary,
    /// Sends all but the last byte.
    StallsUpload,
    /// Reads nothing until it is released.
    LeavesUnread,
}

#[derive(Clone)]
pub(super) enum Request {
    /// The method and the path, any further header lines, and the body.
    Rest(String, &'static str, Bytes),
    /// The method, and the messages with their prefixes.
    Grpc(&'static str, Bytes),
    /// A connection that sends these bytes and no more.
    Nothing(&'static [u8]),
}

impl Request {
    pub(super) fn grpc(method: &'static str, messages: impl IntoIterator<Item: Message>) -> Self {
        let mut body = Vec::new();
        for message in messages {
            body.push(0);
            body.extend((message.encoded_len() as u32).to_be_bytes());
            message.encode(&mut body).unwrap();
        }
        Self::Grpc(method, body.into())
    }

    pub(super) fn send(
        self,
        address: &str,
        conduct: Conduct,
        release: &Release,
    ) -> BoxFuture<'static, Ending> {
        let (address, release) = (address.to_owned(), release.clone());
        let client = async move {
            let held = release.clone().wait();
            let exchange = async {
                let stream = TcpStream::connect(&address).await.unwrap();
                let exchange = match self {
                    Self::Rest(line, headers, body) => {
                        let length = body.len();
                        let head = format!(
                            "{line} HTTP/1.1\r\nHost: {address}\r\nContent-Length: {length}\r\n{headers}\r\n"
                        );
                        rest(stream, head, sent(body, conduct), conduct, release).await
                    }
                    Self::Grpc(method, body) => {
                        let url = format!("http://{address}/spvc.v1.Compiler/{method}");
                        grpc(stream, url, sent(body, conduct), conduct, release).await
                    }
                    Self::Nothing(greeting) => idle(stream, greeting).await,
                };
                exchange.unwrap_or(Ending::Dropped)
            };
            tokio::select! {
                ending = exchange => ending,
                () = held, if conduct == Conduct::StallsUpload => Ending::Held,
            }
        };
        client.boxed()
    }
}

fn sent(body: Bytes, conduct: Conduct) -> Bytes {
    body.slice(..body.len() - usize::from(conduct == Conduct::StallsUpload))
}

async fn rest(
    mut stream: TcpStream,
    head: String,
    body: Bytes,
    conduct: Conduct,
    release: Release,
) -> Exchange {
    stream.write_all(head.as_bytes()).await?;
    stream.write_all(&body).await?;
    if conduct == Conduct::LeavesUnread {
        release.wait().await;
    }
    let mut lines = BufReader::new(stream).lines();
    let status_line = lines.next_line().await?.ok_or("closed")?;
    let mut length = 0;
    while let Some(header) = lines.next_line().await?.filter(|it| !it.is_empty()) {
        length = header
            .strip_prefix("content-length: ")
            .map_or(length, |it| it.parse().unwrap());
    }
    match copy(&mut lines.into_inner().take(length), &mut sink()).await? == length {
        true => Ok(Ending::Status(status_line[9..12].parse().unwrap())),
        false => Ok(Ending::Dropped),
    }
}

async fn grpc(
    stream: TcpStream,
    url: String,
    body: Bytes,
    conduct: Conduct,
    release: Release,
) -> Exchange {
    let (sender, connection) = h2::client::handshake(stream).await?;
    tokio::spawn(connection);
    let request = http::Request::post(url).header("content-type", "application/grpc");
    let (response, mut upload) = sender
        .ready()
        .await?
        .send_request(request.body(())?, false)?;
    upload.send_data(body, conduct != Conduct::StallsUpload)?;
    if conduct == Conduct::LeavesUnread {
        release.wait().await;
    }
    let (head, mut body) = response.await?.into_parts();
    if !head.headers.contains_key("grpc-status") {
        while let Some(data) = body.data().await {
            body.flow_control().release_capacity(data?.len())?;
        }
    }
    let headers = match head.headers.contains_key("grpc-status") {
        true => head.headers,
        false => body.trailers().await?.ok_or("no trailers")?,
    };
    Ok(Ending::Status(match headers["grpc-status"].as_bytes() {
        b"0" => 200,
        b"3" => 422,
        b"8" => 413,
        b"14" => 503,
        _ => 500,
    }))
}

async fn idle(mut stream: TcpStream, greeting: &[u8]) -> Exchange {
    stream.write_all(greeting).await?;
    while stream.read(&mut [0; 256]).await? > 0 {}
    Ok(Ending::Dropped)
}
