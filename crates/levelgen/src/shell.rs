//! Turns the plan into floors, walls, doors and caps, one zone at a time (GEN-29).

mod boxes;

pub(crate) use self::boxes::{ROOM_HEIGHT, WALL, facing, ground};
use crate::{
    catalogue,
    kit::{Kit, Point, Segment},
    layout::{self, Expedition, LayerKind, Milli, ZoneId},
    level::{self, Door, DoorKind, Latch, Layer, Level, Lock, METRE, WallKind},
    random::Stream,
    rooms::{Expander, Plan, RoomId, Rooms, Space},
};

/// The chance that two rooms of a zone which were not grown from each other are joined all the same.
const LOOP_CHANCE: Milli = 700;
/// The chance that a link inside a zone has a door.
const WEAK_DOOR_CHANCE: Milli = 500;

/// Where the parts of the plan are in the level's lists.
#[derive(Default)]
pub(crate) struct Ids {
    /// By room.
    pub areas: Vec<u32>,
    /// The door into each zone.
    pub entrances: Vec<Option<u32>>,
}

/// Lists the zones, their tiles and their areas. Areas that no zone owns are left out.
pub(crate) fn list(level: &mut Level, expedition: &Expedition, plan: &Plan, kit: &Kit) -> Ids {
    let mut ids = Ids { areas: vec![0; plan.rooms.len()], entrances: vec![None; plan.zones.len()] };
    let mut tile_ids = vec![0; plan.tiles.len()];
    for (id, (zone, planned)) in (0..).zip(expedition.zones.iter().zip(&plan.zones)) {
        level.zones.push(level::Zone {
            id,
            key: zone.label(),
            layer: match zone.layer {
                LayerKind::Main => Layer::Main,
                LayerKind::Secondary => Layer::Secondary,
                LayerKind::Third => Layer::Third,
            },
            alias: zone.alias.into(),
            coverage: planned.coverage(),
            custom_tile: zone.custom_tile.as_ref().map(|custom| custom.path.clone()),
        });
        for &index in &planned.tiles {
            let tile = &plan.tiles[index];
            let middle = tile.frame.point(Point::new(tile.frame.extent.x / 2, tile.frame.extent.z / 2));
            tile_ids[index] = level.tiles.len() as u32;
            level.tiles.push(level::Tile {
                id: tile_ids[index],
                kit_tile: kit.tiles[tile.pose.tile].id.clone(),
                cells: tile.pose.covered().map(Into::into).collect(),
                position: boxes::point(middle, tile.height * kit.height_step * METRE),
                yaw: i32::from(tile.frame.turns) * 90,
            });
        }
        for (letter, owned) in ('A'..='Z').zip(&planned.rooms) {
            let floor = plan.main_floor(owned.room);
            let y = ground(plan, kit, owned.room) + floor.height * METRE;
            ids.areas[owned.room] = level.areas.len() as u32;
            level.areas.push(level::Area {
                id: ids.areas[owned.room],
                zone: id,
                tile: tile_ids[plan.rooms[owned.room].tile],
                letter,
                kit_area: plan.kit_area(owned.room).id.clone(),
                coverage: owned.coverage,
                position: boxes::solid(floor.rect, y, y).base(),
            });
        }
    }
    ids
}

/// An expander that is used, and the room behind it.
#[derive(Clone, Copy)]
struct Link {
    way: Expander,
    to: RoomId,
}

pub(crate) struct Shell<'s, 'a> {
    pub level: &'s mut Level,
    pub ids: &'s mut Ids,
    pub rooms: &'s Rooms<'a>,
    pub expedition: &'a Expedition,
    pub kit: &'a Kit,
}

impl Shell<'_, '_> {
    pub fn build(&mut self, zone: ZoneId) {
        let rooms = self.rooms;
        let mut stream = rooms.stream("doors", zone);
        let mut links: Vec<_> = self.grown_links(zone).collect();
        self.add_loops(zone, &mut links, &mut stream);
        for link in &links {
            let is_entrance = rooms.plan.rooms[link.way.from].owner != Some(zone);
            let door =
                if is_entrance { self.entrance(zone, link) } else { self.inner_door(link, &mut stream) };
            if is_entrance {
                self.ids.entrances[zone] = Some(door.id);
            }
            self.add_stairs(link, door.id);
            self.level.doors.push(door);
        }
        links.extend(rooms.children(zone).iter().filter_map(|&child| self.grown_links(child).next()));
        for owned in &rooms.plan.zones[zone].rooms {
            let touching = links.iter().filter(|link| owned.room == link.way.from || owned.room == link.to);
            self.add_room(owned.room, touching.map(|link| link.way.opening()).collect());
        }
    }

    /// The links that a zone grew through, its entrance first.
    fn grown_links(&self, zone: ZoneId) -> impl Iterator<Item = Link> {
        self.rooms.plan.zones[zone]
            .rooms
            .iter()
            .filter_map(|owned| Some(Link { way: owned.via?, to: owned.room }))
    }

    fn add_loops(&self, zone: ZoneId, links: &mut Vec<Link>, stream: &mut Stream) {
        let plan = &self.rooms.plan;
        for way in plan.zones[zone].rooms.iter().flat_map(|owned| &plan.rooms[owned.room].expanders) {
            if let Some(link) = link_behind(plan, way)
                && way.from < link.to
                && plan.rooms[link.to].owner == Some(zone)
                && links.iter().all(|other| other.way.at != way.at)
                && stream.chance(LOOP_CHANCE)
            {
                links.push(link);
            }
        }
    }

