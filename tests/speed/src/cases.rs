//! The cases, and one run of each.

use std::time::Duration;

use crate::{
    baseline,
    cluster::{Cluster, Pace, Seating},
    figures::Figures,
    layout::{Kind, Layout},
    run::Timing,
    servers::Servers,
};

const ITEMS_PER_PLAYER: usize = 100;
/// A player drops an item 16 actions after taking it, so the two never share a commit.
const CARRIED: usize = 8;
/// The large world has so many times the items, and the crowd so many times the players.
pub const GROWTH: usize = 10;
const ONE_IN_FLIGHT: Pace = Pace::Flat { in_flight: 1 };
const SOAK_STRETCHES: u32 = 20;
const DATABASE_BYTES: &str = "SELECT SUM(pg_total_relation_size(relid))::BIGINT FROM pg_stat_user_tables \
    WHERE relname NOT IN ('ledger', 'ledger_index')";

/// In the order in which they run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Case {
    /// Baseline P
    Postgres,
    /// Baseline R
    Redis,
    /// A connection for each player, with 1 action in flight
    Players,
    /// 8 connections, with 8 actions in flight for each player
    GameServers,
    /// The same, but each item is dropped straight after it is taken, so most pairs write one row
    QuickHands,
    /// Players who are offered half of P's rate
    HalfRate,
    /// Players on two shards, with one action in ten crossing between them
    TwoShards,
    /// P with a fifth of the players, who contend for 10 crates and one pile
    PostgresContended,
    /// Worldkeep on the same work
    Contended,
    /// Players in a world with ten times the items
    LargeWorld,
    /// Ten times the players, each with 2 moves a second and an action every 5 s. It runs once
    Crowd,
    /// Half of P's rate for long, to see what grows. It runs once
    Soak,
}

impl Case {
    pub const QUICK: [Self; 4] = [Self::Postgres, Self::Redis, Self::Players, Self::GameServers];

    pub fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self).expect("no case is hidden").get_name().to_owned()
    }

    pub fn runs_once(self) -> bool {
        matches!(self, Self::Crowd | Self::Soak)
    }

    pub fn needs_rate_of_postgres(self) -> bool {
        matches!(self, Self::HalfRate | Self::Soak)
    }
}

pub struct Bench {
    pub servers: Servers,
    pub players: usize,
    pub timing: Timing,
    pub hold: Duration,
    pub soak: Duration,
}

impl Bench {
    pub fn layout(&self, case: Case) -> Layout {
        let usual = Layout {
            kind: Kind::Spread,
            players: self.players,
            items: self.players * ITEMS_PER_PLAYER,
            carried: CARRIED,
        };
        match case {
            Case::TwoShards => Layout { kind: Kind::OnBorders, ..usual },
            Case::PostgresContended | Case::Contended => Layout {
                kind: Kind::Contended,
                players: usual.players / 5,
                items: 100 + usual.players * 2 / 5,
                ..usual
            },
            Case::QuickHands => Layout { carried: 0, ..usual },
            Case::LargeWorld => Layout { items: usual.items * GROWTH, ..usual },
            Case::Crowd => Layout { players: usual.players * GROWTH, ..usual },
            _ => usual,
        }
    }

