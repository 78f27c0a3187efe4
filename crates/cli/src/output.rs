//! What commands print. Results go to standard output, and all else to standard error.

use std::{
    fmt::Display,
    io::{self, Write},
};

use anyhow::Context;
use serde::Serialize;
use serde_json::Value;
use tonic::{Code, Status};
use worldkeep_runtime::logging::printable;

/// Prints a result. A reader such as `head` may have left, which changes nothing about the outcome.
pub fn print(text: impl Display) -> anyhow::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Prints one line on standard error, if that is still open.
pub fn remark(label: &str, text: impl Display) {
    let _ = writeln!(io::stderr(), "{label}: {}", printable(&text.to_string()));
}

/// Prints a report as JSON, or for people the numbers that `keys` name.
pub fn report(report: &impl Serialize, json: bool, keys: &[&str]) -> anyhow::Result<()> {
    if json {
        return print(terminal_safe(&serde_json::to_string_pretty(report)?));
    }
    let fields: Value = serde_json::to_value(report)?;
    keys.iter().try_for_each(|key| print(format_args!("{:<22}{}", key.replace('_', " "), fields[key])))
}

/// JSON escapes only ASCII's controls. Others can steer a terminal too, and occur only inside its strings.
fn terminal_safe(json: &str) -> String {
    json.chars().fold(String::new(), |mut safe, c| {
        if c < '\x7f' || printable(c.encode_utf8(&mut [0; 4])).starts_with(c) {
            safe.push(c);
        } else {
            safe += &format!("\\u{:04x}", u32::from(c));
        }
        safe
    })
}

/// Columns for people. The first head names what a row is.
pub fn table<const N: usize>(heads: [&str; N], rows: Vec<[String; N]>) -> String {
    if rows.is_empty() {
        return format!("No {}s.", heads[0].to_lowercase());
    }
    let shown = |cell: String| if cell.is_empty() { "-".to_owned() } else { printable(&cell) };
    let rows: Vec<_> = [heads.map(str::to_owned)].into_iter().chain(rows).map(|row| row.map(shown)).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:<width$}")).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// An error and its causes, each said once.
pub fn explain(error: &anyhow::Error) -> String {
    let mut parts: Vec<String> = Vec::new();
    for cause in error.chain() {
        let text = cause.downcast_ref().map_or_else(|| cause.to_string(), explain_status);
        if !parts.last().is_some_and(|outer| outer.contains(&text)) {
            parts.push(text);
        }
    }
    parts.join(": ")
}

fn explain_status(status: &Status) -> String {
    let message = if status.message().is_empty() { status.code().description() } else { status.message() };
    match status.code() {
        Code::Unauthenticated | Code::PermissionDenied => {
            format!("{message} (give an operator's --token, or the cluster's --secret-file)")
        }
        _ => message.to_owned(),
    }
}
