//! A script's share of the log.

use std::time::Duration;

use worldkeep_world::time::MapTime;

const MAX_LINE_CHARS: usize = 400;
const LINES_PER_WINDOW: u64 = 20;
const WINDOW: Duration = Duration::from_secs(10);

/// Rations lines by the map's clock.
#[derive(Default)]
pub struct Ration {
    since: MapTime,
    lines: u64,
    left_out: u64,
}

impl Ration {
    /// If a line may be written, how many were left out before it.
    pub fn admit(&mut self, now: MapTime) -> Option<u64> {
        if now.since(self.since) >= WINDOW {
            (self.since, self.lines) = (now, 0);
        }
        if self.lines == LINES_PER_WINDOW {
            self.left_out += 1;
            return None;
        }
        self.lines += 1;
        Some(std::mem::take(&mut self.left_out))
    }
}

/// The start of `text`, as a line that cannot steer a terminal.
pub fn one_line(text: &str) -> String {
    let mut chars = text.chars();
    let mut line = String::new();
    for c in chars.by_ref().take(MAX_LINE_CHARS) {
        match c {
            '"' | '\'' | '\\' => line.push(c),
            _ => line.extend(c.escape_debug()),
        }
    }
    line.extend(chars.next().map(|_| '…'));
    line
}
