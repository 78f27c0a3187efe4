//! What the database holds, read with SQL and protobuf alone.

use std::collections::BTreeMap;

use prost::Message;
use rusqlite::Connection;
use worldkeep_api::{internal, v1};

use crate::island::{self, CORNERS};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const CHECKSUM_BYTES: usize = 4;
const LOCKER_PREFIX: &str = "@\t";

/// A set of the tables that hold the world.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Tables {
    pub regions: bool,
    pub ground: bool,
    pub entities: bool,
    players: bool,
    ledger: bool,
}

impl Tables {
    pub fn add(&mut self, table: &str) {
        match table {
            "regions" => self.regions = true,
            "ground_items" => self.ground = true,
            "entities" => self.entities = true,
            "players" => self.players = true,
            "ledger" => self.ledger = true,
            _ => {}
        }
    }

    pub fn any(self) -> bool {
        self != Self::default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place<'a> {
    Ground,
    Player(&'a str),
    Container(u64),
    /// The record that is named for the item, and keeps it while it is confiscated.
    Locker,
}

#[derive(Default)]
pub struct Rows {
    /// Of each of the four regions: the versions of its items and of its entities.
    pub versions: BTreeMap<u32, [u64; 2]>,
    /// With their regions, in order of id.
    pub ground: Vec<(u32, v1::GroundItem)>,
    /// In order of id.
    pub entities: Vec<Entity>,
    pub records: BTreeMap<String, internal::StoredRecord>,
    record_bytes: BTreeMap<String, Vec<u8>>,
    last_ledger_row: i64,
}

pub struct Entity {
    pub region: u32,
    pub arriving: bool,
    pub asset: u32,
    pub outline: Outline,
    items: Vec<internal::StoredItem>,
}

/// What of an entity can change in a run, and shows.
#[derive(Clone, Debug, PartialEq)]
pub struct Outline {
    pub id: u64,
    pub position: v1::Vector,
    pub on: bool,
    pub covered: bool,
}

/// What a commit added.
#[derive(Default)]
pub struct News {
    pub ledger: Vec<internal::LedgerEntry>,
    pub by_revoked_lease: bool,
    /// Those whose records changed.
    pub players: Vec<String>,
}

impl Rows {
    pub fn refresh(&mut self, database: &Connection, changed: Tables) -> Result<News> {
        let mut news = News::default();
        if changed.regions {
            self.read_versions(database)?;
        }
        if changed.ground {
            self.ground = all(
                database,
                "SELECT region, id, asset, amount, quality, state, x, y, z, dropped, since_ms FROM ground_items ORDER BY id",
                ground,
            )?;
        }
        if changed.entities {
            self.entities = all(
                database,
                "SELECT id, region, arriving, body, storage FROM entities ORDER BY id",
                entity,
            )?;
        }
        if changed.players {
            news.players = self.read_records(database)?;
        }
        if changed.ledger {
            self.read_ledger(database, &mut news)?;
        }
        Ok(news)
    }

    /// Each item, as often as it is stored.
    pub fn items(&self) -> impl Iterator<Item = (Place<'_>, &v1::Item)> {
        fn within(items: &[internal::StoredItem]) -> impl Iterator<Item = &v1::Item> {
            items.iter().filter_map(|stored| stored.held.as_ref()?.item.as_ref())
        }
        let ground =
            self.ground.iter().flat_map(|(_, ground)| &ground.item).map(|item| (Place::Ground, item));
        let held = self
            .records
            .iter()
            .flat_map(|(player, record)| within(&record.items).map(|item| (Place::Player(player), item)));
        let stored = self
            .entities
            .iter()
            .flat_map(|entity| within(&entity.items).map(|item| (Place::Container(entity.outline.id), item)));
        let confiscated = self.records.iter().flat_map(|(name, record)| {
            within(record.confiscated.as_slice()).map(|item| {
                let is_its_own = name.strip_prefix(LOCKER_PREFIX).is_some_and(|id| id.parse() == Ok(item.id));
                (if is_its_own { Place::Locker } else { Place::Player(name) }, item)
            })
        });
        ground.chain(held).chain(stored).chain(confiscated)
    }

    fn read_versions(&mut self, database: &Connection) -> Result<()> {
        let mut select = database.prepare_cached(
            "SELECT version, entities_version FROM regions WHERE map_id = 1 AND region = ?",
        )?;
        for region in CORNERS.map(island::region).map(island::index) {
            self.versions
                .insert(region, select.query_row([region], |row| Ok([number(row, 0)?, number(row, 1)?]))?);
        }
        Ok(())
    }

    fn read_records(&mut self, database: &Connection) -> Result<Vec<String>> {
        let mut changed = Vec::new();
        let read = |row: &rusqlite::Row| Ok((row.get::<_, String>(0)?, row.get::<_, Vec<u8>>(1)?));
        for (player, bytes) in all(database, "SELECT player, record FROM players", read)? {
            if self.record_bytes.get(&player) != Some(&bytes) {
                self.records.insert(player.clone(), Message::decode(&bytes[..])?);
                self.record_bytes.insert(player.clone(), bytes);
                changed.push(player);
            }
        }
        Ok(changed)
    }

    fn read_ledger(&mut self, database: &Connection, news: &mut News) -> Result<()> {
        let mut select = database.prepare_cached(
            "SELECT ledger.id, entries, revoked FROM ledger JOIN leases ON leases.id = lease WHERE ledger.id > ? ORDER BY 1",
        )?;
        let mut rows = select.query([self.last_ledger_row])?;
        while let Some(row) = rows.next()? {
            self.last_ledger_row = row.get(0)?;
            news.ledger.extend(internal::StoredLedger::decode(row.get_ref(1)?.as_blob()?)?.entries);
            news.by_revoked_lease |= row.get::<_, bool>(2)?;
        }
        Ok(())
    }
}

fn all<T>(database: &Connection, select: &str, read: impl Fn(&rusqlite::Row) -> Result<T>) -> Result<Vec<T>> {
    database.prepare_cached(select)?.query_and_then([], read)?.collect()
}

fn number(row: &rusqlite::Row, column: usize) -> rusqlite::Result<u64> {
    row.get::<_, i64>(column).map(|number| number as u64)
}

fn ground(row: &rusqlite::Row) -> Result<(u32, v1::GroundItem)> {
    let item = v1::Item {
        id: number(row, 1)?,
        asset: row.get(2)?,
        amount: row.get(3)?,
        quality: row.get(4)?,
        state: row.get::<_, Vec<u8>>(5)?.into(),
    };
    let position = Some(v1::Vector { x: row.get(6)?, y: row.get(7)?, z: row.get(8)? });
    Ok((
        row.get(0)?,
        v1::GroundItem { item: Some(item), position, dropped: row.get(9)?, since_ms: number(row, 10)? },
    ))
}

fn entity(row: &rusqlite::Row) -> Result<Entity> {
    let blob = |column| -> Result<&[u8]> {
        let bytes = row.get_ref(column)?.as_blob()?;
        Ok(&bytes[..bytes.len().saturating_sub(CHECKSUM_BYTES)])
    };
    let body = internal::StoredEntity::decode(blob(3)?)?;
    let [x, y, z, ..] = body.transform[..] else { return Err("an entity has no position".into()) };
    let on = matches!(body.kind, Some(internal::stored_entity::Kind::Generator(generator)) if generator.on);
    Ok(Entity {
        region: row.get(1)?,
        arriving: row.get(2)?,
        asset: body.asset,
        outline: Outline { id: number(row, 0)?, position: v1::Vector { x, y, z }, on, covered: body.covered },
        items: internal::StorageBlock::decode(blob(4)?)?.items,
    })
}
