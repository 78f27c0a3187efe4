//! The table that a hook is given. Its names are public for ever.
//!
//! Ids and groups are strings, because a Luau number holds only 53 bits.

use std::collections::BTreeMap;

use mlua::{IntoLua, Lua, Result, Table};
use worldkeep_world::{
    Vec3,
    action::Destination,
    content::Catalogue,
    effects::Cause,
    entity::{Body, Entity, Transform},
    hooks::{End, Placing, Scene},
    ids::AssetId,
    inventory::{Cell, PageId},
    item::Item,
    player::Player,
    space::RegionId,
};

use crate::data::HookData;

/// The name and category of each asset.
pub struct Labels(BTreeMap<AssetId, (String, String)>);

impl Labels {
    pub fn new(catalogue: &Catalogue) -> Self {
        Self(
            catalogue
                .items
                .iter()
                .map(|(&id, kind)| (id, (kind.name.clone(), kind.category.clone())))
                .collect(),
        )
    }
}

/// A table that is being filled. It reaches the script read-only, so that a write which would have no
/// effect is an error.
pub struct Record(Table);

impl Record {
    pub fn with(self, key: &str, value: impl IntoLua) -> Result<Self> {
        self.0.raw_set(key, value).map(|()| self)
    }

    pub fn finish(self) -> Table {
        self.0.set_readonly(true);
        self.0
    }
}

impl IntoLua for Record {
    fn into_lua(self, _: &Lua) -> Result<mlua::Value> {
        Ok(mlua::Value::Table(self.finish()))
    }
}

pub struct Builder<'a> {
    pub lua: &'a Lua,
    pub labels: &'a Labels,
    pub data: &'a HookData,
}

impl Builder<'_> {
    /// What every event has.
    pub fn event(&self, scene: &Scene) -> Result<Record> {
        let player = scene.player.as_deref().filter(|player| !player.id.is_empty());
        self.record(8)?
            .with("time", scene.now.0 as f64 / 1000.0)?
            .with("player", player.map(|player| self.player(player)).transpose()?)?
            .with("entity", scene.entity.as_deref().map(|entity| self.entity(entity)).transpose()?)
    }

    pub fn item(&self, item: &Item) -> Result<Record> {
        self.asset(item.asset, 8, true)?
            .with("id", item.id.to_string())?
            .with("amount", item.amount)?
            .with("quality", item.quality)
    }

    pub fn placing(&self, placing: &Placing) -> Result<Record> {
        self.built(self.asset(placing.asset, 8, true)?, placing.transform, &placing.owner, placing.group)
    }

    pub fn point(&self, point: Vec3) -> Result<Record> {
        self.record(3)?.with("x", point.x)?.with("y", point.y)?.with("z", point.z)
    }

    pub fn region(&self, region: RegionId) -> Result<Record> {
        self.record(2)?.with("x", region.x())?.with("z", region.z())
    }

    pub fn end(&self, end: &End) -> Result<Record> {
        match end {
            End::Ground(position) => self.place("ground")?.with("position", self.point(*position)?),
            End::Page(page) => self.page(*page),
            End::Worn => self.place("worn"),
            End::Container => self.place("container"),
            End::Virtual(name) => self.place("virtual")?.with("name", name.as_str()),
        }
    }

    pub fn destination(&self, destination: Destination) -> Result<Record> {
        match destination {
            Destination::Automatic => self.place("automatic"),
            Destination::Page(page) => self.page(page),
            Destination::Cell(page, cell) => self.page(page)?.with("cell", self.cell(cell)?),
            Destination::Container(None) => self.place("container"),
            Destination::Container(Some(cell)) => self.place("container")?.with("cell", self.cell(cell)?),
        }
    }

    fn player(&self, player: &Player) -> Result<Record> {
        let record = self.record(4)?;
        self.data.player.attach(&record.0, &player.hook_data)?;
        record
            .with("id", &*player.id)?
            .with("group", group_name(player.group))?
            .with("position", self.point(player.pose.position)?)?
            .with("yaw", player.pose.yaw)
    }

    fn entity(&self, entity: &Entity) -> Result<Record> {
        let record = self.asset(entity.asset, 12, entity.is_built())?;
        self.data.entity.attach(&record.0, &entity.hook_data)?;
        self.built(record, entity.transform, &entity.owner, entity.group)?
            .with("id", entity.id.0.to_string())?
            .with("kind", body_name(&entity.body))?
            .with("health", entity.health)?
            .with("powered", entity.is_powered())?
            .with("vehicle", entity.vehicle.map(|vehicle| vehicle.0.to_string()))
    }

    fn built(&self, record: Record, transform: Transform, owner: &str, group: u64) -> Result<Record> {
        record
            .with("position", self.point(transform.position)?)?
            .with("rotation", self.point(transform.rotation)?)?
            .with("owner", Some(owner).filter(|owner| !owner.is_empty()))?
            .with("group", group_name(group))
    }

    fn asset(&self, asset: AssetId, fields: usize, in_catalogue: bool) -> Result<Record> {
        let labels = self.labels.0.get(&asset).filter(|_| in_catalogue);
        let (name, category) = labels.map_or(("", ""), |(name, category)| (name, category));
        self.record(fields)?.with("asset", asset.0)?.with("name", name)?.with("category", category)
    }

    fn page(&self, page: PageId) -> Result<Record> {
        self.place("page")?.with("page", page_name(page))
    }

    fn cell(&self, cell: Cell) -> Result<Record> {
        self.record(3)?.with("x", cell.x)?.with("y", cell.y)?.with("rotation", cell.rotation)
    }

    fn place(&self, kind: &str) -> Result<Record> {
        self.record(2)?.with("kind", kind)
    }

    fn record(&self, fields: usize) -> Result<Record> {
        self.lua.create_table_with_capacity(0, fields).map(Record)
    }
}

fn group_name(group: u64) -> Option<String> {
    (group != 0).then(|| group.to_string())
}

fn body_name(body: &Body) -> &'static str {
    match body {
        Body::Plain { .. } => "barricade",
        Body::Structure => "structure",
        Body::Door { .. } => "door",
        Body::Storage(_) => "storage",
        Body::Generator(_) => "generator",
        Body::Vehicle(_) => "vehicle",
        Body::Fixture => "fixture",
    }
}

fn page_name(page: PageId) -> &'static str {
    match page {
        PageId::Primary => "primary",
        PageId::Secondary => "secondary",
        PageId::Hands => "hands",
        PageId::Backpack => "backpack",
        PageId::Vest => "vest",
        PageId::Shirt => "shirt",
        PageId::Pants => "pants",
    }
}

/// Coarser than the ledger's causes, which are free to change.
pub fn cause_name(cause: Cause) -> &'static str {
    match cause {
        Cause::Loot => "loot",
        Cause::Spawned => "spawn",
        Cause::Death => "death",
        Cause::Spilled => "spill",
        _ => "drop",
    }
}
