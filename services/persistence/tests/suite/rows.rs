//! Rows and batches for tests. Item `n` is of asset 10, has amount 5, and lies at x = n.

use prost::Message;
use worldkeep_api::{content, internal::*, stored, v1};
use worldkeep_world::{
    content::{Content, LootPoint, LootSource, LootTable},
    entity::{Body, Entity, Storage, Transform},
    ids::{AssetId, EntityId},
    inventory::{Page, Placed},
    space::RegionId,
};

pub const MAP: u32 = 1;
pub const REGION: u32 = 32 * 64 + 32;
pub const AMOUNT: u32 = 5;
const ASSET: u32 = 10;

/// A map with so many loot points in each of these regions.
pub fn content(loot: &[(u32, usize)]) -> Vec<u8> {
    let points = |&(region, count): &(u32, usize)| {
        vec![LootPoint { position: RegionId::from_index(region).unwrap().centre(), table: 0 }; count]
    };
    content::encode(&Content {
        loot_tables: vec![LootTable { name: "nothing".into(), source: LootSource::Tiers(vec![]) }],
        loot_points: loot.iter().flat_map(points).collect(),
        ..Default::default()
    })
}

/// A report that the first map is ready, and had so many actions in each of these regions.
pub fn reporting(loads: &[(u32, u32)]) -> CommitRequest {
    let loads = loads.iter().map(|&(region, actions)| RegionLoad { map_id: MAP, region, actions }).collect();
    CommitRequest {
        report: Some(Report { ready_maps: vec![MAP], loads, ..Default::default() }),
        ..Default::default()
    }
}

pub fn pieces(name: &str, bytes: &[u8]) -> Vec<ImportMapRequest> {
    let first =
        v1::ImportMapRequest { name: name.into(), total_bytes: bytes.len() as u64, ..Default::default() };
    let rest = bytes
        .chunks(100_000)
        .map(|chunk| v1::ImportMapRequest { chunk: chunk.to_vec().into(), ..Default::default() });
    [first].into_iter().chain(rest).map(|piece| ImportMapRequest { piece: Some(piece) }).collect()
}

pub fn set(regions: &[u32]) -> Vec<RegionSet> {
    vec![RegionSet { map_id: MAP, regions: regions.into() }]
}

fn item(id: u64) -> v1::Item {
    v1::Item { id, asset: ASSET, amount: AMOUNT, quality: 80, state: vec![0, 255, id as u8].into() }
}

fn position(id: u64) -> v1::Vector {
    v1::Vector { x: id as f32, y: 0.1, z: 1e-40 }
}

pub fn ground(id: u64) -> GroundRow {
    let ground =
        v1::GroundItem { item: Some(item(id)), position: Some(position(id)), dropped: true, since_ms: 77 };
    GroundRow { map_id: MAP, region: REGION, ground: Some(ground), moves: 1 }
}

pub fn id_of(row: &GroundRow) -> u64 {
    row.ground.as_ref().unwrap().item.as_ref().unwrap().id
}

/// A player who has taken these items from where they were made.
pub fn record(player: &str, items: &[u64]) -> RecordRow {
    let stored = |&id: &u64| StoredItem {
        held: Some(v1::HeldItem { item: Some(item(id)), ..Default::default() }),
        moves: 2,
    };
    let record = StoredRecord {
        format: stored::RECORD_FORMAT,
        items: items.iter().map(stored).collect(),
        ..Default::default()
    };
    RecordRow {
        player: player.into(),
        map_id: MAP,
        version: 1,
        position: None,
        record: record.encode_to_vec().into(),
    }
}

/// Storage with these items, as they were made in it.
pub fn page(items: &[u64]) -> Page {
    let placed = |&id: &u64| Placed {
        item: stored::stored_item(Some(item(id)), 1).unwrap(),
        cell: Default::default(),
    };
    Page { items: items.iter().map(placed).collect(), ..Default::default() }
}

pub fn container(id: u64, items: &[u64]) -> EntityRow {
    let transform = Transform { position: position(id).into(), ..Default::default() };
    let body = Body::Storage(Storage { page: page(items), display: None });
    let entity =
        Entity { owner: "o'brien".into(), ..Entity::new(EntityId(id), AssetId(366), transform, body) };
    EntityRow::new(MAP, REGION, false, &entity)
}

pub fn writing(entities: impl IntoIterator<Item = EntityRow>) -> CommitRequest {
    CommitRequest { entities: entities.into_iter().collect(), ..Default::default() }
}

pub fn key(player: &str, key: &str, outcome: &'static [u8]) -> KeyRow {
    KeyRow { player: player.into(), key: key.into(), outcome: outcome.into() }
}

pub fn made(item: u64) -> LedgerMove {
    let to = Some(LedgerPlace { kind: Some(ledger_place::Kind::Ground(position(item))) });
    LedgerMove {
        item,
        number: 1,
        asset: ASSET,
        amount_before: 0,
        amount: AMOUNT,
        from: None,
        to,
        cause: Cause::Loot.into(),
    }
}

pub fn taken(item: u64) -> LedgerMove {
    let (from, to) = (made(item).to, Some(LedgerPlace { kind: Some(ledger_place::Kind::Player(true)) }));
    LedgerMove { number: 2, amount_before: AMOUNT, from, to, cause: Cause::Taken.into(), ..made(item) }
}

pub fn despawned(item: u64) -> LedgerMove {
    LedgerMove { amount: 0, to: None, cause: Cause::Despawned.into(), ..taken(item) }
}

/// Action `n` runs at the map's time 1000 * n.
pub fn entry(player: &str, sequence: u64, moves: Vec<LedgerMove>) -> LedgerEntry {
    LedgerEntry {
        map_id: MAP,
        time_ms: 1000 * sequence,
        player: player.into(),
        sender: String::new(),
        sequence,
        moves,
        position: None,
    }
}

pub fn told(player: &str, sequence: u64, items: &[u64]) -> v1::AcknowledgedAction {
    let (player, items) = (player.into(), items.into());
    v1::AcknowledgedAction {
        player,
        sender: String::new(),
        sequence,
        items,
        map_id: MAP,
        time_ms: 1000 * sequence,
    }
}

pub fn logging(entry: LedgerEntry) -> CommitRequest {
    CommitRequest { ledger: stored::encode_ledger(vec![entry]), ..Default::default() }
}

pub fn making(items: impl IntoIterator<Item = u64> + Clone) -> CommitRequest {
    let moves = items.clone().into_iter().map(made).collect();
    CommitRequest { ground: items.into_iter().map(ground).collect(), ..logging(entry("", 0, moves)) }
}

/// The player takes the last item of `bag`.
pub fn taking(player: &str, sequence: u64, bag: &[u64]) -> CommitRequest {
    let item = *bag.last().unwrap();
    let ledger = logging(entry(player, sequence, vec![taken(item)]));
    CommitRequest { ground_removed: vec![item], records: vec![record(player, bag)], ..ledger }
}

pub fn claiming(players: &[&str]) -> CommitRequest {
    let claims = players.iter().map(|&player| RecordClaim { player: player.into(), create: true });
    CommitRequest { claimed_records: claims.collect(), ..Default::default() }
}

pub fn releasing(player: &str, to_lease: u64) -> CommitRequest {
    CommitRequest {
        released_records: vec![RecordRelease { player: player.into(), to_lease }],
        ..Default::default()
    }
}
