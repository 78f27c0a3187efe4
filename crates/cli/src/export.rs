//! `worldkeep export`.

use crate::saves::ExportSave;

#[derive(clap::Subcommand)]
pub enum Export {
    /// Write a map's barricades, structures and inventories as a game server's save files
    Save(ExportSave),
}

impl Export {
    pub async fn run(self) -> anyhow::Result<()> {
        let Self::Save(command) = self;
        command.run().await
    }
}
