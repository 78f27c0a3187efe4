//! Each editor's steps, and the ids that they name.

use worldkeep_api::stored::decode_level;
use worldkeep_world::editing::{Change, History, Recorded};

use super::{Editor, damaged, list};
use crate::{
    Result,
    database::{Sql, Transaction},
};

pub async fn read(transaction: &mut Transaction, editor: Editor<'_>) -> Result<History> {
    let read = editor
        .sql("SELECT step, bytes, undone FROM edit_steps WHERE map_id = $1 AND editor = $2 ORDER BY step");
    let steps: Vec<(i64, i64, bool)> = transaction.query(read).await?;
    let recorded = |(step, bytes, undone)| Recorded { step: step as u64, bytes: bytes as u64, undone };
    Ok(History(steps.into_iter().map(recorded).collect()))
}

pub async fn changes(transaction: &mut Transaction, editor: Editor<'_>, step: u64) -> Result<Vec<Change>> {
    let read = editor.sql("SELECT changes FROM edit_steps WHERE map_id = $1 AND editor = $2 AND step = $3");
    let (bytes,): (Vec<u8>,) = transaction.one(read.bind(step)).await?;
    decode_level(&bytes).map_err(|error| damaged(format_args!("step {step}"), error))
}

pub fn mark(editor: Editor<'_>, recorded: Recorded) -> Sql<'_> {
    let mark =
        editor.sql("UPDATE edit_steps SET undone = $4 WHERE map_id = $1 AND editor = $2 AND step = $3");
    mark.bind(recorded.step).bind(recorded.undone)
}

pub fn insert<'a>(editor: Editor<'a>, step: u64, changes: &[Change], encoded: &'a [u8]) -> Vec<Sql<'a>> {
    let insert = editor.sql(
        "INSERT INTO edit_steps (map_id, editor, step, bytes, changes, undone) VALUES ($1, $2, $3, $4, $5, FALSE)",
    );
    let names =
        Sql::new("INSERT INTO edit_step_objects (map_id, step, id) SELECT $1, $2, given.id FROM {rows}");
    vec![
        insert.bind(step).bind(encoded.len() as u64).bind(encoded),
        names.bind(editor.map).bind(step).column("id", changes.iter().map(|change| change.id)),
    ]
}

/// Deletes steps, and the removed objects that only they named. Returns the ids of those.
pub async fn forget(transaction: &mut Transaction, editor: Editor<'_>, steps: Vec<u64>) -> Result<Vec<u64>> {
    if steps.is_empty() {
        return Ok(Vec::new());
    }
    let steps = list(steps);
    let delete = editor.sql("DELETE FROM edit_steps WHERE map_id = $1 AND editor = $2 AND step {in}($3)");
    transaction.execute(delete.bind(steps.clone())).await?;
    let names = Sql::new("DELETE FROM edit_step_objects WHERE map_id = $1 AND step {in}($2) RETURNING id");
    let named: Vec<(i64,)> = transaction.query(names.bind(editor.map).bind(steps)).await?;
    let unnamed = Sql::new(
        "DELETE FROM level_objects WHERE map_id = $1 AND id {in}($2) AND state = 'removed'
           AND (SELECT 1 FROM edit_step_objects AS named
                WHERE named.id = level_objects.id AND named.map_id + 0 = $1 LIMIT 1) IS NULL
         RETURNING id",
    );
    let named: Vec<_> = named.into_iter().map(|(id,)| id).collect();
    let freed: Vec<(i64,)> = transaction.query(unnamed.bind(editor.map).bind(named)).await?;
    Ok(freed.into_iter().map(|(id,)| id as u64).collect())
}
