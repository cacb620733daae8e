//! Converts between the protocol's messages and the driver's types.

mod decode;
mod reflection;
mod request;
mod response;
mod rope;

pub(crate) use self::{
    decode::{MAX_FIELDS, Request, convert_kir, json_cost, read_json, undecodable},
    request::{MAX_OPTION_BYTES, fill_in_hashes, job},
    response::{details, diagnostics, explanation, missing_include},
    rope::Rope,
};
