//! The two forms in which a module comes: text, and a message.

use prost::Message;
use spvc_ir::syntax::Module;
use spvc_proto::v1::{ConvertKirRequest, ConvertKirResponse, Kir};

use super::{
    diagnostics::Places,
    options::{DEFAULT_FILE_NAME, OPTION_BYTES, stated},
};
use crate::{
    failure::{Failure, Kind},
    kir_message::{self, Paths},
};

pub(crate) const SOURCE_BYTES: usize = 16 << 20;

/// Gives the form that the request does not have.
pub(crate) fn convert(request: &ConvertKirRequest) -> Result<ConvertKirResponse, Failure> {
    Failure::if_over("the file name", request.file_name.len(), OPTION_BYTES)?;
    let file = stated(&request.file_name).unwrap_or(DEFAULT_FILE_NAME);
    let (module, _) = read(&request.source, request.kir.as_ref(), file)?;
    let mut response = ConvertKirResponse::default();
    match request.kir {
        Some(_) => response.source = module.to_string(),
        None => response.kir = Some(kir_message::from_syntax(&module, request.locations)),
    }
    Ok(response)
}

pub(super) fn read<'a>(
    text: &'a [u8],
    message: Option<&'a Kir>,
    file: &str,
) -> Result<(Module<'a>, Places), Failure> {
    let size = message.map_or(text.len(), Kir::encoded_len);
    Failure::if_over("the source", size, SOURCE_BYTES)?;
    let places = |paths| Places {
        file: file.into(),
        paths,
    };
    let read = match message {
        None => spvc_ir::parse(text).map(|module| (module, Paths::default())),
        Some(message) if text.is_empty() => kir_message::to_syntax(message),
        Some(_) => return Err(Kind::Malformed.because("give `source` or `kir`, not both")),
    };
    match read {
        Ok((module, paths)) => Ok((module, places(paths))),
        Err(found) => {
            let mut failure = places(Paths::default()).failure(found);
            // A message that is not even a module is a fault of the request, not of a program.
            if message.is_some() && failure.kind == Kind::InvalidSource {
                failure.kind = Kind::Malformed;
            }
            Err(failure)
        }
    }
}
