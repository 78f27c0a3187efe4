//! A level as a map's content.
//!
//! An instance has its home's catalogue, so an item means the same on both. Assets of its own take ids from
//! [`LEVEL_ASSET_BASE`](worldkeep_world::content::LEVEL_ASSET_BASE) on. Whatever a player can carry out must be
//! a [`LevelItem`](worldkeep_world::content::LevelItem), which every map knows.

use worldkeep_levelgen::level::{Bounds, Level, METRE, Point, ThingKind};
use worldkeep_world::{
    Quat, Vec3,
    content::{Catalogue, Content, PlayerSpawn, Settings},
    space::{Extent, OrientedBox, RegionId},
};

/// What an instance takes from its home map.
#[derive(Clone, Debug, Default)]
pub struct Home {
    pub settings: Settings,
    pub catalogue: Catalogue,
}

impl From<Content> for Home {
    fn from(Content { settings, catalogue, .. }: Content) -> Self {
        Self { settings, catalogue }
    }
}

pub fn content(level: &Level, home: &Home) -> Content {
    let starts = level.things.iter().filter(|thing| thing.kind == ThingKind::PlayerStart);
    let solids =
        level.floors.iter().map(|floor| floor.bounds).chain(level.walls.iter().map(|wall| wall.bounds));
    Content {
        // Nothing despawns or decays, so a key that is put down is still there.
        settings: Settings {
            arena: true,
            barricade_decay_seconds: 0.0,
            structure_decay_seconds: 0.0,
            ..home.settings.clone()
        },
        catalogue: home.catalogue.clone(),
        player_spawns: starts
            .map(|start| PlayerSpawn { position: metres(start.position), yaw: start.yaw as f32 })
            .collect(),
        boxes: solids.map(solid).collect(),
        ..Content::default()
    }
}

/// The regions that have any of the level's floor, and one more all round.
pub fn extent(level: &Level) -> Extent {
    let corners = level.floors.iter().flat_map(|floor| [floor.bounds.min, floor.bounds.max]).map(metres);
    // The far edge of the world belongs to no region.
    let regions =
        corners.filter_map(|corner| RegionId::containing(corner).or(RegionId::containing(corner - 0.01)));
    Extent::covering(regions.flat_map(|region| region.around(1))).unwrap_or_default()
}

fn metres(Point { x, y, z }: Point) -> Vec3 {
    Vec3::new(x as f32, y as f32, z as f32) / METRE as f32
}

fn solid(Bounds { min, max }: Bounds) -> OrientedBox {
    let (min, max) = (metres(min), metres(max));
    OrientedBox { centre: min.midpoint(max), size: max - min, rotation: Quat::IDENTITY }
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;

    use worldkeep_world::{Map, content::ItemKind, ids::AssetId};

    use super::*;
    use crate::{Choices, Plan};

    #[test]
    fn the_built_in_level_is_a_small_map_whose_items_its_home_knows() {
        let level = Plan::read(&Choices::default()).unwrap().generate(|_| ControlFlow::Continue(())).unwrap();
        let mut home = Content::default();
        home.catalogue.items.insert(AssetId(7), ItemKind { name: "Rope".into(), ..Default::default() });
        let instance = Map::new(content(&level, &home.clone().into())).unwrap();
        let (instance, home) = (instance.content(), Map::new(home).unwrap());

        let portable = instance.catalogue.items.iter().filter(|(_, kind)| kind.barricade.is_none());
        assert!(portable.eq(&home.content().catalogue.items));
        let extent = extent(&level);
        assert!(extent.count() < 256, "{extent:?}");
        assert!(!instance.player_spawns.is_empty());
        let spawns = instance.player_spawns.iter().map(|spawn| spawn.position);
        for point in spawns.chain(instance.boxes.iter().map(|solid| solid.centre)) {
            assert!(extent.contains(RegionId::containing(point).unwrap()), "{point}");
        }
    }
}
