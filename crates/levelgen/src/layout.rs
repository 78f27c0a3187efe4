//! One expedition with every reference resolved: all that the generator reads, whatever file it came from.
//!
//! No float decides anything (GEN-22), so fractions are [`Milli`]. An expedition that came from elsewhere
//! must pass [`Expedition::check`] before anything indexes it.

mod check;
mod finding;
mod zone;

pub use check::limits;
pub use finding::{Code, Finding, Severity};
use serde::{Deserialize, Serialize};
pub use zone::*;

/// A fraction in thousandths: 1000 is 1.0.
pub type Milli = u32;

/// A position in [`Expedition::zones`].
pub type ZoneId = usize;

/// The version of [`Expedition`]'s serialised form.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expedition {
    /// Always [`FORMAT`].
    pub format: u32,
    /// Such as `31/C3`.
    pub id: String,
    pub name: String,
    pub seeds: Seeds,
    pub grid: Grid,
    /// The theme of the elevator tile.
    pub subcomplex: SubComplex,
    pub balance: Balance,
    /// The main layer, then the others in order.
    pub layers: Vec<Layer>,
    /// Every layer's zones, in the order of building (GEN-23): the elevator's first, a parent before its
    /// child. The parent of a further layer's first zone is the zone that the layer is built from.
    pub zones: Vec<Zone>,
}

impl Expedition {
    /// An expedition with a main layer and default settings.
    pub fn new(id: impl Into<String>, zones: Vec<Zone>) -> Self {
        let id = id.into();
        Self {
            format: FORMAT,
            name: id.clone(),
            id,
            seeds: Seeds::default(),
            grid: Grid::default(),
            subcomplex: SubComplex::All,
            balance: Balance::default(),
            layers: vec![Layer::default()],
            zones,
        }
    }

    pub fn children(&self, zone: ZoneId) -> impl Iterator<Item = ZoneId> + '_ {
        (zone + 1..self.zones.len()).filter(move |&child| self.zones[child].parent == Some(zone))
    }

    /// Whether `zone` is `door`'s zone, or can only be reached through it.
    pub fn is_behind(&self, zone: ZoneId, door: ZoneId) -> bool {
        std::iter::successors(Some(zone), |&zone| self.zones[zone].parent).any(|zone| zone == door)
    }

    /// Whether the door into `zone` is a bulkhead with a controller in front of it. It may have a lock too.
    pub fn needs_bulkhead_key(&self, zone: ZoneId) -> bool {
        let zone = &self.zones[zone];
        zone.door == DoorKind::Bulkhead
            && zone.parent.is_some_and(|parent| !self.zones[parent].controllers.is_empty())
    }

    /// How many uses of a resource a zone holds (GEN-33).
    pub fn uses(&self, zone: ZoneId, resource: Resource) -> u32 {
        let multiplier = u64::from(self.zones[zone].resources.get(resource).multiplier);
        let millionths = multiplier * u64::from(*self.balance.per_zone.get(resource));
        u32::try_from((millionths + 100_000) / 200_000).unwrap_or(u32::MAX)
    }

    /// A finding about one of this expedition's zones.
    pub fn finding(&self, code: Code, zone: ZoneId, message: impl Into<String>) -> Finding {
        let zone = &self.zones[zone];
        let layer = self.layers.iter().find(|layer| layer.kind == zone.layer);
        Finding {
            file: layer.and_then(|layer| layer.file.clone()),
            block: layer.and_then(|layer| layer.block.clone()),
            expedition: Some(self.id.clone()),
            layer: Some(zone.layer),
            zone: Some(zone.index),
            ..Finding::new(code, message)
        }
    }
}

/// The seeds that a layout gives (GEN-9). HostIDSeed and SessionSeed belong to a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Seeds {
    pub build: i32,
    pub function_markers: i32,
    pub standard_markers: i32,
    pub lights: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grid {
    /// Cells along each side.
    pub size: u32,
    /// The side of a cell, in thousandths of a unit.
    pub cell: Milli,
    /// The step between the three heights, in thousandths of a unit.
    pub height_step: Milli,
}

impl Default for Grid {
    fn default() -> Self {
        Self { size: 40, cell: 64_000, height_step: 6_000 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LayerKind {
    #[default]
    Main,
    Secondary,
    /// Also called overload.
    Third,
}

impl LayerKind {
    pub const ALL: [Self; 3] = [Self::Main, Self::Secondary, Self::Third];

    pub fn name(self) -> &'static str {
        match self {
            Self::Main => "main",
            Self::Secondary => "secondary",
            Self::Third => "third",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Layer {
    pub kind: LayerKind,
    /// The file and block that hold the layer's zones, for findings.
    pub file: Option<String>,
    pub block: Option<String>,
    /// The candidates of each bulkhead key; no list is empty.
    pub bulkhead_keys: Vec<Vec<Candidate>>,
    /// The objective's reference. It is only a label.
    pub objective: Option<String>,
    /// Whether players leave by an exit tile rather than by the elevator.
    pub leaves_by_exit: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resource {
    Health,
    WeaponAmmo,
    ToolAmmo,
    Disinfection,
}

impl Resource {
    pub const ALL: [Self; 4] = [Self::Health, Self::WeaponAmmo, Self::ToolAmmo, Self::Disinfection];
}

/// One value for each [`Resource`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PerResource<T> {
    pub health: T,
    pub weapon_ammo: T,
    pub tool_ammo: T,
    pub disinfection: T,
}

impl<T> PerResource<T> {
    pub fn get(&self, resource: Resource) -> &T {
        match resource {
            Resource::Health => &self.health,
            Resource::WeaponAmmo => &self.weapon_ammo,
            Resource::ToolAmmo => &self.tool_ammo,
            Resource::Disinfection => &self.disinfection,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Balance {
    /// What a zone's multiplier is multiplied by. See [`Expedition::uses`].
    pub per_zone: PerResource<Milli>,
    /// The uses in a pack, for each size of pack. There is at least one size, and none is 0.
    pub pack_uses: Vec<u32>,
    /// At least 1.
    pub packs_per_container: u32,
    pub reuse_container_chance: Milli,
    pub locked_container_chance: Milli,
    /// The odds that a weak door has no lock, a melee lock or a hackable lock. All may be 0.
    pub weak_door_locks: [Milli; 3],
}

impl Default for Balance {
    fn default() -> Self {
        Self {
            per_zone: PerResource { health: 1000, weapon_ammo: 800, tool_ammo: 700, disinfection: 1000 },
            pack_uses: vec![3, 5, 2],
            packs_per_container: 4,
            reuse_container_chance: 500,
            locked_container_chance: 750,
            weak_door_locks: [3000, 1000, 1000],
        }
    }
}
