//! A connection's socket, which keeps the connection's buffers within the budget.
//!
//! HTTP reads ahead of the requests: a slow header, or what HTTP/2's windows let a client send. To reserve
//! the most that could come would allow few connections, so the socket counts what has come, and reads no
//! more while the budget has no room for that.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::{Arc, atomic::Ordering::Relaxed},
    task::{Context, Poll, ready},
};

use futures_util::{FutureExt, future::BoxFuture};
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
};

use super::peer::Peer;
use crate::budget::{Lease, Share};

/// The resident bytes of an idle connection, as `tests/bench/run loads` finds them.
const HTTP1_BYTES: usize = 24 << 10;
const HTTP2_BYTES: usize = 32 << 10;
const TLS_BYTES: usize = 48 << 10;
/// A lease changes in steps of this, and an idle connection's bytes include the first.
const STEP_BYTES: usize = 8 << 10;
/// Up to this size, copying a module behind its headers takes less time than a gathering write.
const COPIED_BYTES: usize = 16 << 10;

/// The sizes of one connection's buffers.
#[derive(Clone, Copy)]
pub(super) struct Buffers {
    /// How much of HTTP/2's data a client may send ahead.
    pub(super) window: usize,
}

pub(super) struct Socket {
    stream: TcpStream,
    peer: Arc<Peer>,
    buffers: Buffers,
    connections: &'static Share,
    lease: Lease,
    /// The lease of the connection while it has nothing buffered.
    idle_bytes: usize,
    /// `None` until the first bytes have come.
    is_http2: Option<bool>,
    /// The part of the read buffer that stays allocated, once it has grown.
    retained: usize,
    /// Set when the lease has had to overdraw the budget. Nothing is read until this ends.
    room: Option<BoxFuture<'static, Lease>>,
}

impl Buffers {
    /// This is room for the longest URL that hyper takes, and its headers.
    pub(super) const HTTP1: usize = 80 << 10;

    /// The windows get smaller as more connections are open, so that a few cannot take the whole share.
    pub(super) fn new(connections: &Share, open: usize) -> Self {
        let window = (connections.capacity() / 6 / open.max(1)).clamp(256 << 10, 4 << 20);
        Self { window }
    }

    pub(super) fn stream_window(self) -> usize {
        self.window / 4
    }

    pub(super) fn frame(self) -> usize {
        (self.window / 16).max(16 << 10)
    }
}

impl Socket {
    /// The lease that a new connection needs.
    pub(super) fn first_bytes(has_tls: bool) -> usize {
        match has_tls {
            true => HTTP2_BYTES + TLS_BYTES,
            false => HTTP1_BYTES,
        }
    }

    pub(super) fn new(
        stream: TcpStream,
        peer: Arc<Peer>,
        buffers: Buffers,
        connections: &'static Share,
        lease: Lease,
    ) -> Self {
        let _ = stream.set_nodelay(true);
        Self {
            stream,
            peer,
            buffers,
            connections,
            idle_bytes: lease.bytes(),
            lease,
            is_http2: None,
            retained: 0,
            room: None,
        }
    }

    /// Fits the lease to what is buffered.
    fn account(&mut self) {
        let buffers = self.buffers;
        let most_retained = match self.is_http2 {
            Some(true) => 2 * buffers.frame(),
            _ => Buffers::HTTP1,
        };
        let unread = (self.peer.unread()).min(buffers.window + most_retained);
        self.retained = self.retained.max(unread.min(most_retained));
        let bytes = self.idle_bytes + unread.max(self.retained) / STEP_BYTES * STEP_BYTES;
        if bytes != self.lease.bytes() && !self.lease.try_resize(bytes) {
            self.lease.resize(bytes);
            self.room
                .get_or_insert_with(|| self.connections.take(STEP_BYTES).boxed());
        }
    }

    fn note_written(&self, written: Poll<io::Result<usize>>) -> Poll<io::Result<usize>> {
        written.map_ok(|bytes| {
            self.peer.download.moved.fetch_add(bytes, Relaxed);
            bytes
        })
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.account();
        // This is held over the read, so that the next connection that waits sees what this one took.
        let _room = match &mut self.room {
            Some(room) => Some(ready!(room.poll_unpin(context))),
            None => None,
        };
        self.room = None;
        let start = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(context, buffer))?;
        let read = &buffer.filled()[start..];
        if *self
            .is_http2
            .get_or_insert_with(|| read.starts_with(b"PRI"))
        {
            self.idle_bytes = self.idle_bytes.max(HTTP2_BYTES);
        }
        self.peer.note_read(read.len());
        self.account();
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write(context, bytes);
        self.note_written(written)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let length = parts.iter().map(|part| part.len()).sum();
        if length <= COPIED_BYTES {
            let mut whole = Vec::with_capacity(length);
            parts.iter().for_each(|part| whole.extend_from_slice(part));
            return self.poll_write(context, &whole);
        }
        let written = Pin::new(&mut self.stream).poll_write_vectored(context, parts);
        self.note_written(written)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
