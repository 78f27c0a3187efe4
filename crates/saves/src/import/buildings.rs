//! The records of `Barricades.dat` and `Structures.dat` become entities.

use std::fmt;

use prost::Message;
use sha2::{Digest, Sha256};
use worldkeep_api::stored::PLACELESS;
use worldkeep_formats::save::{
    self, AssetRef, Buildings, Container, Damage, Door, FIRST_TRUE_ANGLES, Layer, NEVER_DECAYS, Record,
    Shown, Spot, true_angles,
};
use worldkeep_world::{
    Vec3,
    content::{Role, StorageKind},
    entity::{Body, Display, Entity, Generator, Skin, Storage, Transform, Vehicle},
    ids::{AssetId, EntityId},
    inventory::Page,
    space::RegionId,
    time::MapTime,
};

use super::Import;
use crate::{Error, File, provenance::Provenance};

const UNKNOWN: &str = "records of unknown assets, kept as plain ones that cannot be opened or fuelled; \
    load their assets (--assets) before importing the save";
const OTHER_KIND: &str = "records whose asset is now of another kind or build, kept as plain ones; \
    load the assets that the server had (--assets) before importing the save";
const OUTSIDE: &str = "records outside the world or not finite, kept for an export but out of play";
const VEHICLES: &str =
    "vehicles with no known place, kept with their barricades for an export but out of play";
const OVERLAPS: &str = "containers whose items overlap, kept as they are";
const GROWN: &str = "containers that were made larger to cover their items";
const UPRIGHT_X: f32 = 270.0;

/// A record, and where it is.
#[derive(Clone, Copy)]
struct Source<'a> {
    file: &'a File,
    saved: &'a Buildings,
    spot: Spot,
    index: usize,
    record: &'a Record,
}

