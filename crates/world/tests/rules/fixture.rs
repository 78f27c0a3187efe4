//! A small catalogue, and one player in one region, with neighbours for the tests that need them.

pub use Destination::Automatic;
pub use PageId::{Backpack, Hands, Pants, Primary, Secondary, Shirt, Vest};
use rand::SeedableRng;
use worldkeep_world::entities::Entities;
pub use worldkeep_world::{
    Context, Map, Quat, Rng, Vec3, action::*, content::*, effects::*, ids::*, inventory::*, item::*,
    player::*, refusal::Refusal, region::*, space::*, time::MapTime,
};

use crate::{
    editing::{Revision, born},
    script::Script,
};

pub const CAN: AssetId = AssetId(1);
/// 4×2, for the primary holster.
pub const RIFLE: AssetId = AssetId(2);
/// 2×1, for either holster.
pub const PISTOL: AssetId = AssetId(3);
/// Stacks to 30.
pub const NAILS: AssetId = AssetId(4);
/// 2×2, and gives 6×6.
pub const RUCKSACK: AssetId = AssetId(5);
/// 1×1, and gives 2×2.
pub const POUCH: AssetId = AssetId(6);
pub const HAT: AssetId = AssetId(7);
pub const COSMETIC: AssetId = AssetId(8);
/// Cannot be dropped by hand, and vanishes on death.
pub const KEY: AssetId = AssetId(9);
/// 1×2.
pub const BOTTLE: AssetId = AssetId(10);
/// 1×1, and gives 3×2.
pub const JACKET: AssetId = AssetId(11);
pub const UNKNOWN: AssetId = AssetId(12);

/// The middle of the region that the tests play in.
pub const HOME: Vec3 = Vec3::new(64.0, 0.0, 64.0);

pub fn size(width: u16, height: u16) -> Size {
    Size { width, height }
}

pub fn cell(x: u16, y: u16, rotation: u8) -> Cell {
    Cell { x, y, rotation }
}

pub fn at(page: PageId, x: u16, y: u16, rotation: u8) -> Destination {
    Destination::Cell(page, cell(x, y, rotation))
}

pub fn content() -> Content {
    let plain = ItemKind::default;
    let weapon = |size, slot| ItemKind { size, slot, equippable: true, ..plain() };
    let garment =
        |size, garment, page| ItemKind { size, clothing: Some(Clothing { garment, page }), ..plain() };
    let items = [
        (CAN, plain()),
        (RIFLE, weapon(size(4, 2), Slot::Primary)),
        (PISTOL, weapon(size(2, 1), Slot::Secondary)),
        (NAILS, ItemKind { stackable: true, amount: 30, ..plain() }),
        (RUCKSACK, garment(size(2, 2), Garment::Backpack, size(6, 6))),
        (POUCH, garment(size(1, 1), Garment::Backpack, size(2, 2))),
        (HAT, garment(size(1, 1), Garment::Hat, size(0, 0))),
        (COSMETIC, ItemKind { pro: true, ..plain() }),
        (KEY, ItemKind { manual_drop: false, drops_on_death: false, ..plain() }),
        (BOTTLE, ItemKind { size: size(1, 2), ..plain() }),
        (JACKET, garment(size(1, 1), Garment::Shirt, size(3, 2))),
    ];
    Content { catalogue: Catalogue { items: items.into(), ..Catalogue::default() }, ..Content::default() }
}

pub fn kind(content: &mut Content, asset: AssetId) -> &mut ItemKind {
    content.catalogue.items.get_mut(&asset).unwrap()
}

/// Adds loot points that always give a can, 3 m apart.
pub fn add_loot(content: &mut Content, points: u32, spawn_chance: f32) {
    content.settings.loot.spawn_chance = spawn_chance;
    content.loot_tables =
        vec![LootTable { name: "cans".into(), source: LootSource::Spawn(SpawnTarget::Item(CAN)) }];
    let position = |index: u32| Vec3::new((index % 40) as f32, 0.0, (index / 40) as f32) * 3.0;
    content.loot_points =
        (0..points).map(|index| LootPoint { position: position(index), table: 0 }).collect();
}

pub fn new(asset: AssetId) -> NewItem {
    NewItem { asset, origin: Origin::Craft, amount: None, quality: None, state: None }
}

pub fn nails(amount: u32) -> NewItem {
    NewItem { amount: Some(amount), ..new(NAILS) }
}

pub fn step(step: Step) -> Action {
    Action::Transact { steps: vec![step] }
}

pub fn grant(item: NewItem, to: Destination) -> Step {
    Step::Grant { item, to, drop_if_full: false }
}

pub fn spawn(item: NewItem, position: Vec3, placement: Placement) -> Step {
    Step::Spawn { item, position, placement, play_effect: false }
}

pub fn take(item: ItemId, to: Destination) -> Action {
    Action::Take { region: RegionId::containing(HOME).unwrap(), item, to }
}

pub fn move_to(item: ItemId, to: Destination) -> Action {
    Action::Move { item, amount: None, to }
}

pub fn drop_whole(item: ItemId) -> Action {
    Action::Drop { item, amount: None, landing: None }
}

/// A can as it is loaded from storage.
pub fn stored_can(id: u64, position: Vec3, since: u64, dropped: bool) -> GroundItem {
    let item = Item { id: ItemId(id), asset: CAN, amount: 1, quality: 50, state: State::new(), moves: 1 };
    GroundItem { item, position, since: MapTime(since), dropped }
}

