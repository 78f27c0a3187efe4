//! The short form: one expedition in one TOML file.

use std::{ops::Range, path::Path};

use serde::{Deserialize, de::IgnoredAny};
use toml::{Spanned, de::Deserializer};
use worldkeep_levelgen::layout::{
    Altitude, Candidate, Counts, Coverage, CustomTile, Direction, DoorKind, Expansion, Layer, LayerKind,
    Lock, PerResource, Seeds, Spot, StartPosition, SubComplex, Supply, TileRole, Zone, limits,
};

use super::{
    Entry, FileReport, Layouts, Origin, bad_file,
    join::{Builder, LayerData},
    plan::{Draft, Plan},
    value::milli,
};
use crate::{
    Error, Place,
    files::{self, MIB},
    text::toml::{located, versioned},
};

const FORMAT: i64 = 1;
const COVERAGE: Coverage = Coverage { min: 20, max: 30 };

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
struct Document {
    #[serde(rename = "format")]
    _format: IgnoredAny,
    name: Option<String>,
    #[serde(default)]
    theme: SubComplex,
    grid: Option<u32>,
    #[serde(default)]
    seeds: Seeds,
    main: Spanned<LayerTable>,
    secondary: Option<Spanned<LayerTable>>,
    third: Option<Spanned<LayerTable>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
struct LayerTable {
    from: Option<Spanned<String>>,
    alias_start: Option<i32>,
    bulkhead_keys: Vec<Vec<u32>>,
    zones: Vec<Spanned<ZoneTable>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
struct ZoneTable {
    index: Option<u32>,
    parent: Option<u32>,
    alias: Option<i32>,
    coverage: Option<Size>,
    door: DoorKind,
    lock: Option<LockKind>,
    key_in: Vec<u32>,
    cells: Option<u32>,
    controller: bool,
    theme: Option<SubComplex>,
    tile: Option<TileRole>,
    start: StartPosition,
    direction: Option<Direction>,
    growth: Expansion,
    altitude: Altitude,
    seed: i32,
    marker_seed: i32,
    light_seed: i32,
    terminals: u32,
    generators: u32,
    stations: u32,
    spawn_points: u32,
    spare_cells: u32,
    health: f64,
    weapon_ammo: f64,
    tool_ammo: f64,
    disinfection: f64,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "`coverage` must be a whole number, or two such as [20, 30]")]
enum Size {
    Exact(u32),
    Between([u32; 2]),
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum LockKind {
    Keycard,
    Cell,
    Event,
}

/// Adds the file's expedition. One that cannot be read is added too, with its fault.
pub fn read(path: &Path, layouts: &mut Layouts) -> Result<(), Error> {
    files::read_text(path, MIB).and_then(|text| add(path, &text, layouts)).inspect_err(|error| {
        let findings = vec![bad_file(error)];
        layouts.entries.push(Entry { id: id_of(path), enabled: true, expedition: None, findings });
    })
}

fn id_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn add(path: &Path, text: &str, layouts: &mut Layouts) -> Result<(), Error> {
    let root = versioned(path, text, "a layout", FORMAT)?;
    let document =
        Document::deserialize(Deserializer::from(root)).map_err(|error| located(path, text, &error))?;
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let reader = Reader {
        origin: Origin { path: path.to_owned(), name: name.clone(), block: None },
        line_ends: text.match_indices('\n').map(|(offset, _)| offset).collect(),
        theme: document.theme,
    };

    let tables = [Some(&document.main), document.secondary.as_ref(), document.third.as_ref()];
    let (mut data, mut plans, mut zones) = (Vec::new(), Vec::new(), 0);
    for (kind, table) in LayerKind::ALL.into_iter().zip(tables) {
        let Some(table) = table else { continue };
        data.push(reader.layer(kind, table)?);
        plans.push(reader.plan(kind, table.get_ref())?);
        zones += table.get_ref().zones.len();
    }
    let mut builder = Builder::new(id_of(path), &reader.origin);
    builder.layers = data.into_iter().zip(&plans).collect();
    let expedition = &mut builder.expedition;
    expedition.name = document.name.unwrap_or_else(|| expedition.id.clone());
    expedition.grid.size = document.grid.unwrap_or(expedition.grid.size);
    (expedition.seeds, expedition.subcomplex) = (document.seeds, document.theme);
    layouts.entries.push(builder.finish(true));

    layouts.totals.counts.layouts += plans.len();
    layouts.totals.counts.zones += zones;
    let counts = Some(super::Counts { layouts: plans.len(), zones, rundowns: 0, expeditions: 1 });
    layouts.files.push(FileReport { name, bytes: text.len(), counts, ..FileReport::default() });
    Ok(())
}

struct Reader {
    origin: Origin,
    line_ends: Vec<usize>,
    theme: SubComplex,
}

impl Reader {
    fn line(&self, span: Range<usize>) -> usize {
        1 + self.line_ends.partition_point(|&end| end < span.start)
    }

    fn error<T>(&self, at: &Spanned<T>, cause: impl ToString) -> Error {
        Error::new(&self.origin.path, Place::Line(self.line(at.span())), cause)
    }

