//! The tables that a level can do without.

use std::collections::BTreeMap;

use worldkeep_levelgen::layout::{Balance, Code, Finding, Grid, PerResource, Scan, SubComplex, TileRole};

use super::{
    tables::{Table, Tables},
    value::{Read, Value},
    zones::SUBCOMPLEXES,
};

const POWER_CELL: &str = "131";

#[derive(Default)]
pub struct ResourceSet {
    pub grid: Grid,
    pub subcomplex: SubComplex,
    /// By path, in lower case.
    pub roles: BTreeMap<String, TileRole>,
}

pub struct Optional {
    pub sets: Lookup<ResourceSet>,
    pub balances: Lookup<Balance>,
    pub sure_cells: Lookup<u32>,
    pub scans: Lookup<Scan>,
}

impl Optional {
    pub fn read(tables: &Tables, findings: &mut Vec<Finding>) -> Self {
        Self {
            sets: Lookup::read(tables, Table::ComplexResourceSet, resource_set, findings),
            balances: Lookup::read(tables, Table::ExpeditionBalance, balance, findings),
            sure_cells: Lookup::read(tables, Table::BigPickupDistribution, sure_cells, findings),
            scans: Lookup::read(tables, Table::ChainedPuzzle, scan, findings),
        }
    }
}

pub struct Lookup<T> {
    table: Table,
    blocks: BTreeMap<String, Result<T, Box<Finding>>>,
    /// What to say of every reference that finds no block, if the whole table is absent or unreadable.
    whole: Option<Finding>,
}

impl<T> Lookup<T> {
    fn read(tables: &Tables, table: Table, read: fn(Value) -> Read<T>, findings: &mut Vec<Finding>) -> Self {
        let mut blocks = BTreeMap::new();
        for block in tables.blocks(table) {
            let value =
                read(block.value).map_err(|cause| Box::new(block.origin.finding(Code::BadValue, cause)));
            findings.extend(value.as_ref().err().map(|fault| Finding::clone(fault)));
            blocks.insert(block.id.clone(), value);
        }
        let absent = format!("no folder holds a {} table, so the defaults apply", table.name());
        let absent = (!tables.has(table)).then(|| Finding::new(Code::MissingTable, absent));
        Self { table, blocks, whole: tables.fault(table).cloned().or(absent) }
    }

    /// The block that `id` refers to. Where there is none to use, `findings` learns why; `here` makes a
    /// finding at the place of the reference.
    pub fn find(
        &self,
        id: Option<&str>,
        here: impl FnOnce(Code, String) -> Finding,
        findings: &mut Vec<Finding>,
    ) -> Option<&T> {
        let id = id?;
        findings.push(match self.blocks.get(id) {
            Some(Ok(block)) => return Some(block),
            Some(Err(fault)) => Finding::clone(fault),
            None => self.whole.clone().unwrap_or_else(|| {
                let table = self.table.name();
                here(Code::MissingBlock, format!("there is no {table} block {id}, so the defaults apply"))
            }),
        });
        None
    }
}

fn nonzero(value: u32, default: u32) -> u32 {
    if value == 0 { default } else { value }
}

fn resource_set(block: Value) -> Read<ResourceSet> {
    let (config, default) = (block.get("LevelGenConfig"), Grid::default());
    let mut roles = BTreeMap::new();
    for (list, role) in [
        ("CustomGeomorphs_Challenge_1x1", TileRole::Objective),
        ("CustomGeomorphs_Objective_1x1", TileRole::Objective),
        ("CustomGeomorphs_Exit_1x1", TileRole::Exit),
    ] {
        let paths = block.get(list).list(|tile| tile.get("Prefab").text())?;
        roles.extend(paths.into_iter().flatten().map(|path| (path.to_lowercase(), role)));
    }
    let grid = Grid {
        size: nonzero(config.get("GridSize").count()?, default.size),
        cell: nonzero(config.get("CellDimension").milli()?, default.cell),
        height_step: config.get("AltitudeOffset").milli_or(default.height_step)?,
    };
    Ok(ResourceSet { grid, subcomplex: block.get("PrimareSubComplexUsed").one_of(SUBCOMPLEXES)?, roles })
}

fn balance(block: Value) -> Read<Balance> {
    let default = Balance::default();
    let pack_uses = block.get("ResourcePackSizes").list(|size| Ok(((size.milli()? + 100) / 200).max(1)))?;
    let [no_lock, melee, hackable] = default.weak_door_locks;
    Ok(Balance {
        per_zone: PerResource {
            health: block.get("HealthPerZone").milli_or(default.per_zone.health)?,
            weapon_ammo: block.get("WeaponAmmoPerZone").milli_or(default.per_zone.weapon_ammo)?,
            tool_ammo: block.get("ToolAmmoPerZone").milli_or(default.per_zone.tool_ammo)?,
            disinfection: block.get("DisinfectionPerZone").milli_or(default.per_zone.disinfection)?,
        },
        pack_uses: if pack_uses.is_empty() { default.pack_uses } else { pack_uses },
        packs_per_container: nonzero(
            block.get("MaxPacksPerResourceContainer").count()?,
            default.packs_per_container,
        ),
        reuse_container_chance: block
            .get("ChanceToReUseResourceContainer")
            .fraction_or(default.reuse_container_chance)?,
        locked_container_chance: block
            .get("WeakResourceContainerWithPackChanceForLocked")
            .fraction_or(default.locked_container_chance)?,
        weak_door_locks: [
            block.get("WeakDoorChanceLockWeightNoLock").milli_or(no_lock)?,
            block.get("WeakDoorChanceLockWeightMeleeLock").milli_or(melee)?,
            block.get("WeakDoorChanceLockWeightHackableLock").milli_or(hackable)?,
        ],
    })
}

fn sure_cells(block: Value) -> Read<u32> {
    let items = block.get("SpawnData").list(|spawn| spawn.get("ItemID").reference())?;
    let cells = items.iter().filter(|item| item.as_deref() == Some(POWER_CELL)).count();
    Ok(block.get("SpawnsPerZone").count()?.min(cells as u32))
}

fn scan(block: Value) -> Read<Scan> {
    Ok(Scan {
        name: block.get("PublicAlarmName").label().unwrap_or_default(),
        alarm: block.get("TriggerAlarmOnActivate").flag()?,
        steps: block.get("ChainedPuzzle").list(Ok)?.len() as u32,
    })
}
