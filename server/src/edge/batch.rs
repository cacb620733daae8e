//! One `CompileBatch` stream.

use std::sync::Arc;

use futures_util::{
    FutureExt, StreamExt,
    stream::{self, BoxStream},
};
use prost::Message;
use spvc_proto::v1::{CompileBatchRequest, Problem};
use tokio::task::JoinSet;
use tonic::{Status, Streaming};

use super::{
    State,
    grpc::{Deadline, required, undecodable},
};
use crate::{
    failure::{Failure, Kind},
    service::{Caller, Form, WireReply},
    workers::WhenFull,
};

/// While this many of a stream's jobs are under way, or this many bytes of them, no more are read.
/// That is what slows a fast client down: none of a batch's jobs is ever turned away.
const WINDOW_JOBS: usize = 64;
const WINDOW_BYTES: usize = 32 << 20;

type Item = Result<JobResult, Status>;

/// Encodes as a `CompileBatchResponse` does.
#[derive(Message)]
pub(super) struct JobResult {
    #[prost(string, tag = 1)]
    id: String,
    #[prost(message, optional, boxed, tag = 2)]
    response: Option<Box<WireReply>>,
    #[prost(message, optional, boxed, tag = 3)]
    problem: Option<Box<Problem>>,
}

pub(super) struct Batch {
    state: Arc<State>,
    caller: Caller,
    deadline: Deadline,
    /// `None` once no more jobs will be read.
    jobs: Option<Streaming<CompileBatchRequest>>,
    /// Why reading has stopped, unless the client ended the stream. It is sent after the last result.
    ending: Option<Status>,
    /// Each job is a task of its own, so that a client which stops reading cannot stall a job that
    /// others wait for. Each gives its result and its job's size.
    under_way: JoinSet<(JobResult, usize)>,
    bytes_under_way: usize,
}

impl Batch {
    pub(super) fn results(
        state: Arc<State>,
        jobs: Streaming<CompileBatchRequest>,
        caller: Caller,
        deadline: Deadline,
    ) -> BoxStream<'static, Item> {
        let batch = Self {
            state,
            caller,
            deadline,
            jobs: Some(jobs),
            ending: None,
            under_way: JoinSet::new(),
            bytes_under_way: 0,
        };
        stream::unfold(Box::new(batch), |mut batch| async {
            let item = batch.next().await?;
            batch.caller.activity.progress();
            Some((item, batch))
        })
        .boxed()
    }

    async fn next(&mut self) -> Option<Item> {
        while self.jobs.is_some() || !self.under_way.is_empty() {
            let workers = self.state.service.metrics.workers.get() as usize;
            let has_room = self.under_way.len() < WINDOW_JOBS.max(2 * workers)
                && self.bytes_under_way < WINDOW_BYTES;
            let reading = self.jobs.is_some();
            tokio::select! {
                biased;
                Some(finished) = self.under_way.join_next() => {
                    return Some(match finished {
                        Ok((result, size)) => {
                            self.bytes_under_way -= size;
                            Ok(result)
                        }
                        Err(panic) => Err(Failure::from(panic).into()),
                    });
                }
                () = self.state.closing.cancelled(), if reading => {
                    // If the client has sent its last job, the stream ends without an error.
                    let is_over = matches!(read(&mut self.jobs).now_or_never(), Some(None));
                    let closing = Kind::Unavailable.because("the server is shutting down");
                    self.stop_reading((!is_over).then(|| closing.into()));
                }
                job = read(&mut self.jobs), if reading && has_room => match job {
                    Some(Ok(job)) => {
                        if let Some(result) = self.start(job) {
                            return Some(Ok(result));
                        }
                    }
                    Some(Err(status)) => self.stop_reading(Some(undecodable(status))),
                    None => self.stop_reading(None),
                },
                failure = self.deadline.passed() => {
                    self.under_way = JoinSet::new();
                    self.stop_reading(Some(failure.into()));
                }
            }
        }
        self.ending.take().map(Err)
    }

    /// Gives the result at once if it takes no waiting, as with a hit.
    fn start(&mut self, job: CompileBatchRequest) -> Option<JobResult> {
        let (service, caller) = (self.state.service.clone(), self.caller.clone());
        let size = job.encoded_len();
        let mut compile = Box::pin(async move {
            let reply = async {
                let request = required(job.request)?;
                (service.compile(request, Form::Full, WhenFull::Wait, &caller)).await
            };
            let (response, problem) = match reply.await {
                Ok(reply) => (Some(Box::new(reply.into())), None),
                Err(failure) => (None, Some(Box::new(failure.into()))),
            };
            JobResult {
                id: job.id,
                response,
                problem,
            }
        });
        let result = compile.as_mut().now_or_never();
        if result.is_none() {
            self.bytes_under_way += size;
            self.under_way.spawn(async move { (compile.await, size) });
        }
        result
    }

    fn stop_reading(&mut self, ending: Option<Status>) {
        self.jobs = None;
        self.ending = ending;
    }
}

async fn read(
    jobs: &mut Option<Streaming<CompileBatchRequest>>,
) -> Option<Result<CompileBatchRequest, Status>> {
    jobs.as_mut()?.next().await
}
