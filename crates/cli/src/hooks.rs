//! `worldkeep hooks`.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::ValueEnum;
use worldkeep_api::v1;
use worldkeep_formats::files;
use worldkeep_runtime::logging::printable;

use crate::{import::map_name, output, remote::Remote};

/// A file in UTF-16 is longer than its script, whose own limit the gateway checks.
const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(clap::Subcommand)]
pub enum Hooks {
    /// Check a Luau script and make it a map's hooks, in place of any it has. No restart is needed
    Set {
        /// The script, of at most 256 KiB
        file: PathBuf,
        /// What a hook that fails or runs out of budget does to the action
        #[arg(long, value_enum, ignore_case = true, default_value = "refuse")]
        on_error: OnError,
        #[command(flatten)]
        target: Target,
    },
    /// Remove a map's hooks. Hook data and virtual storage are kept
    Clear {
        #[command(flatten)]
        target: Target,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum OnError {
    /// Veto it
    Refuse,
    /// Go on as if there were no hook
    Allow,
}

#[derive(clap::Args)]
pub struct Target {
    /// The map, where the cluster has several
    #[arg(long, value_name = "NAME", value_parser = map_name)]
    map: Option<String>,
    #[command(flatten)]
    remote: Remote,
}

impl Hooks {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Set { file, on_error, target } => {
                let sent = target.send(read_script(&file)?, on_error).await;
                let hooks = sent.with_context(|| format!("cannot set hooks from {}", file.display()))?;
                output::print(format_args!("hooks set: {}", printable(&hooks.join(", "))))
            }
            Self::Clear { target } => {
                target.send(String::new(), OnError::Refuse).await.context("cannot clear hooks")?;
                output::print("hooks cleared")
            }
        }
    }
}

impl Target {
    /// Returns the hooks that the script defines.
    async fn send(self, script: String, on_error: OnError) -> anyhow::Result<Vec<String>> {
        let request = v1::SetHooksRequest {
            map: self.map.unwrap_or_default(),
            script,
            allow_on_error: on_error == OnError::Allow,
        };
        Ok(self.remote.connect().await?.admin().set_hooks(request).await?.into_inner().hooks)
    }
}

fn read_script(file: &Path) -> anyhow::Result<String> {
    let script = files::read_text(file, MAX_FILE_BYTES)?;
    // The API takes an empty script to mean none, which a file saved by mistake must not bring about.
    ensure!(
        !script.trim().is_empty(),
        "{} is empty; `worldkeep hooks clear` removes a map's hooks",
        file.display()
    );
    Ok(script)
}
