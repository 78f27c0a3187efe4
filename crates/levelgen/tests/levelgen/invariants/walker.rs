//! GEN-40: someone on foot follows the opening order, and can then reach every object.

use std::collections::BTreeSet;

use worldkeep_levelgen::level::{
    Bounds, Door, DoorKind, ItemKind, Level, Lock, NoteCode, Opening, Thing, ThingKind,
};

use super::{Verdict, ensure, raster::Raster};

/// The highest step that needs no stairs, in centimetres.
const STRIDE: i32 = 100;

struct Walker<'a> {
    level: &'a Level,
    raster: &'a Raster,
    /// By point: an object stands there.
    taken: Vec<bool>,
    been: Vec<bool>,
    /// By door.
    open: Vec<bool>,
    /// By door: where the walker has stood before it.
    thresholds: Vec<Option<usize>>,
    spent_items: BTreeSet<u32>,
    fed_generators: BTreeSet<u32>,
}

pub fn check(level: &Level, raster: &Raster) -> Verdict {
    standing(level, raster)?;
    let mut walker = Walker::arrive(level, raster)?;
    for (opening, step) in level.opening_order.iter().zip(1..) {
        walker.follow(opening).map_err(|fault| format!("step {step}: {fault}"))?;
    }
    let is_whole = walker.open.iter().all(|&open| open);
    let too_few_keys = level.report.notes.iter().any(|note| note.code == NoteCode::TooFewKeys);
    ensure!(is_whole != too_few_keys, "the opening order and the report differ on whether every door opens");

    while let Some(door) =
        (0..level.doors.len()).find(|&it| !walker.open[it] && walker.thresholds[it].is_some())
    {
        walker.pass(door);
    }
    for thing in level.things.iter().filter(|thing| thing.kind != ThingKind::Light) {
        ensure!(walker.reaches(thing), "{:?} {} cannot be reached", thing.kind, thing.id);
    }
    Ok(())
}

impl<'a> Walker<'a> {
    fn arrive(level: &'a Level, raster: &'a Raster) -> Verdict<Self> {
        let mut walker = Self {
            level,
            raster,
            taken: vec![false; raster.points()],
            been: vec![false; raster.points()],
            open: level
                .doors
                .iter()
                .map(|door| matches!(door.kind, DoorKind::Opening | DoorKind::Weak))
                .collect(),
            thresholds: vec![None; level.doors.len()],
            spent_items: BTreeSet::new(),
            fed_generators: BTreeSet::new(),
        };
        for thing in &level.things {
            use ThingKind::*;
            if !matches!(thing.kind, PlayerStart | SmallItemSpawn | BigItemSpawn | Light) {
                raster.under(thing.bounds()).into_iter().for_each(|at| walker.taken[at] = true);
            }
        }
        let starts: Vec<_> =
            level.things.iter().filter(|thing| thing.kind == ThingKind::PlayerStart).collect();
        let first = starts.first().and_then(|start| raster.point(start.position.x, start.position.z));
        walker.roam(first.ok_or("players start nowhere")?);
        ensure!(starts.iter().all(|start| walker.reaches(start)), "players start apart from each other");
        Ok(walker)
    }

    fn roam(&mut self, from: usize) {
        let raster = self.raster;
        self.been[from] = true;
        raster.flood(from, |at, next, step| {
            if let Some(door) = step.door.filter(|&door| !self.open[door as usize]) {
                self.thresholds[door as usize] = Some(at);
                return false;
            }
            let (here, there) = (raster.square(at), raster.square(next));
            let lower = if here.height < there.height { here } else { there };
            let climbs = lower.stairs || (here.height - there.height).abs() <= STRIDE;
            climbs && !self.taken[next] && !std::mem::replace(&mut self.been[next], true)
        });
    }

    fn pass(&mut self, door: usize) {
        self.open[door] = true;
        self.roam(self.thresholds[door].expect("the walker has been at the door"));
    }

    /// Whether the walker has stood right beside a thing, with no wall or door between.
    fn reaches(&self, thing: &Thing) -> bool {
        let mut beside = self.raster.under(thing.bounds()).into_iter().flat_map(|at| self.raster.around(at));
        beside.any(|(next, step)| self.been[next] && !step.walled && step.door.is_none())
    }

