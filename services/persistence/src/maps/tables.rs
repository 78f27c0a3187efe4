//! What an ending does with each table that has a `map_id`. A test fails for a table that is not here.

use worldkeep_api::routes::MapId;

use crate::database::Sql;

struct Table {
    #[cfg_attr(not(test), expect(dead_code, reason = "the test compares it with the schema"))]
    name: &'static str,
    fate: Fate,
}

enum Fate {
    /// Deleted as the ending begins, because the routes are made of it.
    Routed { delete: &'static str },
    /// Deleted a page at a time, after the items.
    Swept { page: &'static str },
    /// The same, but a wipe gives its rows to the new map instead.
    Authored { page: &'static str, carry: &'static str },
    /// Other code removes its rows, or they stay.
    Apart,
}

/// A page is a range of the key, which no plan can turn into a join.
macro_rules! page {
    ($name:literal) => {
        concat!("DELETE FROM ", $name, " WHERE map_id = $1")
    };
    ($name:literal, $key:literal, $rows:literal) => {
        concat!(
            page!($name),
            concat!(" AND ", $key, " <= (SELECT MAX(", $key, ") FROM (SELECT ", $key, " FROM ", $name),
            concat!(" WHERE map_id = $1 ORDER BY ", $key, " LIMIT ", $rows, ") AS page)")
        )
    };
}

/// After the name come the next column of the primary key and about the rows of a page, unless a map has few rows.
macro_rules! table {
    (Routed $name:literal) => {
        Table { name: $name, fate: Fate::Routed { delete: page!($name) } }
    };
    (Swept $name:literal $($paging:literal)*) => {
        Table { name: $name, fate: Fate::Swept { page: page!($name $(, $paging)*) } }
    };
    (Authored $name:literal $($paging:literal)*) => {
        Table {
            name: $name,
            fate: Fate::Authored {
                page: page!($name $(, $paging)*),
                carry: concat!("UPDATE ", $name, " SET map_id = $2 WHERE map_id = $1"),
            },
        }
    };
    (Apart $name:literal) => {
        Table { name: $name, fate: Fate::Apart }
    };
}

/// In the order in which they are swept or carried over.
const TABLES: &[Table] = &[
    table!(Routed "instances"),
    table!(Routed "placements"),
    table!(Routed "pins"),
    table!(Routed "power_leads"),
    // An edit locks this row first, so none runs from here on.
    table!(Authored "levels"),
    table!(Authored "level_files"),
    table!(Authored "level_assets" "guid" 4096),
    table!(Authored "level_objects" "id" 2048),
    table!(Authored "object_regions"),
    table!(Authored "object_changes" "revision" 64),
    table!(Authored "free_object_ids" "first_id" 4096),
    table!(Authored "edit_steps" "editor" 64),
    table!(Authored "edit_step_objects" "step" 4096),
    table!(Authored "edit_keys" "editor" 256),
    table!(Authored "map_content" "piece" 16),
    table!(Authored "region_weights"),
    // A wipe carries these over itself, under the lock that guards them.
    table!(Swept "hooks"),
    // A save may be imported again after a wipe.
    table!(Swept "imported_files" "fingerprint" 2048),
    table!(Swept "map_clocks"),
    // `sweep` deletes these as the shards let go.
    table!(Apart "regions"),
    // `items` deletes these, with their ledger rows.
    table!(Apart "ground_items"),
    table!(Apart "entities"),
    // Shards move them.
    table!(Apart "players"),
    // These stay. The audit needs the first two for as long as it has the map's history.
    table!(Apart "set_aside"),
    table!(Apart "pruned_maps"),
    table!(Apart "endings"),
];

/// No two of these touch one row.
pub fn unroute<'a>(map: MapId) -> Vec<Sql<'a>> {
    let deletes = TABLES.iter().filter_map(|table| match table.fate {
        Fate::Routed { delete } => Some(delete),
        _ => None,
    });
    deletes.chain(["DELETE FROM maps WHERE id = $1"]).map(|text| Sql::new(text).bind(map)).collect()
}

pub fn carry_over(from: MapId, to: MapId) -> Vec<Sql<'static>> {
    let carry = |table: &Table| match table.fate {
        Fate::Authored { carry, .. } => Some(Sql::new(carry).bind(from).bind(to)),
        _ => None,
    };
    TABLES.iter().filter_map(carry).collect()
}

pub fn pages(map: MapId) -> Vec<Sql<'static>> {
    let page = |table: &Table| match table.fate {
        Fate::Swept { page } | Fate::Authored { page, .. } => Some(Sql::new(page).bind(map)),
        _ => None,
    };
    TABLES.iter().filter_map(page).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use worldkeep_runtime::{Host, Live};

    use super::*;
    use crate::Database;

    #[tokio::test]
    async fn every_table_with_a_map_id_has_a_fate() {
        let database = Database::open("sqlite::memory:", &Host::new(Live)).await.unwrap();
        let with_map_id = Sql::new(
            "SELECT tables.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
             WHERE tables.type = 'table' AND columns.name = 'map_id'",
        );
        let found: Vec<(String,)> = database.read().await.unwrap().query(with_map_id).await.unwrap();
        assert_eq!(
            BTreeSet::from_iter(found.iter().map(|(name,)| name.as_str())),
            BTreeSet::from_iter(TABLES.iter().map(|table| table.name)),
        );
    }
}
