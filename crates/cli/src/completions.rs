//! `worldkeep completions`.

use clap_complete::Shell;
use worldkeep_runtime::settings;

use crate::{Cli, output};

#[derive(clap::Args)]
pub struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> anyhow::Result<()> {
        // Not straight to standard output, since the generator panics if that is closed.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut settings::command::<Cli>(), "worldkeep", &mut script);
        output::print(String::from_utf8(script)?.trim_end())
    }
}
