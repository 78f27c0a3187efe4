//! `worldkeep backup` and `worldkeep restore`. They work on the database itself, and need no gateway.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail, ensure};
use worldkeep_persistence::{Database, backup, finish_restore};
use worldkeep_runtime::{Host, Live};

use crate::{
    dev::folder::{self, Folder},
    output,
    secret::DatabasePassword,
};

#[derive(clap::Args)]
pub struct Backup {
    /// The file to write, which must not exist
    file: PathBuf,
    #[command(flatten)]
    world: World,
}

#[derive(clap::Args)]
pub struct Restore {
    /// A file that `worldkeep backup` wrote
    #[arg(required_unless_present = "finish", conflicts_with = "finish")]
    file: Option<PathBuf>,
    /// Restore no file: start a new timeline in a database that other tools have restored
    #[arg(long)]
    finish: bool,
    #[command(flatten)]
    password: DatabasePassword,
    #[command(flatten)]
    world: World,
}

// Where a world is, as `dev` has it.
#[derive(clap::Args)]
struct World {
    /// The data folder of `worldkeep dev`
    #[arg(long, value_name = "DIR", default_value = "worldkeep-data")]
    data_dir: PathBuf,
    /// The database, in place of the data folder's: sqlite://PATH, or for a restore also postgres://...
    #[arg(long, value_name = "URL")]
    database_url: Option<String>,
}

enum Place<'a> {
    Sqlite(PathBuf),
    Postgres(&'a str),
}

impl World {
    fn place(&self) -> anyhow::Result<Place<'_>> {
        let Some(url) = &self.database_url else {
            return Ok(Place::Sqlite(folder::database_file(&self.data_dir)));
        };
        match url.split_once("://") {
            Some(("postgres" | "postgresql", _)) => Ok(Place::Postgres(url)),
            Some(("sqlite", path)) if !["", ":memory:"].contains(&path) => Ok(Place::Sqlite(path.into())),
            _ => bail!("--database-url is not valid: write postgres://... or sqlite://PATH"),
        }
    }

    /// Keeps `dev` out of its folder.
    fn lock(&self) -> anyhow::Result<Option<Folder>> {
        self.database_url.is_none().then(|| Folder::lock(&self.data_dir)).transpose()
    }
}

impl Backup {
    pub async fn run(self) -> anyhow::Result<()> {
        let Place::Sqlite(source) = self.world.place()? else {
            bail!("back up Postgres with its own tools, such as pg_dump: see docs/backups.md");
        };
        let bytes = backup::back_up(&source, &self.file).await.context("cannot make the backup")?;
        output::print(format_args!("wrote {} ({bytes} bytes)", self.file.display()))
    }
}

impl Restore {
    pub async fn run(self) -> anyhow::Result<()> {
        match &self.file {
            Some(file) => {
                self.restore(file).await.with_context(|| format!("cannot restore {}", file.display()))
            }
            None => self.finish().await.context("cannot finish the restore"),
        }
    }

    async fn restore(&self, file: &Path) -> anyhow::Result<()> {
        let _folder = self.world.lock()?;
        match self.world.place()? {
            Place::Sqlite(target) => backup::Backup::unpack(file, &target).await?.into_sqlite(&target)?,
            Place::Postgres(url) => {
                let unpacked = backup::Backup::unpack(file, &env::temp_dir().join("world")).await?;
                unpacked
                    .into_postgres(&Database::open(&self.password.add_to(url)?, &Host::new(Live)).await?)
                    .await?;
            }
        }
        output::print(format_args!("restored {}", file.display()))
    }

    async fn finish(&self) -> anyhow::Result<()> {
        let url = match self.world.place()? {
            Place::Postgres(url) => self.password.add_to(url)?,
            Place::Sqlite(file) => {
                ensure!(file.exists(), "{} does not exist", file.display());
                format!("sqlite://{}", file.to_str().context("the database's path must be UTF-8")?)
            }
        };
        let (_folder, host) = (self.world.lock()?, Host::new(Live));
        finish_restore(host.clone(), Database::open(&url, &host).await?).await?;
        output::print("the world has a new timeline")
    }
}
