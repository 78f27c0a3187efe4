//! A log line as one JSON object.

use std::fmt::{self, Debug};

use serde_json::{Map, Value};
use tracing::{
    Event, Subscriber,
    field::{Field, Visit},
};
use tracing_subscriber::{
    fmt::{
        FmtContext, FormatEvent, FormatFields,
        format::Writer,
        time::{FormatTime, SystemTime},
    },
    registry::LookupSpan,
};

use super::printable;
use crate::telemetry::TraceContext;

pub struct Json;

impl<S, N> FormatEvent<S, N> for Json
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        _: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let (mut line, mut time) = (Line::default(), String::new());
        SystemTime.format_time(&mut Writer::new(&mut time))?;
        event.record(&mut line);
        line.set("time", time);
        line.set("level", event.metadata().level().as_str().to_lowercase());
        line.set("target", event.metadata().target());
        if let Some(TraceContext { trace, span }) = TraceContext::current() {
            line.set("trace_id", format!("{trace:032x}"));
            line.set("span_id", format!("{span:016x}"));
        }
        writeln!(writer, "{}", Value::Object(line.0))
    }
}

#[derive(Default)]
struct Line(Map<String, Value>);

impl Line {
    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.insert(key.to_owned(), value.into());
    }
}

/// Every field is a string: a lease has more digits than many readers of JSON keep in a number.
impl Visit for Line {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.set(field.name(), printable(value));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}
