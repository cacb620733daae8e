//! An encoded message that shares its large parts with the cache.

use bytes::{Bytes, BytesMut};
use prost::{
    Message,
    encoding::{WireType, encode_key, encode_varint},
};

/// A smaller part is copied, so that it is written together with its neighbours.
const SHARED_BYTES: usize = 16 << 10;

#[derive(Default)]
pub(crate) struct Rope {
    parts: Vec<Bytes>,
    /// The bytes of `parts` together.
    length: usize,
    tail: BytesMut,
}

impl Rope {
    /// For about this many bytes of content.
    pub(crate) fn for_bytes(bytes: usize) -> Self {
        let copied = if bytes < SHARED_BYTES { bytes } else { 0 };
        Self {
            tail: BytesMut::with_capacity(copied + 256),
            ..Self::default()
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.length + self.tail.len()
    }

    pub(crate) fn put_slice(&mut self, bytes: &[u8]) {
        self.tail.extend_from_slice(bytes);
    }

    pub(crate) fn put(&mut self, bytes: Bytes) {
        if bytes.len() < SHARED_BYTES {
            return self.put_slice(&bytes);
        }
        self.length = self.len() + bytes.len();
        if !self.tail.is_empty() {
            self.parts.push(self.tail.split().freeze());
        }
        self.parts.push(bytes);
    }

    pub(crate) fn append(&mut self, other: Self) {
        other.into_parts().for_each(|part| self.put(part));
    }

    /// Adds the fields of a message. A message's fields may come in any order.
    pub(crate) fn put_message(&mut self, message: &impl Message) {
        message.encode_raw(&mut self.tail);
    }

    /// Adds a field that is a string, bytes or an encoded message.
    pub(crate) fn put_field(&mut self, tag: u32, content: Bytes) {
        self.start_field(tag, content.len());
        self.put(content);
    }

    pub(crate) fn start_field(&mut self, tag: u32, length: usize) {
        encode_key(tag, WireType::LengthDelimited, &mut self.tail);
        encode_varint(length as u64, &mut self.tail);
    }

    /// None of them is empty.
    pub(crate) fn into_parts(self) -> impl Iterator<Item = Bytes> {
        let tail = Some(self.tail.freeze()).filter(|it| !it.is_empty());
        self.parts.into_iter().chain(tail)
    }
}

impl From<Bytes> for Rope {
    fn from(bytes: Bytes) -> Self {
        let mut rope = Self::default();
        rope.put(bytes);
        rope
    }
}
