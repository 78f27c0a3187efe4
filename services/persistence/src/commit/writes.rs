//! The statements that write a batch's rows. A new table adds one to [`rows`].
//!
//! The holder is compared with a column of `{rows}`, not with one value. Postgres's statistics know no new
//! lease, so it would expect that value to match one row, and compare each held row with each given one.

use rustc_hash::{FxHashMap, FxHashSet};
use worldkeep_api::internal::CommitRequest;

use super::check;
use crate::{Result, database::Sql, entities, ground, set_aside};

/// No two of these touch one row, so they run together.
pub fn rows(batch: &CommitRequest) -> Result<Vec<Sql<'_>>> {
    let mut statements = vec![ground::upsert(&batch.ground)?, ground::insert(&batch.ground_added)?];
    statements.extend([regions(batch), records(batch), release_unchanged_records(batch), keys(batch)]);
    statements.extend(ground::delete(&batch.ground_removed));
    statements.push(entities::upsert(&batch.entities));
    statements.extend(entities::delete(&batch.entities_removed));
    // Before the ledger row, whose moves came after the damage was found. SQLite keeps this order, and on
    // Postgres no statement sees another's rows.
    statements.push(set_aside::damaged(&batch.damaged)?);
    statements.extend(ledger(batch));
    Ok(statements)
}

fn regions(batch: &CommitRequest) -> Sql<'_> {
    let rows = || batch.regions.iter();
    Sql::new(
        "UPDATE regions
         SET version = given.version, filled = given.filled, last_respawn_ms = given.last_respawn_ms,
             time_ms = given.time_ms, entities_version = given.entities_version,
             built_revision = given.built_revision, built_next_id = given.built_next_id
         FROM {rows} WHERE regions.map_id = given.map_id AND regions.region = given.region
           AND holder = given.lease",
    )
    .column("lease", rows().map(|_| batch.lease))
    .column("map_id", rows().map(|row| row.map_id))
    .column("region", rows().map(|row| row.region))
    .column("version", rows().map(|row| row.version))
    .column("filled", rows().map(|row| row.filled))
    .column("last_respawn_ms", rows().map(|row| row.last_respawn_ms))
    .column("time_ms", rows().map(|row| row.time_ms))
    .column("entities_version", rows().map(|row| row.entities_version))
    .column("built_revision", rows().map(|row| row.built_revision))
    .column("built_next_id", rows().map(|row| row.built_next_id))
    .each_row_or("the batch writes a region that its lease does not hold")
}

/// Also releases those that the batch lets go of. A record that named an unknown lease could never be claimed,
/// so it goes to nobody instead.
fn records(batch: &CommitRequest) -> Sql<'_> {
    let heirs = FxHashMap::from_iter(
        batch.released_records.iter().map(|release| (&release.player, release.to_lease)),
    );
    let rows = || batch.records.iter();
    let positions = || rows().map(|row| row.position.unwrap_or_default());
    Sql::new(
        "UPDATE players
         SET map_id = given.map_id, version = given.version, x = given.x, y = given.y, z = given.z,
             record = given.record, epoch = epoch + given.releases,
             holder = CASE WHEN given.releases = 0 THEN holder
                           ELSE (SELECT id FROM leases WHERE id = given.to_lease AND NOT revoked) END
         FROM {rows} WHERE players.player = given.player AND holder = given.lease",
    )
    .column("lease", rows().map(|_| batch.lease))
    .column("player", rows().map(|row| &row.player))
    .column("map_id", rows().map(|row| row.map_id))
    .column("version", rows().map(|row| row.version))
    .column("x", positions().map(|at| at.x))
    .column("y", positions().map(|at| at.y))
    .column("z", positions().map(|at| at.z))
    .column("record", rows().map(|row| &row.record))
    .column("releases", rows().map(|row| u32::from(heirs.contains_key(&row.player))))
    .column("to_lease", rows().map(|row| heirs.get(&row.player).copied().unwrap_or(0)))
    .each_row_or("the batch writes a record that its lease does not hold")
}

fn release_unchanged_records(batch: &CommitRequest) -> Sql<'_> {
    let mut unchanged = FxHashSet::from_iter(batch.released_records.iter().map(|release| &release.player));
    for row in &batch.records {
        unchanged.remove(&row.player);
    }
    let rows = || batch.released_records.iter().filter(|release| unchanged.contains(&release.player));
    Sql::new(
        "UPDATE players
         SET holder = (SELECT id FROM leases WHERE id = given.to_lease AND NOT revoked), epoch = epoch + 1
         FROM {rows} WHERE players.player = given.player AND holder = given.lease",
    )
    .column("lease", rows().map(|_| batch.lease))
    .column("player", rows().map(|release| &release.player))
    .column("to_lease", rows().map(|release| release.to_lease))
    .each_row_or("the batch releases a record that its lease does not hold")
}

fn keys(batch: &CommitRequest) -> Sql<'_> {
    Sql::new("INSERT INTO transaction_keys (player, key, outcome) SELECT * FROM {rows}")
        .column("player", batch.keys.iter().map(|row| &row.player))
        .column("key", batch.keys.iter().map(|row| &row.key))
        .column("outcome", batch.keys.iter().map(|row| &row.outcome))
}

fn ledger(batch: &CommitRequest) -> Option<Sql<'_>> {
    (!batch.ledger.is_empty()).then(|| {
        Sql::new("INSERT INTO ledger (lease, batch, written_unix_ms, entries) VALUES ($1, $2, {now}, $3)")
            .bind(batch.lease)
            .bind(batch.batch)
            .bind(&batch.ledger)
    })
}

/// After [`rows`], which may write the same regions.
pub fn release_regions(batch: &CommitRequest) -> Sql<'_> {
    let released = check::regions(&batch.released_regions);
    Sql::new(
        "UPDATE regions SET holder = NULL, epoch = epoch + 1
         FROM {rows} WHERE regions.map_id = given.map_id AND regions.region = given.region
           AND holder = given.lease",
    )
    .column("lease", released.clone().map(|_| batch.lease))
    .column("map_id", released.clone().map(|(map, _)| map))
    .column("region", released.map(|(_, region)| region))
    .each_row_or("the batch releases a region that its lease does not hold")
}