    /// `earlier` has the case's own runs so far, and `postgres` those of P.
    pub async fn run(&self, case: Case, earlier: Option<&Figures>, postgres: Option<&Figures>) -> Figures {
        let layout = self.layout(case);
        let half_rate = || {
            let rate =
                postgres.and_then(|runs| runs.median("actions_per_second")).expect("P runs first") / 2.0;
            Pace::Offered {
                action_interval: Duration::from_secs_f64(layout.players as f64 / rate),
                move_interval: None,
            }
        };
        match case {
            Case::Postgres | Case::PostgresContended => {
                let clients = match earlier.and_then(|runs| runs.median("clients")) {
                    Some(clients) => clients as usize,
                    None => baseline::postgres::best_clients(&self.servers, layout, self.timing).await,
                };
                baseline::postgres::measure(&self.servers, layout, clients, self.timing).await
            }
            Case::Redis => baseline::redis::measure(layout, self.timing).await,
            Case::Players | Case::TwoShards | Case::Contended | Case::LargeWorld => {
                self.play(case, Seating::Players, ONE_IN_FLIGHT).await
            }
            Case::GameServers | Case::QuickHands => {
                self.play(case, Seating::GameServers(8), Pace::Flat { in_flight: 8 }).await
            }
            Case::HalfRate => self.play(case, Seating::Players, half_rate()).await,
            Case::Crowd => {
                let (action_interval, move_interval) =
                    (Duration::from_secs(5), Some(Duration::from_millis(500)));
                self.play(case, Seating::Players, Pace::Offered { action_interval, move_interval }).await
            }
            Case::Soak => self.soak(layout, half_rate()).await,
        }
    }

    async fn play(&self, case: Case, seating: Seating, pace: Pace) -> Figures {
        let layout = self.layout(case);
        let mut cluster = Cluster::start(&self.servers, layout).await;
        let ((run, world), processes) = (cluster.populate().await, cluster.processes());
        let unconnected = processes.memories().into_iter().find(|(name, _)| *name == "gateway");
        let timing =
            if case == Case::Crowd { Timing { measured: self.hold, ..self.timing } } else { self.timing };
        let mut figures =
            run.measure(timing, &processes, cluster.play(&run, &world, seating, pace).await).await;
        match case {
            Case::Players | Case::LargeWorld => {
                figures.set("start_up_seconds", cluster.time_start_up().await.as_secs_f64())
            }
            Case::TwoShards => {
                figures.set("crossings_per_action", cluster.hand_overs().await / run.item_moves() as f64)
            }
            Case::Crowd => {
                figures.set("seconds_held", self.hold.as_secs_f64());
                if let Some(((_, before), after)) = unconnected.zip(figures.median("memory_mb.gateway")) {
                    figures.set("kb_per_connection", (after * 1e6 - before) / 1e3 / layout.players as f64);
                }
            }
            _ => {}
        }
        cluster.audit(&run, &world).await;
        figures
    }

    /// Its figures are over the stretches. `growth` compares the last quarter's most with the second quarter's.
    async fn soak(&self, layout: Layout, pace: Pace) -> Figures {
        let cluster = Cluster::start(&self.servers, layout).await;
        let ((run, world), processes) = (cluster.populate().await, cluster.processes());
        let soaking = async {
            let (mut figures, mut sizes) = (Figures::default(), Vec::new());
            for _ in 0..SOAK_STRETCHES {
                let mut stretch = run.stretch(self.soak / SOAK_STRETCHES, &processes).await;
                let database = cluster.database.numbers(DATABASE_BYTES).await[0][0] as f64 / 1e6;
                let memory = stretch.memory_mb(&["gateway", "shard", "persistence", "power"]);
                eprintln!(
                    "  the services have {memory:.0} MB, and the database {database:.1} MB beside the ledger"
                );
                stretch.set("database_mb", database);
                sizes.push([memory, database]);
                figures.add(stretch);
            }
            let quarters = Vec::from_iter(sizes.chunks(sizes.len() / 4));
            for (index, name) in ["growth.memory", "growth.database"].into_iter().enumerate() {
                let most =
                    |quarter: usize| quarters[quarter].iter().map(|size| size[index]).fold(0.0, f64::max);
                figures.set(name, most(3) / most(1));
            }
            figures
        };
        let clients = cluster.play(&run, &world, Seating::Players, pace).await;
        let mut figures = run.until(soaking, clients).await;
        let ledger = "SELECT pg_total_relation_size('ledger') + pg_total_relation_size('ledger_index')";
        figures.set(
            "ledger_bytes_per_action",
            cluster.database.numbers(ledger).await[0][0] as f64 / run.item_moves() as f64,
        );
        cluster.audit(&run, &world).await;
        figures
    }
}
