//! A small map whose loot lies around the origin, where four regions and any two shards meet.

use worldkeep_api::v1;
use worldkeep_world::{
    Vec3,
    content::{
        BarricadeKind, Content, DefaultItem, GeneratorKind, ItemKind, LootPoint, LootSource, LootTable,
        Origin, PlayerSpawn, Role, Size, Span, SpawnTarget, StorageKind, Tier,
    },
    ids::AssetId,
};

pub const NAME: &str = "island";

pub const AXE: u32 = 1;
const NAILS: u32 = 2;
/// Never loot: only the game server makes and destroys these, so the model can count them.
pub const COINS: u32 = 3;
pub const CRATE: u32 = 4;
pub const GENERATOR: u32 = 5;
pub const LAMP: u32 = 6;
/// Starts with two axes. Only the editor places it, and no player opens it.
pub const CHEST: u32 = 7;

/// The signs of x and z in each of the four regions.
pub const CORNERS: [(f32, f32); 4] = [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)];

/// A point `metres` from both borders.
pub fn point((x, z): (f32, f32), metres: f32) -> v1::Vector {
    v1::Vector { x: x * metres, y: 0.0, z: z * metres }
}

pub fn region((x, z): (f32, f32)) -> v1::Region {
    v1::Region { x: 31 + u32::from(x > 0.0), z: 31 + u32::from(z > 0.0) }
}

/// The number of a region in the database.
pub fn index(region: v1::Region) -> u32 {
    region.x * 64 + region.z
}

/// Whether a player in one of the four regions is sent this one.
pub fn is_in_sight(index: u32) -> bool {
    [index / 64, index % 64].iter().all(|along| (29..=34).contains(along))
}

pub fn content() -> Content {
    let mut content = Content::default();
    let stack = |min, max| ItemKind {
        stackable: true,
        amount: 50,
        loot_amount: Span { min, max },
        ..Default::default()
    };
    let built = |role, needs_power| ItemKind {
        barricade: Some(BarricadeKind { role, needs_power, health: 100, range: 4.0, ..Default::default() }),
        ..Default::default()
    };
    let storage = StorageKind {
        size: Size { width: 4, height: 4 },
        display: false,
        closes_out_of_range: true,
        players_can_open: true,
        deletes_items_on_destroy: false,
        default_items: Vec::new(),
    };
    let axes = DefaultItem { source: SpawnTarget::Item(AssetId(AXE)), copies: 2, origin: Origin::World };
    let stocked = StorageKind { default_items: vec![axes], ..storage.clone() };
    let generator = GeneratorKind { capacity: 500, wire_range: 32.0, seconds_per_unit: 10.0 };
    let kinds = [
        (AXE, ItemKind::default()),
        (NAILS, stack(5, 30)),
        (COINS, stack(1, 1)),
        (CRATE, built(Role::Storage(storage), false)),
        // Its state says that it is off, and has 250 units of fuel.
        (GENERATOR, ItemKind { state: vec![0, 250, 0], ..built(Role::Generator(generator), false) }),
        (LAMP, built(Role::Plain, true)),
        (CHEST, built(Role::Storage(stocked), false)),
    ];
    content.catalogue.items = kinds.map(|(id, kind)| (AssetId(id), kind)).into();
    let tier = Tier { chance: 1.0, items: vec![AssetId(AXE), AssetId(NAILS)] };
    content.loot_tables = vec![LootTable { name: "tools".into(), source: LootSource::Tiers(vec![tier]) }];
    let at = |(x, z): (f32, f32), metres: f32| Vec3::new(x, 0.0, z) * metres;
    let points = CORNERS.into_iter().flat_map(|corner| [2.0, 4.0, 6.0].map(|metres| at(corner, metres)));
    content.loot_points = points.map(|position| LootPoint { position, table: 0 }).collect();
    content.player_spawns =
        CORNERS.map(|corner| PlayerSpawn { position: at(corner, 0.1), yaw: 0.0 }).to_vec();
    content.settings.loot.spawn_chance = 1.0;
    content.settings.loot.respawn_seconds = 2.0;
    content
}