impl Import<'_> {
    pub(super) fn buildings(&mut self, file: &File, layer: Layer) -> Result<(), Error> {
        let saved = &self.sound(file, Buildings::salvage(layer, &file.bytes))?;
        self.keep_unread(file, &saved.unread);
        if saved.records().next().is_some() {
            self.save.fingerprints.push((file.path.clone(), format!("{:x}", Sha256::digest(&file.bytes))));
        }
        let mut vehicle = None;
        for (spot, index, record) in saved.records() {
            if let (Spot::Vehicle(number), 0) = (spot, index) {
                vehicle = Some(self.vehicle(saved, number));
            }
            let source = Source { file, saved, spot, index, record };
            let entity = Entity { vehicle, ..self.entity(source)? };
            let region = self.region(&entity, source);
            self.save.entities.push((region, entity));
            match layer {
                Layer::Barricades => self.save.counts.barricades += 1,
                Layer::Structures => self.save.counts.structures += 1,
            }
            self.check_limits(file)?;
        }
        Ok(())
    }

    fn vehicle(&mut self, saved: &Buildings, number: usize) -> EntityId {
        let (entry, id) = (&saved.vehicles[number], EntityId(self.save.next_id()));
        let provenance = Provenance {
            instance_id: entry.instance_id,
            list: number as u32,
            part: entry.part.into(),
            ..Provenance::new(saved.version)
        };
        let mut vehicle =
            Entity::new(id, AssetId(0), Transform::default(), Body::Vehicle(Vehicle::default()));
        vehicle.provenance = provenance.encode_to_vec();
        self.save.entities.push((PLACELESS, vehicle));
        self.save.counts.vehicles += 1;
        self.save.notes.add(VEHICLES, format_args!("vehicle {number} with {}", entry.records.len()));
        id
    }

    fn region(&mut self, entity: &Entity, source: Source<'_>) -> u32 {
        if entity.vehicle.is_some() {
            return PLACELESS;
        }
        let Transform { position, rotation } = entity.transform;
        RegionId::containing(position).filter(|_| rotation.is_finite()).map(RegionId::index).unwrap_or_else(
            || {
                self.save.notes.add(OUTSIDE, source);
                PLACELESS
            },
        )
    }

    fn entity(&mut self, source: Source<'_>) -> Result<Entity, Error> {
        let Source { saved, record, .. } = source;
        let id = EntityId(self.save.next_id());
        let role = self.directory.kind_of(record, saved.layer).map(|kind| &kind.role);
        if role.is_none() {
            let is_known = |id| self.content.catalogue.items[&id].barricade.is_some();
            let topic =
                if self.directory.find(record.asset).is_some_and(is_known) { OTHER_KIND } else { UNKNOWN };
            self.save.notes.add(topic, record.asset);
        }
        let mut provenance = source.provenance(role.is_none());
        let mut lock = [record.owner, record.group];
        let body = match role {
            _ if saved.layer == Layer::Structures => Body::Structure,
            Some(Role::Storage(kind)) => {
                let container = Container::read(&record.state, saved.version, kind.display);
                let storage = self.storage(&container, kind, source)?;
                (lock, provenance.tail) = ([container.owner, container.group], container.tail);
                Body::Storage(storage)
            }
            Some(Role::Door) => {
                let Door { owner, group, open, tail } = Door::read(&record.state);
                (lock, provenance.tail) = ([owner, group], tail);
                Body::Door { open }
            }
            Some(Role::Generator(_)) => {
                let save::Generator { on, fuel, tail, .. } = save::Generator::read(&record.state);
                provenance.tail = tail;
                self.save.counts.fuel += u64::from(fuel);
                Body::Generator(Generator { on, fuel, ..Generator::default() })
            }
            _ => Body::Plain { state: record.state.clone() },
        };
        if lock != [record.owner, record.group] {
            provenance.owners = [[record.owner, record.group], lock].concat();
        }
        let transform =
            Transform { position: record.position, rotation: source.rotation(role == Some(&Role::Door)) };
        Ok(Entity {
            health: record.health.into(),
            owner: if lock[0] == 0 { "".into() } else { lock[0].to_string().into() },
            group: lock[1],
            active: (record.last_active != Some(NEVER_DECAYS)).then_some(MapTime::default()),
            provenance: provenance.encode_to_vec(),
            ..Entity::new(id, self.directory.id_of(record.asset), transform, body)
        })
    }

    fn storage(
        &mut self,
        container: &Container,
        kind: &StorageKind,
        source: Source<'_>,
    ) -> Result<Storage, Error> {
        if container.absent_items > 0 {
            let (found, offset) = (container.items.len(), source.record.span.start);
            let promised = found + usize::from(container.absent_items);
            let damage = Damage {
                offset,
                record: format!("record {} of {}", source.index, source.spot),
                cause: format!("the container's state ends after {found} of its {promised} items"),
            };
            self.set_aside(source.file, offset, &source.file.bytes[source.record.span.clone()], &damage)?;
        }
        let items = self.items(&container.items);
        let size = self.covering(kind.size, &items);
        if size != kind.size {
            self.save.notes.add(GROWN, source);
        }
        if self.overlap(&items) {
            self.save.notes.add(OVERLAPS, source);
        }
        Ok(Storage { page: Page { size, items }, display: container.display.as_ref().map(display) })
    }
}

fn display(shown: &Shown) -> Display {
    // The game may cut text inside a character, and a replacement could outgrow the limit.
    let text = |bytes: &[u8]| bytes.utf8_chunks().map(|chunk| chunk.valid()).collect();
    let skin = Skin {
        id: shown.skin,
        mythic: shown.mythic,
        tags: text(&shown.tags),
        properties: text(&shown.properties),
    };
    Display { skin, rotation: shown.rotation % 64 }
}

impl Source<'_> {
    fn has_placement_angles(self) -> bool {
        self.saved.layer == Layer::Barricades && self.saved.version < FIRST_TRUE_ANGLES
    }

    fn rotation(self, is_door: bool) -> Vec3 {
        let angles = self.record.angles;
        if self.has_placement_angles() {
            true_angles(angles, is_door)
        } else if self.saved.layer.layout(self.saved.version).angle_x {
            angles
        } else {
            angles.with_x(UPRIGHT_X)
        }
    }

    fn provenance(self, undecoded: bool) -> Provenance {
        let record = self.record;
        Provenance {
            guid: if let AssetRef::Guid(guid) = record.asset { guid.into() } else { Vec::new() },
            instance_id: record.instance_id,
            build: record.build.map(u32::from),
            last_active: record.last_active,
            list: if let Spot::Region(region) = self.spot { region.index() } else { 0 },
            undecoded,
            placement: if self.has_placement_angles() { record.angles.to_array().into() } else { Vec::new() },
            ..Provenance::new(self.saved.version)
        }
    }
}

impl fmt::Display for Source<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} offset {}", self.file.path, self.record.span.start)
    }
}
