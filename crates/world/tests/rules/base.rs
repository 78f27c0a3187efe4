//! The fixture's barricades, and short ways to build and use them.

pub use worldkeep_world::{entities::*, entity::*};

pub use crate::fixture::*;

/// 4×3, unlocked, a metre cube, 200 health.
pub const CRATE: AssetId = AssetId(20);
/// 6×6, locked, with no box.
pub const LOCKER: AssetId = AssetId(21);
/// A locked 5×3 display.
pub const RACK: AssetId = AssetId(22);
/// 6 m along x, 4 m high and 0.5 m thick, around its position.
pub const WALL: AssetId = AssetId(23);
/// Locked, and shaped like a wall.
pub const DOOR: AssetId = AssetId(24);
/// 100 units of 2 s, with a range of 16 m.
pub const GENERATOR: AssetId = AssetId(25);
pub const LAMP: AssetId = AssetId(26);
pub const RADIATOR: AssetId = AssetId(27);
/// Holds 500.
pub const JERRYCAN: AssetId = AssetId(28);
pub const SIGN: AssetId = AssetId(29);

/// Three metres ahead of the player.
pub const NEAR: Vec3 = Vec3::new(64.0, 0.0, 67.0);
pub const PAGE_7: Destination = Destination::Container(None);
pub const OPEN: Verb = Verb::Open { quick_grab: false };
pub const GRAB: Verb = Verb::Open { quick_grab: true };

pub fn block(centre: Vec3, size: [f32; 3]) -> OrientedBox {
    OrientedBox { centre, size: size.into(), rotation: Quat::IDENTITY }
}

pub fn upright(position: Vec3) -> Transform {
    Transform { position, rotation: Vec3::ZERO }
}

pub fn add_barricades(content: &mut Content) {
    let of = |role| BarricadeKind { role, health: 200, ..BarricadeKind::default() };
    let storage = |size, display| {
        of(Role::Storage(StorageKind {
            size,
            display,
            closes_out_of_range: false,
            players_can_open: true,
            deletes_items_on_destroy: false,
            default_items: Vec::new(),
        }))
    };
    let wall = || vec![block(Vec3::ZERO, [6.0, 4.0, 0.5])];
    let kinds = [
        (CRATE, BarricadeKind { boxes: vec![block(Vec3::Y * 0.5, [1.0; 3])], ..storage(size(4, 3), false) }),
        (LOCKER, BarricadeKind { locked: true, ..storage(size(6, 6), false) }),
        (RACK, BarricadeKind { locked: true, ..storage(size(5, 3), true) }),
        (WALL, BarricadeKind { boxes: wall(), ..of(Role::Structure) }),
        (DOOR, BarricadeKind { boxes: wall(), locked: true, ..of(Role::Door) }),
        (
            GENERATOR,
            of(Role::Generator(GeneratorKind { capacity: 100, wire_range: 16.0, seconds_per_unit: 2.0 })),
        ),
        (LAMP, BarricadeKind { needs_power: true, ..of(Role::Plain) }),
        (RADIATOR, BarricadeKind { needs_power: true, ..of(Role::Radiator) }),
        (SIGN, of(Role::Plain)),
    ];
    let items = &mut content.catalogue.items;
    items.extend(
        kinds.map(|(asset, kind)| (asset, ItemKind { barricade: Some(kind), ..ItemKind::default() })),
    );
    let fuel_can = Some(FuelCan { capacity: 500, used_up_by_pouring: false });
    items.insert(JERRYCAN, ItemKind { fuel_can, state: vec![0, 0], ..ItemKind::default() });
}

pub fn role(content: &mut Content, asset: AssetId) -> &mut Role {
    &mut kind(content, asset).barricade.as_mut().unwrap().role
}

pub fn storage_kind(content: &mut Content, asset: AssetId) -> &mut StorageKind {
    let Role::Storage(storage) = role(content, asset) else { panic!("{asset} is no container") };
    storage
}

pub fn generator_kind(content: &mut Content) -> &mut GeneratorKind {
    let Role::Generator(generator) = role(content, GENERATOR) else { unreachable!() };
    generator
}

/// Ann's.
pub fn create(kind: NewKind, asset: AssetId, position: Vec3) -> Action {
    Action::Create(NewEntity { kind, asset, transform: upright(position), owner: "ann".into(), group: 0 })
}

pub fn place(item: ItemId, position: Vec3) -> Action {
    Action::Place { item, transform: upright(position), vehicle: None }
}

pub fn closed(container: EntityId, player: &str, reason: CloseReason) -> Closed {
    Closed { container, player: player.into(), reason }
}

/// A change within the home region.
pub fn changed(id: EntityId, visible: bool) -> EntityChange {
    EntityChange { id, from: RegionId::containing(HOME), to: RegionId::containing(HOME), visible }
}

