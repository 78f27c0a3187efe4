//! Statements as Postgres gets them: sets of rows are arrays, and several statements are the parts of one.

use sqlx::{Arguments, error::BoxDynError, postgres::PgArguments};

use crate::database::sql::{Piece, Sql, Value};

/// Makes the transaction wait for the disk, unless the server asks for that or more already.
pub const SELECT_SYNCHRONOUS_COMMIT: &str = "SELECT CASE WHEN current_setting('synchronous_commit') = 'off' \
    THEN set_config('synchronous_commit', 'on', true) END";

/// The text is made only of the program's own strings; every value is an argument.
#[derive(Default)]
pub struct Rendered {
    pub text: String,
    pub arguments: PgArguments,
}

impl Rendered {
    pub fn one(sql: &Sql<'_>) -> sqlx::Result<Self> {
        let mut rendered = Self::default();
        rendered.push(sql)?;
        Ok(rendered)
    }

    /// Selects an array of how many rows each statement changed.
    pub fn counting(statements: &[Sql<'_>]) -> sqlx::Result<Self> {
        let mut rendered = Self::parts(statements, |_| true)?;
        let counts = (0..statements.len()).map(|index| format!("(SELECT count(*) FROM part{index})"));
        rendered.text += &format!(" SELECT ARRAY[{}]", Vec::from_iter(counts).join(", "));
        Ok(rendered)
    }

    /// Fails unless each statement changes the rows that it expects to. Those that expect any run first, in order.
    pub fn checking(statements: &[Sql<'_>]) -> sqlx::Result<Self> {
        let mut rendered = Self::parts(statements, |sql| sql.expected_rows().is_some())?;
        rendered.text += " ";
        rendered.text += SELECT_SYNCHRONOUS_COMMIT;
        for (index, sql) in statements.iter().enumerate() {
            let Some(expected) = sql.expected_rows() else { continue };
            rendered.arguments.add(expected as i64).map_err(sqlx::Error::Encode)?;
            let value = rendered.arguments.len();
            rendered.text += &format!(
                ", CASE WHEN (SELECT count(*) FROM part{index}) <> ${value} THEN refuse_batch() END"
            );
        }
        Ok(rendered)
    }

    fn parts(statements: &[Sql<'_>], is_counted: impl Fn(&Sql<'_>) -> bool) -> sqlx::Result<Self> {
        let mut rendered = Self::default();
        for (index, sql) in statements.iter().enumerate() {
            rendered.text += &format!("{} part{index} AS (", if index == 0 { "WITH" } else { "," });
            rendered.push(sql)?;
            rendered.text += if is_counted(sql) { " RETURNING 1)" } else { ")" };
        }
        Ok(rendered)
    }

    fn push(&mut self, sql: &Sql<'_>) -> sqlx::Result<()> {
        let first_value = self.arguments.len() + 1;
        let first_column = first_value + sql.values.len();
        for piece in sql.pieces() {
            match piece {
                Piece::Text(text) => self.text += text,
                Piece::Value(index) => self.text += &format!("${}", first_value + index),
                // In FROM, UNNEST would first copy each array into a table of its own.
                Piece::Rows => {
                    let columns = sql.columns.iter().zip(first_column..);
                    let columns =
                        Vec::from_iter(columns.map(|((name, _), n)| format!("UNNEST(${n}) AS {name}")));
                    self.text += &format!("(SELECT {}) AS given", columns.join(", "));
                }
                Piece::In => self.text += "= ANY",
                Piece::Now => self.text += "(date_part('epoch', statement_timestamp()) * 1000)::BIGINT",
                Piece::Lock => self.text += "FOR UPDATE",
                Piece::SkipLocked => self.text += "FOR UPDATE SKIP LOCKED",
            }
        }
        sql.values.iter().try_for_each(|value| self.add_value(value)).map_err(sqlx::Error::Encode)?;
        sql.columns.iter().try_for_each(|(_, cells)| self.add_column(cells)).map_err(sqlx::Error::Encode)
    }

    fn add_value(&mut self, value: &Value<'_>) -> Result<(), BoxDynError> {
        match value {
            Value::Int(value) => self.arguments.add(value),
            Value::Real(value) => self.arguments.add(value),
            Value::Bool(value) => self.arguments.add(value),
            Value::Text(value) => self.arguments.add(value),
            Value::Bytes(value) => self.arguments.add(value),
            Value::Ints(value) => self.arguments.add(value),
        }
    }

    fn add_column(&mut self, cells: &[Value<'_>]) -> Result<(), BoxDynError> {
        macro_rules! array_of {
            ($kind:path) => {{
                let cells =
                    cells.iter().filter_map(|cell| if let $kind(cell) = cell { Some(*cell) } else { None });
                self.arguments.add(cells.collect::<Vec<_>>())
            }};
        }
        match cells.first() {
            Some(Value::Int(_)) => array_of!(Value::Int),
            Some(Value::Real(_)) => array_of!(Value::Real),
            Some(Value::Bool(_)) => array_of!(Value::Bool),
            Some(Value::Text(_)) => array_of!(Value::Text),
            Some(Value::Bytes(_)) => array_of!(Value::Bytes),
            Some(Value::Ints(_)) | None => Err("a column must have cells, and none may be a list".into()),
        }
    }
}
