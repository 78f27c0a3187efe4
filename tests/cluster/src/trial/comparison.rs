//! The report of a benchmark that measures the same things in a small world and a large one.

use std::fmt::Display;

use serde_json::{Map, Value, json};

/// Prints each named figure of both with their ratio, as JSON or in columns of this `width`.
pub fn print_comparison<N: Display>(
    sides: [impl IntoIterator<Item = (N, f64)>; 2],
    json: bool,
    width: usize,
) {
    let [small, large] = sides;
    let rows = small.into_iter().zip(large).map(|((name, small), (_, large))| (name, small, large));
    if json {
        let row = |(name, small, large): (N, f64, f64)| {
            (name.to_string(), json!({ "small": small, "large": large, "ratio": large / small }))
        };
        println!("{:#}", Value::Object(Map::from_iter(rows.map(row))));
    } else {
        println!("{:24}{:>width$}{:>width$}{:>8}", "", "small", "large", "ratio");
        for (name, small, large) in rows {
            println!("{name:24}{small:width$.2}{large:width$.2}{:8.2}", large / small);
        }
    }
}
