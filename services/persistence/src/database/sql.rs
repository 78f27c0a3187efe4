//! A statement, written once for both databases.
//!
//! | In the text     | Means                                                          |
//! |-----------------|----------------------------------------------------------------|
//! | `$1`, `$2`, ... | the values given to [`Sql::bind`], in order                    |
//! | `{rows}`        | a table named `given`, of the lists given to [`Sql::column`]   |
//! | `a {in}($1)`    | `a` is in a bound list of integers                             |
//! | `{now}`         | the database's clock, in milliseconds since the Unix epoch     |
//! | `{lock}`        | lock the selected rows                                         |
//! | `{skip_locked}` | lock the selected rows, and leave out those that others locked |
//!
//! A statement with `{rows}` does not run if there are none, and may run once for each part of them.

use tonic::Status;

use crate::Result;

#[derive(Clone, Debug)]
pub enum Value<'a> {
    Int(i64),
    Real(f32),
    Bool(bool),
    Text(&'a str),
    Bytes(&'a [u8]),
    Ints(Vec<i64>),
}

macro_rules! value_from {
    ($($source:ty => |$value:ident| $made:expr;)*) => {$(
        impl<'a> From<$source> for Value<'a> {
            fn from($value: $source) -> Self {
                $made
            }
        }
    )*};
}

value_from! {
    i64 => |value| Self::Int(value);
    u32 => |value| Self::Int(value.into());
    // The bits are kept, so `as u64` reads it back. Constraints refuse the ids that turn negative.
    u64 => |value| Self::Int(value as i64);
    f32 => |value| Self::Real(value);
    bool => |value| Self::Bool(value);
    &'a str => |value| Self::Text(value);
    &'a String => |value| Self::Text(value);
    &'a [u8] => |value| Self::Bytes(value);
    &'a bytes::Bytes => |value| Self::Bytes(value);
    Vec<i64> => |value| Self::Ints(value);
}

pub struct Sql<'a> {
    text: &'static str,
    pub(super) values: Vec<Value<'a>>,
    pub(super) columns: Vec<(&'static str, Vec<Value<'a>>)>,
    shortfall: Option<&'static str>,
}

pub(super) enum Piece {
    Text(&'static str),
    /// An index into the bound values.
    Value(usize),
    Rows,
    In,
    Now,
    Lock,
    SkipLocked,
}

impl<'a> Sql<'a> {
    pub fn new(text: &'static str) -> Self {
        Self { text, values: Vec::new(), columns: Vec::new(), shortfall: None }
    }

    pub fn bind(mut self, value: impl Into<Value<'a>>) -> Self {
        self.values.push(value.into());
        self
    }

    /// Adds a column to `{rows}`. All must have one length.
    pub fn column(mut self, name: &'static str, cells: impl IntoIterator<Item: Into<Value<'a>>>) -> Self {
        self.columns.push((name, cells.into_iter().map(Into::into).collect()));
        self
    }

    /// Makes it INVALID_ARGUMENT unless the statement changes one row for each of `{rows}`, or one if it has none.
    pub fn each_row_or(mut self, complaint: &'static str) -> Self {
        self.shortfall = Some(complaint);
        self
    }

    /// The length of `{rows}`, if the statement has them.
    pub(super) fn rows(&self) -> Option<usize> {
        self.columns.first().map(|(_, cells)| cells.len())
    }

    pub(super) fn expected_rows(&self) -> Option<usize> {
        self.shortfall.map(|_| self.rows().unwrap_or(1))
    }

    pub(super) fn is_needed(&self) -> bool {
        self.rows() != Some(0)
    }

    /// Refuses the values that the two databases would treat differently.
    pub(super) fn check_values(&self) -> Result<()> {
        let cells = self.columns.iter().flat_map(|(_, cells)| cells);
        self.values.iter().chain(cells).try_for_each(|value| match value {
            Value::Real(real) if !real.is_finite() => {
                Err(Status::invalid_argument(format!("cannot store {real}")))
            }
            Value::Text(text) if text.contains('\0') => {
                Err(Status::invalid_argument("cannot store NUL in text"))
            }
            _ => Ok(()),
        })
    }

    pub(super) fn check_changed(&self, changed: u64) -> Result<()> {
        match self.shortfall.zip(self.expected_rows()) {
            Some((complaint, rows)) if changed != rows as u64 => Err(Status::invalid_argument(complaint)),
            _ => Ok(()),
        }
    }

    pub(super) fn pieces(&self) -> impl Iterator<Item = Piece> {
        let mut rest = self.text;
        std::iter::from_fn(move || {
            let length = match rest.as_bytes().first()? {
                b'$' => 1 + rest[1..].bytes().take_while(u8::is_ascii_digit).count(),
                b'{' => 1 + rest.find('}').expect("a statement closes its braces"),
                _ => rest.find(['$', '{']).unwrap_or(rest.len()),
            };
            let token;
            (token, rest) = rest.split_at(length);
            Some(match token {
                "{rows}" => Piece::Rows,
                "{in}" => Piece::In,
                "{now}" => Piece::Now,
                "{lock}" => Piece::Lock,
                "{skip_locked}" => Piece::SkipLocked,
                _ => match token.strip_prefix('$').and_then(|digits| digits.parse::<usize>().ok()) {
                    Some(number) => Piece::Value(number - 1),
                    None => Piece::Text(token),
                },
            })
        })
    }
}
