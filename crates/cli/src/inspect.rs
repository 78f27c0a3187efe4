//! `worldkeep inspect`: what a map, a pack, asset folders, a save file or layouts hold. It needs no server.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use serde::Serialize;
use worldkeep_formats::{
    report::{AssetsReport, MapReport},
    save::{BuildingCounts, Counts, SaveReport},
};

use crate::{
    content::{ContentArgs, print_warnings},
    layouts::InspectLayouts,
};

#[derive(clap::Subcommand, Debug)]
pub enum Inspect {
    /// Check a map folder or a world pack, and count what it holds
    Map {
        /// The map folder or world pack
        dir: PathBuf,
        #[command(flatten)]
        content: ContentArgs,
        /// Print JSON instead of a summary
        #[arg(long)]
        json: bool,
    },
    /// Check folders of text assets, and count what they hold
    Assets {
        /// The game's own assets first, then mods: later folders win
        #[arg(required = true, value_name = "DIR")]
        dirs: Vec<PathBuf>,
        /// Print JSON instead of a summary
        #[arg(long)]
        json: bool,
    },
    /// Check one of a game server's save files, and count what it holds
    Save {
        /// A Barricades.dat, Structures.dat or Inventory.dat, or a backup of one
        file: PathBuf,
        /// A folder of the game's text assets, to tell containers and generators. Repeat it for mods
        #[arg(long, value_name = "DIR")]
        assets: Vec<PathBuf>,
        /// Print JSON instead of a summary
        #[arg(long)]
        json: bool,
    },
    /// Check the level generator's layout files, and count what they hold
    Layouts(InspectLayouts),
}

impl Inspect {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Map { dir, content, json } => {
                let report = MapReport::read(&dir, &content.options())?;
                print_warnings(&report.warnings);
                print(&report, json, map_summary)
            }
            Self::Assets { dirs, json } => {
                let report = AssetsReport::read(&dirs)?;
                print_warnings(&report.warnings);
                print(&report, json, assets_summary)
            }
            Self::Save { file, assets, json } => {
                let report = SaveReport::read(&file, &assets)?;
                print_warnings(&report.warnings);
                print(&report, json, save_summary)
            }
            Self::Layouts(layouts) => layouts.run(),
        }
    }
}

type Row = (&'static str, String);

fn print<R: Serialize>(report: &R, json: bool, summary: fn(&R) -> Vec<Row>) -> anyhow::Result<()> {
    let text = if json {
        serde_json::to_string_pretty(report)?
    } else {
        summary(report)
            .iter()
            .map(|(label, value)| format!("{label:<15}{value}"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    match writeln!(io::stdout(), "{text}") {
        // A reader such as `head` may stop early.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

fn map_summary(report: &MapReport) -> Vec<Row> {
    let MapReport { counts, unknown, .. } = report;
    let source = match (report.kind, report.level) {
        ("pack", _) => "world pack".to_owned(),
        (_, Some(level)) => format!("{:?} map, {} m a side", level.kind, level.size.metres()).to_lowercase(),
        (_, None) => "map with no Level.dat".to_owned(),
    };
    let unknown = format!(
        "{} loot items, {} spawn assets, {} objects, {} buildables",
        unknown.loot_items.len(),
        unknown.spawn_assets.len(),
        unknown.objects.len(),
        unknown.buildables.len()
    );
    vec![
        ("Source", source),
        ("Objects", (counts.objects + counts.hierarchy_objects).to_string()),
        ("Buildables", counts.buildables.to_string()),
        ("Loot points", counts.item_spawn_points.to_string()),
        ("Loot tables", counts.loot_tables.to_string()),
        ("Kinds of item", report.items.to_string()),
        ("Player spawns", counts.player_spawns.to_string()),
        ("Safezones", counts.safezones.to_string()),
        ("Unknown assets", unknown),
        ("Set aside", report.set_aside.len().to_string()),
        ("Warnings", report.warnings.len().to_string()),
    ]
}

fn assets_summary(AssetsReport { counts, warnings }: &AssetsReport) -> Vec<Row> {
    let files = |tally| counts.files.get(tally).copied().unwrap_or(0);
    let (all, other, rejected) = (files("asset files"), files("other kinds"), files("rejected files"));
    vec![
        ("Asset files", format!("{all} ({other} of other kinds, {rejected} rejected)")),
        ("Items", format!("{} ({} cosmetic)", counts.items, counts.pro_items)),
        (
            "Barricades",
            format!(
                "{} ({} containers, {} generators)",
                counts.barricades, counts.storages, counts.generators
            ),
        ),
        ("Spawn tables", format!("{} ({} entries)", counts.spawn_tables, counts.spawn_entries_after_linking)),
        ("Objects", counts.objects.to_string()),
        ("Palettes", counts.palettes.to_string()),
        ("Warnings", warnings.len().to_string()),
    ]
}

fn save_summary(report: &SaveReport) -> Vec<Row> {
    let file = |kind, version| ("File", format!("{kind}, version {version}, {} bytes", report.bytes));
    let placed = |counts: &BuildingCounts| {
        ("In the world", format!("{} in {} regions", counts.in_world, counts.regions_used))
    };
    let unknown = |counts: &BuildingCounts| ("Unknown assets", format!("{} records", counts.unknown_assets));
    match &report.counts {
        Counts::Inventory(counts) => vec![
            file("inventory", counts.version),
            ("Items", counts.items.to_string()),
            ("Cells", counts.cells.to_string()),
        ],
        Counts::Structures(counts) => {
            vec![file("structures", counts.version), placed(counts), unknown(counts)]
        }
        Counts::Barricades(counts) => vec![
            file("barricades", counts.version),
            placed(counts),
            ("On vehicles", counts.on_vehicles.to_string()),
            unknown(counts),
            (
                "Containers",
                format!(
                    "{} ({} displays), with {} items",
                    counts.storages, counts.displays, counts.stored_items
                ),
            ),
            (
                "Generators",
                format!("{} ({} on), with {} fuel", counts.generators, counts.generators_on, counts.fuel_sum),
            ),
        ],
    }
}
