//! A `LevelLayout` block and its zones.

use worldkeep_levelgen::layout::{
    Altitude, Code, Counts, Coverage, CustomTile, Direction, DoorKind, Expansion, Finding, Lock, PerResource,
    Scan, StartPosition, SubComplex, Supply, Zone,
};

use super::{
    Origin,
    optional::Optional,
    plan::{Draft, Plan},
    tables::Block,
    value::{Read, Value},
};

pub const SUBCOMPLEXES: &[(&str, SubComplex)] = &[
    ("DigSite", SubComplex::DigSite),
    ("Refinery", SubComplex::Refinery),
    ("Storage", SubComplex::Storage),
    ("DataCenter", SubComplex::DataCenter),
    ("Lab", SubComplex::Lab),
    ("All", SubComplex::All),
    ("Floodways", SubComplex::Floodways),
    ("Mining_Reactor", SubComplex::MiningReactor),
    ("Plug_SubComplex_Transition", SubComplex::Transition),
    ("Tech_Reactor", SubComplex::TechReactor),
    ("Tech_Portal", SubComplex::TechPortal),
    ("Gardens", SubComplex::Gardens),
    ("Mining_Portal", SubComplex::MiningPortal),
];
const DIRECTIONS: &[(&str, Option<Direction>)] = &[
    ("Towards_Random", None),
    ("Towards_Forward", Some(Direction::Forward)),
    ("Towards_Backward", Some(Direction::Backward)),
    ("Towards_Right", Some(Direction::Right)),
    ("Towards_Left", Some(Direction::Left)),
];
const EXPANSIONS: &[(&str, Expansion)] = &[
    ("Random", Expansion::Random),
    ("Collapsed", Expansion::Collapsed),
    ("Expansional", Expansion::Spread),
    ("Directional_Forward", Expansion::Forward),
    ("Directional_Backward", Expansion::Backward),
    ("Directional_Right", Expansion::Right),
    ("Directional_Left", Expansion::Left),
    ("Directional_Random", Expansion::AnyDirection),
];
const ALTITUDES: &[(&str, Altitude)] = &[
    ("LowMidHigh", Altitude::Any),
    ("OnlyLow", Altitude::Low),
    ("OnlyHigh", Altitude::High),
    ("OnlyMid", Altitude::Mid),
    ("LowMid", Altitude::LowMid),
    ("MidHigh", Altitude::MidHigh),
    ("LowHigh", Altitude::LowHigh),
    ("Ascending", Altitude::Ascending),
    ("Descending", Altitude::Descending),
    ("Unchanged", Altitude::Unchanged),
];
const GATES: &[(&str, DoorKind)] = &[("Security", DoorKind::Security), ("Apex", DoorKind::Apex)];
const AMOUNTS: &[(&str, u32)] = &[
    ("None_0", 0),
    ("Pair_2", 2),
    ("Few_5", 5),
    ("Some_10", 10),
    ("SomeMore_15", 15),
    ("Many_20", 20),
    ("Alot_30", 30),
    ("Tons_50", 50),
];

type ReadLock = fn(Value) -> Read<Lock>;
const LOCKS: &[(&str, ReadLock)] = &[
    ("None", |_| Ok(Lock::None)),
    ("Keycard_SecurityBox", |lock| {
        Ok(Lock::Keycard { candidates: lock.get("ZonePlacementData").candidates()? })
    }),
    ("PowerGenerator_And_PowerCell", |lock| {
        let cells = lock.get("PlacementCount").count()?;
        Ok(Lock::Cell { cells, candidates: lock.get("ZonePlacementData").candidates()? })
    }),
    ("Locked_No_Key", |_| Ok(Lock::Event)),
];

pub fn layout(block: &Block, optional: &Optional) -> Plan {
    let origin = &block.origin;
    let mut findings = Vec::new();
    let start = block.value.get("ZoneAliasStart");
    let read = start.integer().and_then(|alias| Ok((alias, block.value.get("Zones").list(Ok)?)));
    let (alias_start, entries) = match read {
        Ok((alias, entries)) => ((!start.is_absent()).then_some(alias), entries),
        Err(cause) => return Plan::failed(origin.clone(), vec![origin.finding(Code::BadValue, cause)]),
    };

    let mut drafts = Vec::new();
    for (position, &entry) in entries.iter().enumerate() {
        match draft(entry, position == 0, origin, optional, &mut findings) {
            Ok(draft) => drafts.push(draft),
            Err(cause) => {
                let zone = entry.get("LocalIndex").zone_index().ok();
                let cause = if zone.is_some() { cause } else { format!("entry {}: {cause}", position + 1) };
                findings.push(Finding { zone, ..origin.finding(Code::BadValue, cause) });
            }
        }
    }
    if drafts.len() < entries.len() {
        return Plan::failed(origin.clone(), findings);
    }
    Plan::new(origin.clone(), alias_start, drafts, findings)
}

