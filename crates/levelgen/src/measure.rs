//! Reads the zone tree off a level's floors, walls and doors (GEN-37).

use std::ops::Range;

use serde::Serialize;

use crate::{
    layout::Expedition,
    level::{Bounds, Door, DoorKind, Level, Lock, METRE, ThingKind},
};

/// One zone of a tree, in the words of layout files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct TreeZone {
    /// Such as `main:3`.
    pub zone: String,
    pub parent: Option<String>,
    pub alias: i64,
    /// `security`, `apex` or `bulkhead`.
    pub door: Option<&'static str>,
    /// The `PuzzleType`.
    pub lock: &'static str,
    pub bulkhead_key: bool,
}

/// Why a level's geometry is no tree of zones.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("zone {zone} {fault}")]
pub struct NoTree {
    pub zone: String,
    pub fault: &'static str,
}

/// The tree that a layout asks for.
pub fn planned_tree(expedition: &Expedition) -> Vec<TreeZone> {
    (expedition.zones.iter().enumerate())
        .map(|(id, zone)| TreeZone {
            zone: zone.label(),
            parent: zone.parent.map(|parent| expedition.zones[parent].label()),
            alias: zone.alias.into(),
            door: zone.parent.map(|_| zone.door.name()),
            lock: zone.lock.puzzle_type(),
            bulkhead_key: expedition.needs_bulkhead_key(id),
        })
        .collect()
}

/// The tree that a generated level has. With the zones' doors shut, the floors fall into regions. Each must
/// be one whole zone, and its parent is the region from which a walk from the players' start first reaches
/// it. What a door says of its own areas and zones is not used.
pub fn measure_tree(level: &Level) -> Result<Vec<TreeZone>, NoTree> {
    let fault = |zone: usize, fault| NoTree { zone: level.zones[zone].key.clone(), fault };
    let zone_of = |floor: usize| level.areas[level.floors[floor].area as usize].zone as usize;
    let index = Index::new(level);

    let mut regions = Regions((0..level.floors.len()).collect());
    for (a, b) in index.joined_floors() {
        if zone_of(a) != zone_of(b) {
            return Err(fault(zone_of(a).max(zone_of(b)), "is open to another zone"));
        }
        regions.join(a, b);
    }
    let mut region_of_zone = vec![None; level.zones.len()];
    for floor in 0..level.floors.len() {
        let region = regions.find(floor);
        if *region_of_zone[zone_of(floor)].get_or_insert(region) != region {
            return Err(fault(zone_of(floor), "is in pieces"));
        }
    }

    let zone_at = |x, z| index.floor_at(x, z).map(zone_of);
    let mut doors = vec![Vec::new(); level.zones.len()];
    for door in level.doors.iter().filter(|door| door.kind.separates_zones()) {
        let (middle, [x, z]) = (door.bounds.base(), door.facing.step());
        if let (Some(a), Some(b)) = (zone_at(middle.x - x, middle.z - z), zone_at(middle.x + x, middle.z + z))
        {
            doors[a].push((door, b));
            doors[b].push((door, a));
        }
    }
    let start = level.things.iter().find(|thing| thing.kind == ThingKind::PlayerStart);
    let start = start.and_then(|thing| zone_at(thing.position.x, thing.position.z));
    let mut tree: Vec<Option<TreeZone>> = vec![None; level.zones.len()];
    let mut reached: Vec<(usize, Option<(&Door, usize)>)> =
        start.map(|zone| (zone, None)).into_iter().collect();
    while let Some((zone, entrance)) = reached.pop() {
        if tree[zone].replace(describe(level, zone, entrance)).is_some() {
            return Err(fault(zone, "has two entrances"));
        }
        let onward = doors[zone].iter().filter(|(door, _)| entrance.is_none_or(|(by, _)| by.id != door.id));
        reached.extend(onward.map(|&(door, behind)| (behind, Some((door, zone)))));
    }
    tree.into_iter()
        .enumerate()
        .map(|(id, zone)| zone.ok_or_else(|| fault(id, "cannot be reached")))
        .collect()
}

fn describe(level: &Level, zone: usize, entrance: Option<(&Door, usize)>) -> TreeZone {
    let door = entrance.map(|(door, _)| door);
    TreeZone {
        zone: level.zones[zone].key.clone(),
        parent: entrance.map(|(_, parent)| level.zones[parent].key.clone()),
        alias: level.zones[zone].alias,
        door: door.map(|door| match door.kind {
            DoorKind::Apex => "apex",
            DoorKind::Bulkhead => "bulkhead",
            _ => "security",
        }),
        lock: match door.map_or(Lock::None, |door| door.lock) {
            Lock::None => "None",
            Lock::Keycard => "Keycard_SecurityBox",
            Lock::Cell => "PowerGenerator_And_PowerCell",
            Lock::Event => "Locked_No_Key",
        },
        bulkhead_key: door.is_some_and(|door| door.bulkhead_key && door.controller.is_some()),
    }
}

