//! The processor time and memory of processes with their children, from `/proc`. Without it there are none.

use std::fs;

/// `/proc` counts time in these, whatever the kernel's own tick is.
const TICKS_PER_SECOND: f64 = 100.0;

/// By name and id, with the benchmark itself.
pub struct Processes(Vec<(String, u32)>);

impl Processes {
    pub fn new<'a>(servers: impl IntoIterator<Item = (&'a str, u32)>) -> Self {
        let all = [("clients", std::process::id())].into_iter().chain(servers);
        Self(all.map(|(name, id)| (name.to_owned(), id)).collect())
    }

    /// In seconds.
    pub fn cpu_times(&self) -> Vec<(&str, f64)> {
        self.sum(|id, is_parent| {
            // User and system time, then the same of children that have ended.
            let ticks = stat(id)?.into_iter().skip(11).take(if is_parent { 4 } else { 2 });
            Some(ticks.sum::<f64>() / TICKS_PER_SECOND)
        })
    }

    /// In bytes. A page that several share is divided among them.
    pub fn memories(&self) -> Vec<(&str, f64)> {
        self.sum(|id, _| {
            let totals = fs::read_to_string(format!("/proc/{id}/smaps_rollup")).ok()?;
            Some(1024.0 * totals.split_once("Pss:")?.1.split_whitespace().next()?.parse::<f64>().ok()?)
        })
    }

    fn sum(&self, read: impl Fn(u32, bool) -> Option<f64>) -> Vec<(&str, f64)> {
        let ids = fs::read_dir("/proc").into_iter().flatten().flatten();
        let ids = ids.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let parents: Vec<(u32, u32)> = ids.filter_map(|id| Some((id, *stat(id)?.get(1)? as u32))).collect();
        let total = |id: u32| {
            // The servers are the benchmark's children, and have rows of their own.
            let is_server = id != std::process::id();
            let children = parents.iter().filter(|&&(_, parent)| is_server && parent == id);
            Some(read(id, is_server)? + children.filter_map(|&(child, _)| read(child, false)).sum::<f64>())
        };
        self.0.iter().filter_map(|(name, id)| Some((name.as_str(), total(*id)?))).collect()
    }
}

/// The fields after the process's name.
fn stat(id: u32) -> Option<Vec<f64>> {
    let line = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    Some(line.rsplit_once(')')?.1.split_whitespace().map(|field| field.parse().unwrap_or(0.0)).collect())
}
