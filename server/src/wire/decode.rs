//! Decodes requests, and tells beforehand how much memory that will take.
//!
//! A field of two bytes can become a struct of hundreds, so the size of a message says little.

use bytes::{Buf, Bytes};
use prost::{
    DecodeError, Message,
    encoding::{self, DecodeContext, WireType},
};
use spvc_driver::{Error, ErrorKind};
use spvc_proto::v1::CompileRequest;

use crate::kir_message;

/// The most fields that a request may have outside its `kir`, counting those of its includes.
pub(crate) const MAX_FIELDS: usize = 1 << 19;
/// What a field takes once it is decoded, besides its text.
const FIELD_BYTES: usize = 128;

/// The numbers of `CompileRequest`'s fields that are not plain text.
const SOURCE: u32 = 1;
const INCLUDES: u32 = 5;
const KIR: u32 = 15;
const WORKGROUP_SIZE: u32 = 16;
const SHADER: u32 = 18;
const DEVICES: u32 = 21;
/// And of `Include`'s, which is also that of a device's description.
const CONTENT: u32 = 2;

/// A `CompileRequest` whose `kir` is still encoded, since only the compiler reads that.
pub(crate) struct Request {
    pub(crate) message: CompileRequest,
    pub(crate) kir: Option<Bytes>,
}

impl Request {
    /// The result shares its source and its includes' content with `encoded`.
    pub(crate) fn decode(mut encoded: Bytes) -> Result<Self, DecodeError> {
        let (mut message, mut kir) = (CompileRequest::default(), Vec::<Bytes>::new());
        while encoded.has_remaining() {
            let (tag, kind) = encoding::decode_key(&mut encoded)?;
            let context = DecodeContext::default();
            match tag {
                KIR => encoding::bytes::merge_repeated(kind, &mut kir, &mut encoded, context)?,
                _ => message.merge_field(tag, kind, &mut encoded, context)?,
            }
        }
        // A message that comes in parts means the same as their concatenation.
        let kir = match kir.len() {
            0 | 1 => kir.pop(),
            _ => Some(kir.concat().into()),
        };
        Ok(Self { message, kir })
    }

    /// The memory that [`Self::decode`] and the job take, besides `encoded` itself.
    pub(crate) fn cost(encoded: &[u8]) -> Result<usize, Error> {
        let (mut count, mut text) = (0, 0);
        for (tag, content) in fields(encoded) {
            count += 1;
            match tag {
                SOURCE | KIR => {}
                WORKGROUP_SIZE => count += content.len(),
                INCLUDES | SHADER | DEVICES => {
                    // An include also gets its hash, and is converted.
                    count += 2;
                    for (inner, content) in fields(content) {
                        count += 1;
                        text += content.len() * usize::from(tag == SHADER || inner != CONTENT);
                    }
                }
                _ => text += content.len(),
            }
            if count > MAX_FIELDS {
                return Err(ErrorKind::OverLimit.because(format!(
                    "the request has too many includes, defines or other fields: the limit is {MAX_FIELDS} fields"
                )));
            }
        }
        Ok(count * FIELD_BYTES + text)
    }
}

impl From<CompileRequest> for Request {
    fn from(mut message: CompileRequest) -> Self {
        let kir = message.kir.take().map(|it| it.encode_to_vec().into());
        Self { message, kir }
    }
}

/// Each field's number, and its content if it has a length. It ends where decoding would fail.
pub(super) fn fields(mut encoded: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    std::iter::from_fn(move || {
        if encoded.is_empty() {
            return None;
        }
        let (tag, kind) = encoding::decode_key(&mut encoded).ok()?;
        if kind != WireType::LengthDelimited {
            encoding::skip_field(kind, tag, &mut encoded, DecodeContext::default()).ok()?;
            return Some((tag, &[][..]));
        }
        let length = encoding::decode_varint(&mut encoded).ok()?;
        Some((tag, encoded.split_off(..usize::try_from(length).ok()?)?))
    })
}

/// The memory that [`read_json`] takes, besides the text itself. `None` if it has too many values for
/// the daemon.
pub(crate) fn json_cost(text: &[u8]) -> Option<usize> {
    let values = text.iter().filter(|it| matches!(it, b',' | b'{')).count();
    (values <= MAX_FIELDS).then(|| values * FIELD_BYTES + text.len())
}

pub(crate) fn read_json(text: &[u8]) -> Result<CompileRequest, Error> {
    let request = from_json(text, "CompileRequest")?;
    check_depth(&request)?;
    Ok(request)
}

/// `name` is the message's.
pub(super) fn from_json<M: serde::de::DeserializeOwned>(
    text: &[u8],
    name: &str,
) -> Result<M, Error> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    serde_json::from_slice(text).map_err(|error| {
        ErrorKind::Malformed.because(format!(
            "the body is not a {name} in JSON, with its source in base64: {error}"
        ))
    })
}

/// JSON may nest a little deeper than protobuf, in which a job carries the message.
pub(super) fn check_depth(request: &CompileRequest) -> Result<(), Error> {
    if request.kir.is_some() && CompileRequest::decode(&*request.encode_to_vec()).is_err() {
        return Err(ErrorKind::Malformed.because("`kir` is nested more than 100 messages deep"));
    }
    Ok(())
}

/// From an encoded `ConvertKirRequest` to its encoded response.
pub(crate) fn convert_kir(request: Bytes) -> Result<Bytes, Error> {
    let request = Message::decode(request).map_err(undecodable)?;
    Ok(kir_message::convert(request)?.encode_to_vec().into())
}

pub(crate) fn undecodable(error: DecodeError) -> Error {
    ErrorKind::Malformed.because(error)
}

#[cfg(test)]
mod tests {
    use spvc_proto::v1::{Include, Kir};

    use super::*;

    fn cost(request: CompileRequest) -> Result<usize, Error> {
        Request::cost(&request.encode_to_vec())
    }

    #[test]
    fn decoding_agrees_with_the_generated_code() {
        let kir = Kir {
            declarations: vec![Default::default()],
            ..Kir::default()
        };
        let part = CompileRequest {
            source: "text".into(),
            defines: vec!["A=1".into()],
            kir: Some(kir),
            ..CompileRequest::default()
        };
        for parts in 0..3 {
            let encoded = Bytes::from(part.encode_to_vec().repeat(parts));
            let expected = Request::from(CompileRequest::decode(encoded.clone()).unwrap());
            let found = Request::decode(encoded).unwrap();
            assert_eq!((found.message, found.kir), (expected.message, expected.kir));
        }
    }

    #[test]
    fn shared_bytes_cost_nothing_and_fields_are_counted() {
        let large = Bytes::from(vec![b' '; 1 << 20]);
        let with = |includes| CompileRequest {
            source: large.clone(),
            includes,
            ..CompileRequest::default()
        };
        let header = Include {
            content: large.clone(),
            ..Include::default()
        };
        assert!(cost(with(vec![header])).unwrap() < 1000);
        let empty = cost(with(vec![Include::default(); 1000])).unwrap();
        assert!(empty > 1000 * (size_of::<Include>() + size_of::<spvc_driver::Include>() + 64));
        let directives = vec![Default::default(); MAX_FIELDS];
        let hub = Include {
            directives,
            ..Include::default()
        };
        assert_eq!(
            cost(with(vec![hub])).unwrap_err().kind,
            ErrorKind::OverLimit
        );
    }
}
