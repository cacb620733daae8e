//! Compiles the stages of a pipeline, each as a request of its own, and links them.

use std::sync::Arc;

use futures_util::future::join_all;
use prost::Message;
use spvc_driver::{DEFAULT_FILE_NAME, Devices, PipelineStage, Target};
use spvc_proto::v1::{CompilePipelineResponse, CompileRequest};

use super::{
    Caller, Effort, Form, REPLY_BYTES, Reply, Service, accept::JOB_BYTES, devices::time_to_read,
};
use crate::{
    budget::Lease,
    cache::Origin,
    failure::{Failure, Kind},
    wire::{self, Details, PipelineRequest, Request},
};

impl Service {
    /// `lease` is for the request's memory. The one that it gives is for the response's, in any encoding.
    pub(crate) async fn pipeline(
        self: &Arc<Self>,
        request: PipelineRequest,
        mut lease: Lease,
        caller: &Caller,
    ) -> Result<(CompilePipelineResponse, Lease), Failure> {
        let _busy = caller.activity.busy();
        // This is the room for all the stages, so none of them waits for a share that the others hold.
        if !lease.is_of(&self.budget.jobs) {
            lease = (caller.admit(
                &self.budget.jobs,
                lease.bytes() + JOB_BYTES * request.0.len(),
            ))
            .await?;
        }
        let (requests, target, devices) = self.with_target(request, lease.bytes()).await?;
        let files = requests.iter().map(|it| it.message.clone());
        let files: Vec<_> = files.collect();
        let mut replies = self
            .compile_stages(requests.into_iter().enumerate(), caller)
            .await?;

        let sources: usize = files.iter().map(|it| it.source.len()).sum();
        let sizes: usize = replies.iter().map(Reply::size).sum();
        let stages = files.iter().zip(&replies).map(|(file, reply)| {
            let name = Some(&*file.file_name).filter(|it| !it.is_empty());
            (
                name.unwrap_or(DEFAULT_FILE_NAME).to_owned(),
                file.source.clone(),
                reply.clone(),
            )
        });
        let stages: Vec<_> = stages.collect();
        let link = move || {
            let (mut linked, mut rest) = (Vec::new(), Vec::new());
            for (file_name, source, reply) in stages {
                let details: Details = postcard::from_bytes(&reply.details)
                    .map_err(|it| Kind::Internal.because(it))?;
                rest.push((details.warnings, details.included));
                linked.push(PipelineStage {
                    file_name,
                    source,
                    reflection: details.reflection,
                    module: reply.module,
                    is_rebound: false,
                });
            }
            Ok((
                spvc_driver::link(&mut linked, &target, &devices)?,
                linked,
                rest,
            ))
        };
        let (pipeline, linked, rest) = self
            .threads
            .run(Effort::time(sources + sizes / 8), link)
            .await?;

        // As a source of its own, a module with other bindings is validated and cached like any other.
        let rebound = linked.iter().enumerate().filter(|it| it.1.is_rebound);
        let rebound: Vec<_> = rebound
            .map(|(at, it)| (at, as_source(it, &files[at])))
            .collect();
        let positions: Vec<_> = rebound.iter().map(|it| it.0).collect();
        for (at, mut reply) in positions
            .into_iter()
            .zip(self.compile_stages(rebound, caller).await?)
        {
            if replies[at].origin == Origin::Compiled {
                reply.origin = Origin::Compiled;
            }
            replies[at] = reply;
        }

        let described = replies.into_iter().zip(linked).zip(rest);
        let stages = described.map(|((mut reply, stage), (warnings, included))| {
            let reflection = stage.reflection;
            reply.details = Details {
                reflection,
                warnings,
                included,
            }
            .encode();
            reply.into()
        });
        let response = wire::pipeline(pipeline, stages.collect());
        // JSON is the largest: it has a module in base64, and names each field.
        let room = REPLY_BYTES + 8 * response.encoded_len();
        Ok((response, caller.admit(&self.budget.replies, room).await?))
    }

    /// The stages with the target that they share. The server knows their devices from then on.
    async fn with_target(
        self: &Arc<Self>,
        mut request: PipelineRequest,
        bytes: usize,
    ) -> Result<(Vec<Request>, Target, Devices), Failure> {
        let service = self.clone();
        let time = bytes / 64
            + request
                .0
                .first()
                .map_or(0, |it| time_to_read(&it.message.devices));
        let share = move || {
            request
                .0
                .iter_mut()
                .try_for_each(|it| wire::fill_in_hashes(&mut it.message))?;
            request.share_target()?;
            let first = &request.0[0].message;
            let devices = service.devices.find(&first.devices)?;
            let target = wire::target(first, &devices)?;
            Ok((request.0, target, devices))
        };
        self.threads.run(Effort::time(time), share).await
    }

    /// Each request has its position. The failure is that of the first stage that fails.
    async fn compile_stages(
        self: &Arc<Self>,
        requests: impl IntoIterator<Item = (usize, Request)>,
        caller: &Caller,
    ) -> Result<Vec<Reply>, Failure> {
        let mut stages = Vec::new();
        for (position, request) in requests {
            let lease = self.budget.jobs.force(request.message.encoded_len());
            stages.push(async move {
                let result = self.compile(request, lease, Form::Stage, caller).await;
                let mut reply = result.map_err(|failure| Failure {
                    stage: Some(position as u32),
                    ..failure
                })?;
                // Another stage may need the very room that this has.
                reply.lease = None;
                Ok(reply)
            });
        }
        join_all(stages).await.into_iter().collect()
    }
}

/// The request for a linked stage's module, with the target of its source.
fn as_source(stage: &PipelineStage, of: &CompileRequest) -> Request {
    Request::from(CompileRequest {
        source: stage.module.clone(),
        language: "spirv".into(),
        target: of.target.clone(),
        spirv_version: of.spirv_version.clone(),
        features: of.features.clone(),
        file_name: of.file_name.clone(),
        disassemble: of.disassemble,
        ..CompileRequest::default()
    })
}
