//! Decodes a `CompilePipelineRequest`.

use bytes::Bytes;
use prost::Message;
use spvc_driver::{Error, ErrorKind};
use spvc_proto::v1::CompilePipelineRequest;

use super::{
    Request,
    decode::{check_depth, fields, from_json, undecodable},
};

/// A pipeline that traces rays can have many.
pub(crate) const MAX_STAGES: usize = 256;

pub(crate) struct PipelineRequest(pub(crate) Vec<Request>);

#[derive(Message)]
struct Stages {
    #[prost(bytes = "bytes", repeated, tag = 1)]
    stages: Vec<Bytes>,
}

impl PipelineRequest {
    pub(crate) fn decode(encoded: Bytes) -> Result<Self, Error> {
        let stages = Stages::decode(encoded).map_err(undecodable)?.stages;
        let stages = stages
            .into_iter()
            .map(|it| Request::decode(it).map_err(undecodable));
        Ok(Self(stages.collect::<Result<_, _>>()?))
    }

    /// The memory that [`Self::decode`] and the jobs take, besides `encoded` itself.
    pub(crate) fn cost(encoded: &[u8]) -> Result<usize, Error> {
        let stages = || fields(encoded).filter(|it| it.0 == 1);
        check_count(stages().count())?;
        stages().map(|it| Request::cost(it.1)).sum()
    }

    pub(crate) fn read_json(text: &[u8]) -> Result<Self, Error> {
        let CompilePipelineRequest { stages } = from_json(text, "CompilePipelineRequest")?;
        check_count(stages.len())?;
        stages.iter().try_for_each(check_depth)?;
        Ok(Self(stages.into_iter().map(Request::from).collect()))
    }

    /// Gives every stage the first one's target. Fails if one states another, or there is no stage.
    /// The devices must have their hashes.
    pub(crate) fn share_target(&mut self) -> Result<(), Error> {
        fn share<T: Default + PartialEq + Clone>(first: &T, own: &mut T) -> bool {
            if *own == T::default() {
                own.clone_from(first);
            }
            own == first
        }
        let Some((Request { message: first, .. }, rest)) = self.0.split_first_mut() else {
            return Err(ErrorKind::Malformed.because("a pipeline needs a stage"));
        };
        // Only the first needs the descriptions themselves.
        let mut devices = first.devices.clone();
        devices.iter_mut().for_each(|it| it.description.clear());
        for Request { message: own, .. } in rest {
            own.devices.iter_mut().for_each(|it| it.description.clear());
            let is_shared = share(&first.target, &mut own.target)
                && share(&first.spirv_version, &mut own.spirv_version)
                && share(&first.features, &mut own.features)
                && share(&devices, &mut own.devices);
            if !is_shared {
                let message = "the stages of a pipeline have one target: state it, its features and its devices in the first";
                return Err(ErrorKind::Malformed.because(message));
            }
        }
        Ok(())
    }
}

fn check_count(stages: usize) -> Result<(), Error> {
    match stages > MAX_STAGES {
        true => Err(ErrorKind::OverLimit.because(format!(
            "the pipeline has too many stages: the limit is {MAX_STAGES}"
        ))),
        false => Ok(()),
    }
}
