//! Counts the work of one call.
//!
//! Luau interrupts a script at each call, return and turn of a loop: a step. Between two steps it may
//! run through all of its code, or compare or scan its largest value, so a step's price rises with the
//! memory that the script holds.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use mlua::Lua;

use crate::error::fail;

/// Each so many bytes held add one to the price of a step.
const BYTES_PER_PRICE: usize = 16 * 1024;
/// Luau takes memory in pages, so this much growth says nothing about the script.
const FREE_GROWTH_BYTES: usize = 64 * 1024;

/// Atomic only because Luau's callbacks must be `Send`: one thread uses it at a time.
#[derive(Default)]
pub struct Meter {
    budget: AtomicU64,
    spent: AtomicU64,
    held_bytes: AtomicUsize,
    memory_at_start: AtomicUsize,
}

impl Meter {
    pub fn start(&self, lua: &Lua, budget: u64, held_bytes: usize) {
        self.budget.store(budget, Relaxed);
        self.spent.store(0, Relaxed);
        self.held_bytes.store(held_bytes, Relaxed);
        self.memory_at_start.store(lua.used_memory(), Relaxed);
    }

    /// Once this fails it fails until the next start, so catching the error gains a script nothing.
    pub fn charge(&self, lua: &Lua, steps: u64) -> mlua::Result<()> {
        let bytes = self.held_bytes.load(Relaxed) + self.allocated(lua).saturating_sub(FREE_GROWTH_BYTES);
        let price = 1 + (bytes / BYTES_PER_PRICE) as u64;
        self.spent.store(self.spent().saturating_add(steps.saturating_mul(price)), Relaxed);
        if self.is_overdrawn() { fail("the script ran out of its work budget") } else { Ok(()) }
    }

    pub fn spent(&self) -> u64 {
        self.spent.load(Relaxed)
    }

    pub fn is_overdrawn(&self) -> bool {
        self.spent() > self.budget.load(Relaxed)
    }

    /// Bytes since the start. Nothing is collected during a call, so garbage counts.
    pub fn allocated(&self, lua: &Lua) -> usize {
        lua.used_memory().saturating_sub(self.memory_at_start.load(Relaxed))
    }
}
