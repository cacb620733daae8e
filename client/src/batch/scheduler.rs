//! Shares a batch's jobs out among the replicas, and again whenever one comes or goes.

use std::{
    collections::VecDeque,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use futures_util::{FutureExt, Stream, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use tokio::time::{Instant, Interval, MissedTickBehavior, interval, sleep_until};

use super::{Job, Outcome, share::Share};
use crate::{
    Client, failover::Failure, proto::compile_batch_response::Result as JobResult,
    replica::Replica, route::Route,
};

const SINGLE_CALLS_PER_REPLICA: usize = 32;
/// How often the scheduler looks for a change of replicas.
const LOOK_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Scheduler<'a> {
    client: &'a Client,
    /// Those that had not failed lately when the jobs were last shared out.
    replicas: Vec<Arc<Replica>>,
    shares: VecDeque<Share>,
    /// Jobs that no stream has been given, because no replica seems to be up.
    unplaced: VecDeque<Box<Job>>,
    /// Jobs whose stream broke, or for which the server declined or wants includes, each with the time to
    /// send it again. A single call has failover and retries, and if one job broke the stream, only that
    /// job fails.
    dropped: VecDeque<(Box<Job>, Instant)>,
    single_calls: FuturesUnordered<BoxFuture<'a, Outcome>>,
    looks: Interval,
}

impl<'a> Scheduler<'a> {
    pub(super) async fn start(client: &'a Client, jobs: VecDeque<Box<Job>>) -> Self {
        client.deployment.replicas().await;
        let mut looks = interval(LOOK_INTERVAL);
        looks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut scheduler = Self {
            client,
            replicas: Vec::new(),
            shares: VecDeque::new(),
            unplaced: jobs,
            dropped: VecDeque::new(),
            single_calls: FuturesUnordered::new(),
            looks,
        };
        scheduler.share_out();
        scheduler
    }

    fn usable_replicas(&self) -> Vec<Arc<Replica>> {
        let mut replicas = self.client.deployment.known_replicas();
        replicas.retain(|replica| !replica.is_shunned());
        replicas
    }

    fn follow_replicas(&mut self) {
        self.client.deployment.keep_fresh();
        let (now, before) = (self.usable_replicas(), &self.replicas);
        if !now
            .iter()
            .map(Arc::as_ptr)
            .eq(before.iter().map(Arc::as_ptr))
        {
            self.share_out();
        }
    }

    /// Gives each job that has not been sent to the replica that it ranks first.
    fn share_out(&mut self) {
        self.replicas = self.usable_replicas();
        for share in &mut self.shares {
            self.unplaced.append(&mut share.unsent);
        }
        if self.replicas.is_empty() {
            return;
        }
        self.unplaced
            .make_contiguous()
            .sort_by_key(|job| job.position);
        let mut ranked = self.replicas.clone();
        let mut groups: Vec<_> = ranked
            .iter()
            .map(|it| (it.clone(), VecDeque::new()))
            .collect();
        for job in self.unplaced.drain(..) {
            if ranked.len() > 1 {
                Route::of(&job.request).rank(&mut ranked);
            }
            let group = groups.iter_mut().find(|it| Arc::ptr_eq(&it.0, &ranked[0]));
            group.expect("every replica has a group").1.push_back(job);
        }
        let timeout = self.client.config.timeout;
        for (replica, jobs) in groups.into_iter().filter(|(_, jobs)| !jobs.is_empty()) {
            let is_open = |it: &&mut Share| it.takes_more() && Arc::ptr_eq(&it.replica, &replica);
            match self.shares.iter_mut().find(is_open) {
                Some(share) => share.unsent = jobs,
                None => (self.shares).push_back(Share::new(replica, jobs, timeout)),
            }
        }
    }

    /// Takes the shares in turns. `None` if all of them wait.
    fn poll_shares(&mut self, context: &mut Context) -> Option<Outcome> {
        let mut waiting = 0;
        while waiting < self.shares.len() {
            let polled = self.shares[0].poll_next(context);
            self.shares.rotate_left(1);
            waiting = if polled.is_pending() { waiting + 1 } else { 0 };
            match polled {
                Poll::Pending => {}
                Poll::Ready(Ok(None)) => drop(self.shares.pop_back()),
                Poll::Ready(Ok(Some((job, result)))) => {
                    if let Some(outcome) = self.settle(job, result) {
                        return Some(outcome);
                    }
                }
                Poll::Ready(Err(failure)) => {
                    let share = self.shares.pop_back().expect("it has just been polled");
                    self.take_over(share, &failure);
                }
            }
        }
        None
    }

    /// `None` if the job has to be sent again.
    fn settle(&mut self, job: Box<Job>, result: JobResult) -> Option<Outcome> {
        let problem = match result {
            JobResult::Response(response) => return Some((job.position, Ok(response))),
            JobResult::Problem(problem) => problem,
        };
        let wait = Duration::from_secs(problem.retry_after_seconds.unwrap_or(0).into());
        let wants_includes = !problem.missing_includes.is_empty();
        match problem.into() {
            Failure::Final(error) if !wants_includes => return Some((job.position, Err(error))),
            _ => (self.dropped)
                .push_back((job, Instant::now() + wait.min(self.client.config.timeout))),
        }
        None
    }

    fn take_over(&mut self, mut broken: Share, failure: &Failure) {
        // A stream can break while its server is up, as when one pod behind a load balancer drains.
        match failure {
            Failure::Final(_) => {}
            Failure::Unreachable { .. } if !broken.has_opened() => broken.replica.shun(),
            _ => broken.replica.disconnect(),
        }
        let unanswered = broken.unanswered.into_values();
        (self.dropped).extend(unanswered.map(|job| (job, Instant::now())));
        self.unplaced.append(&mut broken.unsent);
        self.share_out();
    }

    fn start_single_calls(&mut self) {
        while self.single_calls.len() < SINGLE_CALLS_PER_REPLICA * self.replicas.len().max(1) {
            let unplaced = || Some((self.unplaced.pop_front()?, Instant::now()));
            let Some((job, send_at)) = self.dropped.pop_front().or_else(unplaced) else {
                return;
            };
            let client = self.client;
            let call = async move {
                sleep_until(send_at).await;
                let result = client.compile_finding(job.request, job.includes.as_ref());
                (job.position, result.await)
            };
            self.single_calls.push(call.boxed());
        }
    }
}

impl Stream for Scheduler<'_> {
    type Item = Outcome;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Outcome>> {
        while self.looks.poll_tick(context).is_ready() {
            self.follow_replicas();
        }
        if let Poll::Ready(Some(outcome)) = self.single_calls.poll_next_unpin(context) {
            return Poll::Ready(Some(outcome));
        }
        let streamed = self.poll_shares(context);
        self.start_single_calls();
        if streamed.is_some() {
            return Poll::Ready(streamed);
        }
        match self.single_calls.poll_next_unpin(context) {
            Poll::Ready(None) if !self.shares.is_empty() => Poll::Pending,
            polled => polled,
        }
    }
}
