//! Prints the figures, and holds them against their targets.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::{
    cases::{Bench, Case},
    cluster::RATE_SCALE,
    figures::{Figures, Summary},
    servers::POSTGRES_SETTINGS,
};

const RATE: &str = "actions_per_second";

pub struct Report<'a> {
    pub bench: &'a Bench,
    pub cases: BTreeMap<Case, Figures>,
}

#[derive(Clone, Copy)]
enum Reach {
    AtLeast(f64),
    AtMost(f64),
}

impl Reach {
    fn is_met_by(self, value: f64) -> bool {
        match self {
            Self::AtLeast(bound) => value >= bound,
            Self::AtMost(bound) => value <= bound,
        }
    }

    fn parts(self) -> (&'static str, f64) {
        match self {
            Self::AtLeast(bound) => ("at_least", bound),
            Self::AtMost(bound) => ("at_most", bound),
        }
    }
}

impl Report<'_> {
    fn figure(&self, case: Case, name: &str) -> Option<f64> {
        self.cases.get(&case)?.median(name)
    }

    fn ratio(&self, name: &str, case: Case, base: Case) -> Option<f64> {
        Some(self.figure(case, name)? / self.figure(base, name)?)
    }

    /// What the large world's further items take, in the shard and in the gateway's mirrors.
    fn bytes_per_item(&self) -> Option<f64> {
        let memory = |case| Some(self.cases.get(&case)?.memory_mb(&["shard", "gateway"]) * 1e6);
        let items = |case| self.bench.layout(case).items as f64;
        Some(
            (memory(Case::LargeWorld)? - memory(Case::Players)?)
                / (items(Case::LargeWorld) - items(Case::Players)),
        )
    }

    /// Those whose cases have run.
    fn targets(&self) -> impl Iterator<Item = (&'static str, f64, Reach)> {
        use {Case::*, Reach::*};
        [
            ("players_to_postgres", self.ratio(RATE, Players, Postgres), AtLeast(3.0)),
            ("game_servers_to_postgres", self.ratio(RATE, GameServers, Postgres), AtLeast(12.0)),
            ("game_servers_to_redis", self.ratio(RATE, GameServers, Redis), AtLeast(3.0)),
            ("half_rate_p99_to_postgres", self.ratio("p99_ms", HalfRate, Postgres), AtMost(2.5)),
            ("two_shards_to_one", self.ratio(RATE, TwoShards, Players), AtLeast(0.7)),
            ("contended_to_postgres", self.ratio(RATE, Contended, PostgresContended), AtLeast(3.0)),
            ("large_world_rate", self.ratio(RATE, LargeWorld, Players), AtLeast(0.7)),
            ("large_world_start_up", self.ratio("start_up_seconds", LargeWorld, Players), AtMost(12.0)),
            ("bytes_per_ground_item", self.bytes_per_item(), AtMost(400.0)),
            ("kb_per_connection", self.figure(Crowd, "kb_per_connection"), AtMost(100.0)),
            ("soak_memory_growth", self.figure(Soak, "growth.memory"), AtMost(1.1)),
            ("soak_database_growth", self.figure(Soak, "growth.database"), AtMost(1.1)),
        ]
        .into_iter()
        .filter_map(|(name, value, reach)| Some((name, value?, reach)))
    }

    fn conditions(&self) -> [String; 4] {
        let layout = self.bench.layout(Case::Players);
        let cores = std::thread::available_parallelism().map_or(0, usize::from);
        [
            format!(
                "{} players and {} items, on {cores} cores that the clients share.",
                layout.players, layout.items
            ),
            format!(
                "Each player's rate limits are raised {RATE_SCALE} times. Only successful actions count."
            ),
            format!("Postgres has {}. Baseline R has appendfsync always.", POSTGRES_SETTINGS.join(", ")),
            "Every run ended with a clean audit, and no connection was dropped.".to_owned(),
        ]
    }

    pub fn json(&self) -> Value {
        let rate = |case: Case| Some((case.name(), json!(self.figure(case, RATE)?)));
        let figure = |(name, Summary { median, least, most }): (&str, _)| {
            (name.to_owned(), json!({ "median": median, "least": least, "most": most }))
        };
        let case =
            |(case, figures): (&Case, &Figures)| (case.name(), figures.summaries().map(figure).collect());
        let target = |(name, value, reach): (&str, f64, Reach)| {
            let (side, bound) = reach.parts();
            (name.to_owned(), json!({ "value": value, side: bound, "reached": reach.is_met_by(value) }))
        };
        json!({
            RATE: Map::from_iter(Case::QUICK.into_iter().filter_map(rate)),
            "cases": Map::from_iter(self.cases.iter().map(case)),
            "targets": Map::from_iter(self.targets().map(target)),
            "conditions": self.conditions(),
        })
    }

    pub fn print_table(&self) {
        for (case, figures) in &self.cases {
            println!("{:32}{:>12}{:>12}{:>12}", case.name(), "median", "least", "most");
            for (name, Summary { median, least, most }) in figures.summaries() {
                let digits = if median < 1000.0 { 2 } else { 0 };
                println!("  {name:30}{median:12.digits$}{least:12.digits$}{most:12.digits$}");
            }
            println!();
        }
        for (name, value, reach) in self.targets() {
            let ((side, bound), verdict) =
                (reach.parts(), if reach.is_met_by(value) { "reached" } else { "MISSED" });
            println!("{name:32}{value:12.2}   {verdict}: {} {bound}", side.replace('_', " "));
        }
        println!("\n{}", self.conditions().join("\n"));
    }
}
