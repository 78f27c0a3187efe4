//! `worldkeep export`.

mod map;
mod replace;

use self::map::ExportMap;
use crate::saves::ExportSave;

#[derive(clap::Subcommand)]
pub enum Export {
    Map(ExportMap),
    Save(ExportSave),
}

impl Export {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Map(command) => command.run().await,
            Self::Save(command) => command.run().await,
        }
    }
}
