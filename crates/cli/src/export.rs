//! `worldkeep export`.

use crate::saves::ExportSave;

#[derive(clap::Subcommand)]
pub enum Export {
    Save(ExportSave),
}

impl Export {
    pub async fn run(self) -> anyhow::Result<()> {
        let Self::Save(command) = self;
        command.run().await
    }
}
