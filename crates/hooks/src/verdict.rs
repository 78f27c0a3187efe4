//! Reads what a hook returned. Nothing here runs a script's code: metatables are ignored.

use mlua::{Result, Table, Value};
use worldkeep_world::{
    Vec3,
    content::Size,
    hooks::{Placing, VirtualStorage},
    ids::PlayerId,
    space::RegionId,
};

use crate::error::fail;

const MAX_STORAGE_NAME_BYTES: usize = 64;
/// The longest name of a player.
const MAX_OWNER_BYTES: usize = 128;
const MAX_STORAGE_SIDE: f64 = 255.0;

/// A verdict other than a veto.
pub enum Consent {
    /// `nil`: as if there were no hook.
    Silent,
    /// `true`.
    Given,
    Changes(Table),
}

impl Consent {
    /// `None` for a veto.
    pub fn read(returned: Value) -> Result<Option<Self>> {
        match returned {
            Value::Nil => Ok(Some(Self::Silent)),
            Value::Boolean(allow) => Ok(allow.then_some(Self::Given)),
            Value::Table(changes) => Ok(Some(Self::Changes(changes))),
            other => fail(format!("a verdict is nil, true, false or a table, not a {}", type_name(&other))),
        }
    }

    /// For a hook that can change nothing: whether it said yes in so many words.
    pub fn into_given(self) -> Result<bool> {
        match self {
            Self::Silent => Ok(false),
            Self::Given => Ok(true),
            Self::Changes(_) => fail("this hook's verdict is nil, true or false, not a table"),
        }
    }

    pub fn spawn_position(self) -> Result<Option<Vec3>> {
        let [position] = self.changes(["position"])?;
        optional(position, world_position)
    }

    pub fn storage(self) -> Result<Option<VirtualStorage>> {
        let [storage] = self.changes(["storage"])?;
        optional(storage, |storage| {
            let [name, width, height] = fields(&storage, "storage", ["name", "width", "height"])?;
            Ok(VirtualStorage {
                name: text(&name, "storage.name", MAX_STORAGE_NAME_BYTES)?,
                size: Size { width: side(&width, "width")?, height: side(&height, "height")? },
            })
        })
    }

    pub fn placing(self, before: &Placing) -> Result<Placing> {
        let [position, rotation, owner, group] = self.changes(["position", "rotation", "owner", "group"])?;
        let mut placing = before.clone();
        let transform = &mut placing.transform;
        transform.position = optional(position, world_position)?.unwrap_or(transform.position);
        transform.rotation =
            optional(rotation, |value| point(&value, "rotation"))?.unwrap_or(transform.rotation);
        placing.owner = optional(owner, owner_id)?.unwrap_or(placing.owner);
        placing.group = optional(group, group_id)?.unwrap_or(placing.group);
        Ok(placing)
    }

    fn changes<const N: usize>(self, keys: [&str; N]) -> Result<[Value; N]> {
        match self {
            Self::Changes(table) => fields(&Value::Table(table), "the verdict", keys),
            Self::Silent | Self::Given => Ok(keys.map(|_| Value::Nil)),
        }
    }
}

/// Refuses any other key, so that a misspelling does not pass for consent.
fn fields<const N: usize>(value: &Value, what: &str, keys: [&str; N]) -> Result<[Value; N]> {
    let wrong = || fail(format!("{what} must be a table with no keys but {}", keys.join(", ")));
    let mut found = keys.map(|_| Value::Nil);
    match value {
        Value::Table(table) => table.for_each(|key: Value, value: Value| {
            let index = key.as_string().and_then(|key| keys.iter().position(|known| key == known));
            let Some(index) = index else { return wrong() };
            found[index] = value;
            Ok(())
        })?,
        _ => wrong()?,
    }
    Ok(found)
}

fn optional<T>(value: Value, read: impl FnOnce(Value) -> Result<T>) -> Result<Option<T>> {
    if value.is_nil() { Ok(None) } else { read(value).map(Some) }
}

fn type_name(value: &Value) -> &'static str {
    if value.is_integer() { "number" } else { value.type_name() }
}

fn number(value: &Value) -> Option<f64> {
    value.as_number().or_else(|| value.as_integer().map(|whole| whole as f64))
}

fn point(value: &Value, what: &str) -> Result<Vec3> {
    let axes = fields(value, what, ["x", "y", "z"])?;
    let point = Vec3::from(axes.map(|axis| number(&axis).map_or(f32::NAN, |metres| metres as f32)));
    if point.is_finite() { Ok(point) } else { fail(format!("{what} needs finite numbers x, y and z")) }
}

fn world_position(value: Value) -> Result<Vec3> {
    let position = point(&value, "position")?;
    RegionId::containing(position).map_or_else(|| fail("position is outside the world"), |_| Ok(position))
}

fn side(value: &Value, what: &str) -> Result<u16> {
    match number(value) {
        Some(cells) if cells.fract() == 0.0 && (1.0..=MAX_STORAGE_SIDE).contains(&cells) => Ok(cells as u16),
        _ => fail(format!("storage.{what} must be a whole number from 1 to {MAX_STORAGE_SIDE}")),
    }
}

fn text(value: &Value, what: &str, max_bytes: usize) -> Result<String> {
    match value.as_string().and_then(|text| text.to_str().ok()) {
        Some(text) if (1..=max_bytes).contains(&text.len()) && !text.contains(char::is_control) => {
            Ok(text.to_owned())
        }
        _ => fail(format!("{what} must be 1 to {max_bytes} bytes of UTF-8 with no control characters")),
    }
}

fn owner_id(value: Value) -> Result<PlayerId> {
    match value {
        Value::Boolean(false) => Ok(PlayerId::default()),
        _ => text(&value, "owner", MAX_OWNER_BYTES).map(Into::into),
    }
}

fn group_id(value: Value) -> Result<u64> {
    let group = match value {
        Value::Boolean(false) => Some(0),
        Value::String(digits) => digits.to_str().ok().and_then(|digits| digits.parse().ok()),
        _ => None,
    };
    group.map_or_else(|| fail("group must be a 64-bit number written as a string, or false"), Ok)
}