    fn door(&self, link: &Link, kind: DoorKind) -> Door {
        let rooms = [link.way.from, link.to];
        let [near, far] = rooms.map(|room| ground(&self.rooms.plan, self.kit, room));
        let areas = rooms.map(|room| self.ids.areas[room]);
        let pieces = &self.kit.pieces;
        let models = match kind {
            DoorKind::Opening => None,
            DoorKind::Weak => Some(&pieces.weak_door),
            DoorKind::Security => Some(&pieces.security_door),
            DoorKind::Apex => Some(&pieces.apex_door),
            DoorKind::Bulkhead => Some(&pieces.bulkhead_door),
        };
        Door {
            id: self.level.doors.len() as u32,
            name: None,
            kind,
            model: models.map(|models| models.get(link.way.size).clone()),
            lock: Lock::None,
            latch: Latch::None,
            bulkhead_key: false,
            areas,
            zones: areas.map(|area| self.level.areas[area as usize].zone),
            bounds: boxes::slab(link.way.opening(), [WALL, WALL], near.min(far), near.max(far) + ROOM_HEIGHT),
            facing: facing(link.way.facing),
            generator: None,
            controller: None,
            scan: false,
            checkpoint: false,
        }
    }

    fn entrance(&self, id: ZoneId, link: &Link) -> Door {
        let zone = &self.expedition.zones[id];
        let kind = match zone.door {
            layout::DoorKind::Security => DoorKind::Security,
            layout::DoorKind::Apex => DoorKind::Apex,
            layout::DoorKind::Bulkhead => DoorKind::Bulkhead,
        };
        Door {
            lock: match zone.lock {
                layout::Lock::None => Lock::None,
                layout::Lock::Keycard { .. } => Lock::Keycard,
                layout::Lock::Cell { .. } => Lock::Cell,
                layout::Lock::Event => Lock::Event,
            },
            bulkhead_key: self.expedition.needs_bulkhead_key(id),
            scan: zone.scan.is_some(),
            checkpoint: zone.checkpoint,
            ..self.door(link, kind)
        }
    }

    fn inner_door(&self, link: &Link, stream: &mut Stream) -> Door {
        if !stream.chance(WEAK_DOOR_CHANCE) {
            return self.door(link, DoorKind::Opening);
        }
        let drawn = stream.weighted(self.expedition.balance.weak_door_locks.into_iter());
        let latch = [Latch::None, Latch::Melee, Latch::Hack][drawn.unwrap_or(0)];
        Door { latch, ..self.door(link, DoorKind::Weak) }
    }

    fn add_stairs(&mut self, link: &Link, door: u32) {
        let [near, far] = [link.way.from, link.to].map(|room| ground(&self.rooms.plan, self.kit, room));
        if near == far {
            return;
        }
        let (lower, up) =
            if near < far { (link.way.from, link.way.facing) } else { (link.to, link.way.facing.opposite()) };
        let bounds = boxes::stairs(link.way.opening(), up, near.min(far), near.max(far));
        self.level.stairs.push(level::Stairs {
            door,
            area: self.ids.areas[lower],
            bounds,
            facing: facing(up),
        });
    }

    /// Floors, walls and obstacles, with a cap in each gate and plug that is not among the `gaps`.
    fn add_room(&mut self, room: RoomId, mut gaps: Vec<Segment>) {
        let plan = &self.rooms.plan;
        let (area, frame, id) = (plan.kit_area(room), plan.tile_of(room).frame, self.ids.areas[room]);
        let base = ground(plan, self.kit, room);
        let floors: Vec<_> = area.floors.iter().map(|floor| frame.rect(floor.rect)).collect();
        let heights = || area.floors.iter().map(|floor| base + floor.height * METRE);
        let (bottom, top) = (heights().min().unwrap_or(base), heights().max().unwrap_or(base) + ROOM_HEIGHT);
        for (&rect, y) in floors.iter().zip(heights()) {
            self.level.floors.push(level::Floor { area: id, bounds: boxes::solid(rect, bottom - WALL, y) });
        }

        let mut add = |kind, bounds| self.level.walls.push(level::Wall { area: id, kind, bounds });
        for doorway in catalogue::doorways(plan.kit_tile(room), plan.rooms[room].area) {
            for cap in frame.segment(doorway).without(&gaps) {
                add(WallKind::Cap, boxes::wall(cap, &floors, bottom, top));
                gaps.push(cap);
            }
        }
        for wall in area.walls.iter().flat_map(|&wall| frame.segment(wall).without(&gaps)) {
            add(WallKind::Wall, boxes::wall(wall, &floors, bottom, top));
        }
        for &obstacle in &area.obstacles {
            add(WallKind::Obstacle, boxes::solid(frame.rect(obstacle), bottom, top));
        }
    }
}

/// The link through a gate, or through a plug that faces another at its own height.
fn link_behind(plan: &Plan, way: &Expander) -> Option<Link> {
    match way.to {
        Space::Room(to) => Some(Link { way: *way, to }),
        Space::Cell(cell) => {
            let tile = plan.tile_at(cell).filter(|tile| tile.height == plan.tile_of(way.from).height)?;
            let rooms = &plan.rooms[tile.first_room..][..plan.kit_tile(tile.first_room).areas.len()];
            let plug = rooms.iter().flat_map(|room| &room.expanders).find(|plug| plug.at == way.at)?;
            Some(Link { way: way.meeting(plug.from, plug.size, plug.width), to: plug.from })
        }
    }
}
