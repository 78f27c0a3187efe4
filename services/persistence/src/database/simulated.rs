//! The seam for a simulator, which runs the SQLite form of every statement on a store of its own, and
//! decides when each waits or fails.

use std::time::Duration;

use super::{
    Row,
    sql::{Sql, Value},
    sqlite,
};
use crate::Result;

/// What a new store must run first.
pub fn schema() -> impl Iterator<Item = &'static str> {
    super::migrations::STEPS.iter().map(|step| step.sqlite)
}

/// A value as SQLite has it.
#[derive(Clone, Debug)]
pub enum Cell {
    Null,
    Int(i64),
    Real(f64),
    Text(String),
    Bytes(Vec<u8>),
}

pub struct Answer {
    pub rows: Vec<Vec<Cell>>,
    pub changed: u64,
}

/// Errors are INVALID_ARGUMENT for what no retry can cure, and UNAVAILABLE for everything else.
#[async_trait::async_trait]
pub trait Engine: Send + Sync {
    async fn begin(&self, access: super::Access) -> Result<Box<dyn Connection>>;
}

/// Rolls back if it is dropped.
#[async_trait::async_trait]
pub trait Connection: Send {
    /// The database's clock.
    fn since_unix_epoch(&self) -> Duration;
    async fn run(&mut self, text: &str, arguments: &[Cell]) -> Result<Answer>;
    async fn commit(&mut self) -> Result<()>;
}

pub(super) struct Session(pub Box<dyn Connection>);

impl Session {
    pub async fn query<R: Row>(&mut self, sql: &Sql<'_>) -> Result<Vec<R>> {
        let unreadable =
            || tonic::Status::invalid_argument("a column is not of the type that its reader expects");
        self.run(sql).await?.rows.into_iter().map(|row| R::from_cells(row).ok_or_else(unreadable)).collect()
    }

    /// Returns how many rows each statement changed.
    pub async fn execute(&mut self, statements: &[Sql<'_>]) -> Result<Vec<u64>> {
        let mut counts = Vec::new();
        for sql in statements {
            counts.push(self.run(sql).await?.changed);
        }
        Ok(counts)
    }

    async fn run(&mut self, sql: &Sql<'_>) -> Result<Answer> {
        let now_ms = self.0.since_unix_epoch().as_millis() as i64;
        let mut whole = Answer { rows: Vec::new(), changed: 0 };
        for rows in sqlite::parts(sql) {
            let mut arguments = Vec::new();
            let text = sqlite::write_text(sql, rows, now_ms, |value| arguments.push(cell(value)));
            let part = self.0.run(&text, &arguments).await?;
            whole.rows.extend(part.rows);
            whole.changed += part.changed;
        }
        Ok(whole)
    }
}

fn cell(value: &Value<'_>) -> Cell {
    match value {
        Value::Int(value) => Cell::Int(*value),
        Value::Real(value) => Cell::Real((*value).into()),
        Value::Bool(value) => Cell::Int((*value).into()),
        Value::Text(value) => Cell::Text((*value).into()),
        Value::Bytes(value) => Cell::Bytes(value.to_vec()),
        Value::Ints(list) => Cell::Text(sqlite::json(list)),
    }
}

pub(crate) trait FromCell: Sized {
    fn from_cell(cell: Cell) -> Option<Self>;
}

macro_rules! from_cell {
    ($($made:ty: $variant:ident($value:ident) => $result:expr;)*) => {$(
        impl FromCell for $made {
            fn from_cell(cell: Cell) -> Option<Self> {
                if let Cell::$variant($value) = cell { Some($result) } else { None }
            }
        }
    )*};
}

from_cell! {
    i64: Int(value) => value;
    bool: Int(value) => value != 0;
    f32: Real(value) => value as f32;
    String: Text(value) => value;
    Vec<u8>: Bytes(value) => value;
}

impl<T: FromCell> FromCell for Option<T> {
    fn from_cell(cell: Cell) -> Option<Self> {
        if let Cell::Null = cell { Some(None) } else { T::from_cell(cell).map(Some) }
    }
}

pub(crate) trait FromCells: Sized {
    fn from_cells(cells: Vec<Cell>) -> Option<Self>;
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: FromCell, $($rest: FromCell),*> FromCells for ($first, $($rest),*) {
            fn from_cells(cells: Vec<Cell>) -> Option<Self> {
                let mut cells = cells.into_iter();
                Some(($first::from_cell(cells.next()?)?, $($rest::from_cell(cells.next()?)?),*))
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L M N O P);
