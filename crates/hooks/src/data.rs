//! `player.data` and `entity.data`, which are decoded only if a hook reads them.

mod encoding;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mlua::{Lua, Table, Value};

use crate::{error::fail, meter::Meter};

pub struct HookData {
    pub player: Slot,
    pub entity: Slot,
}

impl HookData {
    pub fn new(lua: &Lua, meter: &Arc<Meter>) -> mlua::Result<Self> {
        Ok(Self {
            player: Slot::new(lua, meter, "player.data")?,
            entity: Slot::new(lua, meter, "entity.data")?,
        })
    }

    pub fn clear(&self) {
        for slot in [&self.player, &self.entity] {
            *lock(&slot.state) = State::default();
        }
    }
}

/// The data of the running call's player, or of its entity.
pub struct Slot {
    name: &'static str,
    metatable: Table,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    stored: Vec<u8>,
    decoded: Option<Table>,
}

impl Slot {
    fn new(lua: &Lua, meter: &Arc<Meter>, name: &'static str) -> mlua::Result<Self> {
        let state = Arc::<Mutex<State>>::default();
        let (shared, meter) = (Arc::clone(&state), Arc::clone(meter));
        let index = lua.create_function(move |lua, (_, key): (Value, Value)| {
            if key.as_string().is_none_or(|key| key != "data") {
                return Ok(None);
            }
            let mut state = lock(&shared);
            if state.decoded.is_none() {
                meter.charge(lua, state.stored.len() as u64 / 8)?;
                let decoded = encoding::decode(lua, &state.stored);
                state.decoded = Some(decoded.or_else(|error| blame(name, error))?);
            }
            Ok(state.decoded.clone())
        })?;
        let metatable = lua.create_table_from([("__index", index)])?;
        metatable.raw_set("__metatable", false)?;
        Ok(Self { name, metatable, state })
    }

    /// Gives `owner` a field `data` with these contents.
    pub fn attach(&self, owner: &Table, stored: &[u8]) -> mlua::Result<()> {
        *lock(&self.state) = State { stored: stored.to_vec(), decoded: None };
        owner.set_metatable(Some(self.metatable.clone()))
    }

    /// The bytes to store, if the hook changed the data.
    pub fn changed(&self, lua: &Lua, meter: &Meter) -> mlua::Result<Option<Vec<u8>>> {
        let state = lock(&self.state);
        let Some(table) = &state.decoded else { return Ok(None) };
        let bytes = encoding::encode(lua, meter, table).or_else(|error| blame(self.name, error))?;
        Ok((bytes != state.stored).then_some(bytes))
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

fn blame<T>(name: &str, error: mlua::Error) -> mlua::Result<T> {
    match error {
        mlua::Error::RuntimeError(message) => fail(format!("{name}: {message}")),
        other => Err(other),
    }
}
