//! `Level.dat`: a map's size and type.

use serde::Serialize;

use crate::{Error, cursor::Cursor};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Level {
    pub version: u8,
    pub size: LevelSize,
    #[serde(rename = "type")]
    pub kind: LevelType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LevelSize {
    Tiny,
    Small,
    Medium,
    Large,
    Insane,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LevelType {
    Survival,
    Horde,
    Arena,
}

impl LevelSize {
    /// The length of a side.
    pub fn metres(self) -> u32 {
        512 << self as u32
    }

    /// The strip along each side that the map's pictures leave out.
    pub fn border_metres(self) -> u32 {
        match self {
            Self::Tiny => 16,
            Self::Small | Self::Medium | Self::Large => 64,
            Self::Insane => 128,
        }
    }
}

impl Level {
    pub(super) fn read(cursor: &mut Cursor<'_>) -> Result<Self, Error> {
        use {LevelSize::*, LevelType::*};
        let version = cursor.version(1..=2)?;
        cursor.u64("the owner")?;
        let size = choice(cursor, "the map's size", &[Tiny, Small, Medium, Large, Insane])?;
        let kind = cursor
            .when(version >= 2, |cursor| choice(cursor, "the map's type", &[Survival, Horde, Arena]))?;
        Ok(Self { version, size, kind: kind.unwrap_or(Survival) })
    }
}

fn choice<T: Copy>(cursor: &mut Cursor<'_>, field: &str, choices: &[T]) -> Result<T, Error> {
    let number = cursor.u8(field)?;
    let unknown =
        || cursor.fault(1, format!("{field} is {number}, and only 0 to {} are known", choices.len() - 1));
    choices.get(usize::from(number)).copied().ok_or_else(unknown)
}
