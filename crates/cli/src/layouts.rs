//! `worldkeep inspect layouts`: what layout files hold, and what is wrong with them.

use std::path::PathBuf;

use worldkeep_formats::layouts::Layouts;
use worldkeep_levelgen::layout::Severity;

use crate::output;

#[derive(clap::Args, Debug)]
pub struct InspectLayouts {
    /// Folders of layout tables, TOML layouts or folders of those: later ones win
    #[arg(required = true, value_name = "DIR")]
    dirs: Vec<PathBuf>,
    /// Print JSON instead of a summary
    #[arg(long)]
    json: bool,
}

impl InspectLayouts {
    pub fn run(self) -> anyhow::Result<()> {
        let layouts = Layouts::read(&self.dirs)?;
        for finding in &layouts.findings {
            let label = match finding.severity {
                Severity::Note => "note",
                Severity::Warning => "warning",
                Severity::Error => "error",
            };
            output::remark(label, finding);
        }
        output::report(
            &layouts.totals,
            self.json,
            &["layouts", "zones", "rundowns", "expeditions", "buildable"],
        )
    }
}
