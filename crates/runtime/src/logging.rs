//! Logs, on standard error.

mod json;

use std::{
    fmt::Write as _,
    io::{self, IsTerminal},
};

use tracing_subscriber::{
    EnvFilter,
    field::MakeExt,
    filter::ParseError,
    fmt::{
        self,
        format::{Writer, debug_fn},
    },
    prelude::*,
};

use crate::telemetry::spans;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// `filter` is a level, or a list such as `warn,worldkeep_shard=debug`. It has no say over traces.
pub fn start(filter: &str, format: Format) -> Result<(), ParseError> {
    let filter =
        EnvFilter::builder().parse(filter)?.add_directive(format!("{}=info", spans::TARGET).parse()?);
    let fields = debug_fn(|writer: &mut Writer<'_>, field, value| {
        if field.name() != "message" {
            write!(writer, "{field}=")?;
        }
        writer.write_str(&printable(&format!("{value:?}")))
    });
    // Reporting a closed standard error on standard error would panic.
    let lines = fmt::layer().with_writer(io::stderr).log_internal_errors(false);
    let lines = match format {
        Format::Text => lines.with_ansi(io::stderr().is_terminal()).fmt_fields(fields.delimited(" ")).boxed(),
        Format::Json => lines.event_format(json::Json).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(spans::layer()).with(filter).init();
    Ok(())
}

/// `text` as one line that cannot steer a terminal or reverse what follows it.
pub fn printable(text: &str) -> String {
    text.chars().fold(String::new(), |mut line, c| {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            let _ = write!(line, "{}", c.escape_default());
        } else {
            line.push(c);
        }
        line
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn escapes_and_line_breaks_are_shown_and_letters_are_kept() {
        assert_eq!(super::printable("Å\x1b[2J\n\u{9b}\u{202e}"), r"Å\u{1b}[2J\n\u{9b}\u{202e}");
    }
}
