//! What a bulletin writes to Redis. Anyone may have written what it reads, so that is checked.

use prost::Message;
use worldkeep_api::names::check_player;

use super::{Connected, News, Presence};

const VERSION: u32 = 1;
const MAX_NEWS_BYTES: usize = 1024;
/// Room for 50,000 players with the longest names.
const MAX_PRESENCE_BYTES: usize = 8 << 20;
const MAX_LISTED_PLAYERS: usize = 50_000;

#[derive(Message)]
struct NewsRecord {
    #[prost(uint32, tag = "1")]
    version: u32,
    /// The bulletin that announced it.
    #[prost(fixed64, tag = "2")]
    origin: u64,
    #[prost(oneof = "Kind", tags = "3, 4")]
    kind: Option<Kind>,
}

#[derive(prost::Oneof)]
enum Kind {
    #[prost(message, tag = "3")]
    RoutesChanged(()),
    #[prost(message, tag = "4")]
    Replaced(Replaced),
}

#[derive(Message)]
struct Replaced {
    #[prost(string, tag = "1")]
    player: String,
    #[prost(uint64, tag = "2")]
    session: u64,
}

#[derive(Message)]
struct PresenceRecord {
    #[prost(uint32, tag = "1")]
    version: u32,
    #[prost(fixed64, tag = "2")]
    gateway: u64,
    #[prost(uint64, tag = "3")]
    streams: u64,
    #[prost(uint64, tag = "4")]
    resyncs: u64,
    #[prost(uint64, tag = "5")]
    overloads: u64,
    #[prost(message, repeated, tag = "6")]
    players: Vec<PlayerRecord>,
}

#[derive(Message)]
struct PlayerRecord {
    #[prost(string, tag = "1")]
    player: String,
    #[prost(uint32, tag = "2")]
    map_id: u32,
    #[prost(float, tag = "3")]
    x: f32,
    #[prost(float, tag = "4")]
    y: f32,
    #[prost(float, tag = "5")]
    z: f32,
}

pub fn encode_news(origin: u64, news: News) -> Vec<u8> {
    let kind = match news {
        News::RoutesChanged => Kind::RoutesChanged(()),
        News::Replaced { player, session } => Kind::Replaced(Replaced { player, session }),
    };
    NewsRecord { version: VERSION, origin, kind: Some(kind) }.encode_to_vec()
}

/// The news and its origin.
pub fn decode_news(bytes: &[u8]) -> Option<(u64, News)> {
    let record = decode::<NewsRecord>(bytes, MAX_NEWS_BYTES).filter(|record| record.version == VERSION)?;
    let news = match record.kind? {
        Kind::RoutesChanged(()) => News::RoutesChanged,
        Kind::Replaced(Replaced { player, session }) => {
            check_player(&player).ok()?;
            News::Replaced { player, session }
        }
    };
    Some((record.origin, news))
}

pub fn encode_presence(presence: &Presence) -> Vec<u8> {
    let &Presence { gateway, streams, resyncs, overloads, ref players } = presence;
    let record = |&Connected { ref player, map_id, position: [x, y, z] }| PlayerRecord {
        player: String::clone(player),
        map_id,
        x,
        y,
        z,
    };
    let players = players.iter().take(MAX_LISTED_PLAYERS).map(record).collect();
    PresenceRecord { version: VERSION, gateway, streams, resyncs, overloads, players }.encode_to_vec()
}

pub fn decode_presence(bytes: &[u8]) -> Option<Presence> {
    let PresenceRecord { version, gateway, streams, resyncs, overloads, players } =
        decode(bytes, MAX_PRESENCE_BYTES)?;
    let players = players
        .into_iter()
        .map(|PlayerRecord { player, map_id, x, y, z }| Connected { player, map_id, position: [x, y, z] })
        .filter(|one| check_player(&one.player).is_ok() && one.position.iter().all(|part| part.is_finite()))
        .take(MAX_LISTED_PLAYERS);
    (version == VERSION).then(|| Presence {
        gateway,
        streams,
        resyncs,
        overloads,
        players: players.collect(),
    })
}

fn decode<T: Message + Default>(bytes: &[u8], limit: usize) -> Option<T> {
    if bytes.len() > limit { None } else { T::decode(bytes).ok() }
}
