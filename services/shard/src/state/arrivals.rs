//! Entities that come from the database: with their region, or later from another shard or an import.
//!
//! One that is put in a region from outside is marked as arriving. The region's holder asks for those,
//! and takes them by writing them without the mark. It has one question out at a time, so an answer never
//! lists an entity that an earlier answer brought.

use std::collections::BTreeMap;

use worldkeep_api::{
    internal::{self, EntityRow},
    routes::RegionKey,
    stored::StoredError,
};
use worldkeep_world::{
    content::Role,
    effects::EntityChange,
    entity::Entity,
    ids::{EntityId, PlayerId},
    space::RegionId,
};

use super::{Shard, batch::Author};

const SAME_PLACE_METRES: f32 = 0.01;

#[derive(Default)]
pub struct Arrivals {
    /// `Some` while a question is out: the records whose commands wait for its answer.
    asking: Option<Vec<PlayerId>>,
    /// `Some` if another must follow it.
    next: Option<Vec<PlayerId>>,
}

impl Shard {
    pub(super) fn look_for_arrivals(&mut self) {
        self.arrivals.next.get_or_insert_default();
        if self.arrivals.asking.is_none() && !self.is_stopping() {
            self.arrivals.asking = self.arrivals.next.take();
            self.batch.ask().wants_arrivals = true;
        }
    }

    /// Has a record's next command wait until all that has arrived by now is here.
    pub(super) fn await_arrivals(&mut self, player: &PlayerId) {
        self.arrivals.next.get_or_insert_default().push(player.clone());
        self.look_for_arrivals();
    }

    pub(super) fn handle_arrivals(&mut self, rows: Vec<EntityRow>, more: bool) {
        let mut by_region: BTreeMap<RegionKey, Vec<EntityRow>> = BTreeMap::new();
        for row in rows {
            if let Some(region) = RegionId::from_index(row.region) {
                by_region.entry(RegionKey { map: row.map_id, region }).or_default().push(row);
            }
        }
        let mut took_any = false;
        for (key, rows) in by_region {
            if self.prepare(key) {
                self.take_arrivals(key, rows);
                self.cut_full_batch();
                took_any = true;
            }
        }
        let mut waiting = self.arrivals.asking.take().expect("only a question is answered");
        if more && took_any {
            self.arrivals.next.get_or_insert_default().append(&mut waiting);
        }
        if self.arrivals.next.is_some() {
            self.look_for_arrivals();
        }
        waiting.iter().for_each(|player| self.handle_lookup(player, None));
    }

    fn take_arrivals(&mut self, key: RegionKey, rows: Vec<EntityRow>) {
        let untouched = |entity: &&Entity| {
            let is_changed = entity.link.is_some_and(|link| link.changed);
            entity.buildable().is_some()
                && entity.owner.is_empty()
                && entity.provenance.is_empty()
                && (!is_changed || entity.contents().is_none_or(|page| page.items.is_empty()))
        };
        let mut buildables: Vec<_> = self
            .served(key.map)
            .entities
            .in_region(key.region)
            .filter(untouched)
            .map(|entity| (entity.id, entity.asset, entity.transform.position))
            .collect();
        let mut changes = Vec::new();
        for mut entity in rows.into_iter().filter_map(|row| self.read_entity(row)).collect::<Vec<_>>() {
            // A save holds its own copy of each of the map's buildables, which takes the original's place.
            let original = buildables.iter().position(|&(_, asset, position)| {
                asset == entity.asset
                    && position.distance(entity.transform.position) < SAME_PLACE_METRES
                    && entity.vehicle.is_none()
            });
            if let Some(index) = original.filter(|_| !entity.provenance.is_empty()) {
                let (id, ..) = buildables.swap_remove(index);
                let effects = self.run_rule(key.map, Some(key.region), |context, region| {
                    region.expect("it is held").supersede(context, id, &mut entity)
                });
                self.write_effects(key.map, Some(key.region), Author::default(), &effects);
            }
            let served = self.served(key.map);
            assert!(served.holding(entity.id).is_none(), "an entity arrived that was here already");
            changes.push(EntityChange { id: entity.id, from: None, to: Some(key.region), visible: true });
            served.insert(key.region, entity);
        }
        self.write_entities(key.map, &changes);
    }

    /// The entities of a region that has just been claimed.
    pub(super) fn load_entities(&mut self, key: RegionKey, rows: Vec<EntityRow>) {
        let damaged_before = self.batch.request.damaged.len();
        for row in rows {
            if let Some(entity) = self.read_entity(row) {
                self.served(key.map).insert(key.region, entity);
            }
        }
        // Watchers may hold them as they were before the damage.
        let damaged = self.batch.request.damaged[damaged_before..]
            .iter()
            .filter_map(|damaged| Some(EntityId(damaged.row.as_ref()?.id)));
        let entities = &self.maps[&key.map].entities;
        let change = |id| EntityChange {
            id,
            from: Some(key.region),
            to: entities.region_of(id).filter(|&region| region == key.region),
            visible: true,
        };
        let changes: Vec<_> = damaged.map(change).collect();
        self.write_entities(key.map, &changes);
    }

    /// A damaged row is set aside. If only its storage block is damaged, the container goes on, empty.
    fn read_entity(&mut self, row: EntityRow) -> Option<Entity> {
        let error = match row.decode() {
            Ok(entity) => return Some(entity),
            Err(error) => error,
        };
        if matches!(error, StoredError::Format { .. }) {
            tracing::error!("entity {} is left out of play: {error}", row.id);
            return None;
        }
        let mut emptied = row.decode_body().ok();
        let part = if emptied.is_some() { "the contents of entity" } else { "entity" };
        tracing::error!("setting aside {part} {}: {error}", row.id);
        let catalogue = &self.maps[&row.map_id].map.as_ref()?.content().catalogue;
        if let Some(entity) = &mut emptied
            && let Some(Role::Storage(kind)) =
                catalogue.items.get(&entity.asset).and_then(|kind| Some(&kind.barricade.as_ref()?.role))
            && let Some(page) = entity.contents_mut()
        {
            page.size = kind.size;
        }
        self.batch.write_entity(EntityId(row.id), None);
        self.batch.ask().damaged.push(internal::DamagedRow { row: Some(row), cause: error.to_string() });
        emptied
    }
}
