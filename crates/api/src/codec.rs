//! Protobuf with small buffers, for a gateway's streams. Each keeps two for as long as it is open, and neither
//! ever shrinks.

use std::marker::PhantomData;

use prost::Message;
use tonic::codec::{BufferSettings, Codec};
use tonic_prost::{ProstDecoder, ProstEncoder};

const FIRST_BUFFER_BYTES: usize = 1 << 10;
/// Messages that are ready share a buffer until it holds this much.
const SHARED_BYTES: usize = 4 << 10;

pub struct Frugal<E, D>(PhantomData<(E, D)>);

impl<E, D> Default for Frugal<E, D> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<E: Message + Send + 'static, D: Message + Default + Send + 'static> Codec for Frugal<E, D> {
    type Encode = E;
    type Decode = D;
    type Encoder = ProstEncoder<E>;
    type Decoder = ProstDecoder<D>;

    fn encoder(&mut self) -> Self::Encoder {
        ProstEncoder::new(BufferSettings::new(FIRST_BUFFER_BYTES, SHARED_BYTES))
    }

    fn decoder(&mut self) -> Self::Decoder {
        ProstDecoder::new(BufferSettings::new(FIRST_BUFFER_BYTES, SHARED_BYTES))
    }
}
