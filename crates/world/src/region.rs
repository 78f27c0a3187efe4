//! The ground items of one region, and its timers.
