//! The folder in which `dev` keeps its world.

use std::{
    fs::{self, File, TryLockError},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use worldkeep_runtime::auth::Secret;

use crate::secret;

/// A data folder that no other process uses.
pub struct Folder {
    path: PathBuf,
    /// The system lets go of it when the process ends, in whatever way.
    _lock: File,
}

impl Folder {
    pub fn lock(path: &Path) -> anyhow::Result<Self> {
        let cannot_use = || format!("cannot use the data folder {}", path.display());
        fs::create_dir_all(path).with_context(cannot_use)?;
        let lock =
            File::options().create(true).append(true).open(path.join("lock")).with_context(cannot_use)?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path: path.to_owned(), _lock: lock }),
            Err(TryLockError::WouldBlock) => {
                bail!(
                    "another `worldkeep dev` is using {}: stop it, or choose another --data-dir",
                    path.display()
                )
            }
            Err(TryLockError::Error(error)) => Err(error).with_context(cannot_use),
        }
    }

    pub fn database_url(&self) -> anyhow::Result<String> {
        let file = database_file(&self.path);
        Ok(format!("sqlite://{}", file.to_str().context("the data folder's path must be UTF-8")?))
    }

    /// The folder's secret, made on first use.
    pub fn secret(&self) -> anyhow::Result<Secret> {
        let path = self.path.join("secret");
        if !path.exists() {
            write_secret(&path).with_context(|| format!("cannot write {}", path.display()))?;
        }
        secret::read(&path)
    }
}

pub fn database_file(folder: &Path) -> PathBuf {
    folder.join("world.sqlite")
}

/// By way of another name, so that a crash leaves no half of a secret.
fn write_secret(path: &Path) -> std::io::Result<()> {
    let draft = path.with_extension("new");
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create(true).truncate(true).open(&draft)?;
    file.write_all(secret::generate().as_bytes())?;
    file.sync_all()?;
    fs::rename(draft, path)
}