    fn follow(&mut self, opening: &Opening) -> Verdict {
        let (level, id) = (self.level, opening.door as usize);
        let door = &level.doors[id];
        ensure!(
            !self.open[id] && door.zones[1] == opening.zone,
            "door {id} is not the shut door of its zone"
        );
        ensure!(self.thresholds[id].is_some(), "door {id} cannot be reached yet");

        let mut brought = Vec::new();
        for item in opening.items.iter().map(|&item| &level.items[item as usize]) {
            ensure!(self.spent_items.insert(item.id), "{} is used twice", item.name);
            ensure!(
                self.reaches(&level.things[item.container as usize]),
                "{} cannot be reached yet",
                item.name
            );
            ensure!(
                item.kind != ItemKind::Keycard || item.opens == Some(door.id),
                "{} does not fit",
                item.name
            );
            brought.push(item.kind);
        }
        let mut asked = Vec::new();
        match door.lock {
            Lock::None | Lock::Event => {}
            Lock::Keycard => asked.push(ItemKind::Keycard),
            Lock::Cell => {
                let generator = self.machine(door, door.generator, &ThingKind::Generator)?;
                ensure!(self.fed_generators.insert(generator), "generator {generator} serves two doors");
                asked.push(ItemKind::Cell);
            }
        }
        if door.bulkhead_key {
            self.machine(door, door.controller, &ThingKind::Controller)?;
            asked.push(ItemKind::BulkheadKey);
        }
        brought.sort();
        ensure!(brought == asked, "door {id} asks for {asked:?}, and gets {brought:?}");
        self.pass(id);
        Ok(())
    }

    /// A door's generator or controller, which must stand within reach in the zone before it (GEN-30).
    fn machine(&self, door: &Door, id: Option<u32>, kind: &ThingKind) -> Verdict<u32> {
        let thing = id.map(|id| &self.level.things[id as usize]);
        let usable = thing.filter(|it| it.kind == *kind && it.zone == door.zones[0] && self.reaches(it));
        usable.map(|thing| thing.id).ok_or(format!("door {} has no {kind:?} before it", door.id))
    }
}

/// Each object stands on its own area's floor, and overlaps nothing. Each item is where its holder is.
fn standing(level: &Level, raster: &Raster) -> Verdict {
    let mut solids: Vec<Vec<Bounds>> = vec![Vec::new(); level.areas.len()];
    let walls = level.walls.iter().map(|wall| (wall.area, wall.bounds));
    let doors = level.doors.iter().flat_map(|door| door.areas.map(|area| (area, door.bounds)));
    for (area, bounds) in walls.chain(doors).chain(level.stairs.iter().map(|it| (it.area, it.bounds))) {
        solids[area as usize].push(bounds);
    }
    for thing in &level.things {
        let (id, own) = (thing.id, thing.bounds());
        ensure!(thing.zone == level.areas[thing.area as usize].zone, "thing {id} is not in its area's zone");
        if thing.kind == ThingKind::Light {
            continue;
        }
        let beneath: Vec<_> = raster.under(own).into_iter().map(|at| raster.square(at)).collect();
        let stands =
            beneath.iter().all(|it| it.floors > 0 && it.area == thing.area && it.height == thing.position.y);
        ensure!(stands && !beneath.is_empty(), "thing {id} does not stand on its area's floor");
        let solids = &mut solids[thing.area as usize];
        let apart = |it: &Bounds| {
            it.max.x <= own.min.x || own.max.x <= it.min.x || it.max.z <= own.min.z || own.max.z <= it.min.z
        };
        ensure!(solids.iter().all(apart), "thing {id} overlaps something");
        solids.push(own);
    }
    for item in &level.items {
        let holder = &level.things[item.container as usize];
        let suits = match item.kind {
            ItemKind::Cell => holder.kind == ThingKind::BigItemSpawn,
            _ => matches!(holder.kind, ThingKind::Container { .. }),
        };
        let together = (item.zone, item.area, item.position) == (holder.zone, holder.area, holder.position);
        ensure!(suits && together, "{} is not in a holder of its kind", item.name);
    }
    Ok(())
}