/// Its objects are revision 1.
fn import(content: Content) -> Map {
    let pieces = content.map_objects().filter_map(|object| born(object, 1)).collect();
    let mut map = Map::new(content).unwrap();
    map.apply(&Revision { number: 1, pieces, removed: Vec::new() });
    map
}

pub struct Game {
    pub map: Map,
    pub now: MapTime,
    pub rng: Rng,
    pub ids: IdPool,
    pub player: Player,
    /// The players who are not acting.
    pub others: Vec<Player>,
    pub region: Region,
    /// The region across x = 0.
    pub west: Region,
    pub entities: Entities,
    pub script: Script,
}

impl Game {
    pub fn new() -> Self {
        Self::with(|_| {})
    }

    pub fn with(edit: impl FnOnce(&mut Content)) -> Self {
        let mut content = content();
        edit(&mut content);
        let mut ids = IdPool::default();
        ids.add_block(1..1_000_000);
        Self {
            map: import(content),
            now: MapTime(0),
            rng: Rng::seed_from_u64(1),
            ids,
            player: Player { id: "ann".into(), pose: Pose { position: HOME, yaw: 0.0 }, ..Player::default() },
            region: Region::new(RegionId::containing(HOME).unwrap(), Timers::default(), []),
            others: Vec::new(),
            west: Region::new(RegionId::containing(HOME.with_x(-1.0)).unwrap(), Timers::default(), []),
            entities: Entities::default(),
            script: Script::default(),
        }
    }

    pub fn import_again(&mut self, edit: impl FnOnce(&mut Content)) {
        let mut content = self.map.content().clone();
        edit(&mut content);
        self.map = import(content);
        self.entities.reindex(&self.map);
    }

    /// Runs an action, and checks that a refusal has changed nothing.
    pub fn try_act(&mut self, action: &Action) -> Result<Effects, Refusal> {
        let state = |game: &Self| {
            let entities = game
                .all_entities()
                .map(|(region, entity)| (region, entity.clone(), game.entities.opener(entity.id).cloned()));
            let regions = [game.region.clone(), game.west.clone()];
            (
                game.player.clone(),
                regions,
                entities.collect::<Vec<_>>(),
                game.rng.clone(),
                game.ids.remaining(),
            )
        };
        let before = state(self);
        let outcome = self.run(action);
        assert!(outcome.is_ok() || state(self) == before, "the refused {action:?} changed something");
        outcome
    }

    pub fn run(&mut self, action: &Action) -> Result<Effects, Refusal> {
        let Self { map, now, rng, ids, entities, script, .. } = self;
        let mut context = Context { map, now: *now, rng, ids, entities, hooks: script };
        let region = action
            .region(self.player.pose)
            .ok()
            .flatten()
            .map(|id| if id == self.west.id() { &mut self.west } else { &mut self.region });
        worldkeep_world::act(&mut context, &mut self.player, region, action)
    }

    #[track_caller]
    pub fn act(&mut self, action: Action) -> Effects {
        self.run(&action).unwrap()
    }

    #[track_caller]
    pub fn refused(&mut self, action: Action) -> Refusal {
        self.try_act(&action).unwrap_err()
    }

    pub fn advance(&mut self, millis: u64, budget: usize) -> Effects {
        self.now = MapTime(millis);
        let Self { map, now, rng, ids, entities, script, .. } = self;
        let mut context = Context { map, now: *now, rng, ids, entities, hooks: script };
        self.region.advance(&mut context, budget)
    }

    pub fn deadline(&self) -> Option<u64> {
        self.region.next_deadline(&self.map, &self.entities).map(|time| time.0)
    }

    #[track_caller]
    pub fn give(&mut self, asset: AssetId, to: Destination) -> ItemId {
        self.give_item(new(asset), to)
    }

    #[track_caller]
    pub fn give_item(&mut self, item: NewItem, to: Destination) -> ItemId {
        self.act(step(grant(item, to))).subjects[0]
    }

    /// Fills every free cell of a page with cans.
    pub fn fill(&mut self, page: PageId) {
        while self.run(&step(grant(new(CAN), Destination::Page(page)))).is_ok() {}
    }

    #[track_caller]
    pub fn lay(&mut self, item: NewItem, position: Vec3) -> ItemId {
        self.act(step(spawn(item, position, Placement::Exact))).subjects[0]
    }

    pub fn place_of(&self, item: ItemId) -> Option<(PageId, Cell)> {
        let (page, index) = self.player.inventory.locate(item)?;
        Some((page, self.player.inventory.page(page).items[index].cell))
    }

    pub fn owned(&self, id: ItemId) -> Option<&Item> {
        self.player.inventory.items().find(|item| item.id == id)
    }

    pub fn worn(&self) -> Vec<ItemId> {
        self.player.inventory.worn.iter().map(|worn| worn.item.id).collect()
    }

    pub fn on_ground(&self) -> Vec<ItemId> {
        self.region.items().map(|ground| ground.item.id).collect()
    }

    /// How far from `centre` the farthest item lies, along x or z.
    pub fn spread_from(&self, centre: Vec3) -> f32 {
        self.region.items().map(|ground| (ground.position - centre).abs().max_element()).fold(0.0, f32::max)
    }
}
