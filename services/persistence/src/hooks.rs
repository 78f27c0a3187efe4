//! Each map's script. Shards get it with the routes.

use std::collections::BTreeMap;

use tonic::Status;
use worldkeep_api::internal::{Hooks, SetHooksRequest};

use crate::{
    Planner, Result,
    database::{Sql, Transaction},
    replanning::Replanning,
};

const MAX_SCRIPT_BYTES: usize = 256 << 10;

pub async fn set(planner: &Planner, SetHooksRequest { map_id, hooks }: SetHooksRequest) -> Result<()> {
    let Hooks { script, allow_on_error } = hooks.unwrap_or_default();
    if script.len() > MAX_SCRIPT_BYTES {
        let (length, limit) = (script.len(), MAX_SCRIPT_BYTES >> 10);
        return Err(Status::invalid_argument(format!(
            "the script has {length} bytes, but the limit is {limit} KiB"
        )));
    }
    // The map cannot end from here on.
    let mut change = Replanning::begin(planner).await?;
    let map = Sql::new("SELECT id FROM maps WHERE id = $1").bind(map_id);
    let map = change.transaction().optional::<(i64,)>(map).await?;
    map.ok_or_else(|| Status::not_found(format!("there is no map {map_id}")))?;
    let statement = if script.is_empty() {
        Sql::new("DELETE FROM hooks WHERE map_id = $1").bind(map_id)
    } else {
        let upsert = Sql::new(
            "INSERT INTO hooks (map_id, script, allow_on_error) VALUES ($1, $2, $3)
             ON CONFLICT (map_id) DO UPDATE SET script = excluded.script, allow_on_error = excluded.allow_on_error
             WHERE hooks.script <> excluded.script OR hooks.allow_on_error <> excluded.allow_on_error",
        );
        upsert.bind(map_id).bind(&script).bind(allow_on_error)
    };
    let changed = change.execute(statement).await?;
    change.commit_in_place(changed).await
}

/// By map.
pub async fn all(transaction: &mut Transaction) -> Result<BTreeMap<u32, Hooks>> {
    let rows: Vec<(i64, String, bool)> =
        transaction.query(Sql::new("SELECT map_id, script, allow_on_error FROM hooks")).await?;
    let hooks = |(map, script, allow_on_error)| (map as u32, Hooks { script, allow_on_error });
    Ok(rows.into_iter().map(hooks).collect())
}
