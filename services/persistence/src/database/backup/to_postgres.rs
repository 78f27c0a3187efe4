//! Copies a SQLite database into Postgres. The tables and columns come from the schema, so none is forgotten.

use futures::TryStreamExt;
use sqlx::{AssertSqlSafe, Connection, PgConnection, Row, SqliteConnection, sqlite::SqliteRow};

use super::{BackupError, Result};
use crate::{
    MAX_LEASE_PERIOD,
    database::{Access, postgres, sqlite},
};

/// Rows are sent once they come to this much.
const PAGE_BYTES: usize = 1 << 20;
/// Of COPY's binary format, which keeps a float's bits: the signature, no flags and no extension.
const COPY_HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const COPY_TRAILER: i16 = -1;
const NULL_LENGTH: i32 = -1;
/// The pool gives a new connection only a second.
const CONNECT_ATTEMPTS: u32 = 10;

struct Table {
    name: String,
    columns: Vec<String>,
    /// How many rows the migrations put in it.
    first_rows: i64,
}

pub async fn copy(source: &mut SqliteConnection, target: &postgres::Database) -> Result<()> {
    let (tables, mut transaction) = (tables().await?, begin(target).await?);
    run(&mut transaction, "SET LOCAL statement_timeout = 0".into()).await?;
    // Also before locking, which would hold up a cluster that is running.
    refuse_rows(&mut transaction, &tables).await?;
    let all = list(tables.iter().map(|table| &table.name));
    run(&mut transaction, format!("LOCK TABLE {all}")).await?;
    refuse_rows(&mut transaction, &tables).await?;
    run(&mut transaction, format!("TRUNCATE {all}")).await?;
    for table in &tables {
        copy_table(source, &mut transaction, table).await?;
    }
    run(&mut transaction, format!("ANALYZE {all}")).await?;
    Ok(transaction.commit().await?)
}

/// Those of a new database, so that no name in a statement comes from the backup.
async fn tables() -> Result<Vec<Table>> {
    let mut new = SqliteConnection::connect("sqlite::memory:").await?;
    sqlite::migrate(&mut new).await?;
    let names = "SELECT name FROM sqlite_schema
                 WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name <> '_sqlx_migrations'";
    let mut tables = Vec::new();
    for name in sqlx::query_scalar::<_, String>(names).fetch_all(&mut new).await? {
        let columns = sqlx::query_scalar("SELECT name FROM pragma_table_info(?) ORDER BY name").bind(&name);
        let columns = columns.fetch_all(&mut new).await?;
        let count = sqlx::query_scalar(AssertSqlSafe(format!("SELECT COUNT(*) FROM \"{name}\"")));
        tables.push(Table { columns, first_rows: count.fetch_one(&mut new).await?, name });
    }
    Ok(tables)
}

async fn begin(target: &postgres::Database) -> Result<sqlx::Transaction<'static, sqlx::Postgres>> {
    let mut attempts = 1;
    loop {
        match target.begin(Access::Write { lease_period: MAX_LEASE_PERIOD }).await {
            Ok(postgres::Session::Transaction(transaction)) => return Ok(transaction),
            Ok(postgres::Session::Plain(_)) => unreachable!("a write is a transaction"),
            Err(sqlx::Error::PoolTimedOut) if attempts < CONNECT_ATTEMPTS => attempts += 1,
            Err(error) => return Err(error.into()),
        }
    }
}

async fn refuse_rows(target: &mut PgConnection, tables: &[Table]) -> Result<()> {
    for Table { name, first_rows, .. } in tables {
        let more = format!("SELECT EXISTS (SELECT FROM \"{name}\" OFFSET {first_rows})");
        if sqlx::query_scalar(AssertSqlSafe(more)).fetch_one(&mut *target).await? {
            return Err(BackupError::NotEmpty(name.clone()));
        }
    }
    Ok(())
}

async fn copy_table(source: &mut SqliteConnection, target: &mut PgConnection, table: &Table) -> Result<()> {
    let (name, names) = (&table.name, list(&table.columns));
    let described = "SELECT attname::text, atttypid::regtype::text, attidentity <> '' FROM pg_attribute
                     WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attname";
    let columns: Vec<(String, String, bool)> =
        sqlx::query_as(described).bind(name).fetch_all(&mut *target).await?;
    if !columns.iter().map(|(name, ..)| name).eq(&table.columns) {
        return Err(BackupError::OtherColumns(name.clone()));
    }

    // What a trigger made of these rows is in the backup already.
    run(target, format!("ALTER TABLE \"{name}\" DISABLE TRIGGER USER")).await?;
    let mut sink =
        target.copy_in_raw(&format!("COPY \"{name}\" ({names}) FROM STDIN (FORMAT binary)")).await?;
    let mut rows = sqlx::query(AssertSqlSafe(format!("SELECT {names} FROM \"{name}\""))).fetch(&mut *source);
    let mut page = COPY_HEADER.to_vec();
    while let Some(row) = rows.try_next().await? {
        page.extend((columns.len() as i16).to_be_bytes());
        for (index, (_, kind, _)) in columns.iter().enumerate() {
            put_cell(&mut page, &row, index, kind)?;
        }
        if page.len() >= PAGE_BYTES {
            sink.send(std::mem::take(&mut page)).await?;
        }
    }
    drop(rows);
    page.extend(COPY_TRAILER.to_be_bytes());
    sink.send(page).await?;
    sink.finish().await?;
    run(target, format!("ALTER TABLE \"{name}\" ENABLE TRIGGER USER")).await?;

    for (column, ..) in columns.iter().filter(|(.., is_identity)| *is_identity) {
        // Not the highest id in the table: those of deleted rows must not come back.
        let last = sqlx::query_scalar("SELECT seq FROM sqlite_sequence WHERE name = ?").bind(name);
        let next = last.fetch_optional(&mut *source).await?.map_or(1, |last: i64| last.saturating_add(1));
        run(target, format!("ALTER TABLE \"{name}\" ALTER \"{column}\" RESTART WITH {next}")).await?;
    }
    Ok(())
}

fn put_cell(page: &mut Vec<u8>, row: &SqliteRow, index: usize, kind: &str) -> sqlx::Result<()> {
    match kind {
        "bigint" => put(page, row.try_get::<Option<i64>, _>(index)?.map(i64::to_be_bytes)),
        "real" => put(page, row.try_get::<Option<f32>, _>(index)?.map(f32::to_be_bytes)),
        "boolean" => put(page, row.try_get::<Option<bool>, _>(index)?.map(|flag| [u8::from(flag)])),
        "text" => put(page, row.try_get::<Option<&str>, _>(index)?),
        "bytea" => put(page, row.try_get::<Option<&[u8]>, _>(index)?),
        other => return Err(sqlx::Error::TypeNotFound { type_name: other.to_owned() }),
    }
    Ok(())
}

/// SQLite holds no value of 2 GiB, so a length fits.
fn put(page: &mut Vec<u8>, cell: Option<impl AsRef<[u8]>>) {
    let bytes = cell.as_ref().map(AsRef::as_ref);
    page.extend(bytes.map_or(NULL_LENGTH, |bytes| bytes.len() as i32).to_be_bytes());
    page.extend_from_slice(bytes.unwrap_or_default());
}

async fn run(target: &mut PgConnection, statement: String) -> sqlx::Result<()> {
    sqlx::raw_sql(AssertSqlSafe(statement)).execute(target).await.map(drop)
}

fn list<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    Vec::from_iter(names.into_iter().map(|name| format!("\"{name}\""))).join(", ")
}
