//! What `tests/scale` runs.

use std::{process::ExitCode, time::Duration};

use clap::Parser;
use serde_json::{Map, Value, json};
use tokio::time::{Instant, sleep};
use worldkeep_client::v1;
use worldkeep_cluster_tests::{
    eventually,
    trial::{Crowd, Probe, Rig, scale, unless_interrupted},
};

const SEED: u64 = 1;
const PACE: Duration = Duration::from_secs(2);
/// The region is moved this often, unless that takes longer than `MOVING_TIME`.
const MOVES: usize = 100;
const MOVING_TIME: Duration = Duration::from_secs(25);
/// Ordinary actions are timed for this long before each move.
const CALM: Duration = Duration::from_millis(50);
const KILLS: usize = 5;

/// Measures shards' shares of a load, the pause of a moved region, and the recovery from a killed shard
#[derive(Parser)]
#[command(bin_name = "tests/scale")]
struct Args {
    /// Print JSON instead of a summary
    #[arg(long)]
    json: bool,
}

#[tokio::main(worker_threads = 2)]
async fn main() -> ExitCode {
    let args = Args::parse();
    unless_interrupted(async {
        let figures = measure().await;
        if args.json {
            println!("{:#}", Value::Object(Map::from_iter(figures.map(|(key, value)| (key.into(), value)))));
        } else {
            figures.iter().for_each(|(key, value)| println!("{key:24}{value}"));
        }
    })
    .await
}

async fn measure() -> [(&'static str, Value); 14] {
    let mut rig = Rig::start(scale::SHAPE).await;
    let mut crowd = Crowd::start(&mut rig, scale::BOTS, PACE, SEED).await;
    let window = scale::out_and_back(&mut rig, &crowd).await;

    scale::grow(&mut rig).await;
    let region = rig.fullest_region().await;
    let mut probe = Probe::new(&rig, region).await;
    let (mut ordinary, mut pauses) = time_moves(&mut rig, &mut probe, region).await;
    let mut recoveries = Vec::new();
    for _ in 0..KILLS {
        recoveries.push(milliseconds(time_recovery(&mut rig, &mut probe, region).await));
    }
    crowd.stop_and_audit(&mut rig).await;

    let [ordinary_p50, ordinary_p99] = [50, 99].map(|percent| percentile(&mut ordinary, percent));
    let [pause_p50, pause_p99] = [50, 99].map(|percent| percentile(&mut pauses, percent));
    let rate = crowd.reports().iter().map(|report| report.actions_per_second).sum();
    [
        ("bots", json!(scale::BOTS)),
        ("actions_per_second", json!(tenths(rate))),
        ("errors", json!(crowd.total(|report| report.errors))),
        ("reconnections", json!(crowd.total(|report| report.reconnections))),
        ("shares_percent", window.shares().into_iter().map(tenths).collect()),
        ("ordinary_actions", json!(ordinary.len())),
        ("ordinary_p50_ms", json!(ordinary_p50)),
        ("ordinary_p99_ms", json!(ordinary_p99)),
        ("moves", json!(pauses.len())),
        ("pause_p50_ms", json!(pause_p50)),
        ("pause_p99_ms", json!(pause_p99)),
        ("pause_to_ordinary_p99", json!(tenths(pause_p99 / ordinary_p99))),
        ("lease_period_ms", json!(milliseconds(rig.shape.lease_period))),
        ("recoveries_ms", json!(recoveries)),
    ]
}

/// The times of the probe's actions between moves of its region, and of its slowest during each move.
async fn time_moves(rig: &mut Rig, probe: &mut Probe, region: v1::Region) -> (Vec<Duration>, Vec<Duration>) {
    let shards = rig.wait_until_placed().await.shards;
    let (begun, mut ordinary, mut pauses) = (Instant::now(), Vec::new(), Vec::new());
    for shard in shards.iter().cycle() {
        if pauses.len() == MOVES || begun.elapsed() > MOVING_TIME {
            break;
        } else if rig.holder(region).await == Some(shard.id) {
            continue;
        }
        ordinary.extend(probe.act_during(sleep(CALM)).await);
        let moving = async {
            pin(rig, region, shard.id).await;
            eventually("the region to move", async || rig.holder(region).await.filter(|&id| id == shard.id))
                .await;
        };
        pauses.extend(probe.act_during(moving).await.into_iter().max());
    }
    pin(rig, region, 0).await;
    (ordinary, pauses)
}

async fn pin(rig: &Rig, region: v1::Region, shard: u64) {
    let request = v1::MoveRegionRequest { map: String::new(), region: Some(region), shard };
    rig.operator.admin().move_region(request).await.unwrap();
}

/// From SIGKILL of the region's holder to the next acknowledged action there. It is replaced only afterwards.
async fn time_recovery(rig: &mut Rig, probe: &mut Probe, region: v1::Region) -> Duration {
    let shards = rig.wait_until_placed().await.shards;
    probe.act().await;
    let holder = eventually("the region to be held", async || rig.holder(region).await).await;
    let address = &shards.iter().find(|shard| shard.id == holder).expect("a live shard holds it").address;
    let index = rig.shards.iter().position(|shard| shard.address == *address).expect("the rig started it");
    let killed = Instant::now();
    rig.shards.remove(index).kill().await;
    probe.act().await;
    let recovery = killed.elapsed();
    rig.add_shard().await;
    recovery
}

/// By nearest rank, in milliseconds.
fn percentile(times: &mut [Duration], percent: usize) -> f64 {
    times.sort();
    milliseconds(times[(times.len() * percent).div_ceil(100) - 1])
}

fn milliseconds(time: Duration) -> f64 {
    tenths(time.as_secs_f64() * 1000.0)
}

fn tenths(number: f64) -> f64 {
    (number * 10.0).round() / 10.0
}
