//! Converts between the protocol's messages and the driver's types.

mod reflection;
mod request;
mod response;

pub(crate) use self::{
    request::{MAX_OPTION_BYTES, fill_in_hashes, job},
    response::{details, diagnostics, explanation, missing_include},
};