    fn layer(&self, kind: LayerKind, spanned: &Spanned<LayerTable>) -> Result<LayerData, Error> {
        let table = spanned.get_ref();
        let from = match (kind, &table.from) {
            (LayerKind::Main, None) => None,
            (LayerKind::Main, Some(from)) => return Err(self.error(from, "the main layer has no `from`")),
            (_, None) => {
                let cause =
                    format!("the {} layer needs a zone to start from, as in from = \"main:3\"", kind.name());
                return Err(self.error(spanned, cause));
            }
            (_, Some(from)) => {
                let cause = "`from` must be a layer and a zone, such as \"main:3\"";
                Some(parse_label(from.get_ref()).ok_or_else(|| self.error(from, cause))?)
            }
        };
        let bulkhead_keys = table.bulkhead_keys.iter().map(|zones| candidates(zones)).collect();
        Ok(LayerData {
            layer: Layer { kind, bulkhead_keys, ..Layer::default() },
            from,
            alias_start: table.alias_start.unwrap_or(100 * (1 + kind as i32)),
            line: Some(self.line(table.from.as_ref().map_or(spanned.span(), Spanned::span))),
            ..LayerData::default()
        })
    }

    fn plan(&self, kind: LayerKind, table: &LayerTable) -> Result<Plan, Error> {
        let draft = |(position, spanned): (u32, &Spanned<ZoneTable>)| {
            let table = spanned.get_ref();
            let index = table.index.unwrap_or(position);
            let fault = |cause: &str| self.error(spanned, format!("zone {}:{index}: {cause}", kind.name()));
            let parent = match (position, table.parent) {
                (0, Some(_)) => return Err(fault("a layer's first zone has no `parent`")),
                (1.., None) => return Err(fault("it needs a `parent`")),
                (_, parent) => parent.unwrap_or(0),
            };
            if (kind, position) == (LayerKind::Main, 0)
                && (table.lock.is_some() || table.door != DoorKind::Security)
            {
                return Err(fault("the elevator's zone has no `door` and no `lock`"));
            }
            let zone = table.zone(index, self.theme).map_err(|cause| fault(&cause))?;
            Ok(Draft { zone, parent, alias: table.alias, line: Some(self.line(spanned.span())) })
        };
        let drafts = (0..).zip(&table.zones).map(draft).collect::<Result<_, Error>>()?;
        let mut plan = Plan::new(self.origin.clone(), None, drafts, Vec::new());
        plan.findings.iter_mut().for_each(|finding| finding.layer = Some(kind));
        Ok(plan)
    }
}

impl ZoneTable {
    fn zone(&self, index: u32, theme: SubComplex) -> Result<Zone, String> {
        let spots = |key: &str, count: u32| match count as usize {
            count @ ..=limits::OBJECTS => Ok(vec![Spot::default(); count]),
            count => Err(format!("`{key}` is {count}, and the limit is {}", limits::OBJECTS)),
        };
        let supply = |key: &str, amount: f64| match amount {
            0.0.. => Ok(Supply { multiplier: milli(amount), ..Supply::default() }),
            _ => Err(format!("`{key}` must be 0 or more")),
        };
        let tile = |role| {
            let path = if role == TileRole::Exit { "exit" } else { "objective" };
            CustomTile { path: path.into(), role: Some(role) }
        };
        Ok(Zone {
            index,
            door: self.door,
            lock: self.lock()?,
            sub_seed: self.seed,
            marker_sub_seed: self.marker_seed,
            lights_sub_seed: self.light_seed,
            coverage: match self.coverage {
                None => COVERAGE,
                Some(Size::Exact(size)) => Coverage { min: size, max: size },
                Some(Size::Between([min, max])) => Coverage { min, max },
            },
            start_position: self.start,
            start_direction: self.direction,
            expansion: self.growth,
            subcomplex: self.theme.unwrap_or(theme),
            custom_tile: self.tile.map(tile),
            altitude: self.altitude,
            altitude_change_chance: 500,
            terminals: spots("terminals", self.terminals)?,
            generators: spots("generators", self.generators)?,
            controllers: spots("controller", self.controller.into())?,
            stations: spots("stations", self.stations)?,
            counts: Counts { ground_spawners: self.spawn_points, ..Counts::default() },
            resources: PerResource {
                health: supply("health", self.health)?,
                weapon_ammo: supply("weapon_ammo", self.weapon_ammo)?,
                tool_ammo: supply("tool_ammo", self.tool_ammo)?,
                disinfection: supply("disinfection", self.disinfection)?,
            },
            sure_cells: self.spare_cells,
            ..Zone::default()
        })
    }

    fn lock(&self) -> Result<Lock, &'static str> {
        let candidates = candidates(&self.key_in);
        match self.lock {
            Some(LockKind::Cell) => Ok(Lock::Cell { cells: self.cells.unwrap_or(1), candidates }),
            _ if self.cells.is_some() => Err("`cells` needs lock = \"cell\"; loose ones are `spare_cells`"),
            Some(LockKind::Keycard) => Ok(Lock::Keycard { candidates }),
            _ if !candidates.is_empty() => Err("`key_in` needs lock = \"keycard\" or \"cell\""),
            Some(LockKind::Event) => Ok(Lock::Event),
            None => Ok(Lock::None),
        }
    }
}

fn candidates(zones: &[u32]) -> Vec<Candidate> {
    zones.iter().map(|&zone| Candidate { zone: zone as usize, ..Candidate::default() }).collect()
}

fn parse_label(label: &str) -> Option<(LayerKind, u32)> {
    let (layer, index) = label.split_once(':')?;
    Some((LayerKind::ALL.into_iter().find(|kind| kind.name() == layer.trim())?, index.trim().parse().ok()?))
}
