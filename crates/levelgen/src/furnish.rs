//! Puts function objects, props and lights on the markers of one zone at a time (GEN-32).

mod places;
mod wishes;

use std::collections::BTreeMap;

use self::places::{Place, Places};
pub(crate) use self::wishes::{Purpose, Wish, required};
use crate::{
    catalogue::Catalogue,
    kit::MarkerClass,
    layout::{Expedition, Weights, ZoneId},
    level::{Latch, Level, METRE, NoteCode, Point, Thing, ThingKind},
    random::Stream,
    rooms::Rooms,
    shell::{self, Ids, ROOM_HEIGHT, WALL},
};

/// How many looks a kind of thing has.
const LOOKS: usize = 8;

pub(crate) struct Furnisher<'s, 'a> {
    pub level: &'s mut Level,
    pub ids: &'s Ids,
    pub rooms: &'s Rooms<'a>,
    pub expedition: &'a Expedition,
    pub catalogue: &'s Catalogue<'a>,
}

impl Furnisher<'_, '_> {
    /// Places a zone's required objects and its spawn points. Returns the thing that each wish became.
    pub fn add_function_objects(&mut self, id: ZoneId, wishes: &[Wish]) -> Vec<u32> {
        let (zone, seeds) = (&self.expedition.zones[id], self.level.seeds);
        let base = Stream::new("function markers").with(seeds.build).with(seeds.function_marker_offset);
        let base = base.with_zone(zone).with(zone.marker_sub_seed);
        let spawns =
            (0..zone.counts.ground_spawners).map(|_| Wish::new(Purpose::LooseItem, Weights::default()));
        let mut places = Places::new(&self.rooms.plan, self.catalogue, id);
        let mut positions: BTreeMap<&str, u32> = BTreeMap::new();
        let (mut things, mut displaced) = (Vec::new(), 0);
        for Wish { purpose, spot } in wishes.iter().copied().chain(spawns) {
            let position = positions.entry(purpose.label()).or_default();
            let mut stream =
                base.clone().with_text(purpose.label()).with(*position).with(spot.area_seed_offset);
            *position += 1;
            let area = if purpose == Purpose::PlayerStart {
                0
            } else {
                places.choose_area(spot.weights, &mut stream)
            };
            let mut stream = stream.with(spot.marker_seed_offset);
            let kind = self.kind(purpose, &mut stream);
            let place = places.take_marker(area, purpose.holds(), &mut stream).or_else(|| {
                displaced += usize::from(!matches!(purpose, Purpose::LooseItem | Purpose::CellSpawn(_)));
                places.take_any(area, &mut stream)
            });
            // Only a spawn point can find nothing: the zone was grown until it could hold the rest.
            let Some(place) = place else { break };
            let thing = self.add(id, &place, kind, None);
            self.connect(id, purpose, thing);
            things.push(thing);
        }
        if displaced > 0 {
            let message =
                format!("{displaced} of its objects found no marker of their kind, and stand elsewhere");
            self.level.report.note(NoteCode::MarkersRanOut, Some(id), message);
        }
        let dropped = wishes.len() + zone.counts.ground_spawners as usize - things.len();
        if dropped > 0 {
            let message = format!("it has no floor left for {dropped} of its spawn points of loose items");
            self.level.report.note(NoteCode::Skipped, Some(id), message);
        }
        things.truncate(wishes.len());
        things
    }

    fn kind(&self, purpose: Purpose, stream: &mut Stream) -> ThingKind {
        match purpose {
            Purpose::PlayerStart => ThingKind::PlayerStart,
            Purpose::LockGenerator(_) | Purpose::Generator => ThingKind::Generator,
            Purpose::GeneratorCluster => ThingKind::GeneratorCluster,
            Purpose::Controller => ThingKind::Controller,
            // These are handed out with the names.
            Purpose::Terminal => ThingKind::Terminal { address: String::new(), code: String::new() },
            Purpose::Station => ThingKind::Station,
            Purpose::CellSpawn(_) => ThingKind::BigItemSpawn,
            Purpose::LooseItem => ThingKind::SmallItemSpawn,
            Purpose::KeyContainer(_) | Purpose::Supplies(_) => {
                let is_latched = stream.chance(self.expedition.balance.locked_container_chance);
                let latch =
                    if is_latched { [Latch::Melee, Latch::Hack][stream.below(2)] } else { Latch::None };
                ThingKind::Container { latch }
            }
        }
    }

    /// Tells doors of their generator or controller (GEN-30). A zone's first controller serves them all.
    fn connect(&mut self, zone: ZoneId, purpose: Purpose, thing: u32) {
        for &child in self.rooms.children(zone) {
            let Some(door) = self.ids.entrances[child] else { continue };
            let door = &mut self.level.doors[door as usize];
            if purpose == Purpose::LockGenerator(child) {
                door.generator = Some(thing);
            } else if purpose == Purpose::Controller && door.bulkhead_key {
                door.controller.get_or_insert(thing);
            }
        }
    }

    pub fn add_props(&mut self, id: ZoneId) {
        let (zone, seeds) = (&self.expedition.zones[id], self.level.seeds);
        let stream = Stream::new("standard markers").with(seeds.build).with(seeds.standard_marker_offset);
        let stream = stream.with_zone(zone).with(zone.marker_sub_seed);
        self.dress(id, MarkerClass::Standard, &ThingKind::Prop, stream);
    }

    pub fn add_lights(&mut self, id: ZoneId) {
        let (zone, seeds) = (&self.expedition.zones[id], self.level.seeds);
        let stream = Stream::new("lights").with(seeds.build).with(seeds.light_offset);
        self.dress(
            id,
            MarkerClass::Light,
            &ThingKind::Light,
            stream.with_zone(zone).with(zone.lights_sub_seed),
        );
    }

    /// Uses two thirds of each area's markers of a class. The number is fixed, so no seed shifts an id.
    fn dress(&mut self, zone: ZoneId, class: MarkerClass, kind: &ThingKind, mut stream: Stream) {
        let plan = &self.rooms.plan;
        for owned in &plan.zones[zone].rooms {
            let markers = plan.kit_area(owned.room).markers.iter();
            let mut markers: Vec<_> = markers.filter(|marker| marker.class == class).collect();
            stream.shuffle(&mut markers);
            for marker in &markers[markers.len() / 3..] {
                self.add(zone, &Place::of(owned.room, marker), kind.clone(), Some(marker.name.clone()));
            }
        }
    }

    fn add(&mut self, zone: ZoneId, place: &Place, kind: ThingKind, model: Option<String>) -> u32 {
        let (plan, id) = (&self.rooms.plan, self.level.things.len() as u32);
        let frame = plan.tile_of(place.room).frame;
        let rect = frame.rect(place.footprint);
        let floor = shell::ground(plan, self.catalogue.kit, place.room) + place.height * METRE;
        self.level.things.push(Thing {
            id,
            name: None,
            model,
            zone: zone as u32,
            area: self.ids.areas[place.room],
            position: Point {
                x: (rect.min.x + rect.max.x) * METRE / 2,
                y: if kind == ThingKind::Light { floor + ROOM_HEIGHT - WALL } else { floor },
                z: (rect.min.z + rect.max.z) * METRE / 2,
            },
            yaw: shell::facing(frame.side(place.facing)).yaw(),
            // A marker may touch a wall's line, and the wall is thicker than that.
            footprint: [rect.width(), rect.depth()].map(|metres| (metres * METRE - 2 * WALL).max(0)),
            look: Stream::new("look").with(self.level.seeds.host).with(id).below(LOOKS) as u8,
            kind,
        });
        id
    }
}
