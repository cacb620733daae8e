//! One `CompileBatch` stream.
//!
//! A task reads the jobs, and each job that misses is a task of its own. So a client that stops reading
//! cannot stall a job that others wait for, or keep a place in one of the budget's queues.

use std::{pin::pin, sync::Arc};

use futures_util::{FutureExt, Stream, stream};
use prost::Message;
use spvc_proto::v1::Problem;
use tokio::{sync::mpsc, task::JoinSet};
use tonic::Status;

use super::{
    Deadline,
    framing::{Framed, Inbox, Outbox},
    messages::BatchJob,
};
use crate::{
    edge::{Call, State},
    failure::{Failure, Kind},
    service::{Admission, Form, REPLY_BYTES, Reply},
    wire::Rope,
};

/// While this many of a stream's jobs are under way, no more are read. That and the budget are what slow
/// a fast client down: none of a batch's jobs is ever turned away.
const WINDOW_JOBS: usize = 64;
/// How many results may wait for the client, and are written together.
const WAITING_RESULTS: usize = 256;

/// The numbers of `CompileBatchResponse`'s fields.
const ID: u32 = 1;
const RESPONSE: u32 = 2;
const PROBLEM: u32 = 3;

struct Batch {
    state: Arc<State>,
    call: Call,
    outbox: Outbox,
    results: mpsc::Sender<Framed>,
}

/// How many of a stream's jobs the server works on at once.
pub(super) fn window(state: &State) -> usize {
    WINDOW_JOBS.max(2 * state.service.metrics.workers.get() as usize)
}

/// The results, in groups as they are ready. Dropping the stream abandons the jobs.
pub(super) fn results(
    state: Arc<State>,
    call: Call,
    (inbox, outbox): (Inbox, Outbox),
    deadline: Deadline,
) -> impl Stream<Item = Result<Vec<Framed>, Status>> {
    let (results, ready) = mpsc::channel(WAITING_RESULTS);
    let batch = Arc::new(Batch {
        state,
        call,
        outbox,
        results,
    });
    let mut task = JoinSet::new();
    task.spawn(async move {
        tokio::select! {
            ending = batch.run(inbox) => ending,
            failure = deadline.passed() => Err(failure),
        }
    });
    stream::unfold((ready, task), async |(mut ready, mut task)| {
        let mut group = Vec::new();
        let item = match ready.recv_many(&mut group, WAITING_RESULTS).await {
            0 => Err(task
                .join_next()
                .await?
                .unwrap_or_else(|it| Err(it.into()))
                .err()?
                .into()),
            _ => Ok(group),
        };
        Some((item, (ready, task)))
    })
}

impl Batch {
    /// Answers every job that it has read, whatever stops it from reading more.
    async fn run(self: &Arc<Self>, inbox: Inbox) -> Result<(), Failure> {
        let mut under_way = JoinSet::new();
        let ending = self.read_jobs(inbox, &mut under_way).await;
        while let Some(finished) = under_way.join_next().await {
            finished??;
        }
        ending
    }

    /// A job is read only when the one before it has hit or has found room.
    async fn read_jobs(
        self: &Arc<Self>,
        mut inbox: Inbox,
        under_way: &mut JoinSet<Result<(), Failure>>,
    ) -> Result<(), Failure> {
        let (service, call, window) = (&self.state.service, &self.call, window(&self.state));
        let mut closing = pin!(self.state.closing.cancelled());
        loop {
            while let Some(finished) = match under_way.len() < window {
                true => under_way.try_join_next(),
                false => under_way.join_next().await,
            } {
                finished??;
            }
            let mut next = pin!(inbox.next(service, call));
            let received = tokio::select! {
                biased;
                // If the client has sent its last job, the stream ends without an error.
                () = &mut closing => match next.now_or_never() {
                    Some(Ok(None)) => None,
                    _ => return Err(Kind::Unavailable.because("the server is shutting down")),
                },
                received = &mut next => received?,
            };
            let Some(received) = received else {
                return Ok(());
            };
            let (BatchJob { id, request }, lease) = received.unpack(service, call).await?;
            let admit = async {
                service
                    .admit(request?, lease, Form::Full, &call.caller)
                    .await
            };
            match admit.await {
                Ok(Admission::Accepted(request)) => {
                    let batch = self.clone();
                    under_way.spawn(async move {
                        let Self { state, call, .. } = &*batch;
                        let result = state.service.finish(&request, &call.caller).await;
                        batch.answer(id, result).await
                    });
                }
                Ok(Admission::Hit(reply)) => self.answer(id, Ok(reply)).await?,
                Err(failure) => self.answer(id, Err(failure)).await?,
            }
        }
    }

    async fn answer(&self, id: String, result: Result<Reply, Failure>) -> Result<(), Failure> {
        let (service, caller) = (&self.state.service, &self.call.caller);
        let replies = &service.budget.replies;
        let (tag, content, memory) = match result {
            Ok(mut reply) => {
                let memory = reply.reserve(replies, id.len(), caller).await?;
                (RESPONSE, reply.encode(), memory)
            }
            Err(failure) => {
                let problem = Problem::from(failure).encode_to_vec();
                let bytes = REPLY_BYTES + id.len() + problem.len();
                let memory = caller.admit(replies, bytes).await?.into();
                (PROBLEM, bytes::Bytes::from(problem).into(), memory)
            }
        };
        let mut message = Rope::for_bytes(content.len());
        message.put_field(ID, id.into());
        message.start_field(tag, content.len());
        message.append(content);
        let framed = (self.outbox.frame(message, memory, service, &self.call)).await?;
        // If the client has gone, this task is about to be dropped.
        let _ = self.results.send(framed).await;
        caller.activity.progress();
        Ok(())
    }
}
