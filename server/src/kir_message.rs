//! The protobuf form of KIR, to and from the syntax tree.
//!
//! A message that is read here is one that the text could also express, so both forms meet the
//! same checker, and any message can be printed. Both directions need a stack of
//! [`spvc_ir::limits::STACK_BYTES`].

mod paths;
mod read;
#[cfg(test)]
mod tests;
mod write;

use prost::Message;
use spvc_driver::{
    DEFAULT_FILE_NAME, Error, ErrorKind, MAX_SOURCE_BYTES, NodePaths, Source, read_kir,
};
use spvc_ir::{Diagnostic, Location, syntax};
use spvc_proto::v1::{ConvertKirRequest, ConvertKirResponse, Kir};

pub use self::{paths::Paths, read::to_syntax, write::from_syntax};
use crate::wire::MAX_OPTION_BYTES;

/// The driver's [`spvc_driver::TreeReader`], for an encoded [`Kir`].
pub(crate) fn read_encoded(
    encoded: &[u8],
    visit: &mut dyn FnMut(&syntax::Module),
) -> Result<Box<dyn NodePaths>, Vec<Diagnostic>> {
    let undecodable =
        |error: prost::DecodeError| Diagnostic::invalid(Location::default(), error.to_string());
    let message = Kir::decode(encoded).map_err(|error| vec![undecodable(error)])?;
    let (module, paths) = to_syntax(&message)?;
    visit(&module);
    Ok(Box::new(paths))
}

/// Converts a text to a message, or a message to a text.
pub(crate) fn convert(request: ConvertKirRequest) -> Result<ConvertKirResponse, Error> {
    Error::check_size("the file name", request.file_name.len(), MAX_OPTION_BYTES)?;
    let size = (request.kir.as_ref()).map_or(request.source.len(), Kir::encoded_len);
    Error::check_size("the source", size, MAX_SOURCE_BYTES)?;
    let source = match &request.kir {
        None => Source::File(request.source),
        Some(message) if request.source.is_empty() => Source::Tree(message.encode_to_vec().into()),
        Some(_) => return Err(ErrorKind::Malformed.because("give `source` or `kir`, not both")),
    };
    let file_name = match &*request.file_name {
        "" => DEFAULT_FILE_NAME,
        name => name,
    };
    read_kir(&source, file_name, read_encoded, |module| match source {
        Source::Tree(_) => ConvertKirResponse {
            source: module.to_string(),
            kir: None,
        },
        Source::File(_) => ConvertKirResponse {
            source: String::new(),
            kir: Some(from_syntax(module, request.locations)),
        },
    })
}
