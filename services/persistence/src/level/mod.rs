//! Level objects: their rows, each editor's history, and the log that shards and gateways follow.
//!
//! Whatever changes a map's objects first locks its row of `levels`, which no commit touches. The rules are
//! in `worldkeep_world::editing`.

mod assets;
mod changes;
mod export;
mod find;
mod free_ids;
mod head;
mod histories;
mod import;
mod keys;
mod rows;
mod service;
mod step;
mod turns;
mod watch;

use std::fmt::Display;

pub use import::{Imported, Upload, import};
pub use service::Service;
use tonic::Status;
pub use watch::LevelWatch;
use worldkeep_api::routes::MapId;

use crate::database::Sql;

/// One editor on one map.
#[derive(Clone, Copy)]
struct Editor<'a> {
    map: MapId,
    name: &'a str,
}

impl<'a> Editor<'a> {
    /// `$1` is the map, and `$2` the editor.
    fn sql(self, text: &'static str) -> Sql<'a> {
        Sql::new(text).bind(self.map).bind(self.name)
    }
}

/// For `{in}`. An id above 2^63 turns negative, and matches nothing.
fn list<T: Into<u64>>(ids: impl IntoIterator<Item = T>) -> Vec<i64> {
    ids.into_iter().map(|id| id.into() as i64).collect()
}

fn damaged(what: impl Display, cause: impl Display) -> Status {
    Status::failed_precondition(format!("cannot read {what} from the database: {cause}"))
}
