//! What a connection's peer has sent and read, and how much memory is waiting on it.

use std::{
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::Bytes;
use hyper::body::{Body, Frame, Incoming, SizeHint};

use crate::{
    activity::Activity,
    budget::{Lease, Share},
    failure::Failure,
    service::Reservation,
};

/// What an open stream of HTTP/2 takes, besides its headers.
const STREAM_BYTES: usize = 4 << 10;

pub(super) struct Peer {
    pub(super) activity: Arc<Activity>,
    pub(super) idle_timeout: Duration,
    pub(super) upload: Transfer,
    pub(super) download: Transfer,
    /// The bytes that have been read from the socket, and that no request has taken yet.
    unread: AtomicUsize,
    open_bodies: AtomicUsize,
}

/// One direction of a connection.
#[derive(Default)]
pub(super) struct Transfer {
    /// The bytes of the requests that are being read, or of the replies that are being sent.
    pub(super) held: AtomicUsize,
    /// The bytes that have passed the socket since the reaper last looked.
    pub(super) moved: AtomicUsize,
}

/// Counts bytes as waiting for the peer to send them, until it is dropped.
pub(super) struct Receiving<'a>(&'a Transfer, usize);

/// Holds the memory of a reply, and counts it as waiting for the peer to read it.
pub(super) struct Sending {
    peer: Arc<Peer>,
    bytes: usize,
    _reservation: Reservation,
}

/// A request's body, which tells its peer what has been taken from it.
pub(super) struct RequestBody {
    body: Incoming,
    peer: Arc<Peer>,
    _stream: Option<Lease>,
}

impl Peer {
    pub(super) fn new(activity: Activity, idle_timeout: Duration) -> Self {
        Self {
            activity: Arc::new(activity),
            idle_timeout,
            upload: Transfer::default(),
            download: Transfer::default(),
            unread: AtomicUsize::new(0),
            open_bodies: AtomicUsize::new(0),
        }
    }

    pub(super) fn note_read(&self, bytes: usize) {
        self.upload.moved.fetch_add(bytes, Relaxed);
        self.unread.fetch_add(bytes, Relaxed);
    }

    /// Includes the headers and the framing since the connection last had no request open.
    pub(super) fn unread(&self) -> usize {
        self.unread.load(Relaxed)
    }

    pub(super) fn receiving(&self, bytes: usize) -> Receiving<'_> {
        self.upload.held.fetch_add(bytes, Relaxed);
        Receiving(&self.upload, bytes)
    }

    pub(super) fn sending(
        self: &Arc<Self>,
        bytes: usize,
        memory: impl Into<Reservation>,
    ) -> Sending {
        self.download.held.fetch_add(bytes, Relaxed);
        Sending {
            peer: self.clone(),
            bytes,
            _reservation: memory.into(),
        }
    }

    /// A connection's own lease covers one open request. Each further one needs room in `connections`.
    pub(super) fn open_body(
        self: &Arc<Self>,
        body: Incoming,
        header_bytes: impl FnOnce() -> usize,
        connections: &'static Share,
    ) -> Result<RequestBody, Failure> {
        let lease = || connections.try_take(STREAM_BYTES + header_bytes());
        let _stream = match self.open_bodies.load(Relaxed) {
            0 => None,
            _ => Some(lease().ok_or_else(|| connections.refusal())?),
        };
        self.open_bodies.fetch_add(1, Relaxed);
        let peer = self.clone();
        Ok(RequestBody {
            body,
            peer,
            _stream,
        })
    }
}

/// The same bytes, which keep `held` until the last of them has been written to the socket.
pub(super) fn keeping(bytes: Bytes, held: impl Send + 'static) -> Bytes {
    struct Owner<T>(Bytes, T);
    impl<T> AsRef<[u8]> for Owner<T> {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    Bytes::from_owner(Owner(bytes, held))
}

impl Drop for Receiving<'_> {
    fn drop(&mut self) {
        self.0.held.fetch_sub(self.1, Relaxed);
    }
}

impl Drop for Sending {
    fn drop(&mut self) {
        self.peer.download.held.fetch_sub(self.bytes, Relaxed);
    }
}

impl Body for RequestBody {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, hyper::Error>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        if let Some(data) = frame.iter().flatten().find_map(Frame::data_ref) {
            (self.peer.unread).update(Relaxed, Relaxed, |it| it.saturating_sub(data.len()));
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for RequestBody {
    fn drop(&mut self) {
        if self.peer.open_bodies.fetch_sub(1, Relaxed) == 1 {
            self.peer.unread.store(0, Relaxed);
        }
    }
}
