//! What the readers and writers of all save files share.

use std::{fmt::Display, path::Path};

use super::{Damage, Salvaged, Unwritable};
use crate::{Error, Place, cursor::Cursor};

/// A cursor that remembers where the last whole part ended.
pub struct Reader<'a> {
    cursor: Cursor<'a>,
    sound: usize,
}

impl<'a> Reader<'a> {
    /// Lets `fill` add to `value` until the file ends or is found damaged.
    pub fn salvage<T>(
        bytes: &'a [u8],
        mut value: T,
        fill: impl FnOnce(&mut T, &mut Self) -> Result<(), Damage>,
    ) -> Salvaged<'a, T> {
        let mut reader = Self { cursor: Cursor::new(Path::new(""), bytes), sound: 0 };
        let damage =
            fill(&mut value, &mut reader).and_then(|()| reader.part("the end", |end| end.finish())).err();
        Salvaged { sound: value, damage, rest: &bytes[reader.sound..] }
    }

    /// Reads one header, count or record, which `name` stands for if it is damaged.
    pub fn part<T>(
        &mut self,
        name: impl Display,
        read: impl FnOnce(&mut Cursor<'a>) -> Result<T, Error>,
    ) -> Result<T, Damage> {
        let value = read(&mut self.cursor).map_err(|Error { place, cause, .. }| Damage {
            offset: if let Place::Offset(offset) = place { offset } else { self.sound },
            record: name.to_string(),
            cause,
        })?;
        self.sound = self.cursor.offset();
        Ok(value)
    }

    /// All that is left of a file whose version the game ignores.
    pub fn unread(&mut self) -> Result<Vec<u8>, Damage> {
        self.part("the end", |cursor| Ok(cursor.bytes(cursor.remaining(), "the rest")?.to_vec()))
    }
}

pub fn put_count8(out: &mut Vec<u8>, count: usize, what: impl Display) -> Result<(), Unwritable> {
    out.push(count.try_into().map_err(|_| too_many(count, u8::MAX.into(), what))?);
    Ok(())
}

pub fn put_count16(out: &mut Vec<u8>, count: usize, what: impl Display) -> Result<(), Unwritable> {
    out.extend(u16::try_from(count).map_err(|_| too_many(count, u16::MAX, what))?.to_le_bytes());
    Ok(())
}

pub fn put_blob8(out: &mut Vec<u8>, bytes: &[u8], what: &str) -> Result<(), Unwritable> {
    put_count8(out, bytes.len(), format_args!("bytes of {what}"))?;
    out.extend(bytes);
    Ok(())
}

fn too_many(count: usize, limit: u16, what: impl Display) -> Unwritable {
    Unwritable(format!("there are {count} {what}, and room for {limit}"))
}
