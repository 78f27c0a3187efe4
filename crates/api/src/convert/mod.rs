//! Conversions between the public messages and the types of the rules. Reading one validates it.

mod action;
mod catalogue;
mod edit;
pub(crate) mod entity;
mod fitting;
mod object;
mod piece;
pub(crate) mod player;
mod snapshot;
mod space;

pub use action::{Request, read_action};
pub use edit::{read_asset, read_edits};
pub use entity::target;
pub use object::{guid, guid_text, map_object, material, object_asset, object_origin};
pub use player::{held_items, page_sizes};
pub use space::{pose, region, sphere, vector};

/// A message that no rule could make sense of.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(String);

impl Invalid {
    pub fn new(cause: impl Into<String>) -> Self {
        Self(cause.into())
    }
}

impl From<Invalid> for tonic::Status {
    fn from(invalid: Invalid) -> Self {
        Self::invalid_argument(invalid.0)
    }
}

pub fn required<T>(field: &str, value: Option<T>) -> Result<T, Invalid> {
    value.ok_or_else(|| Invalid(format!("{field} is missing")))
}

/// Reads an enum field. The generated getters would take an unknown number for the default.
pub(crate) fn known<E: TryFrom<i32>>(field: &str, number: i32) -> Result<E, Invalid> {
    E::try_from(number).map_err(|_| Invalid(format!("{field} has no value {number}")))
}

impl From<tonic::Status> for crate::v1::Failure {
    fn from(status: tonic::Status) -> Self {
        Self { code: status.code() as u32, message: status.message().to_owned() }
    }
}

impl From<crate::v1::Failure> for tonic::Status {
    fn from(failure: crate::v1::Failure) -> Self {
        Self::new(tonic::Code::from_i32(failure.code as i32), failure.message)
    }
}
