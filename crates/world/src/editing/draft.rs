//! A step of edits, worked out beside the rows that it changes.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;

use super::{
    Asset, Birth, Change, Conversion, Counters, Edit, Entry, Expected, Fault, MAX_OBJECTS, Properties,
    Refusal, Revision, Row, Rows,
    check::{self, require},
};
use crate::{
    content::{Buildable, FIRST_BUILDABLE_ID, FileSlot, LevelObject, MapObject, ObjectOrigin},
    entity::{Body, Entity, Target, Transform},
    ids::{AssetId, EntityId},
    space::{Extent, RegionId},
};

/// What a step must know of the map.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub counters: Counters,
    /// The whole world, unless the map is an instance.
    pub extent: Extent,
    /// Those that the edits name, and those that were converted from the entities that they name.
    pub rows: Rows,
    /// Which of the items that the edits name can be built.
    pub buildable_items: BTreeSet<AssetId>,
    /// The entities that the edits name, and where they are.
    pub entities: BTreeMap<EntityId, (RegionId, Entity)>,
    /// The lowest ids that can be used again, in order (OBJ-4).
    pub free_ids: Vec<u64>,
}

/// A step that was made.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub revision: Revision,
    /// For the editor's history.
    pub changes: Vec<Change>,
    /// The object of each edit.
    pub ids: Vec<u64>,
    /// How many of [`Facts::free_ids`] it took.
    pub free_ids_used: usize,
}

/// Makes all of the edits, each seeing those before it, or none.
pub fn apply(facts: &Facts, editor: &str, edits: &[Edit]) -> Result<Step, Refusal> {
    let converted =
        facts.rows.values().filter_map(|row| Some((row.entry.as_ref()?.conversion.as_ref()?.entity, row.id)));
    let mut draft = Draft {
        facts,
        counters: Counters { revision: facts.counters.revision + 1, ..facts.counters },
        objects: facts.counters.objects,
        touched: BTreeMap::new(),
        converted: converted.collect(),
        free_ids_used: 0,
    };
    let mut ids = Vec::with_capacity(edits.len());
    for (index, edit) in edits.iter().enumerate() {
        let (done, id) = match *edit {
            Edit::Add { asset, position, origin, properties } => {
                (draft.add(asset, position, origin, &properties), None)
            }
            Edit::Remove(object) => (draft.remove(object), Some(object.id)),
            Edit::Change { object, position, properties } => {
                (draft.change(object, position, &properties), Some(object.id))
            }
            Edit::Convert(target) => (draft.convert(target), Some(target.id.0)),
        };
        ids.push(done.map_err(|fault| Refusal { fault, edit: Some(index), id })?);
    }
    Ok(draft.finish(editor, ids))
}

struct Draft<'a> {
    facts: &'a Facts,
    counters: Counters,
    objects: u64,
    touched: BTreeMap<u64, (Change, Birth)>,
    /// Pairs of an entity and a buildable that was made from it.
    converted: BTreeSet<(u64, u64)>,
    free_ids_used: usize,
}

