//! What passes between the daemon and a worker: a length, then that many bytes.
//!
//! Both ends are the same program, so the format needs no version.

use std::io;

use bytes::Bytes;
use prost::Message;
use spvc_proto::v1::CompileRequest;

use crate::pipeline::{Outcome, Step};

pub(super) type Length = [u8; 4];

pub(super) fn of_job(step: Step, job: &CompileRequest) -> Vec<u8> {
    framed(|frame| {
        postcard::to_io(&step, &mut *frame).expect("a vector grows");
        job.encode(frame).expect("a vector grows");
    })
}

pub(super) fn job(body: Vec<u8>) -> io::Result<(Step, CompileRequest)> {
    let body = Bytes::from(body);
    let (step, rest) = postcard::take_from_bytes(&body).map_err(io::Error::other)?;
    Ok((step, CompileRequest::decode(body.slice_ref(rest))?))
}

pub(super) fn of_outcome(outcome: &Outcome) -> Vec<u8> {
    framed(|frame| _ = postcard::to_io(outcome, frame).expect("a vector grows"))
}

pub(super) fn outcome(body: &[u8]) -> io::Result<Outcome> {
    postcard::from_bytes(body).map_err(io::Error::other)
}

pub(super) fn buffer_for(length: Length) -> Vec<u8> {
    vec![0; u32::from_le_bytes(length) as usize]
}

fn framed(write_body: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut frame = Length::default().to_vec();
    write_body(&mut frame);
    let (length, body) = frame.split_at_mut(size_of::<Length>());
    length.copy_from_slice(&(body.len() as u32).to_le_bytes());
    frame
}
