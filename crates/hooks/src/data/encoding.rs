//! How hook data is stored: no bytes for an empty table, or else a version byte and a map in
//! deterministic CBOR (RFC 8949, 4.2.1). Equal tables give equal bytes.

use ciborium::Value as Cbor;
use mlua::{Lua, Table, Value};
use worldkeep_world::entity::MAX_HOOK_DATA_BYTES;

use crate::{error::fail, meter::Meter};

const VERSION: u8 = 1;
const MAX_DEPTH: usize = 16;
/// Whole numbers up to here are stored as integers.
const MAX_EXACT_INTEGER: f64 = (1u64 << 53) as f64;

pub fn encode(lua: &Lua, meter: &Meter, table: &Table) -> mlua::Result<Vec<u8>> {
    let map = Encoder { lua, meter, least_bytes: 0 }.table(table, 1)?;
    if map.as_map().is_some_and(Vec::is_empty) {
        return Ok(Vec::new());
    }
    let bytes = [vec![VERSION], bytes_of(&map)].concat();
    check_size(bytes.len()).map(|()| bytes)
}

pub fn decode(lua: &Lua, stored: &[u8]) -> mlua::Result<Table> {
    let Some((&version, mut rest)) = stored.split_first() else { return lua.create_table() };
    if version != VERSION {
        return fail(format!("it is stored in version {version}, and this server reads {VERSION}"));
    }
    match ciborium::de::from_reader_with_recursion_limit(&mut rest, MAX_DEPTH) {
        Ok(Cbor::Map(entries)) if rest.is_empty() => table_of(lua, entries),
        _ => damaged(),
    }
}

struct Encoder<'a> {
    lua: &'a Lua,
    meter: &'a Meter,
    /// No more than the encoding so far takes, to stop early on what cannot fit.
    least_bytes: usize,
}

impl Encoder<'_> {
    fn table(&mut self, table: &Table, depth: usize) -> mlua::Result<Cbor> {
        if depth > MAX_DEPTH {
            return fail(format!("tables nest deeper than {MAX_DEPTH}, or one contains itself"));
        }
        if table.metatable().is_some() {
            return fail("a table with a metatable cannot be stored");
        }
        let mut entries = Vec::new();
        table.for_each(|key: Value, value: Value| {
            if !matches!(key, Value::String(_) | Value::Integer(_) | Value::Number(_)) {
                return fail(format!("a key must be a string or a number, not a {}", key.type_name()));
            }
            self.meter.charge(self.lua, 2)?;
            entries.push((self.value(&key, depth)?, self.value(&value, depth)?));
            Ok(())
        })?;
        entries.sort_by_cached_key(|(key, _)| bytes_of(key));
        Ok(Cbor::Map(entries))
    }

    fn value(&mut self, value: &Value, depth: usize) -> mlua::Result<Cbor> {
        self.least_bytes += 1 + value.as_string().map_or(0, |text| text.as_bytes().len());
        check_size(self.least_bytes)?;
        match value {
            &Value::Boolean(truth) => Ok(Cbor::Bool(truth)),
            &Value::Integer(whole) => number(whole as f64),
            &Value::Number(real) => number(real),
            Value::String(text) => Ok(String::from_utf8(text.as_bytes().to_vec())
                .map_or_else(|binary| Cbor::Bytes(binary.into_bytes()), Cbor::Text)),
            Value::Table(table) => self.table(table, depth + 1),
            other => fail(format!("a {} cannot be stored", other.type_name())),
        }
    }
}

fn number(number: f64) -> mlua::Result<Cbor> {
    if !number.is_finite() {
        return fail(format!("{number} cannot be stored"));
    }
    let is_whole = number.fract() == 0.0 && number.abs() <= MAX_EXACT_INTEGER;
    Ok(if is_whole { Cbor::from(number as i64) } else { Cbor::Float(number) })
}

fn check_size(bytes: usize) -> mlua::Result<()> {
    if bytes > MAX_HOOK_DATA_BYTES {
        return fail(format!("it takes more than {MAX_HOOK_DATA_BYTES} bytes"));
    }
    Ok(())
}

fn bytes_of(value: &Cbor) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).expect("a vector takes any plain value");
    bytes
}

fn table_of(lua: &Lua, entries: Vec<(Cbor, Cbor)>) -> mlua::Result<Table> {
    let table = lua.create_table()?;
    for (key, value) in entries {
        table.raw_set(value_of(lua, key)?, value_of(lua, value)?)?;
    }
    Ok(table)
}

fn value_of(lua: &Lua, value: Cbor) -> mlua::Result<Value> {
    match value {
        Cbor::Bool(truth) => Ok(Value::Boolean(truth)),
        Cbor::Integer(whole) => Ok(Value::Number(i128::from(whole) as f64)),
        Cbor::Float(real) if real.is_finite() => Ok(Value::Number(real)),
        Cbor::Text(text) => lua.create_string(text).map(Value::String),
        Cbor::Bytes(bytes) => lua.create_string(bytes).map(Value::String),
        Cbor::Map(entries) => table_of(lua, entries).map(Value::Table),
        _ => damaged(),
    }
}

fn damaged<T>() -> mlua::Result<T> {
    fail("the stored bytes are damaged")
}
