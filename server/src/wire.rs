//! Converts between the protocol's messages and the driver's types.

mod decode;
mod pipeline;
mod reflection;
mod request;
mod response;
mod rope;

pub(crate) use self::{
    decode::{MAX_FIELDS, Request, convert_kir, json_cost, read_json, undecodable},
    pipeline::{MAX_STAGES, PipelineRequest},
    request::{MAX_DEVICES, MAX_OPTION_BYTES, fill_in_hashes, job, target},
    response::{Details, diagnostics, explanation, missing_include, pipeline},
    rope::Rope,
};
