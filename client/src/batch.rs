//! Many compiles at once: one stream to each server, and single calls for what a stream drops.

mod scheduler;
mod share;

use futures_util::{FutureExt, Stream, StreamExt, stream::BoxStream};

use self::scheduler::Scheduler;
use crate::{Client, Includes, Result, exchange::add_hashes, proto::*};

struct Job {
    position: usize,
    request: CompileRequest,
    includes: Option<Includes>,
}

/// A job's position, and its result.
type Outcome = (usize, Result<CompileResponse>);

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
    ) -> BoxStream<'_, Outcome> {
        let job = |(position, (mut request, includes))| {
            add_hashes(&mut request);
            Box::new(Job {
                position,
                request: self.pinned(request),
                includes,
            })
        };
        let jobs = jobs.enumerate().map(job).collect();
        Scheduler::start(self, jobs).flatten_stream().boxed()
    }
}
