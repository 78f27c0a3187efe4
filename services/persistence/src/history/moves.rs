//! A ledger row's moves as operators see them.

use tonic::Status;
use worldkeep_api::{
    internal::{LedgerEntry, LedgerMove, LedgerPlace, ledger_place::Kind},
    stored,
    v1::{self, item_place},
};

use super::{
    query::{Mark, Query},
    subject,
};
use crate::Result;

/// A ledger row's id, time and entries.
pub type Columns = (i64, i64, Vec<u8>);

/// Newest first, and no more than it takes to fill a page and know that another follows.
pub fn matching(query: &Query, rows: Vec<Columns>) -> Result<Vec<(Mark, v1::ItemMove)>> {
    let mut found = Vec::new();
    for (row, unix_ms, entries) in rows {
        let entries = stored::decode_ledger(entries.into())
            .map_err(|error| Status::data_loss(format!("ledger row {row} cannot be read: {error}")))?;
        let count = entries.iter().map(|entry| entry.moves.len()).sum();
        let moves =
            entries.iter().rev().flat_map(|entry| entry.moves.iter().rev().map(move |step| (entry, step)));
        for (mark, (entry, step)) in (0..count).rev().map(|index| Mark { row, index }).zip(moves) {
            if mark < query.before && query.subject.is_in(entry, step) {
                found.push((mark, describe(entry, step, unix_ms)));
                if found.len() > query.limit {
                    return Ok(found);
                }
            }
        }
    }
    Ok(found)
}

fn describe(entry: &LedgerEntry, step: &LedgerMove, unix_ms: i64) -> v1::ItemMove {
    v1::ItemMove {
        item: step.item,
        number: step.number,
        asset: step.asset,
        name: String::new(),
        amount_before: step.amount_before,
        amount: step.amount,
        from: place(entry, step.from),
        to: place(entry, step.to),
        cause: step.cause().as_str_name().trim_start_matches("CAUSE_").to_lowercase(),
        unix_ms: unix_ms as u64,
        map_id: entry.map_id,
        position: subject::points(entry, step).next().map(Into::into),
        player: entry.player.clone(),
        sender: entry.sender.clone(),
    }
}

fn place(entry: &LedgerEntry, place: Option<LedgerPlace>) -> Option<v1::ItemPlace> {
    let kind = match place?.kind? {
        Kind::Ground(point) => item_place::Kind::Ground(point),
        Kind::Player(_) => item_place::Kind::Player(entry.player.clone()),
        Kind::Container(id) => item_place::Kind::Container(id),
        Kind::Confiscated(_) => item_place::Kind::Confiscated(true),
    };
    Some(v1::ItemPlace { kind: Some(kind) })
}
