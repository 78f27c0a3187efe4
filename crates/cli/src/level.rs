//! The flags that choose a level: its layout, its kit and its seeds.

use std::{borrow::Cow, path::PathBuf};

use anyhow::{Context, bail};
use worldkeep_formats::{
    files,
    layouts::{Entry, Layouts},
};
use worldkeep_levelgen::{
    Options,
    kit::{Kit, MAX_KIT_BYTES},
    layout::{Code, Expedition},
    level::Seeds,
};

use crate::output;

/// How many ids an error lists.
const LISTED: usize = 60;

#[derive(clap::Args, Clone, Debug)]
pub struct LevelArgs {
    /// Folders of layout tables, or TOML layouts: later ones win. With none, the built-in layout
    #[arg(value_name = "DIR")]
    pub dirs: Vec<PathBuf>,
    /// Which expedition, such as 41/B1. Needed if several can be built
    #[arg(long, value_name = "ID")]
    pub expedition: Option<String>,
    /// A tile kit to use instead of the built-in one
    #[arg(long, value_name = "FILE")]
    pub kit: Option<PathBuf>,
    /// BuildSeed, which decides rooms, doors and names [default: the layout's]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub seed: Option<i32>,
    /// Moves terminals, generators and containers [default: the layout's]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub function_marker_offset: Option<i32>,
    /// Moves props [default: the layout's]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub standard_marker_offset: Option<i32>,
    /// Moves lights [default: the layout's]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub light_offset: Option<i32>,
    /// SessionSeed, which decides where keys and resources lie
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    pub session_seed: i32,
    /// HostIDSeed, which decides only how things look
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    pub host_seed: i32,
    /// Fail if a door could never open, instead of adding its key
    #[arg(long)]
    pub strict: bool,
}

impl LevelArgs {
    /// Warns of the faults that no expedition may report: an unreadable file can hold any block, and a missing
    /// table can be why there is no expedition.
    pub fn layouts(&self) -> anyhow::Result<Layouts> {
        let layouts = Layouts::read(&self.dirs)?;
        for finding in &layouts.findings {
            let explains = finding.is_error() || finding.code == Code::MissingTable;
            if finding.code == Code::BadFile || (explains && layouts.entries.is_empty()) {
                output::remark("warning", finding);
            }
        }
        Ok(layouts)
    }

    /// Reads the chosen expedition, and prints its warnings to standard error.
    pub fn expedition(&self) -> anyhow::Result<Expedition> {
        let layouts = self.layouts()?;
        let entry = self.choose(&layouts)?;
        let expedition = entry.result().map_err(Clone::clone);
        let expedition = expedition.with_context(|| format!("cannot build {}", entry.id))?;
        for finding in &entry.findings {
            output::remark("warning", finding);
        }
        Ok(expedition.clone())
    }

    fn choose<'a>(&self, layouts: &'a Layouts) -> anyhow::Result<&'a Entry> {
        let enabled = || layouts.entries.iter().filter(|entry| entry.enabled);
        let buildable: Vec<_> = enabled().filter(|entry| entry.expedition.is_some()).collect();
        let ids = || {
            let ids: Vec<_> = buildable.iter().take(LISTED).map(|entry| entry.id.as_str()).collect();
            let more = if buildable.len() > LISTED { ", ..." } else { "" };
            if ids.is_empty() { "none".into() } else { ids.join(", ") + more }
        };
        match (&self.expedition, &buildable[..]) {
            (Some(id), _) => layouts
                .get(id)
                .with_context(|| format!("there is no expedition {id}; these can be built: {}", ids())),
            (None, [only]) => Ok(only),
            // Their errors say more than "none can be built" would. The caller reports the first one's.
            (None, []) => {
                for entry in enabled().skip(1).take(LISTED) {
                    if let Err(finding) = entry.result() {
                        output::remark("error", format_args!("cannot build {}: {finding}", entry.id));
                    }
                }
                enabled().next().context("the files have no enabled expedition")
            }
            (None, _) => bail!("choose one with --expedition: {}", ids()),
        }
    }

    pub fn kit(&self) -> anyhow::Result<Cow<'static, Kit>> {
        let Some(path) = &self.kit else { return Ok(Cow::Borrowed(Kit::built_in())) };
        let kit = Kit::parse(&files::read_text(path, MAX_KIT_BYTES as u64)?);
        Ok(Cow::Owned(kit.with_context(|| format!("{} is not a valid tile kit", path.display()))?))
    }

    pub fn options(&self, expedition: &Expedition) -> Options {
        let own = Options::of(expedition).seeds;
        let seeds = Seeds {
            build: self.seed.unwrap_or(own.build),
            function_marker_offset: self.function_marker_offset.unwrap_or(own.function_marker_offset),
            standard_marker_offset: self.standard_marker_offset.unwrap_or(own.standard_marker_offset),
            light_offset: self.light_offset.unwrap_or(own.light_offset),
            host: self.host_seed,
            session: self.session_seed,
        };
        Options { seeds, strict: self.strict }
    }
}
