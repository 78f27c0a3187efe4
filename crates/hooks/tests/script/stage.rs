//! A script with a player and a locker to ask it about.

use std::{
    cell::RefCell,
    io,
    sync::{LazyLock, Once},
};

use worldkeep_hooks::{Script, ScriptError};
use worldkeep_world::{
    Vec3,
    content::Catalogue,
    entity::{Body, Entity, Storage, Transform},
    hooks::{End, Hooks, Placing, Scene, Veto, VirtualStorage},
    ids::{AssetId, EntityId, ItemId},
    inventory::PageId,
    item::Item,
    player::{Player, Pose},
    time::MapTime,
};

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| worldkeep_formats::pack::demo().content.catalogue);

pub const HANDS: End = End::Page(PageId::Hands);

pub fn load(source: &str) -> Result<Script, ScriptError> {
    load_with(source, false, 1)
}

pub fn load_with(source: &str, allow_on_error: bool, seed: u64) -> Result<Script, ScriptError> {
    Script::new(source, allow_on_error, &CATALOGUE, seed)
}

/// A script of one hook, whose body is on line 2.
pub fn hook(name: &str, body: &str) -> String {
    format!("return {{ {name} = function(event)\n{body}\nend }}")
}

pub fn asset(name: &str) -> AssetId {
    *CATALOGUE.items.iter().find(|(_, kind)| kind.name == name).expect("it is in the demo pack").0
}

pub fn item(name: &str) -> Item {
    let id = ItemId((1 << 62) + 1);
    Item { id, asset: asset(name), amount: 3, quality: 70, state: Default::default(), moves: 1 }
}

pub fn placing() -> Placing {
    let transform = Transform { position: Vec3::new(1.0, 2.0, 3.0), rotation: Vec3::new(0.0, 90.0, 0.0) };
    Placing { asset: asset("Crate"), transform, owner: "ada".into(), group: 5 }
}

pub struct Stage {
    pub script: Script,
    pub now: MapTime,
    pub player: Player,
    pub entity: Entity,
}

impl Stage {
    pub fn new(source: &str) -> Self {
        Self::of(load(source).unwrap())
    }

    pub fn of(script: Script) -> Self {
        let pose = Pose { position: Vec3::new(4.0, 5.0, 6.0), yaw: 90.0 };
        let player = Player { id: "ada".into(), group: u64::MAX, pose, ..Player::default() };
        let body = Body::Storage(Storage::default());
        let entity = Entity::new(EntityId(9), asset("Locker"), placing().transform, body);
        Self { script, now: MapTime(1500), player, entity }
    }

    pub fn with_hook(name: &str, body: &str) -> Self {
        Self::new(&hook(name, body))
    }

    pub fn ask<T>(&mut self, ask: impl FnOnce(&mut Script, Scene) -> T) -> T {
        let scene = Scene { now: self.now, player: Some(&mut self.player), entity: Some(&mut self.entity) };
        ask(&mut self.script, scene)
    }

    pub fn shift(&mut self, name: &str, from: &End, to: &End) -> Result<(), Veto> {
        self.ask(|script, scene| script.before_move(scene, &item(name), from, to))
    }

    /// Moves an item from the hands to the container.
    pub fn store(&mut self, name: &str) -> Result<(), Veto> {
        self.shift(name, &HANDS, &End::Container)
    }

    pub fn open(&mut self) -> Result<Option<VirtualStorage>, Veto> {
        self.ask(|script, scene| script.before_open(scene, false))
    }

    pub fn place(&mut self) -> Result<Placing, Veto> {
        let mut placing = placing();
        self.ask(|script, scene| script.before_place(scene, &mut placing)).map(|()| placing)
    }
}

/// What is logged when `body` fails as a `before_move` hook, which must then be a veto.
pub fn failure_of(body: &str) -> String {
    let mut stage = Stage::with_hook("before_move", body);
    logged(|| assert_eq!(stage.store("Apple"), Err(Veto), "{body}"))
}

thread_local! {
    static LOG: RefCell<Vec<u8>> = RefCell::default();
}

struct ThreadLog;

impl io::Write for ThreadLog {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.with_borrow_mut(|log| log.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// What `run` writes to the log.
pub fn logged(run: impl FnOnce()) -> String {
    static SUBSCRIBER: Once = Once::new();
    SUBSCRIBER.call_once(|| tracing_subscriber::fmt().with_ansi(false).with_writer(|| ThreadLog).init());
    LOG.take();
    run();
    String::from_utf8(LOG.take()).unwrap()
}
