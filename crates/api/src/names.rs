//! The text that reaches the database. It is checked on arrival, so that no batch can be refused for it.

use crate::convert::Invalid;

const MAX_NAME_BYTES: usize = 128;
const MAX_MAP_NAME_BYTES: usize = 64;
const MAX_REASON_BYTES: usize = 500;

/// Starts the id of the record that numbers a game server's actions that name no player.
pub const SERVER_RECORD_PREFIX: char = '@';

/// Starts the name of a queue of commands that need no record at all.
pub const NO_RECORD_PREFIX: &str = "@@";

/// The id of the record that keeps an item while it is confiscated. No subject has a tab, so no game server has it.
pub fn locker_of(item: u64) -> String {
    format!("{SERVER_RECORD_PREFIX}\t{item}")
}

/// Why an operator uses a power. It may be empty.
pub fn check_reason(reason: &str) -> Result<(), Invalid> {
    if reason.len() > MAX_REASON_BYTES {
        return Err(Invalid::new(format!(
            "reason must be at most {MAX_REASON_BYTES} bytes long, not {}",
            reason.len()
        )));
    }
    if reason.chars().any(char::is_control) {
        return Err(Invalid::new("reason must have no control characters"));
    }
    Ok(())
}

/// A transaction's key, or any other name.
pub fn check_text(field: &str, text: &str) -> Result<(), Invalid> {
    if text.is_empty() || text.len() > MAX_NAME_BYTES {
        return Err(Invalid::new(format!(
            "{field} must be 1 to {MAX_NAME_BYTES} bytes long, not {}",
            text.len()
        )));
    }
    if text.chars().any(char::is_control) {
        return Err(Invalid::new(format!("{field} must have no control characters")));
    }
    Ok(())
}

/// A player's id, or the name of a game server or person.
pub fn check_subject(field: &str, subject: &str) -> Result<(), Invalid> {
    if subject.starts_with(SERVER_RECORD_PREFIX) {
        return Err(Invalid::new(format!("{field} must not start with {SERVER_RECORD_PREFIX:?}")));
    }
    check_text(field, subject)
}

pub fn check_player(player: &str) -> Result<(), Invalid> {
    check_subject("player", player)
}

pub fn check_map(name: &str) -> Result<(), Invalid> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    if name.is_empty() || name.len() > MAX_MAP_NAME_BYTES || !name.chars().all(allowed) {
        let rule = "letters, digits, dots, dashes and underscores";
        return Err(Invalid::new(format!("a map's name must be 1 to {MAX_MAP_NAME_BYTES} {rule}")));
    }
    Ok(())
}
