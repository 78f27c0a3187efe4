//! `worldkeep generate`: builds levels, and shows what came out. It needs no server.

mod summary;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use serde_json::json;
use worldkeep_formats::layouts::Entry;
use worldkeep_levelgen::{generate, kit::Kit, level::Level, measure::measure_tree, preview};

use crate::{level::LevelArgs, output};

/// Generate a level from a layout and a seed, with no server
#[derive(clap::Args, Debug)]
pub struct Generate {
    #[command(flatten)]
    level: LevelArgs,
    /// Draw the level from above
    #[arg(long, value_name = "FILE.svg")]
    preview: Option<PathBuf>,
    /// Write the whole level: every wall, door, object and item
    #[arg(long, value_name = "FILE.json")]
    out: Option<PathBuf>,
    /// Build every enabled expedition, and fail if any does
    #[arg(long, conflicts_with_all = ["expedition", "preview", "out"])]
    all: bool,
    /// Print JSON instead of a summary
    #[arg(long)]
    json: bool,
}

impl Generate {
    pub fn run(self) -> anyhow::Result<()> {
        let kit = self.level.kit()?;
        if self.all { self.build_all(&kit) } else { self.build_one(&kit) }
    }

    fn build_one(&self, kit: &Kit) -> anyhow::Result<()> {
        let expedition = self.level.expedition()?;
        let level = generate(&expedition, kit, self.level.options(&expedition))
            .with_context(|| format!("cannot build {}", expedition.id))?;
        if let Some(path) = &self.preview {
            write(path, preview::svg(&level).as_bytes())?;
        }
        if let Some(path) = &self.out {
            write(path, &level.to_bytes())?;
        }
        let tree = measure_tree(&level)?;
        if !self.json {
            return output::print(summary::level(&level, &tree));
        }
        let key = |zone: u32| &level.zones[zone as usize].key;
        let notes = level.report.notes.iter();
        let notes =
            notes.map(|note| json!({"code": note.code, "zone": note.zone.map(key), "message": note.message}));
        let report = json!({
            "expedition": level.expedition,
            "name": level.name,
            "generator_version": level.generator_version,
            "kit_hash": level.kit_hash,
            "seeds": level.seeds,
            "hash": level.hash(),
            "zones": tree,
            "opening_order": level.opening_order.iter().map(|step| key(step.zone)).collect::<Vec<_>>(),
            "notes": notes.collect::<Vec<_>>(),
        });
        output::report(&report, true, &[])
    }

    fn build_all(&self, kit: &Kit) -> anyhow::Result<()> {
        let layouts = self.level.layouts()?;
        let (mut built, mut failed, mut rows) = (Vec::new(), Vec::new(), Vec::new());
        for entry in &layouts.entries {
            if !entry.enabled {
                rows.push(summary::unbuilt_row(&entry.id, "disabled".into()));
                continue;
            }
            match self.build(entry, kit) {
                Ok(level) => {
                    built.push(&entry.id);
                    rows.push(summary::built_row(&level, entry.findings.len()));
                }
                Err(error) => {
                    failed.push(&entry.id);
                    rows.push(summary::unbuilt_row(&entry.id, "failed".into()));
                    output::remark("error", format_args!("cannot build {}: {error}", entry.id));
                }
            }
        }
        if self.json {
            output::report(&json!({"built": built, "failed": failed}), true, &[])?;
        } else {
            output::print(summary::all(rows))?;
        }
        match (built.len(), failed.len()) {
            (0, 0) => bail!("the files have no enabled expedition"),
            (_, 0) => Ok(()),
            (built, failed) => bail!("{failed} of {} expeditions cannot be built", built + failed),
        }
    }

    fn build(&self, entry: &Entry, kit: &Kit) -> anyhow::Result<Level> {
        let expedition = entry.result().map_err(Clone::clone)?;
        Ok(generate(expedition, kit, self.level.options(expedition))?)
    }
}

fn write(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}
