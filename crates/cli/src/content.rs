//! The flags that say how a map folder or a world pack is loaded.

use std::path::{Path, PathBuf};

use worldkeep_formats::{Difficulty, LoadOptions};
use worldkeep_world::content::Content;

use crate::output;

#[derive(clap::Args, Clone, Debug, Default)]
pub struct ContentArgs {
    /// A folder of the game's text assets. Repeat it for mods: later folders win
    #[arg(long, value_name = "DIR")]
    pub assets: Vec<PathBuf>,
    /// A game server's Config.json or Config.txt, for its loot, death and decay settings
    #[arg(long, value_name = "FILE")]
    pub server_config: Option<PathBuf>,
    /// Which of the game's settings apply: easy, normal or hard
    #[arg(long, default_value_t)]
    pub difficulty: Difficulty,
    /// A world pack whose boxes, items and settings are added to the map
    #[arg(long, value_name = "DIR")]
    pub pack: Option<PathBuf>,
}

impl ContentArgs {
    /// Loads a map folder or a world pack, and prints its warnings to standard error.
    pub fn load(&self, dir: &Path) -> anyhow::Result<Content> {
        let loaded = worldkeep_formats::load(dir, &self.options())?;
        print_warnings(&loaded.warnings);
        Ok(loaded.content)
    }

    /// Loads the built-in island in the same way.
    pub fn load_demo(&self) -> anyhow::Result<Content> {
        let loaded = worldkeep_formats::load_demo(&self.options())?;
        print_warnings(&loaded.warnings);
        Ok(loaded.content)
    }

    pub fn options(&self) -> LoadOptions {
        let Self { assets, server_config, difficulty, pack } = self.clone();
        LoadOptions { assets, server_config, difficulty, extra_pack: pack }
    }
}

pub fn print_warnings(warnings: &[impl std::fmt::Display]) {
    for warning in warnings {
        output::remark("warning", warning);
    }
}
