//! A map's row of `levels`.

use tonic::Status;
use worldkeep_api::routes::MapId;
use worldkeep_world::editing::Counters;

use crate::{
    Result,
    database::{Sql, Transaction},
};

#[derive(Clone, Debug)]
pub struct Head {
    pub counters: Counters,
    /// `next_object_id` as the import left it.
    pub imported_next_id: u64,
    pub undo_steps: u32,
    pub reuses_ids: bool,
    /// Whether a step was made since the objects were imported.
    pub edited: bool,
    /// Where the log of changes ends.
    pub log_end: u64,
    /// Of the objects as they were imported. Empty before the first import.
    pub fingerprint: Vec<u8>,
}

macro_rules! select_head {
    ($rest:literal) => {
        Sql::new(concat!(
            "SELECT revision, objects, next_object_id, next_buildable_id, placings, imported_next_id, ",
            "undo_steps, reuses_ids, edited, log_end, fingerprint FROM levels WHERE map_id = $1",
            $rest
        ))
    };
}

type Columns = (i64, i64, i64, i64, i64, i64, i64, bool, bool, i64, Vec<u8>);

impl Head {
    pub async fn read(transaction: &mut Transaction, map: MapId) -> Result<Self> {
        Self::select(transaction, map, select_head!("")).await
    }

    /// Waits until nobody else is changing the map's objects.
    pub async fn lock(transaction: &mut Transaction, map: MapId) -> Result<Self> {
        Self::select(transaction, map, select_head!(" {lock}")).await
    }

    async fn select(transaction: &mut Transaction, map: MapId, sql: Sql<'_>) -> Result<Self> {
        let row: Option<Columns> = transaction.optional(sql.bind(map)).await?;
        let row = row.ok_or_else(|| Status::not_found(format!("there is no map {map}")))?;
        let counters = Counters {
            revision: row.0 as u64,
            objects: row.1 as u64,
            next_object_id: row.2 as u64,
            next_buildable_id: row.3 as u64,
            placings: row.4 as u64,
        };
        let (.., imported_next_id, undo_steps, reuses_ids, edited, log_end, fingerprint) = row;
        Ok(Self {
            counters,
            imported_next_id: imported_next_id as u64,
            undo_steps: undo_steps as u32,
            reuses_ids,
            edited,
            log_end: log_end as u64,
            fingerprint,
        })
    }

    pub fn update(&self, map: MapId) -> Sql<'_> {
        Sql::new(
            "UPDATE levels SET revision = $2, objects = $3, next_object_id = $4, next_buildable_id = $5,
                 placings = $6, imported_next_id = $7, undo_steps = $8, reuses_ids = $9, edited = $10,
                 log_end = $11, fingerprint = $12
             WHERE map_id = $1",
        )
        .bind(map)
        .bind(self.counters.revision)
        .bind(self.counters.objects)
        .bind(self.counters.next_object_id)
        .bind(self.counters.next_buildable_id)
        .bind(self.counters.placings)
        .bind(self.imported_next_id)
        .bind(self.undo_steps)
        .bind(self.reuses_ids)
        .bind(self.edited)
        .bind(self.log_end)
        .bind(&self.fingerprint[..])
    }
}
