//! From a script's text to bytecode.

use mlua::Compiler;

use crate::ScriptError;

/// The longest script.
pub const MAX_SCRIPT_BYTES: usize = 256 * 1024;

pub fn compile(source: &str) -> Result<Vec<u8>, ScriptError> {
    if source.len() > MAX_SCRIPT_BYTES {
        let message = format!("the script has {} bytes, and the limit is {MAX_SCRIPT_BYTES}", source.len());
        return Err(ScriptError::new(None, &message));
    }
    let text = source.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    // Luau would take a NUL for the end of the script.
    if let Some(index) = text.lines().position(|line| line.contains('\0')) {
        return Err(ScriptError::new(Some(index + 1), "a NUL byte: a script is UTF-8 text, never bytecode"));
    }
    // No budget covers the compiler, so it must not evaluate anything. The leading statement keeps an
    // `--!optimize` comment from saying otherwise.
    let compiler = Compiler::new().set_optimization_level(0);
    compiler.compile(format!("do end {text}")).map_err(|error| ScriptError::from_luau(&error))
}
