//! Generated protobuf, and conversions to and from the types of the rules.

mod codec;
pub mod content;
pub mod convert;
mod encoded;
pub mod names;
pub mod packed;
pub mod routes;
pub mod stored;

pub use encoded::Encoded;
pub use generated::{internal::v1 as internal, v1};

#[allow(clippy::large_enum_variant)]
mod generated {
    /// The public API.
    pub mod v1 {
        tonic::include_proto!("worldkeep.v1");
    }
    pub mod internal {
        /// What the services say to each other, and what they store.
        pub mod v1 {
            tonic::include_proto!("worldkeep.internal.v1");
        }
    }
}

/// The public services as a gateway implements them, with [`Encoded`] batches on their streams.
pub mod gateway {
    include!(concat!(env!("OUT_DIR"), "/gateway/worldkeep.v1.rs"));
}

/// The files of `worldkeep.v1`, for reflection.
pub const PUBLIC_DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/public.bin"));
/// The files of both packages.
pub const INTERNAL_DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/internal.bin"));

/// The largest message between services. Batches are cut far below it, but only between actions.
pub const MAX_INTERNAL_MESSAGE_BYTES: usize = 256 << 20;
