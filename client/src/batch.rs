//! Many compiles at once: one stream to each server, and single calls for what a stream drops.

use std::{collections::BTreeMap, future::ready, sync::Arc, time::Duration};

use futures_util::{
    FutureExt, Stream, StreamExt,
    stream::{self, BoxStream},
};
use prost::Message;
use tokio::time::{Instant, sleep_until, timeout};
use tonic::Streaming;

use crate::{
    Client, Includes, Result,
    exchange::{Upload, add_hashes},
    failover::Failure,
    proto::{compile_batch_response::Result as JobResult, *},
    replica::Replica,
};

const SINGLE_CALLS_AT_ONCE: usize = 32;

impl Client {
    /// Compiles many modules. Each request has exactly one result, which comes when it is ready
    /// with the request's position. Dropping the stream abandons the rest.
    ///
    /// The timeout applies to the wait for each next result, not to the whole batch.
    pub fn compile_batch(
        &self,
        requests: impl IntoIterator<Item = CompileRequest>,
    ) -> impl Stream<Item = (usize, Result<CompileResponse>)> + Send + Unpin {
        self.batch(requests.into_iter().map(|request| (request, None)))
    }

    /// As [`Self::compile_batch`], for sources whose includes are files.
    pub fn compile_batch_with(
        &self,
        requests: impl IntoIterator<Item = (CompileRequest, Includes)>,
    ) -> impl Stream<Item = (usize, Result<CompileResponse>)> + Send + Unpin {
        self.batch(requests.into_iter().map(|(mut request, includes)| {
            includes.attach(&mut request);
            (request, Some(includes))
        }))
    }

    fn batch(
        &self,
        jobs: impl Iterator<Item = (CompileRequest, Option<Includes>)>,
    ) -> BoxStream<'_, (usize, Result<CompileResponse>)> {
        let (mut shares, mut finders) = (BTreeMap::new(), Vec::new());
        for (position, (mut request, includes)) in jobs.enumerate() {
            add_hashes(&mut request);
            finders.push(includes);
            let replica = self.rank(&request)[0];
            let share = shares.entry(&replica.name).or_insert_with(|| Share {
                client: self,
                replica,
                unanswered: BTreeMap::new(),
                state: State::Unsent,
            });
            share
                .unanswered
                .insert(position, self.pinned(request).into());
        }
        stream::select_all(shares.into_values().map(Share::outcomes))
            .map(move |(position, outcome)| match outcome {
                Outcome::Done(result) => ready((position, result)).left_future(),
                Outcome::Dropped { request, resend_at } => {
                    let (request, includes) =
                        (Arc::unwrap_or_clone(request), finders[position].take());
                    // Boxed, so that the usual result is not copied about with room for all this.
                    Box::pin(async move {
                        sleep_until(resend_at).await;
                        (
                            position,
                            self.compile_finding(request, includes.as_ref()).await,
                        )
                    })
                    .right_future()
                }
            })
            .buffer_unordered(SINGLE_CALLS_AT_ONCE)
            .boxed()
    }
}

/// The jobs that go to one server.
struct Share<'a> {
    client: &'a Client,
    replica: &'a Replica,
    unanswered: BTreeMap<usize, Arc<CompileRequest>>,
    state: State,
}

enum State {
    Unsent,
    Open(Box<Streaming<CompileBatchResponse>>),
    Broken,
}

#[allow(
    clippy::large_enum_variant,
    reason = "each is moved once, and none is stored"
)]
enum Outcome {
    Done(Result<CompileResponse>),
    /// The stream broke, or the server declined or wants includes. A single call has failover and
    /// retries, and if one job broke the stream, only that job fails.
    Dropped {
        request: Arc<CompileRequest>,
        resend_at: Instant,
    },
}

impl<'a> Share<'a> {
    fn outcomes(self) -> BoxStream<'a, (usize, Outcome)> {
        let next = |mut share: Self| async move { Some((share.next().await?, share)) };
        stream::unfold(self, next).boxed()
    }

    async fn next(&mut self) -> Option<(usize, Outcome)> {
        if self.unanswered.is_empty() {
            return None;
        }
        if let Ok(Some(answer)) = timeout(self.client.config.timeout, self.receive()).await {
            return Some(answer);
        }
        self.state = State::Broken;
        let (position, request) = self.unanswered.pop_first()?;
        let resend_at = Instant::now();
        Some((position, Outcome::Dropped { request, resend_at }))
    }

    async fn receive(&mut self) -> Option<(usize, Outcome)> {
        if let State::Unsent = self.state {
            self.state = State::Open(Box::pin(self.send()).await?.into());
        }
        let State::Open(results) = &mut self.state else {
            return None;
        };
        let CompileBatchResponse { id, result } = results.message().await.ok()??;
        let (position, result) = (id.parse().ok()?, result?);
        let request = self.unanswered.remove(&position)?;
        let outcome = match result {
            JobResult::Response(response) => Outcome::Done(Ok(response)),
            JobResult::Problem(problem) => {
                let wait = Duration::from_secs(problem.retry_after_seconds.unwrap_or(0).into());
                let wants_includes = !problem.missing_includes.is_empty();
                match problem.into() {
                    Failure::Final(error) if !wants_includes => Outcome::Done(Err(error)),
                    _ => Outcome::Dropped {
                        request,
                        resend_at: Instant::now() + wait.min(self.client.config.timeout),
                    },
                }
            }
        };
        Some((position, outcome))
    }

    async fn send(&mut self) -> Option<Streaming<CompileBatchResponse>> {
        let largest = self.unanswered.values().map(|it| it.encoded_len()).max()?;
        let mut stub = self.replica.stub(largest).await.ok()?;
        let jobs =
            stream::iter(self.unanswered.clone()).map(|(position, request)| CompileBatchRequest {
                id: position.to_string(),
                request: Some(Upload::default().apply(&request)),
            });
        Some(stub.compile_batch(jobs).await.ok()?.into_inner())
    }
}
