//! Counts the work of one call.
//!
//! Luau interrupts a script at each call, return and turn of a loop: a step. Between two steps it may
//! run through all of its code, or compare or scan its largest value, so a step's price rises with the
//! memory that the script holds.

use std::sync::{Mutex, MutexGuard, PoisonError};

use mlua::Lua;

use crate::error::CHUNK_NAME;

/// Each so many bytes held add one to the price of a step.
const BYTES_PER_PRICE: usize = 16 * 1024;
/// Luau takes memory in pages, so this much growth says nothing about the script.
const FREE_GROWTH_BYTES: usize = 64 * 1024;
/// Prices allocation, and the collection that follows it.
const BYTES_PER_WORK: usize = 256;
/// How far up the stack the script's own line may be.
const LIBRARY_FRAMES: usize = 8;

/// Locked only because Luau's callbacks must be `Send`: one thread uses it at a time.
#[derive(Default)]
pub struct Meter(Mutex<Count>);

#[derive(Default)]
struct Count {
    budget: u64,
    spent: u64,
    held_bytes: usize,
    memory_at_start: usize,
    overrun: Option<mlua::Error>,
}

impl Meter {
    pub fn start(&self, lua: &Lua, budget: u64, held_bytes: usize) {
        *self.count() = Count { budget, held_bytes, memory_at_start: lua.used_memory(), ..Count::default() };
    }

    /// Once this fails it fails until the next start, so catching the error gains a script nothing.
    pub fn charge(&self, lua: &Lua, steps: u64) -> mlua::Result<()> {
        let mut count = self.count();
        let bytes = count.held_bytes + count.allocated(lua).saturating_sub(FREE_GROWTH_BYTES);
        let price = 1 + (bytes / BYTES_PER_PRICE) as u64;
        count.spent = count.spent.saturating_add(steps.saturating_mul(price));
        if count.spent > count.budget {
            count.overrun.get_or_insert_with(|| ran_out(lua, "its work budget"));
        }
        count.overrun.clone().map_or(Ok(()), Err)
    }

    /// Ends the call at its next step.
    pub fn note_out_of_memory(&self, lua: &Lua) {
        self.count().overrun.get_or_insert_with(|| ran_out(lua, "memory"));
    }

    /// Why the call was stopped, if it was.
    pub fn overrun(&self) -> Option<mlua::Error> {
        self.count().overrun.clone()
    }

    /// Steps and allocation since the start.
    pub fn work_done(&self, lua: &Lua) -> u64 {
        let count = self.count();
        count.spent.saturating_add((count.allocated(lua) / BYTES_PER_WORK) as u64)
    }

    fn count(&self) -> MutexGuard<'_, Count> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Count {
    /// Nothing is collected during a call, so garbage counts.
    fn allocated(&self, lua: &Lua) -> usize {
        lua.used_memory().saturating_sub(self.memory_at_start)
    }
}

fn ran_out(lua: &Lua, of: &str) -> mlua::Error {
    let line_at = |level| lua.inspect_stack(level, |frame| frame.current_line())?.filter(|&line| line > 0);
    let place = (0..LIBRARY_FRAMES).find_map(line_at).map(|line| format!("{CHUNK_NAME}:{line}: "));
    mlua::Error::runtime(format!("{}the script ran out of {of}", place.unwrap_or_default()))
}
