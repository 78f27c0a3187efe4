//! A save gets its ids and its time.

use prost::Message;
use worldkeep_api::{
    internal::{EntityRow, LedgerEntry, LedgerMove, RecordRow, StoredRecord},
    v1,
};
use worldkeep_world::{
    effects::{Cause, ItemMove, Place},
    entity::{Body, Entity},
    inventory::Page,
    item::Item,
    player::Player,
    time::MapTime,
};

use super::Save;
use crate::Aside;

/// What an import writes, in one transaction.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rows {
    /// All are arriving. A vehicle comes before what it carries.
    pub entities: Vec<EntityRow>,
    pub records: Vec<RecordRow>,
    /// An entry for each container and each player that has items.
    pub ledger: Vec<LedgerEntry>,
    pub aside: Vec<Aside>,
    pub counts: v1::SaveCounts,
    pub warnings: Vec<String>,
}

struct Numbering {
    map_id: u32,
    first_id: u64,
    now: MapTime,
    ledger: Vec<LedgerEntry>,
}

impl Save {
    /// Uses [`Self::ids_needed`] ids from `first_id` on.
    pub fn into_rows(self, map_id: u32, first_id: u64, now: MapTime) -> Rows {
        let mut numbering = Numbering { map_id, first_id, now, ledger: Vec::new() };
        Rows {
            entities: self
                .entities
                .into_iter()
                .map(|(region, entity)| numbering.entity(region, entity))
                .collect(),
            records: self.players.into_iter().map(|player| numbering.player(player)).collect(),
            ledger: numbering.ledger,
            aside: self.aside,
            counts: self.counts,
            warnings: self.notes.lines(),
        }
    }
}

impl Numbering {
    fn entity(&mut self, region: u32, mut entity: Entity) -> EntityRow {
        entity.id.0 += self.first_id;
        if let Some(vehicle) = &mut entity.vehicle {
            vehicle.0 += self.first_id;
        }
        entity.active = entity.active.and(Some(self.now));
        if let Body::Generator(generator) = &mut entity.body {
            generator.as_of = self.now;
        }
        let place = Place::Container(entity.id);
        self.create(entity.contents_mut().into_iter().flat_map(items_of), place, "");
        EntityRow::new(self.map_id, region, true, &entity)
    }

    fn player(&mut self, mut player: Player) -> RecordRow {
        let inventory = &mut player.inventory;
        let worn = inventory.worn.iter_mut().map(|worn| &mut worn.item);
        self.create(worn.chain(inventory.pages.iter_mut().flat_map(items_of)), Place::Player, &player.id);
        let (map_id, version) = (self.map_id, 1);
        let stored = StoredRecord { map_id, version, pose_time_ms: self.now.0, ..(&player).into() };
        RecordRow {
            player: player.id.to_string(),
            map_id,
            version,
            position: Some(player.pose.position.into()),
            record: stored.encode_to_vec().into(),
        }
    }

    fn create<'a>(&mut self, items: impl Iterator<Item = &'a mut Item>, to: Place, player: &str) {
        let create = |item: &mut Item| {
            item.id.0 += self.first_id;
            LedgerMove::from(&ItemMove {
                item: item.id,
                number: item.moves,
                asset: item.asset,
                amount_before: 0,
                amount: item.amount,
                from: Place::Nowhere,
                to,
                cause: Cause::Imported,
            })
        };
        let moves: Vec<_> = items.map(create).collect();
        if !moves.is_empty() {
            let (map_id, time_ms, player) = (self.map_id, self.now.0, player.to_owned());
            self.ledger.push(LedgerEntry { map_id, time_ms, player, moves, ..LedgerEntry::default() });
        }
    }
}

fn items_of(page: &mut Page) -> impl Iterator<Item = &mut Item> {
    page.items.iter_mut().map(|placed| &mut placed.item)
}
