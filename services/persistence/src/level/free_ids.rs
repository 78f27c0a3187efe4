//! The gaps among a map's object ids (OBJ-4), kept only for maps that reuse them.
//!
//! An id that a history names has a row, if only that of a removed object, and so is in no gap.

use std::ops::Range;

use worldkeep_api::routes::MapId;

use crate::{
    Result,
    database::{Sql, Transaction},
};

/// The lowest free ids, in order, and the gaps that they come from.
#[derive(Default)]
pub struct FreeIds(Vec<Range<u64>>);

impl FreeIds {
    /// Reads enough gaps for `wanted` ids, if there are so many.
    pub async fn lowest(transaction: &mut Transaction, map: MapId, wanted: usize) -> Result<Self> {
        let read = Sql::new(
            "SELECT first_id, end_id FROM free_object_ids WHERE map_id = $1 ORDER BY first_id LIMIT $2",
        );
        let gaps: Vec<(i64, i64)> = transaction.query(read.bind(map).bind(wanted as u64)).await?;
        Ok(Self(gaps.into_iter().map(|(first, end)| first as u64..end as u64).collect()))
    }

    pub fn ids(&self) -> impl Iterator<Item = u64> {
        self.0.iter().cloned().flatten()
    }

    /// Notes that the first `count` ids are in use.
    pub async fn take(&self, transaction: &mut Transaction, map: MapId, count: usize) -> Result<()> {
        let Some(last) = self.ids().take(count).last() else { return Ok(()) };
        let used = Sql::new("DELETE FROM free_object_ids WHERE map_id = $1 AND first_id <= $2");
        transaction.execute(used.bind(map).bind(last)).await?;
        let rest = self.0.iter().filter(|gap| gap.contains(&last) && gap.contains(&(last + 1)));
        add(transaction, map, &rest.map(|gap| last + 1..gap.end).collect::<Vec<_>>()).await
    }
}

pub async fn add(transaction: &mut Transaction, map: MapId, gaps: &[Range<u64>]) -> Result<()> {
    let insert =
        Sql::new("INSERT INTO free_object_ids (map_id, first_id, end_id) SELECT $1, given.* FROM {rows}")
            .bind(map)
            .column("first_id", gaps.iter().map(|gap| gap.start))
            .column("end_id", gaps.iter().map(|gap| gap.end));
    transaction.execute(insert).await.map(drop)
}

pub async fn clear(transaction: &mut Transaction, map: MapId) -> Result<()> {
    transaction.execute(Sql::new("DELETE FROM free_object_ids WHERE map_id = $1").bind(map)).await.map(drop)
}

/// Finds every gap below the counter.
pub async fn survey(transaction: &mut Transaction, map: MapId, counter: u64) -> Result<()> {
    let survey = Sql::new(
        "INSERT INTO free_object_ids (map_id, first_id, end_id)
         SELECT $1, first_id, end_id FROM (
             SELECT COALESCE(LAG(id) OVER (ORDER BY id), -1) + 1 AS first_id, id AS end_id
             FROM (SELECT id FROM level_objects WHERE map_id = $1 AND id < $2 UNION ALL SELECT $2) AS used) AS gaps
         WHERE first_id < end_id",
    );
    transaction.execute(survey.bind(map).bind(counter)).await.map(drop)
}
