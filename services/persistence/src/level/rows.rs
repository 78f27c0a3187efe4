//! The rows of `level_objects`.

use worldkeep_api::{
    convert::guid_text,
    routes::MapId,
    stored::{PLACELESS, decode_level, encode_level},
};
use worldkeep_world::{
    Vec3,
    content::MapObject,
    editing::{Birth, Row},
    space::RegionId,
};

use super::{damaged, list};
use crate::{
    Result,
    database::{Sql, Transaction},
};

pub const PAGE_ROWS: usize = 4096;
/// Rows are encoded and written this many at a time, so that neither a task nor a transaction stalls.
pub const WRITE_ROWS: usize = 1024;

/// A statement for [`read`], in which `$1` is the map.
///
/// Write a limit as `LIMIT (SELECT $n)`. Postgres then walks the index in order, even while its statistics
/// know nothing of a new map. With a limit that it can see, it would sort the rest of the map for each page.
macro_rules! select_rows {
    ($($rest:expr),+) => {
        $crate::database::Sql::new(concat!(
            "SELECT id, version, editor, author, born_revision, born_region, adopt_only, body ",
            "FROM level_objects WHERE map_id = $1 ",
            $($rest),+
        ))
    };
}
pub(super) use select_rows;

type Columns = (i64, i64, String, String, i64, i64, bool, Vec<u8>);

pub async fn read(transaction: &mut Transaction, sql: Sql<'_>) -> Result<Vec<Row>> {
    let row = |(id, version, editor, author, born_revision, born_region, adopt_only, body): Columns| {
        let entry = (!body.is_empty()).then(|| decode_level(&body)).transpose();
        let entry = entry.map_err(|error| damaged(format_args!("level object {id}"), error))?;
        let birth = Birth {
            revision: born_revision as u64,
            region: RegionId::from_index(born_region as u32),
            adopt_only,
        };
        Ok(Row { id: id as u64, version: version as u64, editor, author, birth, entry })
    };
    transaction.query(sql).await?.into_iter().map(row).collect()
}

/// Removed ones too.
pub async fn with_ids(transaction: &mut Transaction, map: MapId, ids: &[u64]) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for ids in ids.chunks(WRITE_ROWS) {
        rows.extend(
            read(transaction, select_rows!("AND id {in}($2)").bind(map).bind(list(ids.iter().copied())))
                .await?,
        );
    }
    Ok(rows)
}

pub async fn converted_from(
    transaction: &mut Transaction,
    map: MapId,
    entities: Vec<i64>,
) -> Result<Vec<Row>> {
    // The sum keeps the index of the whole map out of the plan.
    let converted =
        Sql::new("SELECT id FROM level_objects WHERE entity > 0 AND entity {in}($2) AND map_id + 0 = $1");
    let ids: Vec<(i64,)> = transaction.query(converted.bind(map).bind(entities)).await?;
    with_ids(transaction, map, &ids.into_iter().map(|(id,)| id as u64).collect::<Vec<_>>()).await
}

/// Up to [`PAGE_ROWS`] that are not removed, in order of id, and the id at which the next page starts.
pub async fn page(
    transaction: &mut Transaction,
    map: MapId,
    first_id: u64,
) -> Result<(Vec<Row>, Option<u64>)> {
    let page = select_rows!("AND id >= $2 AND state <> 'removed' ORDER BY id LIMIT (SELECT $3)");
    let page = page.bind(map).bind(first_id.min(i64::MAX as u64)).bind(PAGE_ROWS as u64 + 1);
    let mut rows = read(transaction, page).await?;
    let next_id = rows.get(PAGE_ROWS).map(|row| row.id);
    rows.truncate(PAGE_ROWS);
    Ok((rows, next_id))
}

/// What `pick` makes of every page from an id on.
pub async fn all_from<T>(
    transaction: &mut Transaction,
    map: MapId,
    first_id: u64,
    pick: impl Fn(Row) -> Option<T>,
) -> Result<Vec<T>> {
    let (mut picked, mut next_id) = (Vec::new(), Some(first_id));
    while let Some(first_id) = next_id {
        let rows;
        (rows, next_id) = page(transaction, map, first_id).await?;
        picked.extend(rows.into_iter().filter_map(&pick));
    }
    Ok(picked)
}

/// The columns that repeat what is in a row's body, for finds and for operators.
#[derive(Default)]
struct Plain {
    state: &'static str,
    asset: u32,
    guid: String,
    position: Vec3,
    entity: u64,
    body: Vec<u8>,
}

impl Plain {
    fn of(row: &Row) -> Self {
        let Some(entry) = &row.entry else { return Self { state: "removed", ..Self::default() } };
        let (asset, guid) = match &entry.object {
            MapObject::Object(object) => (object.legacy_id.into(), guid_text(object.guid)),
            MapObject::Buildable { buildable, .. } => (buildable.asset.0, String::new()),
        };
        Self {
            state: if entry.dormant { "dormant" } else { "present" },
            asset,
            guid,
            position: entry.object.position(),
            entity: entry.conversion.as_ref().map_or(0, |conversion| conversion.entity),
            body: encode_level(entry),
        }
    }
}

pub async fn write(transaction: &mut Transaction, map: MapId, rows: &[Row]) -> Result<()> {
    let index = |region: Option<RegionId>| region.map_or(PLACELESS, RegionId::index);
    for rows in rows.chunks(WRITE_ROWS) {
        let plain: Vec<_> = rows.iter().map(Plain::of).collect();
        let upsert = Sql::new(
            "INSERT INTO level_objects (map_id, id, version, editor, author, born_revision, born_region, adopt_only,
                                        region, state, asset, guid, x, y, z, entity, body)
             SELECT $1, given.* FROM {rows} WHERE TRUE
             ON CONFLICT (map_id, id) DO UPDATE
             SET version = excluded.version, editor = excluded.editor, author = excluded.author,
                 born_revision = excluded.born_revision, born_region = excluded.born_region,
                 adopt_only = excluded.adopt_only, region = excluded.region, state = excluded.state,
                 asset = excluded.asset, guid = excluded.guid, x = excluded.x, y = excluded.y, z = excluded.z,
                 entity = excluded.entity, body = excluded.body",
        )
        .bind(map)
        .column("id", rows.iter().map(|row| row.id))
        .column("version", rows.iter().map(|row| row.version))
        .column("editor", rows.iter().map(|row| &row.editor))
        .column("author", rows.iter().map(|row| &row.author))
        .column("born_revision", rows.iter().map(|row| row.birth.revision))
        .column("born_region", rows.iter().map(|row| index(row.birth.region)))
        .column("adopt_only", rows.iter().map(|row| row.birth.adopt_only))
        .column("region", rows.iter().map(|row| index(row.object().and_then(MapObject::region))))
        .column("state", plain.iter().map(|it| it.state))
        .column("asset", plain.iter().map(|it| it.asset))
        .column("guid", plain.iter().map(|it| &it.guid))
        .column("x", plain.iter().map(|it| it.position.x))
        .column("y", plain.iter().map(|it| it.position.y))
        .column("z", plain.iter().map(|it| it.position.z))
        .column("entity", plain.iter().map(|it| it.entity))
        .column("body", plain.iter().map(|it| &it.body[..]));
        transaction.execute(upsert).await?;
    }
    Ok(())
}
