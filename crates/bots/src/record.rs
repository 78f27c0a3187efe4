//! The record: one line of JSON for each action that moved items, and that a bot was told had succeeded.

use std::io::{self, BufRead, Read, Write};

use serde::{Deserialize, Serialize};
use worldkeep_client::v1;

pub(crate) const VERSION: u32 = 1;
const MAX_LINE_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// On every line, so that records can be joined and cut.
    pub version: u32,
    pub player: String,
    /// Empty if the player's own token sent the action.
    pub sender: String,
    pub sequence: u64,
    pub items: Vec<u64>,
    pub map_id: u32,
    pub time_ms: u64,
    pub kind: String,
    /// The x and z of the region of what was taken, built or used, or else of the player's.
    pub region: [u32; 2],
    /// The container, if the action was on page 7.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub container: Option<u64>,
}

impl Entry {
    pub(crate) fn write(&self, out: &mut impl Write) -> io::Result<()> {
        serde_json::to_writer(&mut *out, self)?;
        out.write_all(b"\n")
    }
}

impl From<Entry> for v1::AcknowledgedAction {
    fn from(Entry { player, sender, sequence, items, map_id, time_ms, .. }: Entry) -> Self {
        Self { player, sender, sequence, items, map_id, time_ms }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct Damage {
    line: u64,
    cause: String,
}

/// Reads a record an entry at a time.
pub struct Reader<R> {
    input: R,
    line: u64,
    cut_short: bool,
}

impl<R: BufRead> Reader<R> {
    pub fn new(input: R) -> Self {
        Self { input, line: 0, cut_short: false }
    }

    /// The number of the last line, if it was left out because its writer was stopped within it.
    pub fn line_cut_short(&self) -> Option<u64> {
        self.cut_short.then_some(self.line)
    }

    fn read(&mut self) -> Result<Option<Entry>, String> {
        let mut bytes = Vec::new();
        while !self.cut_short {
            self.line += 1;
            bytes.clear();
            let mut limited = self.input.by_ref().take(MAX_LINE_BYTES as u64 + 1);
            match limited.read_until(b'\n', &mut bytes).map_err(|error| error.to_string())? {
                0 => break,
                1..=MAX_LINE_BYTES => {}
                _ => return Err(format!("is longer than {MAX_LINE_BYTES} bytes")),
            }
            let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
            if text.is_empty() {
                continue;
            }
            match serde_json::from_slice::<Entry>(text) {
                Ok(entry) if entry.version == VERSION => return Ok(Some(entry)),
                Err(error) if error.is_eof() && !bytes.ends_with(b"\n") => self.cut_short = true,
                parsed => return Err(fault(text, parsed.err())),
            }
        }
        Ok(None)
    }
}

/// Another version may have other fields, so the version is the fault to name first.
fn fault(text: &[u8], error: Option<serde_json::Error>) -> String {
    let version =
        serde_json::from_slice::<serde_json::Value>(text).ok().and_then(|line| line["version"].as_u64());
    match error {
        Some(error) if version.is_none_or(|version| version == u64::from(VERSION)) => {
            format!("is not an entry of a record: {}", error.to_string().replace(" at line 1 ", " at "))
        }
        _ => {
            format!("has version {}, but this Worldkeep reads version {VERSION}", version.unwrap_or_default())
        }
    }
}

impl<R: BufRead> Iterator for Reader<R> {
    type Item = Result<Entry, Damage>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().map_err(|cause| Damage { line: self.line, cause }).transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINE: &str = r#"{"version":1,"player":"Åsa","sender":"","sequence":7,"items":[3],"map_id":1,"time_ms":9,"kind":"take","region":[31,32]}"#;

    fn read(bytes: &[u8]) -> Result<(Vec<Entry>, Option<u64>), String> {
        let mut reader = Reader::new(bytes);
        let entries = reader.by_ref().collect::<Result<_, _>>().map_err(|damage| damage.to_string())?;
        Ok((entries, reader.line_cut_short()))
    }

    #[test]
    fn a_record_saved_on_windows_is_written_back_clean() {
        let (entries, cut) = read(format!("\u{feff}{LINE}\r\n\r\n{LINE}").as_bytes()).unwrap();
        let mut written = Vec::new();
        entries.iter().for_each(|entry| entry.write(&mut written).unwrap());
        assert_eq!((written, cut), (format!("{LINE}\n{LINE}\n").into_bytes(), None));
    }

    #[test]
    fn a_last_line_cut_at_any_byte_is_left_out_and_noted() {
        let whole = format!("{LINE}\n{LINE}");
        for end in LINE.len() + 2..whole.len() {
            let (entries, cut) = read(&whole.as_bytes()[..end]).unwrap();
            assert_eq!((entries.len(), cut), (1, Some(2)), "cut at {end}");
        }
    }

    #[test]
    fn other_damage_names_its_line() {
        for (rest, cause) in [
            (format!("{}\n{LINE}\n", &LINE[..30]), "is not an entry"),
            ("garbage".into(), "is not an entry"),
            (LINE.replace("\"sequence\":7,", ""), "is not an entry of a record: missing field `sequence`"),
            (r#"{"version":2}"#.into(), "has version 2"),
            (LINE.replace("\"version\":1", "\"version\":3"), "has version 3"),
            (" ".repeat(MAX_LINE_BYTES + 1), "is longer than"),
        ] {
            let error = read(format!("{LINE}\n{rest}").as_bytes()).unwrap_err();
            assert!(error.starts_with(&format!("line 2: {cause}")), "{error}");
        }
    }
}
