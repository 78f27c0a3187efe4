//! What `tests/backup` runs.

use std::{process::ExitCode, time::Duration};

use clap::Parser;
use serde_json::{Map, Value, json};
use worldkeep_cluster_tests::trial::{
    Latencies,
    backup::{BOTS, OBJECTS, World},
    unless_interrupted,
};

/// For the bots to spread out, and the placement to settle.
const WARM_UP: Duration = Duration::from_secs(15);
const USUAL_PLAY: Duration = Duration::from_secs(4);

/// Compares the bots' latency during a checkpoint and pg_dump with their usual one, and audits the restored dump
#[derive(Parser)]
#[command(bin_name = "tests/backup")]
struct Args {
    /// How many bots play, each twice a second
    #[arg(long, default_value_t = BOTS, value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(2..))]
    bots: usize,
    /// How many objects are added to the demo
    #[arg(long, default_value_t = OBJECTS)]
    objects: usize,
    /// How many backups to take
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    backups: u32,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
}

#[tokio::main(worker_threads = 2)]
async fn main() -> ExitCode {
    let args = Args::parse();
    unless_interrupted(async {
        let figures = measure(&args).await;
        if args.json {
            let fields = figures.map(|(name, figure)| (name.to_owned(), json!(figure)));
            println!("{:#}", Value::Object(Map::from_iter(fields)));
        } else {
            figures.iter().for_each(|(name, figure)| println!("{name:24}{figure:12.2}"));
        }
    })
    .await
}

async fn measure(args: &Args) -> [(&'static str, f64); 10] {
    let mut world = World::start(args.bots, args.objects).await;
    world.play(WARM_UP).await;
    let (mut usual, mut during, mut time) = (Latencies::default(), Latencies::default(), Duration::ZERO);
    // They take turns, so that whatever else the machine does weighs on both.
    for _ in 0..args.backups {
        usual.add(world.play(USUAL_PLAY).await);
        let (taken, latencies) = world.back_up().await;
        during.add(latencies);
        time += taken;
    }
    world.stop_and_restore().await;
    [
        ("backup_seconds", (time / args.backups).as_secs_f64()),
        ("usual_actions", usual.count() as f64),
        ("usual_p50_ms", usual.quantile_ms(0.5)),
        ("usual_p99_ms", usual.quantile_ms(0.99)),
        ("usual_max_ms", usual.quantile_ms(1.0)),
        ("backup_actions", during.count() as f64),
        ("backup_p50_ms", during.quantile_ms(0.5)),
        ("backup_p99_ms", during.quantile_ms(0.99)),
        ("backup_max_ms", during.quantile_ms(1.0)),
        ("p99_ratio", during.quantile_ms(0.99) / usual.quantile_ms(0.99)),
    ]
}
