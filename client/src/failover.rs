//! Which server gets a call, and what happens when it fails.
//!
//! A call goes round the servers in the order that its source ranks them. If none has a result, it
//! waits and goes round again, until the retries or the time run out.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout_at};
use tonic::{Code, Status};

use crate::{Config, Error, Result, proto::Problem, replica::Replica};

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

/// Rendezvous hashing: every client ranks the servers alike for one source, and when a server
/// comes or goes, only its own share of the sources moves.
pub(crate) fn rank<'a>(replicas: &'a [Replica], source: &[u8]) -> Vec<&'a Replica> {
    let mut ranked: Vec<_> = replicas.iter().collect();
    if ranked.len() > 1 {
        let source = blake3::hash(source);
        ranked.sort_by_cached_key(|replica| {
            let score = blake3::keyed_hash(source.as_bytes(), replica.name.as_bytes());
            (replica.is_shunned(), *score.as_bytes())
        });
    }
    ranked
}

/// Runs `attempt`, which is told the time left, until it has a result or a final failure.
pub(crate) async fn call<'a, T, F: Future<Output = Result<T, Failure>>>(
    config: &Config,
    mut replicas: Vec<&'a Replica>,
    mut fallback: Option<&'a Replica>,
    attempt: impl Fn(&'a Replica, Duration) -> F,
) -> Result<T> {
    let deadline = Instant::now() + config.timeout;
    if replicas.iter().all(|replica| replica.is_shunned())
        && let Some(local) = fallback.take()
    {
        replicas = vec![local];
    }
    let mut retries = 0;
    loop {
        let mut round = Round::default();
        for replica in &replicas {
            let time_left = deadline.saturating_duration_since(Instant::now());
            match timeout_at(deadline, attempt(replica, time_left)).await {
                Ok(Ok(result)) => return Ok(result),
                Ok(Err(failure)) if Instant::now() < deadline => round.note(replica, failure)?,
                _ => {
                    let (name, timeout) = (&replica.name, config.timeout);
                    let message = format!("{name}: timed out after {timeout:?}");
                    return Err(Error::Unreachable(message));
                }
            }
        }
        if round.declined.is_none()
            && let Some(local) = fallback.take()
        {
            replicas = vec![local];
            continue;
        }
        let wait = round.asked_wait + backoff(retries);
        if retries == config.retries || Instant::now() + wait >= deadline {
            return Err(round.into_error());
        }
        sleep(wait).await;
        retries += 1;
    }
}

/// Doubles each time, less a random part of up to half, so that a herd spreads out.
fn backoff(retries: u32) -> Duration {
    let longest = FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(retries));
    let longest = longest.min(LONGEST_BACKOFF);
    longest.mul_f64(1.0 - fastrand::f64() / 2.0)
}

/// The failures of one time round the servers.
#[derive(Default)]
struct Round {
    declined: Option<Box<Problem>>,
    unreachable: Vec<String>,
    asked_wait: Duration,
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
