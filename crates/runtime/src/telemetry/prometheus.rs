//! Metrics in Prometheus's text format.

use std::fmt::{self, Display};

use super::instruments::{Metric, Reading};

pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

impl Display for Metric {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, help, read } = self;
        write!(out, "# HELP {name} {help}\n# TYPE {name} ")?;
        match read() {
            Reading::Counter(value) => writeln!(out, "counter\n{name} {value}"),
            Reading::Gauge(value) => writeln!(out, "gauge\n{name} {value}"),
            Reading::Counters(label, counts) => {
                writeln!(out, "counter")?;
                counts
                    .iter()
                    .try_for_each(|(value, count)| writeln!(out, "{name}{{{label}=\"{value}\"}} {count}"))
            }
            Reading::Histogram { bounds, counts, sum } => {
                writeln!(out, "histogram")?;
                let mut total = 0;
                for (bound, count) in bounds.iter().map(f64::to_string).chain(["+Inf".into()]).zip(counts) {
                    total += count;
                    writeln!(out, "{name}_bucket{{le=\"{bound}\"}} {total}")?;
                }
                writeln!(out, "{name}_sum {sum}\n{name}_count {total}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::telemetry::instruments::Histogram;

    #[test]
    fn a_bucket_counts_all_that_is_up_to_its_bound() {
        static TIMES: Histogram = Histogram::of_times();
        for micros in [1_000, 1_001, 60_000_000] {
            TIMES.observe_time(Duration::from_micros(micros));
        }
        let text = Metric { name: "t", help: "Times.", read: || TIMES.read() }.to_string();
        for (bound, count) in [("0.0005", 0), ("0.001", 1), ("0.0025", 2), ("10", 2), ("+Inf", 3)] {
            assert!(text.contains(&format!("t_bucket{{le=\"{bound}\"}} {count}\n")), "{text}");
        }
        assert!(text.ends_with("t_sum 60.002001\nt_count 3\n"), "{text}");
    }
}