fn draft(
    entry: Value,
    first: bool,
    origin: &Origin,
    optional: &Optional,
    findings: &mut Vec<Finding>,
) -> Read<Draft> {
    let mut zone = zone(entry)?;
    let index = zone.index;
    let here = |code: Code, message: String| Finding { zone: Some(index), ..origin.finding(code, message) };
    if let Some(id) = entry.get("ChainedPuzzleToEnter").reference()? {
        zone.scan = Some(
            optional
                .scans
                .find(Some(&id), here, findings)
                .cloned()
                .unwrap_or(Scan { steps: 1, ..Scan::default() }),
        );
    }
    let pickups = entry.get("BigPickupDistributionInZone").reference()?;
    zone.sure_cells = optional.sure_cells.find(pickups.as_deref(), here, findings).copied().unwrap_or(0);

    let alias = entry.get("AliasOverride");
    Ok(Draft {
        zone,
        parent: if first { 0 } else { entry.get("BuildFromLocalIndex").zone_index()? },
        alias: Some(alias.integer()?).filter(|&number| number >= 0 && !alias.is_absent()),
        line: None,
    })
}

fn zone(entry: Value) -> Read<Zone> {
    let lock = entry.get("ProgressionPuzzleToEnter");
    let altitude = entry.get("AltitudeData");
    let terminals = entry.get("TerminalPlacements").list(Value::spot)?;
    let supply = |multiplier: &'static str, weights: &'static str| -> Read<Supply> {
        Ok(Supply { multiplier: entry.get(multiplier).milli()?, weights: entry.get(weights).weights()? })
    };
    Ok(Zone {
        index: entry.get("LocalIndex").zone_index()?,
        door: entry.get("SecurityGateToEnter").one_of(GATES)?,
        lock: lock.get("PuzzleType").one_of(LOCKS)?(lock)?,
        lock_text: lock.get("CustomText").label(),
        checkpoint: entry.get("IsCheckpointDoor").flag()?,
        sub_seed: entry.get("SubSeed").integer()?,
        marker_sub_seed: entry.get("MarkerSubSeed").integer()?,
        lights_sub_seed: entry.get("LightsSubSeed").integer()?,
        coverage: coverage(entry.get("CoverageMinMax"))?,
        start_position: entry.get("StartPosition").one_of(&[
            ("From_Random", StartPosition::Random),
            ("From_Start", StartPosition::Start),
            ("From_AverageCenter", StartPosition::Center),
            ("From_Furthest", StartPosition::Furthest),
            ("From_BetweenStartAndFurthest", StartPosition::Between),
            (
                "From_IndexWeight",
                StartPosition::Along(entry.get("StartPosition_IndexWeight").fraction_or(0)?),
            ),
        ])?,
        start_direction: entry.get("StartExpansion").one_of(DIRECTIONS)?,
        expansion: entry.get("ZoneExpansion").one_of(EXPANSIONS)?,
        subcomplex: entry.get("SubComplex").one_of(SUBCOMPLEXES)?,
        custom_tile: entry
            .get("CustomGeomorph")
            .text()?
            .map(|path| CustomTile { path: path.into(), role: None }),
        fixed_rotation: entry.get("IgnoreRandomGeomorphRotation").flag()?,
        altitude: altitude.get("AllowedZoneAltitude").one_of(ALTITUDES)?,
        altitude_change_chance: altitude.get("ChanceToChange").fraction_or(0)?,
        terminals: if entry.get("ForbidTerminalsInZone").flag()? { Vec::new() } else { terminals },
        generators: entry.get("PowerGeneratorPlacements").list(Value::spot)?,
        stations: entry.get("DisinfectionStationPlacements").list(Value::spot)?,
        counts: Counts {
            ground_spawners: entry.get("GroundSpawnersInZone").one_of(AMOUNTS)?,
            generator_clusters: entry.get("GeneratorClustersInZone").count()?,
            stasis_units: entry.get("HSUsInZone").one_of(AMOUNTS)?,
            stasis_clusters: entry.get("HSUClustersInZone").count()?,
            corpses: entry.get("CorpsesInZone").one_of(AMOUNTS)?,
            corpse_clusters: entry.get("CorpseClustersInZone").count()?,
        },
        resources: PerResource {
            health: supply("HealthMulti", "HealthPlacement")?,
            weapon_ammo: supply("WeaponAmmoMulti", "WeaponAmmoPlacement")?,
            tool_ammo: supply("ToolAmmoMulti", "ToolAmmoPlacement")?,
            disinfection: supply("DisinfectionMulti", "DisinfectionPlacement")?,
        },
        ..Zone::default()
    })
}

/// Areas have whole sizes, so both ends round up.
fn coverage(range: Value) -> Read<Coverage> {
    Ok(Coverage { min: range.get("x").milli()?.div_ceil(1000), max: range.get("y").milli()?.div_ceil(1000) })
}
