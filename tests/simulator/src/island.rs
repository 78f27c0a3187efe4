//! A small map whose loot lies around the origin, where four regions and any two shards meet.

use worldkeep_world::{
    Vec3,
    content::{Content, ItemKind, LootPoint, LootSource, LootTable, PlayerSpawn, Span, Tier},
    ids::AssetId,
};

pub const AXE: u32 = 1;
const NAILS: u32 = 2;

/// One in each of the four regions, all within reach of each other.
pub const SPOTS: [Vec3; 4] = [
    Vec3::new(3.0, 0.0, 3.0),
    Vec3::new(-3.0, 0.0, 3.0),
    Vec3::new(-3.0, 0.0, -3.0),
    Vec3::new(3.0, 0.0, -3.0),
];

pub fn content() -> Content {
    let mut content = Content::default();
    let nails =
        ItemKind { stackable: true, amount: 50, loot_amount: Span { min: 5, max: 30 }, ..Default::default() };
    content.catalogue.items = [(AssetId(AXE), ItemKind::default()), (AssetId(NAILS), nails)].into();
    let tier = Tier { chance: 1.0, items: vec![AssetId(AXE), AssetId(NAILS)] };
    content.loot_tables = vec![LootTable { name: "tools".into(), source: LootSource::Tiers(vec![tier]) }];
    let points = SPOTS.iter().flat_map(|&spot| (1..=6).map(move |step| spot * step as f32 / 3.0));
    content.loot_points = points.map(|position| LootPoint { position, table: 0 }).collect();
    content.player_spawns = SPOTS.map(|position| PlayerSpawn { position, yaw: 0.0 }).to_vec();
    content.settings.loot.spawn_chance = 1.0;
    content.settings.loot.respawn_seconds = 5.0;
    content
}
