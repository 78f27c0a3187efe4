//! What the process uses of its machine. Only Linux says.

use std::fs;

/// The unit of times in `/proc`, whatever the kernel's own clock.
const TICKS_PER_SECOND: f64 = 100.0;

pub fn cpu_seconds() -> Option<f64> {
    let stat = fs::read_to_string("/proc/self/stat").ok()?;
    let user_and_system = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    Some(user_and_system.map(|ticks| ticks.parse::<f64>().ok()).sum::<Option<f64>>()? / TICKS_PER_SECOND)
}

pub fn memory_bytes() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    Some(status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0)
}
