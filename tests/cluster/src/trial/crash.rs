//! Faults on real processes under bots. Play must resume after each, and nothing may be lost.

use std::{collections::BTreeMap, time::Duration};

use tokio::time::Instant;
use tonic::Code;

use super::{
    Crowd, Rig, Shape,
    fault::{Kind, schedule},
};

const SHAPE: Shape = Shape { shards: 3, lease_period: Duration::from_secs(2), proxied: true };
const BOTS: usize = 40;
const PACE: Duration = Duration::from_millis(300);
/// More than two shards of three could serve. The other bots may be walking to an errand.
const SERVED_PERCENT: usize = 80;
/// What broken connections and full queues give. Any other code tells of a lost number, session or event.
const PASSING_ERRORS: [Code; 5] =
    [Code::Unavailable, Code::Unknown, Code::Cancelled, Code::Internal, Code::ResourceExhausted];

/// Strikes with every kind of fault once, and goes on until `duration` is over. Prints what happens.
pub async fn run(seed: u64, duration: Duration) {
    println!("seed {seed}, {BOTS} bots, {} shards, a lease period of {:?}", SHAPE.shards, SHAPE.lease_period);
    let mut rig = Rig::start(SHAPE).await;
    let mut crowd = Crowd::start(&mut rig, BOTS, PACE, seed).await;
    let (started, mut recoveries) = (Instant::now(), BTreeMap::<Kind, Vec<Duration>>::new());
    for (fault, number) in schedule(seed).zip(1..) {
        print!("{number:4} at {:6.1} s  {:32}", started.elapsed().as_secs_f64(), fault.kind);
        let (struck, errors) = (Instant::now(), crowd.total(|report| report.errors));
        fault.strike(&mut rig).await;
        let healed = Instant::now();
        crowd.wait_until_served(&mut rig, healed, SERVED_PERCENT).await;
        let recovery = *recoveries.entry(fault.kind).or_default().push_mut(healed.elapsed());
        rig.wait_until_placed().await;
        println!(
            "lasted {:4.1} s, play resumed in {:4.1} s, {} errors",
            (healed - struck).as_secs_f64(),
            recovery.as_secs_f64(),
            crowd.total(|report| report.errors) - errors
        );
        if number >= Kind::all().len() && started.elapsed() >= duration {
            break;
        }
    }
    print_recoveries(recoveries, started.elapsed());
    crowd.wait_until_served(&mut rig, Instant::now(), 100).await;
    let audit = crowd.stop_and_audit(&mut rig).await;
    print_play(&crowd);
    println!("audit: {audit:#}");

    assert!(crowd.total(|report| report.container_actions) > 0, "the bots never used a container");
    assert!(crowd.total(|report| report.reconnections) > 0, "no fault reached the bots");
    for (code, count, last) in crowd.reports().into_iter().flat_map(|report| report.errors_by_code) {
        assert!(PASSING_ERRORS.contains(&code), "{count} errors were {code:?}, such as: {last}");
    }
}

fn print_recoveries(recoveries: BTreeMap<Kind, Vec<Duration>>, elapsed: Duration) {
    let faults: usize = recoveries.values().map(Vec::len).sum();
    println!("\n{faults} faults in {:.0} s. Seconds until play resumed:", elapsed.as_secs_f64());
    println!("{:32}{:>6}{:>8}{:>8}", "fault", "count", "median", "longest");
    for (kind, mut times) in recoveries {
        times.sort();
        let [median, longest] = [times.len() / 2, times.len() - 1].map(|rank| times[rank].as_secs_f64());
        println!("{kind:32}{:6}{median:8.1}{longest:8.1}", times.len());
    }
}

fn print_play(crowd: &Crowd) {
    println!(
        "\n{} actions acknowledged, {} of them on containers; {} refused; {} errors; {} reconnections",
        crowd.total(|report| report.acknowledged),
        crowd.total(|report| report.container_actions),
        crowd.total(|report| report.refused),
        crowd.total(|report| report.errors),
        crowd.total(|report| report.reconnections),
    );
    for (report, gateway) in crowd.reports().into_iter().zip(1..) {
        for (code, count, last) in report.errors_by_code {
            println!("gateway {gateway}: {count} errors were {code:?}, the last: {}", last.escape_debug());
        }
    }
}
