//! What `tests/history` runs.

use std::{process::ExitCode, time::Duration};

use clap::Parser;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use sqlx::{Connection, PgConnection};
use tokio::time::{Instant, sleep};
use worldkeep_api::{
    internal::{Cause, LedgerEntry, LedgerMove, LedgerPlace, ledger_place::Kind},
    stored,
};
use worldkeep_client::{
    Client,
    v1::{self, get_history_request::Subject},
};
use worldkeep_cluster_tests::{
    Cluster, Role,
    trial::{Postgres, print_comparison, unless_interrupted},
};

const LIVE_ITEMS: usize = 100_000;
const PLAYERS: u32 = 1000;
/// An item is made, taken and dropped in turn, and despawns with this move.
const MOVES_PER_ITEM: u32 = 6;
const MOVES_PER_ROW: u64 = 50;
const ROWS_PER_INSERT: u64 = 200;
const WARM_UP: usize = 50;

/// Compares the time that an item's history takes in a ledger, and in a longer one
#[derive(Parser)]
#[command(bin_name = "tests/history")]
struct Args {
    /// The moves in the shorter ledger
    #[arg(long, default_value_t = 1_000_000, value_parser = clap::value_parser!(u64).range(500_000..))]
    moves: u64,
    /// How many times as many the longer one has
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..))]
    times: u64,
    /// How many look-ups to time in each
    #[arg(long, default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..))]
    lookups: u32,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
}

#[tokio::main(worker_threads = 2)]
async fn main() -> ExitCode {
    let args = Args::parse();
    unless_interrupted(async {
        let mut sides = [Side::fill(args.moves).await, Side::fill(args.moves * args.times).await];
        // The ledgers take turns, so that whatever else the machine does weighs on both.
        for _ in 0..WARM_UP + args.lookups as usize {
            for side in &mut sides {
                side.look_up().await;
            }
        }
        print_comparison([sides[0].figures().await, sides[1].figures().await], args.json, 14);
    })
    .await
}

/// Writes the ledger of a world where players pick up and drop random items.
struct Play {
    random: Xoshiro256PlusPlus,
    /// The last move of the item in each of the world's places for one, and its player.
    live: Vec<(LedgerMove, u32)>,
    last_id: u64,
    despawned: Vec<u64>,
}

impl Play {
    fn entry(&mut self) -> LedgerEntry {
        let (last, player) = &mut self.live[self.random.random_range(0..LIVE_ITEMS)];
        let [x, z] = [(); 2].map(|()| self.random.random_range(-1000.0..1000.0));
        let ground = Kind::Ground(v1::Vector { x, y: 10.0, z });
        let (to, cause) = match last.number % MOVES_PER_ITEM + 1 {
            1 => {
                self.last_id += 1;
                *last = LedgerMove { item: self.last_id, asset: 1, ..Default::default() };
                (Some(ground), Cause::Loot)
            }
            MOVES_PER_ITEM => {
                self.despawned.push(last.item);
                (None, Cause::Despawned)
            }
            number if number % 2 == 0 => {
                *player = self.random.random_range(0..PLAYERS);
                (Some(Kind::Player(true)), Cause::Taken)
            }
            _ => (Some(ground), Cause::Dropped),
        };
        *last = LedgerMove {
            number: last.number + 1,
            amount_before: last.amount,
            amount: to.is_some().into(),
            from: last.to,
            to: to.map(|kind| LedgerPlace { kind: Some(kind) }),
            cause: cause.into(),
            ..*last
        };
        let by_hand = matches!(cause, Cause::Taken | Cause::Dropped);
        let player = if by_hand { format!("player-{player}") } else { String::new() };
        LedgerEntry { map_id: 1, player, moves: vec![*last], ..Default::default() }
    }

    fn row(&mut self) -> Vec<u8> {
        stored::encode_ledger((0..MOVES_PER_ROW).map(|_| self.entry()).collect()).into()
    }
}

/// One ledger, on a cluster and a Postgres of its own.
struct Side {
    cluster: Cluster,
    operator: Client,
    play: Play,
    moves: u64,
    indexing: Duration,
    times: Vec<Duration>,
    _postgres: Postgres,
}

impl Side {
    /// The rows are written straight to the database, and persistence indexes them as it would a shard's.
    async fn fill(moves: u64) -> Self {
        let postgres = Postgres::new().await;
        let cluster = Cluster::apart_on(postgres.database.clone(), 0, &[]).await;
        let random = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut play =
            Play { random, live: vec![Default::default(); LIVE_ITEMS], last_id: 0, despawned: Vec::new() };
        let mut connection = PgConnection::connect(&cluster.database.url).await.unwrap();
        let inserts = moves / (ROWS_PER_INSERT * MOVES_PER_ROW);
        for _ in 0..inserts {
            let rows: Vec<_> = (0..ROWS_PER_INSERT).map(|_| play.row()).collect();
            let insert = sqlx::query("INSERT INTO ledger (written_unix_ms, entries) SELECT 1, UNNEST($1)");
            insert.bind(rows).execute(&mut connection).await.unwrap();
        }
        while cluster.database.numbers("SELECT COUNT(*) FROM ledger_backlog").await != [[0]] {
            sleep(Duration::from_millis(200)).await;
        }
        let indexing = cluster.processes.last().unwrap().cpu_time().unwrap_or_default();
        let (operator, moves) =
            (cluster.client("test", Role::Operator).await, inserts * ROWS_PER_INSERT * MOVES_PER_ROW);
        Self { cluster, operator, play, moves, indexing, times: Vec::new(), _postgres: postgres }
    }

    /// Any item that has lived its whole life, so that both ledgers give answers of one length.
    async fn look_up(&mut self) {
        let item = self.play.despawned[self.play.random.random_range(0..self.play.despawned.len())];
        let request = v1::GetHistoryRequest { subject: Some(Subject::Item(item)), ..Default::default() };
        let start = Instant::now();
        let page = self.operator.admin().get_history(request).await.unwrap().into_inner();
        self.times.push(start.elapsed());
        let found = page.moves.iter().map(|step| (step.item, step.number));
        assert!(found.eq((1..=MOVES_PER_ITEM).rev().map(|number| (item, number))), "{page:?}");
    }

    async fn figures(&mut self) -> [(&'static str, f64); 6] {
        let sizes = "SELECT pg_total_relation_size('ledger'), pg_total_relation_size('ledger_index')";
        let (sizes, moves) = (self.cluster.database.numbers(sizes).await.remove(0), self.moves as f64);
        let times = &mut self.times[WARM_UP..];
        times.sort_unstable();
        let percentile = |percent: usize| times[(times.len() - 1) * percent / 100].as_secs_f64() * 1e3;
        [
            ("moves", moves),
            ("lookup_p50_ms", percentile(50)),
            ("lookup_p99_ms", percentile(99)),
            ("ledger_bytes_per_move", sizes[0] as f64 / moves),
            ("index_bytes_per_move", sizes[1] as f64 / moves),
            ("indexer_us_per_move", self.indexing.as_secs_f64() * 1e6 / moves),
        ]
    }
}
