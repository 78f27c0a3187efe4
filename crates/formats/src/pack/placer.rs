//! Puts a layout into the world, with its prefabs expanded.

use std::{collections::BTreeMap, fmt::Display};

use toml::Spanned;
use worldkeep_world::content::{
    Buildable, Content, LootPoint, LootSource, LootTable, NamedPlace, PlayerSpawn, SpawnTarget,
};

use super::{
    document::{Document, Keyed},
    layout::{Built, Frame, Layout, LootRow},
    names::Names,
    nesting,
    objects::{Objects, PACK_SLOT},
    source::Source,
};
use crate::Error;

const MAX_RECORDS: u64 = 1_000_000;

pub fn place(
    document: &Document,
    names: &Names,
    objects: Objects,
    content: &mut Content,
    source: &mut Source,
) -> Result<(), Error> {
    check_size(document, source)?;
    let terrain = std::mem::take(&mut content.terrain);
    // The map's own tables, where the pack has nothing of the same name. Of namesakes, the first wins.
    let own =
        content.loot_tables.iter().enumerate().rev().filter(|(_, table)| names.find(&table.name).is_err());
    let tables = own.map(|(index, table)| (table.name.clone(), index as u32)).collect();
    let mut placer = Placer { prefabs: &document.prefabs, names, objects, tables, content, source };
    placer.place(&document.layout, Frame::world(&terrain), None);
    content.terrain = terrain;
    Ok(())
}

/// Counts the records without making them, since a few nested prefabs can stand for billions.
fn check_size(document: &Document, source: &Source) -> Result<(), Error> {
    let prefabs = nesting::innermost_first(
        "prefab",
        &document.prefabs,
        |layout| layout.prefabs.iter().map(|placement| &placement.get_ref().prefab).collect(),
        source,
    )?;
    let mut counts = BTreeMap::new();
    for (name, layout) in prefabs {
        let count = running_counts(layout, &counts).last().map_or(0, |(_, count)| count);
        counts.insert(name, count);
    }
    match running_counts(&document.layout, &counts).find(|&(_, count)| count > MAX_RECORDS) {
        None => Ok(()),
        Some((offset, _)) => Err(source.error_at(
            Some(offset),
            format!("with its prefabs expanded, the layout has more than the limit of {MAX_RECORDS} records"),
        )),
    }
}

/// The offset of each record, and how many records there are up to it and with it.
fn running_counts(layout: &Layout, prefabs: &BTreeMap<&str, u64>) -> impl Iterator<Item = (usize, u64)> {
    fn single<T>(records: &[Spanned<T>]) -> impl Iterator<Item = (usize, u64)> {
        records.iter().map(|record| (record.span().start, 1))
    }
    let rows = layout.loot_points.iter().map(|row| (row.span().start, row.get_ref().len().into()));
    let placements = layout.prefabs.iter().map(|placement| {
        let inside = prefabs.get(&**placement.get_ref().prefab.get_ref());
        (placement.span().start, inside.map_or(1, |count| count.saturating_add(1)))
    });
    single(&layout.boxes)
        .chain(single(&layout.objects))
        .chain(single(&layout.buildables))
        .chain(single(&layout.player_spawns))
        .chain(single(&layout.places))
        .chain(single(&layout.safezones))
        .chain(rows)
        .chain(placements)
        .scan(0, |total: &mut u64, (offset, count)| {
            *total = total.saturating_add(count);
            Some((offset, *total))
        })
}

struct Placer<'a, 's> {
    prefabs: &'a Keyed<Layout>,
    names: &'a Names,
    objects: Objects,
    /// Indices into the content's loot tables.
    tables: BTreeMap<String, u32>,
    content: &'a mut Content,
    source: &'a mut Source<'s>,
}

impl Placer<'_, '_> {
    fn place(&mut self, layout: &Layout, frame: Frame, loot: Option<&str>) {
        self.each(&layout.boxes, |placer, solid| {
            placer.content.boxes.push(solid.shape(frame)?);
            Ok(())
        });
        self.each(&layout.safezones, |placer, zone| {
            placer.content.safezones.push(zone.volume(frame)?);
            Ok(())
        });
        self.each(&layout.player_spawns, |placer, spawn| {
            let (position, angles) = (frame.point(spawn.at)?, frame.angles(spawn.yaw, 0.0, 0.0)?);
            placer.content.player_spawns.push(PlayerSpawn { position, yaw: angles.y });
            Ok(())
        });
        self.each(&layout.places, |placer, place| {
            let position = frame.point(place.at)?;
            placer.content.places.push(NamedPlace { name: place.name.to_string(), position });
            Ok(())
        });
        self.each(&layout.objects, |placer, object| placer.objects.place(object, frame, placer.content));
        self.each(&layout.buildables, |placer, built| placer.build(built, frame));
        for row in &layout.loot_points {
            for index in 0..row.get_ref().len() {
                if let Err(cause) = self.add_loot_point(row.get_ref(), index, frame, loot) {
                    self.source.set_aside(row, row, cause);
                }
            }
        }
        self.each(&layout.prefabs, |placer, placement| {
            let name = &placement.prefab;
            let prefab = placer.prefabs.get(name).ok_or_else(|| format!("no prefab is called `{name}`"))?;
            placer.place(prefab, frame.inside(placement)?, placement.loot.as_deref().or(loot));
            Ok(())
        });
    }

    /// Sets aside the records that `add` refuses.
    fn each<T: Display>(
        &mut self,
        records: &[Spanned<T>],
        add: impl Fn(&mut Self, &T) -> Result<(), String>,
    ) {
        for record in records {
            if let Err(cause) = add(self, record.get_ref()) {
                self.source.set_aside(record, record, cause);
            }
        }
    }

    fn build(&mut self, built: &Built, frame: Frame) -> Result<(), String> {
        let is_barricade =
            |id| self.content.catalogue.items.get(&id).is_some_and(|kind| kind.barricade.is_some());
        let asset = match self.names.find(&built.item) {
            Ok(SpawnTarget::Item(id)) if is_barricade(id) => id,
            _ => return Err(format!("no barricade is called `{}`", built.item)),
        };
        let (position, rotation) =
            (frame.point(built.at)?, frame.angles(built.yaw, built.pitch, built.roll)?);
        self.content
            .buildables
            .push(Buildable { slot: PACK_SLOT, ..Buildable::new(asset, position, rotation) });
        Ok(())
    }

    fn add_loot_point(
        &mut self,
        row: &LootRow,
        index: u32,
        frame: Frame,
        loot: Option<&str>,
    ) -> Result<(), String> {
        let position = frame.point(row.position(index)?)?;
        let name =
            row.loot.as_deref().or(loot).ok_or("neither it nor its prefab's placement states `loot`")?;
        let table = self.table(name)?;
        self.content.loot_points.push(LootPoint { position, table });
        Ok(())
    }

    fn table(&mut self, name: &str) -> Result<u32, String> {
        if let Some(&index) = self.tables.get(name) {
            return Ok(index);
        }
        let source = LootSource::Spawn(self.names.find(name)?);
        let index = self.content.loot_tables.len() as u32;
        self.content.loot_tables.push(LootTable { name: name.to_owned(), source });
        self.tables.insert(name.to_owned(), index);
        Ok(index)
    }
}
