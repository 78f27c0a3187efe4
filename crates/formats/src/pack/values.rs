//! The kinds of value in a pack. Each checks itself as it is read, so that its error has a line.

use std::{fmt, ops::Deref};

use glam::{Vec2, Vec3};
use serde::{Deserialize, Deserializer, de};
use uuid::Uuid;
use worldkeep_world::content::{Size, Span};

const MAX_TEXT_BYTES: usize = 200;
const MAX_CELLS: i64 = 255;
/// More than any distance in the world, and far from where sums of `f32` overflow.
pub const MAX_METRES: f32 = 100_000.0;

/// A key or a name. A whole number reads as its digits, so an item's id can stand for its key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Text(String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextVisitor)
    }
}

struct TextVisitor;

impl de::Visitor<'_> for TextVisitor {
    type Value = Text;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("text in quotes")
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Text, E> {
        Ok(Text(number.to_string()))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Text, E> {
        if text.is_empty() || text.len() > MAX_TEXT_BYTES {
            return Err(E::custom(format!("a key or name must have from 1 to {MAX_TEXT_BYTES} bytes")));
        }
        if text.contains(char::is_control) {
            return Err(E::custom(format!("{text:?} has a control character")));
        }
        Ok(Text(text.to_owned()))
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Guid(pub Uuid);

impl TryFrom<String> for Guid {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let guid = Uuid::try_parse(&text).ok().filter(|guid| !guid.is_nil());
        guid.map(Self).ok_or("expected a GUID: 32 hex digits, not all 0")
    }
}

/// A whole number from `MIN` to `MAX`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "i64")]
pub struct Whole<const MIN: u32, const MAX: u32>(pub u32);

impl<const MIN: u32, const MAX: u32> TryFrom<i64> for Whole<MIN, MAX> {
    type Error = String;

    fn try_from(number: i64) -> Result<Self, String> {
        let fitting = u32::try_from(number).ok().filter(|number| (MIN..=MAX).contains(number));
        fitting.map(Self).ok_or_else(|| format!("expected a whole number from {MIN} to {MAX}, not {number}"))
    }
}

/// A number from 0 to `MAX`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f32")]
pub struct UpTo<const MAX: u32>(pub f32);

pub type Chance = UpTo<1>;
pub type Seconds = UpTo<1_000_000_000>;

impl<const MAX: u32> TryFrom<f32> for UpTo<MAX> {
    type Error = String;

    fn try_from(number: f32) -> Result<Self, String> {
        if (0.0..=MAX as f32).contains(&number) {
            Ok(Self(number))
        } else {
            Err(format!("expected a number from 0 to {MAX}, not {number}"))
        }
    }
}

impl<const MAX: u32> From<UpTo<MAX>> for f32 {
    fn from(number: UpTo<MAX>) -> Self {
        number.0
    }
}

/// `[width, height]` in inventory cells.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Vec<i64>")]
pub struct Cells(pub Size);

impl TryFrom<Vec<i64>> for Cells {
    type Error = String;

    fn try_from(numbers: Vec<i64>) -> Result<Self, String> {
        match numbers[..] {
            [width @ 1..=MAX_CELLS, height @ 1..=MAX_CELLS] => {
                Ok(Self(Size { width: width as u16, height: height as u16 }))
            }
            _ => Err(format!("expected [width, height], each from 1 to {MAX_CELLS} cells")),
        }
    }
}

/// `[least, most]`, both from `MIN` to `MAX`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Vec<Whole<MIN, MAX>>")]
pub struct Between<const MIN: u32, const MAX: u32>(pub Span);

impl<const MIN: u32, const MAX: u32> TryFrom<Vec<Whole<MIN, MAX>>> for Between<MIN, MAX> {
    type Error = &'static str;

    fn try_from(numbers: Vec<Whole<MIN, MAX>>) -> Result<Self, Self::Error> {
        match numbers[..] {
            [Whole(min), Whole(max)] if min <= max => Ok(Self(Span { min, max })),
            _ => Err("expected [least, most], in that order"),
        }
    }
}

/// Exactly `N` numbers. TOML's own arrays of fixed length would ignore any that follow.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Vec<f32>")]
pub struct Numbers<const N: usize>(pub [f32; N]);

impl<const N: usize> TryFrom<Vec<f32>> for Numbers<N> {
    type Error = String;

    fn try_from(numbers: Vec<f32>) -> Result<Self, String> {
        let count = numbers.len();
        numbers.try_into().map(Self).map_err(|_| format!("expected {N} numbers, not {count}"))
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Vec<f32>")]
pub enum Position {
    /// `[x, z]`.
    OnGround(Vec2),
    /// `[x, y, z]`.
    Exact(Vec3),
}

impl TryFrom<Vec<f32>> for Position {
    type Error = &'static str;

    fn try_from(numbers: Vec<f32>) -> Result<Self, Self::Error> {
        match numbers[..] {
            [x, z] => Ok(Self::OnGround(Vec2::new(x, z))),
            [x, y, z] => Ok(Self::Exact(Vec3::new(x, y, z))),
            _ => Err("expected [x, y, z], or [x, z] to sit on the ground"),
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OnGround(point) => point.fmt(out),
            Self::Exact(point) => point.fmt(out),
        }
    }
}
