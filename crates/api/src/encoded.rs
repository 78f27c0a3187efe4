//! A message made of fields that are encoded already.

use bytes::{Buf, BufMut, Bytes};
use prost::{
    DecodeError, Message,
    encoding::{self, DecodeContext, WireType},
};

/// Encoded fields, sent one after another. Protobuf reads that as one message, so an event that was
/// encoded once can go to every watcher.
#[derive(Clone, Debug, Default)]
pub struct Encoded(pub Vec<Bytes>);

impl Message for Encoded {
    fn encode_raw(&self, buffer: &mut impl BufMut) {
        self.0.iter().for_each(|field| buffer.put_slice(field));
    }

    /// Only servers use this type, so nothing is ever read into it.
    fn merge_field(
        &mut self,
        tag: u32,
        wire: WireType,
        buffer: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        encoding::skip_field(wire, tag, buffer, context)
    }

    fn encoded_len(&self) -> usize {
        self.0.iter().map(Bytes::len).sum()
    }

    fn clear(&mut self) {
        self.0.clear();
    }
}
