//! The messages and gRPC stubs of the spvc service, generated from `spvc/v1/*.proto`.
//!
//! Every message implements serde's traits with protobuf's JSON mapping. Messages gain fields in
//! later releases, so build them with `..Default::default()`.
//!
//! ```
//! use spvc_proto::v1::CompileRequest;
//!
//! let request = CompileRequest {
//!     source: "kernel k() workgroup(1) {}".into(),
//!     spirv_version: "1.3".into(),
//!     ..Default::default()
//! };
//! let json = r#"{"source": "a2VybmVsIGsoKSB3b3JrZ3JvdXAoMSkge30=", "spirvVersion": "1.3"}"#;
//! assert_eq!(request, serde_json::from_str(json)?);
//! # Ok::<(), serde_json::Error>(())
//! ```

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
