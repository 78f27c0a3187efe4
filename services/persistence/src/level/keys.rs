//! The results of each editor's last requests that had a key.

use prost::Message;
use worldkeep_api::v1::StepResult;

use super::{Editor, damaged};
use crate::{Result, database::Transaction};

pub const MAX_KEY_BYTES: usize = 64;
/// A copy of a request can wait in a stalled replica while its editor goes on, and must still find its key.
const KEPT_KEYS: i64 = 16_384;

pub async fn recall(
    transaction: &mut Transaction,
    editor: Editor<'_>,
    key: &str,
) -> Result<Option<StepResult>> {
    if key.is_empty() {
        return Ok(None);
    }
    let read = editor.sql("SELECT result FROM edit_keys WHERE map_id = $1 AND editor = $2 AND key = $3");
    let found: Option<(Vec<u8>,)> = transaction.optional(read.bind(key.as_bytes())).await?;
    let decode = |(bytes,): (Vec<u8>,)| {
        StepResult::decode(&bytes[..]).map_err(|error| damaged("a key's result", error))
    };
    Ok(found.map(decode).transpose()?.map(|first| StepResult { repeated: true, ..first }))
}

pub async fn remember(
    transaction: &mut Transaction,
    editor: Editor<'_>,
    key: &str,
    result: &StepResult,
) -> Result<()> {
    if key.is_empty() {
        return Ok(());
    }
    let result = result.encode_to_vec();
    let insert = editor.sql(
        "INSERT INTO edit_keys (map_id, editor, key, result, number)
         SELECT $1, $2, $3, $4, COALESCE(MAX(number), 0) + 1 FROM edit_keys WHERE map_id = $1 AND editor = $2
         RETURNING number",
    );
    let (number,): (i64,) = transaction.one(insert.bind(key.as_bytes()).bind(&result[..])).await?;
    let forget = editor.sql("DELETE FROM edit_keys WHERE map_id = $1 AND editor = $2 AND number <= $3");
    transaction.execute(forget.bind(number - KEPT_KEYS)).await.map(drop)
}
