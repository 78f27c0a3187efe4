//! The blobs of level objects: a byte with the format's version, then CBOR, which keeps every float's bits.

use serde::{Serialize, de::DeserializeOwned};

use super::{StoredError, check_format};
use crate::convert::Invalid;

const LEVEL_FORMAT: u8 = 1;

/// For an `Entry`, the `Change`s of a step, and `LevelFiles`.
pub fn encode_level(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = vec![LEVEL_FORMAT];
    ciborium::into_writer(value, &mut bytes).expect("a level is plain data, and a Vec takes any write");
    bytes
}

pub fn decode_level<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, StoredError> {
    let (&format, body) = bytes.split_first().ok_or_else(|| Invalid::new("it is empty"))?;
    check_format(format.into(), LEVEL_FORMAT.into())?;
    Ok(ciborium::from_reader(body).map_err(|error| Invalid::new(error.to_string()))?)
}
