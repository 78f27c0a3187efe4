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
        return print(serde_json::to_string_pretty(report)?);
    }
    let fields: Value = serde_json::to_value(report)?;
    keys.iter().try_for_each(|key| print(format_args!("{:<22}{}", key.replace('_', " "), fields[key])))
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