/// A union-find over floors.
struct Regions(Vec<usize>);

impl Regions {
    fn find(&mut self, mut floor: usize) -> usize {
        while self.0[floor] != floor {
            self.0[floor] = self.0[self.0[floor]];
            floor = self.0[floor];
        }
        floor
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a] = b;
    }
}

/// A box from above: its span along `x`, and along `z`.
type Spans = [[i32; 2]; 2];

fn spans(bounds: &Bounds) -> Spans {
    [[bounds.min.x, bounds.max.x], [bounds.min.z, bounds.max.z]]
}

#[derive(Clone, Default)]
struct Bucket {
    floors: Vec<(usize, Spans)>,
    barriers: Vec<Spans>,
}

/// Floors and barriers by each cell that they touch, which keeps the work linear.
struct Index {
    cell_size: i32,
    /// The cells that floors touch, along `x` and along `z`.
    cells: [Range<i32>; 2],
    buckets: Vec<Bucket>,
}

impl Index {
    fn new(level: &Level) -> Self {
        let mut index =
            Self { cell_size: level.cell_size.max(METRE), cells: [0..1, 0..1], buckets: Vec::new() };
        for floor in &level.floors {
            for (axis, [from, to]) in spans(&floor.bounds).into_iter().enumerate() {
                let Range { start, end } = index.cells[axis];
                index.cells[axis] = start.min(index.cell(from))..end.max(index.cell(to) + 1);
            }
        }
        index.buckets = vec![Bucket::default(); index.cells[0].len() * index.cells[1].len()];
        for (id, floor) in level.floors.iter().enumerate() {
            let spans = spans(&floor.bounds);
            index.add(spans, |bucket| bucket.floors.push((id, spans)));
        }
        let doors = level.doors.iter().filter(|door| door.kind.separates_zones()).map(|door| &door.bounds);
        for spans in level.walls.iter().map(|wall| &wall.bounds).chain(doors).map(spans) {
            index.add(spans, |bucket| bucket.barriers.push(spans));
        }
        index
    }

    fn cell(&self, coordinate: i32) -> i32 {
        (coordinate + self.cell_size / 2).div_euclid(self.cell_size)
    }

    fn position(&self, x: i32, z: i32) -> Option<usize> {
        let [xs, zs] = &self.cells;
        let is_inside = xs.start <= x && x < xs.end && zs.start <= z && z < zs.end;
        is_inside.then(|| ((z - zs.start) * (xs.end - xs.start) + x - xs.start) as usize)
    }

    fn add(&mut self, [along_x, along_z]: Spans, mut add: impl FnMut(&mut Bucket)) {
        for x in self.cell(along_x[0])..=self.cell(along_x[1]) {
            for z in self.cell(along_z[0])..=self.cell(along_z[1]) {
                if let Some(position) = self.position(x, z) {
                    add(&mut self.buckets[position]);
                }
            }
        }
    }

    fn floor_at(&self, x: i32, z: i32) -> Option<usize> {
        let covers = |[xs, zs]: &Spans| (xs[0]..xs[1]).contains(&x) && (zs[0]..zs[1]).contains(&z);
        let floors = &self.buckets[self.position(self.cell(x), self.cell(z))?].floors;
        floors.iter().find(|(_, spans)| covers(spans)).map(|&(floor, _)| floor)
    }

    /// The pairs of floors that share an edge with a gap in its barriers.
    fn joined_floors(&self) -> Vec<(usize, usize)> {
        let mut joined = Vec::new();
        let cells = self.cells[1].clone().flat_map(|z| self.cells[0].clone().map(move |x| [x, z]));
        for (cell, bucket) in cells.zip(&self.buckets) {
            for &(a, near) in &bucket.floors {
                for &(b, far) in &bucket.floors {
                    for (across, along) in [(0, 1), (1, 0)] {
                        let line = near[across][1];
                        if line != far[across][0] || self.cell(line) != cell[across] {
                            continue;
                        }
                        let cell_start = cell[along] * self.cell_size - self.cell_size / 2;
                        let from = near[along][0].max(far[along][0]).max(cell_start);
                        let to = near[along][1].min(far[along][1]).min(cell_start + self.cell_size);
                        let on_line = |spans: &&Spans| (spans[across][0]..=spans[across][1]).contains(&line);
                        let barriers = bucket.barriers.iter().filter(on_line).map(|spans| spans[along]);
                        if from < to && has_gap(from, to, barriers.collect()) {
                            joined.push((a, b));
                        }
                    }
                }
            }
        }
        joined
    }
}

fn has_gap(from: i32, to: i32, mut barriers: Vec<[i32; 2]>) -> bool {
    barriers.sort_unstable();
    barriers.into_iter().fold(from, |shut, [start, end]| if start <= shut { shut.max(end) } else { shut })
        < to
}
