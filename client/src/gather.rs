//! Gathers small writes into one.
//!
//! HTTP/2 would send a new connection's first call in five pieces, each of which costs a system
//! call here and wakes the server there.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll, ready},
};

use tokio::io::{AsyncRead, AsyncWrite, BufWriter, ReadBuf};

const BUFFER_BYTES: usize = 32 << 10;
/// The turns of the runtime that a call takes to get from one of its pieces to the next.
const QUIET_TURNS: u8 = 2;
/// After this many, what there is goes out, even if more keeps coming.
const MOST_TURNS: u8 = 12;

pub(crate) struct Gather<S> {
    stream: BufWriter<S>,
    /// How often a flush has been put off: since the last write, and in all.
    quiet_turns: u8,
    turns: u8,
}

impl<S: AsyncWrite> Gather<S> {
    pub(crate) fn new(stream: S) -> Self {
        Self {
            stream: BufWriter::with_capacity(BUFFER_BYTES, stream),
            quiet_turns: 0,
            turns: 0,
        }
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Gather<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.quiet_turns = 0;
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    /// First gives the other tasks a turn, in case they have more to write.
    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        if !self.stream.buffer().is_empty()
            && self.quiet_turns < QUIET_TURNS
            && self.turns < MOST_TURNS
        {
            self.quiet_turns += 1;
            self.turns += 1;
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        ready!(Pin::new(&mut self.stream).poll_flush(context))?;
        self.turns = 0;
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> AsyncRead for Gather<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}