impl Game {
    pub fn base() -> Self {
        Self::base_with(|_| {})
    }

    pub fn base_with(edit: impl FnOnce(&mut Content)) -> Self {
        Self::with(|content| {
            add_barricades(content);
            edit(content);
        })
    }

    /// Makes another player the one who acts. A new one starts at home.
    pub fn play_as(&mut self, name: &str) {
        if *self.player.id == *name {
            return;
        }
        let known = self.others.iter().position(|player| *player.id == *name);
        let fresh = Player { id: name.into(), pose: Pose { position: HOME, yaw: 0.0 }, ..Player::default() };
        let next = known.map_or(fresh, |index| self.others.remove(index));
        self.others.push(std::mem::replace(&mut self.player, next));
    }

    #[track_caller]
    pub fn build(&mut self, asset: AssetId, position: Vec3) -> EntityId {
        self.act(create(NewKind::Barricade { vehicle: None }, asset, position)).entity.unwrap()
    }

    #[track_caller]
    pub fn build_on(&mut self, vehicle: EntityId, asset: AssetId, position: Vec3) -> EntityId {
        let vehicle = Some(self.target(vehicle));
        self.act(create(NewKind::Barricade { vehicle }, asset, position)).entity.unwrap()
    }

    /// Its number is also that of the wall, whose box it must not get.
    pub fn park(&mut self, position: Vec3, locked: bool) -> EntityId {
        self.act(create(NewKind::Vehicle { trunk: size(3, 3), health: 50, locked }, WALL, position))
            .entity
            .unwrap()
    }

    pub fn target(&self, id: EntityId) -> Target {
        Target { region: self.entities.region_of(id).unwrap_or(self.region.id()), id }
    }

    #[track_caller]
    pub fn entity(&self, id: EntityId) -> &Entity {
        self.entities.get(id).unwrap()
    }

    pub fn try_use(&mut self, id: EntityId, verb: Verb) -> Result<Effects, Refusal> {
        self.try_act(&Action::Use { target: self.target(id), verb })
    }

    #[track_caller]
    pub fn apply(&mut self, id: EntityId, verb: Verb) -> Effects {
        self.try_use(id, verb).unwrap()
    }

    #[track_caller]
    pub fn denied(&mut self, id: EntityId, verb: Verb) -> Refusal {
        self.try_use(id, verb).unwrap_err()
    }

    pub fn try_at(&mut self, id: EntityId, action: Action) -> Result<Effects, Refusal> {
        self.try_act(&Action::AtContainer { container: self.target(id), action: action.into() })
    }

    #[track_caller]
    pub fn act_at(&mut self, id: EntityId, action: Action) -> Effects {
        self.try_at(id, action).unwrap()
    }

    /// Puts a new item in the open container.
    #[track_caller]
    pub fn store(&mut self, id: EntityId, asset: AssetId) -> ItemId {
        let item = self.give(asset, Destination::Page(Hands));
        self.act_at(id, move_to(item, PAGE_7));
        item
    }

    /// Builds a container nearby, and opens it.
    #[track_caller]
    pub fn open_new(&mut self, asset: AssetId) -> EntityId {
        let id = self.build(asset, NEAR);
        self.apply(id, OPEN);
        id
    }

    pub fn inside(&self, id: EntityId) -> Vec<ItemId> {
        self.entity(id).contents().unwrap().items.iter().map(|placed| placed.item.id).collect()
    }

    pub fn give_fuel(&mut self, fuel: u16) -> ItemId {
        self.give_item(
            NewItem { state: Some(State::from_slice(&fuel.to_le_bytes())), ..new(JERRYCAN) },
            Automatic,
        )
    }

    /// Fills a generator and switches it on.
    #[track_caller]
    pub fn start(&mut self, generator: EntityId, fuel: u16) {
        let can = self.give_fuel(fuel);
        self.apply(generator, Verb::Pour { can });
        self.apply(generator, Verb::SetGenerator { on: true });
    }

    pub fn renew(&mut self, id: EntityId, player: &str, position: Vec3) -> Result<(), CloseReason> {
        self.entities.renew(&self.map, id, player, position, self.now)
    }

    pub fn all_entities(&self) -> impl Iterator<Item = (RegionId, &Entity)> {
        let regions = self.region.id().around(1);
        regions.flat_map(|region| self.entities.in_region(region).map(move |entity| (region, entity)))
    }

    /// Keeps only what is stored.
    pub fn restart(&mut self) {
        let mut loaded = Entities::default();
        self.all_entities().for_each(|(region, entity)| loaded.insert(&self.map, region, entity.clone()));
        self.entities = loaded;
    }
}
