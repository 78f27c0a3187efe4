//! Generates levels from a layout, a tile kit and seeds. It does no I/O and reads no clock.

pub mod kit;
pub mod layout;
pub mod level;
pub mod locks;
