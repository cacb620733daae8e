//! The jobs of a batch that go to one replica, and the stream that carries them.
//!
//! Only a window of them is sent ahead, so that the rest can still go to a replica that comes later.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use futures_util::{
    FutureExt, StreamExt,
    future::BoxFuture,
    stream::{self, BoxStream},
};
use prost::Message;
use tokio::{sync::mpsc, time::timeout};

use super::Job;
use crate::{
    exchange::Upload,
    failover::Failure,
    proto::{compile_batch_response::Result as JobResult, *},
    replica::Replica,
};

/// How many jobs are sent ahead until the server has said how many it works on at once.
const LEAST_WINDOW: usize = 64;
/// Hits are answered faster than they travel, so each widens the window, by up to this much in all.
const HITS_AHEAD: usize = 1024;

type Answered = (Box<Job>, JobResult);
type Answers = BoxStream<'static, Result<CompileBatchResponse, Failure>>;

pub(super) struct Share {
    pub(super) replica: Arc<Replica>,
    pub(super) unsent: VecDeque<Box<Job>>,
    /// By position.
    pub(super) unanswered: BTreeMap<usize, Box<Job>>,
    /// `None` once the last job has been sent.
    outbox: Option<mpsc::UnboundedSender<CompileBatchRequest>>,
    state: State,
    window: usize,
    hits_ahead: usize,
}

enum State {
    /// Gives the answers, and the server's window.
    Opening(BoxFuture<'static, Result<(Answers, usize), Failure>>),
    Open(Answers),
}

impl Share {
    /// `longest_wait` is for each next answer.
    pub(super) fn new(
        replica: Arc<Replica>,
        jobs: VecDeque<Box<Job>>,
        longest_wait: Duration,
    ) -> Self {
        let largest = jobs.iter().map(|job| job.request.encoded_len()).max();
        let (outbox, sent) = mpsc::unbounded_channel();
        let open = open(replica.clone(), sent, largest.unwrap_or(0), longest_wait);
        Self {
            replica,
            window: LEAST_WINDOW,
            unsent: jobs,
            unanswered: BTreeMap::new(),
            outbox: Some(outbox),
            state: State::Opening(open.boxed()),
            hits_ahead: 0,
        }
    }

    pub(super) fn has_opened(&self) -> bool {
        matches!(self.state, State::Open(_))
    }

    pub(super) fn takes_more(&self) -> bool {
        self.outbox.is_some()
    }

    /// The next job that has an answer. `None` when all have, and an error if the stream has broken.
    pub(super) fn poll_next(
        &mut self,
        context: &mut Context,
    ) -> Poll<Result<Option<Answered>, Failure>> {
        loop {
            self.fill_window();
            if self.unanswered.is_empty() {
                return Poll::Ready(Ok(None));
            }
            match &mut self.state {
                State::Opening(opening) => {
                    let (answers, window) = ready!(opening.poll_unpin(context))?;
                    (self.state, self.window) = (State::Open(answers), self.window.max(window));
                }
                State::Open(answers) => {
                    let answer = ready!(answers.poll_next_unpin(context)).transpose()?;
                    let answered = answer.and_then(|answer| self.take_job(answer));
                    let unanswered = || Failure::unreachable("jobs were left unanswered".into());
                    return Poll::Ready(answered.map(Some).ok_or_else(unanswered));
                }
            }
        }
    }

    fn fill_window(&mut self) {
        while self.unanswered.len() < self.window.saturating_add(self.hits_ahead)
            && let Some(outbox) = &self.outbox
            && let Some(job) = self.unsent.pop_front()
        {
            // If the stream has broken, its answers say so.
            let _ = outbox.send(CompileBatchRequest {
                id: job.position.to_string(),
                request: Some(Upload::default().apply(&job.request)),
            });
            self.unanswered.insert(job.position, job);
        }
        self.outbox.take_if(|_| self.unsent.is_empty());
    }

    fn take_job(&mut self, answer: CompileBatchResponse) -> Option<Answered> {
        let result = answer.result?;
        self.hits_ahead = match &result {
            JobResult::Response(it) if it.cache == "hit; memory" => {
                HITS_AHEAD.min(self.hits_ahead + 1)
            }
            _ => self.hits_ahead.saturating_sub(1),
        };
        Some((self.unanswered.remove(&answer.id.parse().ok()?)?, result))
    }
}

async fn open(
    replica: Arc<Replica>,
    mut jobs: mpsc::UnboundedReceiver<CompileBatchRequest>,
    largest_job: usize,
    longest_wait: Duration,
) -> Result<(Answers, usize), Failure> {
    let timed_out = |_| Failure::unreachable("timed out".into());
    let mut stub = replica.stub(largest_job).await?;
    let call = stub.compile_batch(stream::poll_fn(move |context| jobs.poll_recv(context)));
    let response = timeout(longest_wait, call).await.map_err(timed_out)??;
    let window = response.metadata().get("spvc-batch-window");
    let window = window.and_then(|value| value.to_str().ok()?.parse().ok());
    let next = move |mut answers: tonic::Streaming<_>| async move {
        let answer = timeout(longest_wait, answers.message()).await;
        Ok(answer.map_err(timed_out)??.map(|it| (it, answers)))
    };
    let answers = stream::try_unfold(response.into_inner(), next);
    Ok((answers.boxed(), window.unwrap_or(0)))
}
