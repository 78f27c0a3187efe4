//! The messages of a link, encoded as they are made and decoded as they are used.
//!
//! A batch has thousands. As a list of structs it would be ten times as large, and fall out of the caches.

use bytes::{Buf, Bytes};
use prost::Message;

const LENGTH_BYTES: usize = size_of::<u32>();

/// Messages, each after its length as a little-endian `u32`.
#[derive(Default)]
pub struct Packed(Vec<u8>);

impl Packed {
    pub fn of(messages: impl IntoIterator<Item: Message>) -> Self {
        let mut packed = Self::default();
        for message in messages {
            packed.push(&message);
        }
        packed
    }

    /// Returns how many bytes it took.
    pub fn push(&mut self, message: &impl Message) -> usize {
        let start = self.0.len();
        self.0.extend([0; LENGTH_BYTES]);
        message.encode_raw(&mut self.0);
        let length = u32::try_from(self.0.len() - start - LENGTH_BYTES).expect("no message has 4 GiB");
        self.0[start..start + LENGTH_BYTES].copy_from_slice(&length.to_le_bytes());
        self.0.len() - start
    }

    pub fn append(&mut self, later: Self) {
        if self.is_empty() { *self = later } else { self.0.extend(later.0) }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}

impl From<Packed> for Bytes {
    fn from(packed: Packed) -> Self {
        packed.0.into()
    }
}

/// One that cannot be read comes out empty, as one of a kind that this version does not know would.
pub fn unpack<M: Message + Default>(mut packed: &[u8]) -> impl Iterator<Item = M> {
    std::iter::from_fn(move || {
        let length = packed.try_get_u32_le().ok()?;
        Some(M::decode(packed.split_off(..length as usize)?).unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_packed_comes_out_in_order_and_a_cut_ends_it() {
        let words = ["first", "", "third"].map(String::from);
        let mut packed = Packed::default();
        packed.append(Packed::of(words[..2].to_vec()));
        packed.append(Packed::of(words[2..].to_vec()));
        let bytes = Bytes::from(packed);
        assert_eq!(Vec::from_iter(unpack::<String>(&bytes)), words);
        assert_eq!(Vec::from_iter(unpack::<String>(&bytes[..bytes.len() - 1])), words[..2]);
    }
}
