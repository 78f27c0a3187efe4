//! Reads the little-endian primitives of the game's binary files.

use std::{ops::RangeInclusive, path::Path};

use glam::Vec3;
use uuid::Uuid;

use crate::{Error, Place};

/// A position in a file's bytes. Each read names its field, so that a fault can say what was being read.
#[derive(Debug)]
pub struct Cursor<'a> {
    file: &'a Path,
    bytes: &'a [u8],
    offset: usize,
}

impl<'a> Cursor<'a> {
    /// Runs `read` over the whole of `bytes`. Bytes left over are a fault: some count before them was wrong.
    pub fn read_all<T>(
        file: &'a Path,
        bytes: &'a [u8],
        read: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut cursor = Self::new(file, bytes);
        let value = read(&mut cursor)?;
        cursor.finish().map(|()| value)
    }

    pub fn new(file: &'a Path, bytes: &'a [u8]) -> Self {
        Self { file, bytes, offset: 0 }
    }

    pub fn finish(&self) -> Result<(), Error> {
        match self.remaining() {
            0 => Ok(()),
            left => {
                Err(self.fault(0, format!("{left} bytes follow the last record, so the file is garbled")))
            }
        }
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn remaining(&self) -> usize {
        self.bytes.len() - self.offset
    }

    /// A fault in the `length` bytes that were just read.
    pub fn fault(&self, length: usize, cause: impl ToString) -> Error {
        Error::new(self.file, Place::Offset(self.offset.saturating_sub(length)), cause)
    }

    pub fn bytes(&mut self, length: usize, field: &str) -> Result<&'a [u8], Error> {
        let Some(taken) = self.bytes[self.offset..].get(..length) else {
            let left = self.remaining();
            let cause =
                format!("the file is truncated or garbled: {field} needs {length} bytes and {left} are left");
            return Err(self.fault(0, cause));
        };
        self.offset += length;
        Ok(taken)
    }

    pub fn array<const N: usize>(&mut self, field: &str) -> Result<[u8; N], Error> {
        let mut array = [0; N];
        array.copy_from_slice(self.bytes(N, field)?);
        Ok(array)
    }

    pub fn u8(&mut self, field: &str) -> Result<u8, Error> {
        self.array(field).map(u8::from_le_bytes)
    }

    pub fn u16(&mut self, field: &str) -> Result<u16, Error> {
        self.array(field).map(u16::from_le_bytes)
    }

    pub fn u32(&mut self, field: &str) -> Result<u32, Error> {
        self.array(field).map(u32::from_le_bytes)
    }

    pub fn u64(&mut self, field: &str) -> Result<u64, Error> {
        self.array(field).map(u64::from_le_bytes)
    }

    pub fn i32(&mut self, field: &str) -> Result<i32, Error> {
        self.array(field).map(i32::from_le_bytes)
    }

    pub fn f32(&mut self, field: &str) -> Result<f32, Error> {
        self.array(field).map(f32::from_le_bytes)
    }

    pub fn bool(&mut self, field: &str) -> Result<bool, Error> {
        Ok(self.u8(field)? != 0)
    }

    pub fn vec3(&mut self, field: &str) -> Result<Vec3, Error> {
        Ok(Vec3::new(self.f32(field)?, self.f32(field)?, self.f32(field)?))
    }

    /// A one-byte length, then that many bytes.
    pub fn blob(&mut self, field: &str) -> Result<&'a [u8], Error> {
        let length = self.u8(field)?;
        self.bytes(length.into(), field)
    }

    /// The game cuts text at 255 bytes, even inside a character, so bad UTF-8 is no fault.
    pub fn string(&mut self, field: &str) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(self.blob(field)?).into_owned())
    }

    pub fn guid(&mut self, field: &str) -> Result<Uuid, Error> {
        match self.u16(field)? {
            16 => self.array(field).map(Uuid::from_bytes_le),
            length => Err(self.fault(2, format!("the file is garbled: {field} has length {length}, not 16"))),
        }
    }

    pub fn version(&mut self, known: RangeInclusive<u8>) -> Result<u8, Error> {
        let (version, oldest, newest) = (self.u8("the version")?, known.start(), known.end());
        if known.contains(&version) {
            return Ok(version);
        }
        let age = if version > *newest { "newer" } else { "older" };
        Err(self.fault(
            1,
            format!("version {version} is {age} than the supported versions, {oldest} to {newest}"),
        ))
    }

    /// Reads a field that only some versions have.
    pub fn when<T>(
        &mut self,
        present: bool,
        read: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        present.then(|| read(self)).transpose()
    }

    /// A one-byte count, then that many records.
    pub fn list<T>(
        &mut self,
        field: &str,
        mut read: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        (0..self.u8(field)?).map(|_| read(self)).collect()
    }
}
