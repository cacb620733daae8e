//! The messages and gRPC stubs of the spvc service, generated from `spvc/v1/*.proto`.
//!
//! Every message implements serde's traits with protobuf's JSON mapping. Messages gain fields in
//! later releases, so build them with `..Default::default()`.

mod diagnostic;
mod problem;

/// The package `spvc.v1`.
#[allow(unused_qualifications, clippy::all)]
pub mod v1 {
    include!(concat!(env!("OUT_DIR"), "/spvc.v1.rs"));
    include!(concat!(env!("OUT_DIR"), "/spvc.v1.serde.rs"));
    include!(concat!(env!("OUT_DIR"), "/kir/spvc.v1.serde.rs"));
}

/// The `.proto` files as an encoded `FileDescriptorSet`, comments included, for gRPC reflection.
pub const FILE_DESCRIPTOR_SET: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
