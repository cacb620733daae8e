//! Sends a build's jobs: the pipelines each as one call, and the rest as a batch.

use std::ops::Range;

use futures_util::{Stream, StreamExt, stream};
use spvc_client::{
    Client, Result,
    proto::{CompileRequest, CompileResponse, PipelineLayout},
};

use super::manifest::Job;

/// Enough to keep a server's workers busy, and too few to have it turn any away.
const PIPELINES_AT_ONCE: usize = 16;

pub(super) struct Answer {
    pub(super) response: CompileResponse,
    /// For the first stage of a pipeline.
    pub(super) layout: Option<PipelineLayout>,
}

/// The positions of the jobs that [`answers`] sends. A job has no request if its source cannot be read, and
/// a pipeline is sent only whole.
pub(super) fn sent(
    requests: &[Option<CompileRequest>],
    pipelines: &[Range<usize>],
) -> (Vec<usize>, Vec<Range<usize>>) {
    let is_read = |job: &usize| requests[*job].is_some();
    let alone = 0..pipelines.first().map_or(requests.len(), |it| it.start);
    let whole = pipelines
        .iter()
        .filter(|it| (*it).clone().all(|job| is_read(&job)));
    (alone.filter(is_read).collect(), whole.cloned().collect())
}

/// Each job's position and its answer, as they come. If a pipeline fails, all its stages do.
pub(super) fn answers<'a>(
    client: &'a Client,
    jobs: &'a [Job],
    requests: &'a [Option<CompileRequest>],
    (alone, pipelines): (Vec<usize>, Vec<Range<usize>>),
) -> impl Stream<Item = (usize, Result<Answer>)> + Unpin {
    let request = |job: usize| requests[job].clone().unwrap_or_default();
    let batch = alone
        .iter()
        .map(|&job| (request(job), jobs[job].includes.clone()));
    let batch =
        client
            .compile_batch_with(batch.collect::<Vec<_>>())
            .map(move |(position, result)| {
                (
                    alone[position],
                    result.map(|response| Answer {
                        response,
                        layout: None,
                    }),
                )
            });
    let compile = move |stages: Range<usize>| async move {
        let sent = stages.clone().map(request);
        let results: Vec<_> = match client
            .compile_pipeline(sent, &jobs[stages.start].includes)
            .await
        {
            Ok(mut whole) => {
                let answer = |mut response: CompileResponse| {
                    response.warnings.append(&mut whole.warnings);
                    Ok(Answer {
                        response,
                        layout: whole.layout.take(),
                    })
                };
                stages.zip(whole.stages.into_iter().map(answer)).collect()
            }
            Err(error) => stages.map(|job| (job, Err(error.clone()))).collect(),
        };
        stream::iter(results)
    };
    let pipelines = stream::iter(pipelines)
        .map(compile)
        .buffer_unordered(PIPELINES_AT_ONCE);
    Box::pin(batch.chain(pipelines.flatten()))
}
