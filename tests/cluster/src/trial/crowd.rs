//! Paced bots in this process, an equal number at each gateway.

use std::{fs, io, time::Duration};

use serde_json::Value;
use tokio::{sync::watch, task::JoinSet, time::Instant};
use worldkeep_bots::{Config, Progress, Report, Swarm};
use worldkeep_runtime::auth::Secret;

use super::{Latencies, Rig};
use crate::{Role, SECRET, client, eventually};

/// They are stopped long before.
const DURATION: Duration = Duration::from_secs(30 * 24 * 3600);

pub struct Crowd {
    bots_per_gateway: usize,
    swarms: Vec<Progress>,
    records: Vec<String>,
    playing: JoinSet<io::Result<Report>>,
    stop: watch::Sender<()>,
}

impl Crowd {
    /// Returns once every bot has played. `pace` is the time between a bot's actions.
    pub async fn start(rig: &mut Rig, bots: usize, pace: Duration, seed: u64) -> Self {
        let (begun, bots_per_gateway) = (Instant::now(), bots / rig.gateways.len());
        let (playing, stop) = (JoinSet::new(), watch::Sender::new(()));
        let mut crowd = Self { bots_per_gateway, swarms: Vec::new(), records: Vec::new(), playing, stop };
        for (gateway, number) in rig.gateways.iter().zip(1..) {
            let config = Config {
                tls: None,
                address: gateway.address.clone(),
                secret: Some(Secret::new(SECRET.as_bytes()).unwrap()),
                map: String::new(),
                prefix: format!("crowd{number}"),
                players: bots_per_gateway,
                duration: DURATION,
                pace,
                seed: seed.wrapping_add(number),
            };
            let operator = client(&gateway.address, "trial", Role::Operator).await;
            let swarm = Swarm::prepare(&operator, &config).await.unwrap();
            let record = fs::File::create(crowd.records.push_mut(rig.path(&config.prefix))).unwrap();
            let mut stopped = crowd.stop.subscribe();
            crowd.swarms.push(swarm.progress());
            crowd.playing.spawn(swarm.run(record, async move { drop(stopped.changed().await) }));
        }
        crowd.wait_until_served(rig, begun, 100).await;
        crowd
    }

    /// Waits until `percent` of each gateway's bots have had an action acknowledged that they began after `moment`.
    pub async fn wait_until_served(&self, rig: &mut Rig, moment: Instant, percent: usize) {
        let is_served =
            |swarm: &Progress| swarm.served_since(moment) * 100 >= self.bots_per_gateway * percent;
        eventually(&format!("{percent}% of the bots to have a new action acknowledged"), async || {
            rig.assert_running();
            self.swarms.iter().all(is_served).then_some(())
        })
        .await;
    }

    /// What the bots of each gateway have seen so far.
    pub fn reports(&self) -> Vec<Report> {
        self.swarms.iter().map(Progress::report).collect()
    }

    /// One count of the reports, added up.
    pub fn total(&self, count: impl Fn(&Report) -> u64) -> u64 {
        self.reports().iter().map(count).sum()
    }

    /// Of all actions so far.
    pub fn latencies(&self) -> Latencies {
        let mut all = Latencies::default();
        all.add(self.swarms.iter().flat_map(Progress::latencies));
        all
    }

    /// The whole lines that the bots have written.
    pub fn record_so_far(&self) -> Vec<u8> {
        let whole_lines = |path: &String| {
            let mut bytes = fs::read(path).unwrap();
            bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1));
            bytes
        };
        self.records.iter().flat_map(whole_lines).collect()
    }

    /// Stops the bots, and asserts that `audit --record` is clean. Returns its report.
    pub async fn stop_and_audit(&mut self, rig: &mut Rig) -> Value {
        self.stop.send_replace(());
        while let Some(ended) = self.playing.join_next().await {
            ended.unwrap().unwrap();
        }
        let joined: Vec<u8> = self.records.iter().flat_map(|path| fs::read(path).unwrap()).collect();
        fs::write(rig.path("record"), joined).unwrap();
        let audit = rig.run(&["audit", "--json", "--record", &rig.path("record")]).await.success().json();
        for key in ["duplicated", "missing", "set_aside", "lost_actions", "unverifiable_actions"] {
            assert_eq!(audit[key], 0, "{audit:#}");
        }
        assert_eq!(audit["checked_actions"], self.total(|report| report.recorded), "{audit:#}");
        rig.assert_running();
        audit
    }
}

impl Drop for Crowd {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the bots' reports\n{:#?}", self.reports());
        }
    }
}
