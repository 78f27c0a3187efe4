//! What is wrong with a script, in words for its author.

use crate::log::one_line;

/// What Luau calls the script in its messages.
pub const CHUNK_NAME: &str = "script";

/// Why a script was refused, or a call of it failed. It prints as one short line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct ScriptError {
    /// Counts from 1. `None` if no one line is at fault.
    pub line: Option<usize>,
    pub message: String,
}

impl ScriptError {
    pub(crate) fn new(line: Option<usize>, message: &str) -> Self {
        Self { line, message: one_line(message) }
    }

    pub(crate) fn from_luau(error: &mlua::Error) -> Self {
        match error {
            mlua::Error::CallbackError { traceback, cause } => {
                Self { line: first_line_named(traceback), ..Self::from_luau(cause) }
            }
            mlua::Error::MemoryError(_) => Self::new(None, "the script ran out of memory"),
            mlua::Error::SyntaxError { message, .. } => {
                let (line, message) = split_line(message.trim_start_matches(':'));
                Self::new(line, message)
            }
            mlua::Error::RuntimeError(text) => {
                let (head, traceback) = text.split_once("\nstack traceback:").unwrap_or((text, ""));
                let (line, message) = after_chunk_name(head).map_or((None, head), split_line);
                Self::new(line.or_else(|| first_line_named(traceback)), message)
            }
            other => Self::new(None, &other.to_string()),
        }
    }
}

fn after_chunk_name(text: &str) -> Option<&str> {
    text.strip_prefix(CHUNK_NAME)?.strip_prefix(':')
}

/// Takes `12: oops` apart.
fn split_line(text: &str) -> (Option<usize>, &str) {
    text.split_once(':')
        .and_then(|(number, rest)| Some((Some(number.parse().ok()?), rest.trim_start())))
        .unwrap_or((None, text))
}

fn first_line_named(traceback: &str) -> Option<usize> {
    traceback.lines().find_map(|frame| split_line(after_chunk_name(frame.trim_start())?).0)
}

/// Fails the call that is running.
pub fn fail<T>(message: impl std::fmt::Display) -> mlua::Result<T> {
    Err(mlua::Error::runtime(message))
}
