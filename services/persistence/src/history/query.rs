//! A request for a page of history, checked.

use std::{fmt, ops::RangeInclusive};

use tonic::Status;
use worldkeep_api::{convert, internal::FindMovesRequest, names, v1::get_history_request::Subject as Asked};

use super::subject::Subject;
use crate::Result;

const DEFAULT_LIMIT: u32 = 100;
const MAX_LIMIT: u32 = 1000;
/// Each region of an area is looked up by itself.
const MAX_RADIUS_METRES: f32 = 1024.0;

#[derive(Clone)]
pub struct Query {
    pub subject: Subject,
    pub unix_ms: RangeInclusive<i64>,
    /// Only moves before this one.
    pub before: Mark,
    pub limit: usize,
}

/// A move's place in the ledger. It names a page, too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark {
    pub row: i64,
    /// How many moves of the row come before it.
    pub index: usize,
}

impl Mark {
    fn parse(page: &str) -> Option<Self> {
        if page.is_empty() {
            return Some(Self { row: i64::MAX, index: 0 });
        }
        let (row, index) = page.split_once('.')?;
        Some(Self { row: row.parse().ok().filter(|&row| row > 0)?, index: index.parse().ok()? })
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.row, self.index)
    }
}

impl TryFrom<FindMovesRequest> for Query {
    type Error = Status;

    fn try_from(FindMovesRequest { query, map_id }: FindMovesRequest) -> Result<Self> {
        let query = query.unwrap_or_default();
        let signed = |unix_ms: u64| i64::try_from(unix_ms).unwrap_or(i64::MAX);
        let until = if query.until_unix_ms == 0 { i64::MAX } else { signed(query.until_unix_ms) };
        let unix_ms = signed(query.since_unix_ms)..=until;
        if unix_ms.is_empty() {
            return Err(Status::invalid_argument("the time range ends before it starts"));
        }
        let limit = match query.limit {
            0 => DEFAULT_LIMIT,
            limit @ ..=MAX_LIMIT => limit,
            limit => {
                return Err(Status::invalid_argument(format!("limit is {limit}, but at most {MAX_LIMIT}")));
            }
        };
        let before = Mark::parse(&query.page)
            .ok_or_else(|| Status::invalid_argument("page is not the next_page of an earlier answer"))?;
        Ok(Self { subject: subject(query.subject, map_id)?, unix_ms, before, limit: limit as usize })
    }
}

fn subject(asked: Option<Asked>, map_id: u32) -> Result<Subject> {
    match asked {
        None => Err(Status::invalid_argument("name an item, a player, a container or an area")),
        Some(Asked::Item(id)) => Ok(Subject::Item(id)),
        Some(Asked::Container(id)) => Ok(Subject::Container(id)),
        Some(Asked::Player(name)) => Ok(names::check_player(&name).map(|()| Subject::Player(name))?),
        Some(Asked::Area(area)) if area.radius > MAX_RADIUS_METRES => Err(Status::invalid_argument(format!(
            "an area's radius is at most {MAX_RADIUS_METRES} m, not {}",
            area.radius
        ))),
        Some(Asked::Area(area)) => Ok(Subject::Area { map_id, sphere: convert::sphere(area)? }),
    }
}
