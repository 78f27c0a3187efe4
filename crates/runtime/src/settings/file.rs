//! The settings file. It may hold a secret, so no message quotes its text.

use std::{fs, io::Read, path::PathBuf};

use clap::{Arg, Command};
use toml::{Table, Value};

use super::{Error, Setting, flags, long, repeats};

const MAX_BYTES: usize = 1 << 20;

pub(super) struct File {
    path: PathBuf,
    top: Table,
}

impl File {
    /// Refuses keys that no command below `root` knows.
    pub fn read(path: PathBuf, root: &Command) -> Result<Self, Error> {
        let fault = |cause: String| Error::setting(path.display(), cause);
        let mut bytes = Vec::new();
        fs::File::open(&path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| fault(error.to_string()))?;
        if bytes.len() > MAX_BYTES {
            return Err(fault(format!("a settings file may have at most {MAX_BYTES} bytes")));
        }
        let text = decode(bytes).ok_or_else(|| fault("is not text: save it as UTF-8".into()))?;
        let text = text.trim_start_matches('\u{feff}');
        let top: Table = text.parse().map_err(|error: toml::de::Error| {
            let start = error.span().map_or(0, |span| span.start);
            let line = text.bytes().take(start).filter(|&byte| byte == b'\n').count() + 1;
            fault(format!("line {line}: {}", error.message()))
        })?;
        match unknown_keys(&top, root).as_slice() {
            [] => Ok(Self { path, top }),
            [key] => Err(fault(format!("unknown key {key}"))),
            keys => Err(fault(format!("unknown keys {}", keys.join(", ")))),
        }
    }

    /// The value of `flag` in the table of the command `path`.
    pub fn get(&self, path: &[&str], flag: &Arg) -> Result<Option<Setting>, Error> {
        let table = path.iter().try_fold(&self.top, |table, name| table.get(*name)?.as_table());
        let mut entries =
            table.into_iter().flatten().filter(|(key, value)| names(key, flag) && !value.is_table());
        let Some((key, value)) = entries.next() else { return Ok(None) };
        let origin = format!("{}: {}", self.path.display(), [path, &[key]].concat().join("."));
        if entries.next().is_some() {
            return Err(Error::setting(origin, "is set twice"));
        }
        let values = match value {
            Value::Array(values) if repeats(flag) => values.as_slice(),
            value => std::slice::from_ref(value),
        };
        let text = |value: &Value| match value {
            Value::String(text) => Ok(text.into()),
            Value::Integer(number) => Ok(number.to_string().into()),
            Value::Float(number) => Ok(number.to_string().into()),
            Value::Boolean(switch) => Ok(switch.to_string().into()),
            _ => Err(Error::setting(&origin, "must be one string, number or boolean")),
        };
        let values = values.iter().map(text).collect::<Result<_, _>>()?;
        Ok(Some(Setting { origin, values }))
    }
}

/// UTF-8, or the UTF-16 that Windows tools write.
pub fn decode(bytes: Vec<u8>) -> Option<String> {
    let unit = match bytes[..] {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => return String::from_utf8(bytes).ok(),
    };
    let (pairs, []) = bytes.as_chunks() else { return None };
    char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok()
}

fn names(key: &str, flag: &Arg) -> bool {
    key.replace('_', "-") == long(flag)
}

fn knows(command: &Command, key: &str) -> bool {
    flags(command).any(|flag| names(key, flag)) || command.get_subcommands().any(|inner| knows(inner, key))
}

fn unknown_keys(table: &Table, command: &Command) -> Vec<String> {
    let mut unknown = Vec::new();
    for (key, value) in table {
        match (value.as_table(), command.find_subcommand(key)) {
            (Some(table), Some(inner)) => {
                unknown.extend(unknown_keys(table, inner).iter().map(|rest| format!("{key}.{rest}")));
            }
            (None, _) if knows(command, key) => {}
            _ => unknown.push(key.clone()),
        }
    }
    unknown
}