impl Draft<'_> {
    fn add(
        &mut self,
        asset: Asset,
        position: Vec3,
        origin: ObjectOrigin,
        properties: &Properties,
    ) -> Result<u64, Fault> {
        let region = check::position(position, self.facts.extent)?;
        check::properties(properties, matches!(asset, Asset::Buildable(_)))?;
        let slot = self.last_slot();
        let mut object = match asset {
            Asset::Object { guid, legacy_id } => {
                require(!guid.is_nil() || legacy_id != 0, Fault::NoAsset)?;
                let id = self.object_id()?;
                MapObject::Object(LevelObject {
                    id,
                    guid,
                    legacy_id,
                    position,
                    origin,
                    slot,
                    ..LevelObject::default()
                })
            }
            Asset::Buildable(asset) => {
                require(self.facts.buildable_items.contains(&asset), Fault::NotBuildable(asset))?;
                let buildable = Buildable { asset, position, rotation: Vec3::ZERO, origin, slot };
                MapObject::Buildable { id: self.buildable_id(), buildable }
            }
        };
        set(&mut object, properties);
        self.create(object.into(), region).map(|change| change.id)
    }

    fn remove(&mut self, expected: Expected) -> Result<u64, Fault> {
        self.existing(expected)?;
        self.touch(expected.id).0.after = None;
        self.objects = self.objects.saturating_sub(1);
        Ok(expected.id)
    }

    fn change(
        &mut self,
        expected: Expected,
        to: Option<Vec3>,
        properties: &Properties,
    ) -> Result<u64, Fault> {
        let mut entry = self.existing(expected)?.clone();
        if let Some(to) = to {
            let crosses = Some(check::position(to, self.facts.extent)?) != entry.object.region();
            let (position, slot) = match &mut entry.object {
                MapObject::Object(it) => (&mut it.position, &mut it.slot),
                MapObject::Buildable { buildable: it, .. } => (&mut it.position, &mut it.slot),
            };
            *position = to;
            if crosses {
                *slot = self.last_slot();
            }
        }
        check::properties(properties, expected.id >= FIRST_BUILDABLE_ID)?;
        set(&mut entry.object, properties);
        self.touch(expected.id).0.after = Some(entry);
        Ok(expected.id)
    }

    fn convert(&mut self, Target { region, id: entity_id }: Target) -> Result<u64, Fault> {
        let (facts, entity) = (self.facts, entity_id.0);
        let found = facts.entities.get(&entity_id).filter(|(at, _)| *at == region);
        let (_, structure) = found.ok_or(Fault::UnknownStructure { entity, region })?;
        require(
            structure.body == Body::Structure && structure.vehicle.is_none(),
            Fault::NotAStructure(entity),
        )?;
        let earlier =
            self.converted.range((entity, 0)..=(entity, u64::MAX)).filter_map(|&(_, id)| self.entry(id));
        let earlier: Vec<_> = earlier.map(|entry| (entry.object.id(), entry.dormant)).collect();
        // A shard may not have linked the structure yet, or not yet given it back.
        let is_free = structure.buildable().is_none_or(|linked| earlier.contains(&(linked, true)));
        require(is_free && earlier.iter().all(|&(_, dormant)| dormant), Fault::AlreadyConverted(entity))?;
        // A structure that was given back keeps its buildable's id, so that no two can claim it.
        let id = earlier.first().map_or_else(|| self.buildable_id(), |&(id, _)| id);
        self.converted.insert((entity, id));

        let Transform { position, rotation } = structure.transform;
        let (origin, slot) = (ObjectOrigin::Buildable, self.last_slot());
        let buildable = Buildable { asset: structure.asset, position, rotation, origin, slot };
        let conversion = Conversion { entity, owner: structure.owner.to_string(), group: structure.group };
        let entry = Entry {
            object: MapObject::Buildable { id, buildable },
            conversion: Some(conversion),
            dormant: false,
        };
        let given_back = Entry { dormant: true, ..entry.clone() };
        self.create(entry, region)?.before = Some(given_back);
        Ok(id)
    }

    fn create(&mut self, entry: Entry, region: RegionId) -> Result<&mut Change, Fault> {
        require(self.objects < MAX_OBJECTS, Fault::TooManyObjects)?;
        self.objects += 1;
        let born = Birth {
            revision: self.counters.revision,
            region: Some(region),
            adopt_only: entry.conversion.is_some(),
        };
        let (change, birth) = self.touch(entry.object.id());
        (change.after, *birth) = (Some(entry), born);
        Ok(change)
    }

    fn entry(&self, id: u64) -> Option<&Entry> {
        match self.touched.get(&id) {
            Some((change, _)) => change.after.as_ref(),
            None => self.facts.rows.get(&id)?.entry.as_ref(),
        }
    }

    fn existing(&self, Expected { id, version: expected }: Expected) -> Result<&Entry, Fault> {
        let entry = self.entry(id).filter(|entry| !entry.dormant).ok_or(Fault::UnknownObject(id))?;
        let (version, editor) =
            self.facts.rows.get(&id).map_or((0, ""), |row| (row.version, row.editor.as_str()));
        match expected {
            Some(expected) if expected != version => {
                Err(Fault::StaleVersion { id, version, expected, editor: editor.into() })
            }
            _ => Ok(entry),
        }
    }

    fn touch(&mut self, id: u64) -> &mut (Change, Birth) {
        self.touched.entry(id).or_insert_with(|| {
            let Row { entry, author, birth, .. } = self.facts.rows.get(&id).cloned().unwrap_or_default();
            (Change { id, before: entry, author_before: author, after: None }, birth)
        })
    }

    /// OBJ-4
    fn object_id(&mut self) -> Result<u32, Fault> {
        let free = self.facts.free_ids.get(self.free_ids_used).copied();
        let id = free.unwrap_or(self.counters.next_object_id);
        match free {
            Some(_) => self.free_ids_used += 1,
            None => self.counters.next_object_id += 1,
        }
        // The last id is never given, because a file's counter must be above it.
        u32::try_from(id).ok().filter(|&id| id < u32::MAX).ok_or(Fault::NoIdLeft)
    }

    fn buildable_id(&mut self) -> u64 {
        self.counters.next_buildable_id += 1;
        self.counters.next_buildable_id - 1
    }

    /// OBJ-8
    fn last_slot(&mut self) -> FileSlot {
        self.counters.placings += 1;
        FileSlot::last(self.counters.placings)
    }

    fn finish(self, editor: &str, ids: Vec<u64>) -> Step {
        let row = |(change, birth): &(Change, Birth)| Row {
            id: change.id,
            version: self.counters.revision,
            editor: editor.into(),
            author: editor.into(),
            birth: *birth,
            entry: change.after.clone(),
        };
        Step {
            revision: Revision::new(
                self.counters,
                &self.facts.rows,
                self.touched.values().map(row).collect(),
            ),
            changes: self.touched.into_values().map(|(change, _)| change).collect(),
            ids,
            free_ids_used: self.free_ids_used,
        }
    }
}

fn set(object: &mut MapObject, properties: &Properties) {
    match object {
        MapObject::Object(it) => {
            it.rotation = properties.rotation.unwrap_or(it.rotation);
            it.scale = properties.scale.unwrap_or(it.scale);
            it.material = properties.material.unwrap_or(it.material);
            it.culling = properties.culling.unwrap_or(it.culling);
        }
        MapObject::Buildable { buildable: it, .. } => {
            it.rotation = properties.rotation.unwrap_or(it.rotation)
        }
    }
}
