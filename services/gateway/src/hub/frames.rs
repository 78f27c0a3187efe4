//! Encodes single fields of a `WatchResponse` or `PlayResponse`, which any stream can send as they are.

use bytes::Bytes;
use prost::{
    Message,
    encoding::{WireType, encode_key, encode_varint, encoded_len_varint, key_len, message},
};
use worldkeep_api::v1::{self, event::Kind};

const EVENTS_FIELD: u32 = 1;
const RESULTS_FIELD: u32 = 2;
const REFUSED_MOVES_FIELD: u32 = 3;
const REGION_SNAPSHOT_FIELD: u32 = 1;
const REGION_CHANGE_FIELD: u32 = 2;
const PLAYER_CHANGE_FIELD: u32 = 6;
const SNAPSHOT_OBJECTS_FIELD: u32 = 6;
const CHANGE_OBJECTS_FIELD: u32 = 8;

pub fn event(kind: Kind) -> Bytes {
    v1::WatchResponse { events: vec![v1::Event { kind: Some(kind) }] }.encode_to_vec().into()
}

pub fn put_result(buffer: &mut Vec<u8>, result: &v1::TaggedResult) {
    message::encode(RESULTS_FIELD, result, buffer);
}

pub fn put_refused_move(buffer: &mut Vec<u8>, refused: &v1::MoveResponse) {
    message::encode(REFUSED_MOVES_FIELD, refused, buffer);
}

/// Appends the event of an encoded `RegionChange`.
pub fn put_region_change(buffer: &mut Vec<u8>, change: &[u8]) {
    put_event(buffer, REGION_CHANGE_FIELD, change);
}

/// Appends the event of an encoded `PlayerChange`.
pub fn put_player_change(buffer: &mut Vec<u8>, change: &[u8]) {
    put_event(buffer, PLAYER_CHANGE_FIELD, change);
}

/// The event of a piece, with these encoded `LevelObject`s in it.
pub fn object_piece(piece: &v1::RegionSnapshot, objects: &[&Bytes]) -> Bytes {
    with_objects(REGION_SNAPSHOT_FIELD, piece.encode_to_vec(), SNAPSHOT_OBJECTS_FIELD, objects)
}

/// The event of a change, with these encoded `LevelObject`s in it.
pub fn object_change(change: &v1::RegionChange, objects: &[&Bytes]) -> Bytes {
    with_objects(REGION_CHANGE_FIELD, change.encode_to_vec(), CHANGE_OBJECTS_FIELD, objects)
}

fn with_objects(event_field: u32, mut body: Vec<u8>, objects_field: u32, objects: &[&Bytes]) -> Bytes {
    objects.iter().for_each(|&object| prost::encoding::bytes::encode(objects_field, object, &mut body));
    let mut buffer = Vec::with_capacity(body.len() + 12);
    put_event(&mut buffer, event_field, &body);
    buffer.into()
}

fn put_event(buffer: &mut Vec<u8>, field: u32, body: &[u8]) {
    let event_bytes = key_len(field) + encoded_len_varint(body.len() as u64) + body.len();
    for (field, length) in [(EVENTS_FIELD, event_bytes), (field, body.len())] {
        encode_key(field, WireType::LengthDelimited, buffer);
        encode_varint(length as u64, buffer);
    }
    buffer.extend_from_slice(body);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_in_a_row_read_as_one_response() {
        let region = v1::RegionChange {
            removed: vec![v1::ItemRemoved { item: 7, play_effect: true }; 40],
            ..Default::default()
        };
        let player = v1::PlayerChange { version: 3, ..Default::default() };
        let tagged = v1::TaggedResult { tag: 9, result: None };
        let mut bytes = Vec::new();
        put_region_change(&mut bytes, &region.encode_to_vec());
        put_result(&mut bytes, &tagged);
        put_player_change(&mut bytes, &player.encode_to_vec());
        put_refused_move(&mut bytes, &v1::MoveResponse::default());

        let events = [Kind::RegionChange(region), Kind::PlayerChange(player)]
            .map(|kind| v1::Event { kind: Some(kind) })
            .to_vec();
        let expected =
            v1::PlayResponse { events, results: vec![tagged], refused_moves: vec![Default::default()] };
        assert_eq!(v1::PlayResponse::decode(&bytes[..]).unwrap(), expected);
    }
}
