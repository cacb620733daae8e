//! Which server gets a call, and what happens when it fails.
//!
//! A call goes round the servers in the order that its source ranks them. If none has a result, it
//! waits and goes round again, until the retries or the time run out.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep, timeout_at};
use tonic::{Code, Status};

use crate::{
    Config, Error, Result, deployment::Deployment, proto::Problem, replica::Replica, route::Route,
};

const FIRST_BACKOFF: Duration = Duration::from_millis(50);
const LONGEST_BACKOFF: Duration = Duration::from_secs(5);

/// Why one try at one server failed.
#[derive(Clone, Debug)]
pub(crate) enum Failure {
    /// Another try would end the same way.
    Final(Error),
    /// The server is there, but is overloaded or has another compiler than the pinned one.
    Declined(Box<Problem>),
    Unreachable {
        cause: String,
        retry_after_seconds: Option<u32>,
    },
}

/// Runs `attempt`, which is told the time left, until it has a result or a final failure.
pub(crate) async fn call<T, F: Future<Output = Result<T, Failure>>>(
    config: &Config,
    deployment: &Deployment,
    mut route: Route,
    attempt: impl Fn(Arc<Replica>, Duration) -> F,
) -> Result<T> {
    let deadline = Instant::now() + config.timeout;
    let mut fallback = (deployment.fallback.clone()).filter(|_| !matches!(route, Route::Only(_)));
    let mut replicas = deployment.along(&route).await;
    let mut falls_back = replicas.iter().all(|replica| replica.is_shunned());
    let (mut rounds, mut retries) = (0, 0);
    loop {
        if let Some(local) = fallback.take_if(|_| falls_back) {
            (replicas, route) = (vec![local.clone()], Route::Only(local));
        }
        let mut round = Round::default();
        for replica in &replicas {
            let time_left = deadline.saturating_duration_since(Instant::now());
            match timeout_at(deadline, attempt(replica.clone(), time_left)).await {
                Ok(Ok(result)) => return Ok(result),
                Ok(Err(failure)) if Instant::now() < deadline => round.note(replica, failure)?,
                _ => {
                    let (name, timeout) = (&replica.name, config.timeout);
                    let message = format!("{name}: timed out after {timeout:?}");
                    return Err(Error::Unreachable(message));
                }
            }
        }
        falls_back = round.declined.is_none() && fallback.is_some();
        if falls_back {
            continue;
        }
        let wait = round.asked_wait + backoff(rounds);
        if retries == config.retries || Instant::now() + wait >= deadline {
            return Err(round.into_error());
        }
        let failed = Instant::now();
        sleep(wait).await;
        // A build should wait its turn at a busy server, and not fail.
        (rounds, retries) = (rounds + 1, retries + u32::from(!round.found_overload));
        Box::pin(deployment.look_up_after(failed)).await;
        replicas = deployment.along(&route).await;
    }
}

/// Doubles each time, less a random part of up to half, so that a herd spreads out.
fn backoff(rounds: u32) -> Duration {
    let longest = FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(rounds));
    let longest = longest.min(LONGEST_BACKOFF);
    longest.mul_f64(1.0 - fastrand::f64() / 2.0)
}

/// The failures of one time round the servers.
#[derive(Default)]
struct Round {
    declined: Option<Box<Problem>>,
    unreachable: Vec<String>,
    asked_wait: Duration,
    found_overload: bool,
}

impl Round {
    fn note(&mut self, replica: &Replica, failure: Failure) -> Result<()> {
        let name = &replica.name;
        let retry_after_seconds = match failure {
            Failure::Final(Error::Service(mut problem)) => {
                problem.detail = format!("{name}: {}", problem.detail);
                return Err(Error::Service(problem));
            }
            Failure::Final(error) => return Err(error),
            Failure::Declined(mut problem) => {
                self.found_overload |= problem.r#type.ends_with(":overloaded");
                if problem.status != 429 {
                    replica.disconnect();
                }
                problem.detail = format!("{name}: {}", problem.detail);
                self.declined.insert(problem).retry_after_seconds
            }
            Failure::Unreachable {
                cause,
                retry_after_seconds,
            } => {
                replica.disconnect();
                replica.shun();
                self.unreachable.push(format!("{name}: {cause}"));
                retry_after_seconds
            }
        };
        let asked_wait = Duration::from_secs(retry_after_seconds.unwrap_or(0).into());
        self.asked_wait = self.asked_wait.max(asked_wait);
        Ok(())
    }

    fn into_error(self) -> Error {
        match self.declined {
            Some(problem) => Error::Service(problem),
            None => Error::Unreachable(self.unreachable.join("; ")),
        }
    }
}

impl Failure {
    pub(crate) fn unreachable(cause: String) -> Self {
        Self::Unreachable {
            cause,
            retry_after_seconds: None,
        }
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        match problem.status {
            412 | 429 | 503 => Self::Declined(problem.into()),
            _ => Self::Final(problem.into()),
        }
    }
}

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        if let Some(problem) = Problem::from_status(&status) {
            return problem.into();
        }
        // The transport or a proxy made this status.
        let retry_after = status.metadata().get("retry-after");
        let retry_after_seconds = retry_after.and_then(|value| value.to_str().ok()?.parse().ok());
        let http_status = match status.code() {
            Code::InvalidArgument => 400,
            Code::Unauthenticated => 401,
            Code::PermissionDenied => 403,
            Code::OutOfRange => 413,
            Code::ResourceExhausted => 429,
            Code::Unimplemented => 501,
            _ => {
                return Self::Unreachable {
                    cause: status.message().into(),
                    retry_after_seconds,
                };
            }
        };
        Self::from(Problem {
            status: http_status,
            title: status.code().description().into(),
            detail: status.message().into(),
            retry_after_seconds,
            ..Default::default()
        })
    }
}

#[cfg(test)]
mod tests;
