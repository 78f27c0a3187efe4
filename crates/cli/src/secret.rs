//! The flags that give the cluster's secret and its passwords.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use worldkeep_formats::files;
use worldkeep_runtime::auth::Secret;

const MAX_FILE_BYTES: u64 = 4096;
/// Libraries that would log tokens or passwords: whole WebSocket messages, and lines of `.pgpass`.
const INDISCREET_LOGS: &str =
    "tungstenite::protocol=off,tungstenite::protocol::frame=off,sqlx_postgres::options::pgpass=off";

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
             (`worldkeep keygen` makes one)",
        )
    }
}

/// A byte order mark and white space around the secret are not part of it.
pub fn read(path: &Path) -> anyhow::Result<Secret> {
    let bytes = files::read(path, MAX_FILE_BYTES)?;
    let key = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
    Secret::new(key).with_context(|| path.display().to_string())
}

#[derive(clap::Args)]
pub struct DatabasePassword {
    /// A file that holds Postgres's password
    #[arg(long, value_name = "FILE")]
    database_password_file: Option<PathBuf>,
}

impl DatabasePassword {
    /// The URL to open. SQLite's stays as it is.
    pub fn add_to(&self, url: &str) -> anyhow::Result<String> {
        let Some(path) = self.database_password_file.as_deref().filter(|_| !url.starts_with("sqlite:"))
        else {
            return Ok(url.to_owned());
        };
        let escaped: String = password(path)?.bytes().map(|byte| format!("%{byte:02X}")).collect();
        Ok(format!("{url}{}password={escaped}", if url.contains('?') { '&' } else { '?' }))
    }
}

/// The line break at the end of the file is not part of it.
pub fn password(path: &Path) -> anyhow::Result<String> {
    let text = files::read_text(path, MAX_FILE_BYTES)?;
    let password = text.trim_end_matches(['\r', '\n']);
    ensure!(!password.is_empty(), "{}: holds no password", path.display());
    Ok(password.to_owned())
}

/// A line with 256 random bits.
pub fn generate() -> String {
    let [high, low]: [u128; 2] = rand::random();
    format!("{high:032x}{low:032x}\n")
}

/// `filter`, less what would put a secret into the log.
pub fn discreet(filter: &str) -> String {
    format!("{filter},{INDISCREET_LOGS}")
}
