//! `worldkeep keygen`.

use std::{fs, io::Write, path::PathBuf};

use anyhow::{Context, ensure};
use tempfile::NamedTempFile;
use worldkeep_runtime::{
    Live, Platform,
    tls::{
        Authority, CLUSTER_NAME, Identity,
        issue::{self, Key},
    },
};

use crate::{output, secret};

const CA: &str = "ca.pem";
const CA_KEY: &str = "ca-key.pem";
const CERTIFICATE: &str = "cert.pem";
const KEY: &str = "key.pem";

#[derive(clap::Args)]
pub struct Keygen {
    /// The folder to write into. Files that are there stay as they are
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Another name for the certificate, beside worldkeep, localhost, 127.0.0.1 and ::1. Repeat for more
    #[arg(long, value_name = "HOST_OR_IP", value_delimiter = ',', value_parser = host)]
    name: Vec<String>,
}

impl Keygen {
    pub fn run(self) -> anyhow::Result<()> {
        fs::create_dir_all(&self.out).with_context(|| format!("cannot make {}", self.out.display()))?;
        // Runs that start together take turns, where the system can lock a folder.
        let _lock = fs::File::open(&self.out).and_then(|folder| folder.lock().map(|()| folder));
        for (source, is_there) in [(KEY, self.has(KEY)), (CA, self.has(CA) || self.has(CA_KEY))] {
            ensure!(
                is_there || !self.has(CERTIFICATE),
                "{} has {CERTIFICATE} but not its {source}: bring that back, or remove {CERTIFICATE} to get a new one",
                self.out.display()
            );
        }
        let mut written = Vec::new();
        let mut provide = |name, make: &dyn Fn() -> anyhow::Result<String>| {
            if !self.has(name) {
                self.write(name, &make()?)
                    .with_context(|| format!("cannot write {}", self.path(name).display()))?;
                written.push(name);
            }
            anyhow::Ok(())
        };
        let (now, key) = (Live.since_unix_epoch(), |name| Key::load(&self.path(name)));
        for name in ["secret", "postgres-password", "redis-password"] {
            provide(name, &|| Ok(secret::generate()))?;
        }
        // The key of a CA that exists may be kept elsewhere.
        if !self.has(CA) {
            provide(CA_KEY, &|| Ok(Key::generate()?))?;
        }
        provide(CA, &|| Ok(key(CA_KEY)?.authority(now)?))?;
        provide(KEY, &|| Ok(Key::generate()?))?;
        provide(CERTIFICATE, &|| Ok(key(CA_KEY)?.certify(&key(KEY)?, &self.name, now)?))?;
        self.review()?;
        match written.is_empty() {
            true => output::print(format_args!("Nothing is missing in {}.", self.out.display())),
            false => output::print(format_args!("Wrote {} in {}.", written.join(", "), self.out.display())),
        }
    }

    /// A certificate that was there may have expired, or lack a name.
    fn review(&self) -> anyhow::Result<()> {
        let identity = Identity::load(&self.path(CERTIFICATE), &self.path(KEY))?;
        let authority = Authority::load(&self.path(CA))?;
        let mut names = [CLUSTER_NAME].into_iter().chain(self.name.iter().map(String::as_str));
        if let Err(cause) = names.try_for_each(|name| authority.check(&identity, name)) {
            output::remark(
                "warning",
                format!("{CERTIFICATE} will be refused ({cause}): remove it to get a new one"),
            );
        }
        Ok(())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.out.join(name)
    }

    fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    /// By way of another name, so that a crash leaves no half of a file. Only certificates are for all to read.
    fn write(&self, name: &str, text: &str) -> std::io::Result<()> {
        let mut draft = NamedTempFile::new_in(&self.out)?;
        draft.write_all(text.as_bytes())?;
        #[cfg(unix)]
        if [CA, CERTIFICATE].contains(&name) {
            draft.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
        }
        draft.as_file().sync_all()?;
        draft.persist(self.path(name))?;
        Ok(())
    }
}

fn host(text: &str) -> Result<String, &'static str> {
    issue::check_name(text).map(|()| text.to_owned())
}
