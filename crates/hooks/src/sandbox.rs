//! One Luau state with a script loaded in it, and the limits on what runs there.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
};

use mlua::{ChunkMode, Compiler, Function, Lua, LuaOptions, StdLib, Table, Value, VmState};
use worldkeep_world::time::MapTime;

use crate::{
    data::HookData,
    error::{CHUNK_NAME, fail},
    hook::Hook,
    log::{Ration, one_line},
    meter::Meter,
};

const LOAD_WORK: u64 = 500_000;
const LOAD_BYTES: usize = 4 << 20;
const CALL_WORK: u64 = 50_000;
const CALL_BYTES: usize = 1 << 20;
/// Garbage is collected between calls, once there is this much.
const GARBAGE_BYTES: usize = 1 << 20;
/// A script that has gathered this much in its upvalues is loaded afresh.
const LEAK_BYTES: usize = 128 << 10;
/// The work that making a state is worth.
const SETUP_WORK: u64 = 10_000;

/// Where `print` goes.
#[derive(Default)]
pub struct Printer {
    pub now: MapTime,
    ration: Ration,
}

pub struct Sandbox {
    pub lua: Lua,
    pub meter: Arc<Meter>,
    pub data: HookData,
    pub hooks: BTreeMap<Hook, Function>,
    /// What loading it cost.
    pub load_work: u64,
    /// The script's code and constants.
    held_bytes: usize,
    live_bytes_at_load: usize,
    collect_at: usize,
}

impl Sandbox {
    pub fn load(bytecode: &[u8], seed: u64, printer: &Arc<Mutex<Printer>>) -> mlua::Result<Self> {
        let libraries = StdLib::STRING | StdLib::TABLE | StdLib::MATH | StdLib::BIT | StdLib::UTF8;
        let lua = Lua::new_with(libraries, LuaOptions::new())?;
        let meter = Arc::<Meter>::default();
        let reseed: Function = lua.globals().get::<Table>("math")?.get("randomseed")?;
        let globals = script_globals(&lua, &meter, printer)?;
        let data = HookData::new(&lua, &meter)?;
        // Every copy of a script loads alike, so one that the gateway accepts loads on each shard.
        reseed.call::<()>(0)?;
        let empty_bytes = collect(&lua)?;

        meter.start(&lua, LOAD_WORK, 0);
        let chunk = lua.load(bytecode).set_mode(ChunkMode::Binary).set_name(format!("={CHUNK_NAME}"));
        let main = chunk.set_environment(globals).into_function()?;
        let hooks = hooks_in(limited(&lua, &meter, LOAD_BYTES, || main.call(()))?)?;
        drop(main);
        let load_work = SETUP_WORK + meter.work_done(&lua);

        reseed.call::<()>((seed ^ (seed >> 32)) as i32)?;
        let live_bytes_at_load = collect(&lua)?;
        let held_bytes = live_bytes_at_load.saturating_sub(empty_bytes);
        let collect_at = lua.used_memory() + GARBAGE_BYTES;
        Ok(Self { lua, meter, data, hooks, load_work, held_bytes, live_bytes_at_load, collect_at })
    }

    /// Starts the count of one call, which may use no more than `work_left`.
    pub fn start(&self, work_left: u64) {
        self.meter.start(&self.lua, CALL_WORK.min(work_left), self.held_bytes);
    }

    pub fn call(&self, hook: Hook, event: Table) -> mlua::Result<Value> {
        limited(&self.lua, &self.meter, CALL_BYTES, || self.hooks[&hook].call(event))
    }

    /// Collects garbage if that is due, and says whether the script turned out to hoard memory.
    pub fn tidy_finds_leak(&mut self) -> bool {
        if self.lua.used_memory() < self.collect_at {
            return false;
        }
        let live_bytes = collect(&self.lua).unwrap_or(usize::MAX);
        self.collect_at = self.lua.used_memory() + GARBAGE_BYTES;
        live_bytes > self.live_bytes_at_load + LEAK_BYTES
    }
}

/// The only way into a script's code.
fn limited(
    lua: &Lua,
    meter: &Arc<Meter>,
    bytes: usize,
    run: impl FnOnce() -> mlua::Result<Value>,
) -> mlua::Result<Value> {
    let counting = Arc::clone(meter);
    lua.set_memory_limit(lua.used_memory() + bytes)?;
    lua.set_interrupt(move |lua| counting.charge(lua, 1).map(|()| VmState::Continue));
    let result = run();
    lua.remove_interrupt();
    lua.set_memory_limit(0)?;
    if result.is_err() {
        // After a refused allocation, mlua drops the text of errors until another has succeeded.
        lua.create_table_with_capacity(128, 0)?;
    }
    meter.overrun().map_or(result, Err)
}

/// Returns the bytes still in use. The collector then rests, so that a call's memory limit also bounds
/// how much it can copy.
fn collect(lua: &Lua) -> mlua::Result<usize> {
    lua.gc_collect()?;
    lua.gc_stop();
    Ok(lua.globals().get::<Function>("gcinfo")?.call::<usize>(())? * 1024)
}

fn script_globals(lua: &Lua, meter: &Arc<Meter>, printer: &Arc<Mutex<Printer>>) -> mlua::Result<Table> {
    let (meter, stopping, printer) = (Arc::clone(meter), Arc::clone(meter), Arc::clone(printer));
    let charge = lua.create_function(move |lua, steps: f64| meter.charge(lua, steps as u64))?;
    let note_out_of_memory = lua.create_function(move |lua, ()| {
        stopping.note_out_of_memory(lua);
        Ok(())
    })?;
    let log = lua.create_function(move |_, text: mlua::String| {
        let Printer { now, ration } = &mut *printer.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(left_out) = ration.admit(*now) {
            tracing::info!(left_out, "the script says: {}", one_line(&text.to_string_lossy()));
        }
        Ok(())
    })?;
    // With no lines of its own, the library leaves errors to name the script's.
    let compiler = Compiler::new().set_debug_level(0);
    let library = lua.load(include_str!("library.luau")).set_name("=library").set_compiler(compiler);
    library.call((charge, note_out_of_memory, log))
}

fn hooks_in(returned: Value) -> mlua::Result<BTreeMap<Hook, Function>> {
    let known = Hook::ALL.map(Hook::name).join(", ");
    let mut hooks = BTreeMap::new();
    if let Value::Table(table) = returned {
        table.for_each(|key: Value, value: Value| {
            let Value::String(name) = key else {
                return fail(format!("each hook needs one of these names: {known}"));
            };
            let name = name.to_string_lossy();
            match (Hook::named(&name), value) {
                (Some(hook), Value::Function(function)) => hooks.insert(hook, function),
                (Some(_), _) => return fail(format!("{name} must be a function")),
                (None, _) => return fail(format!("there is no hook '{name:.64}'; the hooks are {known}")),
            };
            Ok(())
        })?;
    }
    if hooks.is_empty() {
        return fail(format!("the script must return a table with one or more of these hooks: {known}"));
    }
    Ok(hooks)
}
