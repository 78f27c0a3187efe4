//! A map's content as it is uploaded and stored: `WKMP`, a little-endian `u32` version, then CBOR.

use worldkeep_world::content::Content;

const MAGIC: &[u8; 4] = b"WKMP";
const FORMAT: u32 = 1;

pub const MAX_CONTENT_BYTES: usize = 256 << 20;
/// The size of the pieces in which content travels.
pub const CHUNK_BYTES: usize = 256 << 10;

#[derive(Debug, thiserror::Error)]
pub enum ContentError {
    #[error("this is not a map's content")]
    NotContent,
    #[error(
        "the map's content has format {0}, but this version of Worldkeep reads up to {FORMAT}: upgrade it"
    )]
    Newer(u32),
    #[error("the map's content is damaged: {0}")]
    Damaged(String),
}

pub fn encode(content: &Content) -> Vec<u8> {
    let mut bytes = [*MAGIC, FORMAT.to_le_bytes()].concat();
    ciborium::into_writer(content, &mut bytes).expect("content is plain data, and a Vec takes any write");
    bytes
}

/// The result is unchecked: `Map::new` or `Content::check` comes next.
pub fn decode(bytes: &[u8]) -> Result<Content, ContentError> {
    let (format, body) =
        bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk).ok_or(ContentError::NotContent)?;
    match u32::from_le_bytes(*format) {
        ..=FORMAT => ciborium::from_reader(body).map_err(|error| ContentError::Damaged(error.to_string())),
        newer => Err(ContentError::Newer(newer)),
    }
}

#[cfg(test)]
mod tests {
    use worldkeep_world::{Vec3, content::LevelObject};

    use super::*;

    #[test]
    fn an_objects_numbers_keep_their_bits() {
        let bits = [0x8000_0000, 0x0000_0001, 0x7f7f_ffff];
        let rotation = Vec3::from(bits.map(f32::from_bits));
        let objects = vec![LevelObject { rotation, ..LevelObject::default() }];
        let decoded = decode(&encode(&Content { objects, ..Content::default() })).unwrap();
        assert_eq!(decoded.objects[0].rotation.to_array().map(f32::to_bits), bits);
    }
}
