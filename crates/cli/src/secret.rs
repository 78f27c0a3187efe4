//! The flags that give the cluster's secret.

use std::path::{Path, PathBuf};

use anyhow::Context;
use worldkeep_formats::files;
use worldkeep_runtime::auth::Secret;

const MAX_FILE_BYTES: u64 = 4096;

// No `Debug`, so that it cannot reach a log.
#[derive(clap::Args)]
pub struct SecretArgs {
    /// The key that signs the cluster's tokens: 32 bytes or more. Other users can see a command line, so
    /// prefer --secret-file
    #[arg(long, conflicts_with = "secret_file", allow_hyphen_values = true)]
    secret: Option<String>,
    /// A file that holds the secret
    #[arg(long, value_name = "FILE")]
    secret_file: Option<PathBuf>,
}

impl SecretArgs {
    pub fn optional(&self) -> anyhow::Result<Option<Secret>> {
        match &self.secret {
            Some(text) => Ok(Some(Secret::new(text.trim().as_bytes())?)),
            None => self.secret_file.as_deref().map(read).transpose(),
        }
    }

    pub fn required(&self) -> anyhow::Result<Secret> {
        self.optional()?.context(
            "there is no default secret: give every service the same --secret-file or --secret \
             (`openssl rand -hex 32` makes one)",
        )
    }
}

/// A byte order mark and white space around the secret are not part of it.
pub fn read(path: &Path) -> anyhow::Result<Secret> {
    let bytes = files::read(path, MAX_FILE_BYTES)?;
    let key = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
    Secret::new(key).with_context(|| path.display().to_string())
}
