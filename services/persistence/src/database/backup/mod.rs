//! Backups of a SQLite database, which can be restored to a SQLite file or into Postgres.

mod seal;
mod to_postgres;

use std::{
    io,
    path::{self, Path, PathBuf},
};

use sqlx::{ConnectOptions, Connection, SqliteConnection, sqlite::SqliteConnectOptions};
use tempfile::NamedTempFile;

use super::{Backend, Database, OpenError, migrations, origin, sqlite};

#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    #[error("{} exists already, and is left as it is", .0.display())]
    Exists(PathBuf),
    #[error("{} holds no world: {cause}", .path.display())]
    NoWorld { path: PathBuf, cause: String },
    #[error("it is not a file of `worldkeep backup`")]
    NotABackup,
    #[error(
        "it lacks a backup's checksum: it is truncated, or a SQLite file that `worldkeep backup` did not write"
    )]
    Truncated,
    #[error("it is damaged: its checksum does not match")]
    Damaged,
    #[error("it has backup format {0}, which this version of Worldkeep does not know: upgrade it")]
    NewerFormat(u32),
    #[error("the database is not empty: its table {0} has rows. Restore into a new database")]
    NotEmpty(String),
    #[error("the database's table {0} has other columns than the backup's")]
    OtherColumns(String),
    #[error("{}: {cause}", .path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Open(#[from] OpenError),
    #[error(transparent)]
    Database(#[from] sqlx::Error),
}

type Result<T> = std::result::Result<T, BackupError>;

/// Writes one moment of the SQLite file `source` to the new file `target`, and returns its size in bytes.
/// It holds up no writer.
pub async fn back_up(source: &Path, target: &Path) -> Result<u64> {
    refuse_existing(target)?;
    source.metadata().map_err(at(source))?;
    let no_world =
        |error: sqlx::Error| BackupError::NoWorld { path: source.into(), cause: error.to_string() };
    let mut live = options(source)?.read_only(true).connect().await.map_err(no_world)?;
    let newest = sqlx::query_scalar("SELECT MAX(version) FROM _sqlx_migrations").fetch_one(&mut live);
    let (found, known) = (newest.await.map_err(no_world)?, migrations::STEPS.len() as i64);
    if found > known {
        return Err(OpenError::NewerSchema { found, known }.into());
    }

    let mut draft = draft_beside(target)?;
    let name = draft.path().to_str().ok_or_else(|| at(target)(io::Error::other("the path is not UTF-8")))?;
    sqlx::query("VACUUM INTO ?").bind(name).execute(&mut live).await?;
    live.close().await?;
    let mut copy = open_draft(&draft).await?;
    sqlx::query("UPDATE cluster SET origin = ?").bind(origin::OF_A_BACKUP).execute(&mut copy).await?;
    copy.close().await?;
    let bytes = seal::append(draft.as_file_mut()).map_err(at(target))?;
    publish(draft, target).map(|()| bytes)
}

/// A backup that was checked, unpacked into a temporary file, and brought to the current schema.
pub struct Backup(NamedTempFile);

impl Backup {
    /// The temporary file lies beside `place`.
    pub async fn unpack(file: &Path, place: &Path) -> Result<Self> {
        let draft = draft_beside(place)?;
        seal::copy_checked(file, &draft)?;
        let mut connection = open_draft(&draft).await?;
        sqlite::migrate(&mut connection).await?;
        connection.close().await?;
        Ok(Self(draft))
    }

    /// Makes the new SQLite file `target`, which is the `place` that it was unpacked for.
    pub fn into_sqlite(self, target: &Path) -> Result<()> {
        // SQLite would apply what another database has left in its log to this one.
        for ending in ["", "-wal", "-journal"] {
            refuse_existing(Path::new(&[target.as_os_str(), ending.as_ref()].join("".as_ref())))?;
        }
        publish(self.0, target)
    }

    /// Fills a Postgres database that was never served, in one transaction.
    pub async fn into_postgres(self, target: &Database) -> Result<()> {
        let Backend::Postgres(target) = &target.0 else {
            return Err(OpenError::Url("write postgres://... or sqlite://PATH".into()).into());
        };
        let mut source = open_draft(&self.0).await?;
        to_postgres::copy(&mut source, target).await?;
        Ok(source.close().await?)
    }
}

fn options(file: &Path) -> Result<SqliteConnectOptions> {
    // An absolute path is never taken for one of SQLite's `file:` URIs.
    let file = path::absolute(file).map_err(at(file))?;
    Ok(SqliteConnectOptions::new().filename(file).disable_statement_logging())
}

/// A draft that fails is thrown away, so it needs no journal on disk.
async fn open_draft(draft: &NamedTempFile) -> Result<SqliteConnection> {
    Ok(options(draft.path())?.pragma("journal_mode", "MEMORY").connect().await?)
}

/// Only its owner can read it.
fn draft_beside(target: &Path) -> Result<NamedTempFile> {
    NamedTempFile::with_prefix_in(".worldkeep-draft-", folder_of(target)?).map_err(at(target))
}

/// Gives the draft its name, once it is whole and on disk.
fn publish(draft: NamedTempFile, target: &Path) -> Result<()> {
    draft.as_file().sync_all().map_err(at(target))?;
    draft.persist_noclobber(target).map_err(|refused| match refused.error.kind() {
        io::ErrorKind::AlreadyExists => BackupError::Exists(target.into()),
        _ => at(target)(refused.error),
    })?;
    if cfg!(unix) {
        std::fs::File::open(folder_of(target)?).and_then(|folder| folder.sync_all()).map_err(at(target))?;
    }
    Ok(())
}

fn folder_of(file: &Path) -> Result<PathBuf> {
    let mut path = path::absolute(file).map_err(at(file))?;
    path.pop();
    Ok(path)
}

fn refuse_existing(path: &Path) -> Result<()> {
    path.symlink_metadata().map_or(Ok(()), |_| Err(BackupError::Exists(path.into())))
}

fn at(path: &Path) -> impl Fn(io::Error) -> BackupError {
    |cause| BackupError::File { path: path.to_owned(), cause }
}
