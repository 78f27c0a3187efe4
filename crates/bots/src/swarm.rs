//! A run: getting ready, starting the bots, and collecting what they report.

use std::{
    io::{self, BufWriter, Write},
    pin::pin,
    sync::Arc,
    time::{Duration, SystemTime},
};

use glam::Vec3;
use rand::{SeedableRng, seq::IndexedRandom};
use tokio::{
    sync::{mpsc, watch},
    task::JoinSet,
    time,
};
use tonic::{Code, Status};
use worldkeep_client::{Client, Tls, v1};
use worldkeep_runtime::auth::{Role, Secret};

use crate::{
    Progress, Report, Rng, beat,
    bot::{Bot, Manner, Part, Shared},
    report::{Note, Tally},
    sites::Site,
    steward::{Steward, survey},
};

/// Getting ready may take as long as the run, within these bounds.
const PREPARATION: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(60)];
const RETRY_INTERVAL: Duration = Duration::from_millis(200);
/// How much longer than the run its tokens last.
const TOKEN_MARGIN: Duration = Duration::from_secs(3600);
const QUEUED_NOTES: usize = 4096;
/// One bot in this many starts at a container that was there before, if the map has any.
const VISITOR_INTERVAL: usize = 6;

pub struct Config {
    pub address: String,
    pub tls: Option<Tls>,
    /// Signs the bots' tokens. Without it the cluster is asked for them.
    pub secret: Option<Secret>,
    /// Empty where the cluster has one map.
    pub map: String,
    /// Starts the name of each bot.
    pub prefix: String,
    pub players: usize,
    pub duration: Duration,
    /// The time between one bot's actions; zero if unpaced.
    pub pace: Duration,
    pub seed: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Cluster(#[from] Status),
    #[error("map {0} has no items to play with: import it with its assets")]
    NoItems(String),
}

/// Bots that are ready to play.
pub struct Swarm {
    bots: Vec<Bot>,
    notes: mpsc::Receiver<Note>,
    tally: watch::Sender<Tally>,
    duration: Duration,
}

impl Swarm {
    /// `operator` is connected to `config.address`. A cluster that is still starting is waited for.
    pub async fn prepare(operator: &Client, config: &Config) -> Result<Self, Error> {
        Self::prepare_as(Manner::Load, operator, config).await
    }

    /// Bots that are there to be watched: they stay near loot, go at a human's speed, and keep their lamps lit.
    pub async fn prepare_residents(operator: &Client, config: &Config) -> Result<Self, Error> {
        Self::prepare_as(Manner::Resident, operator, config).await
    }

    async fn prepare_as(manner: Manner, operator: &Client, config: &Config) -> Result<Self, Error> {
        let limit = config.duration.clamp(PREPARATION[0], PREPARATION[1]);
        let mut fault = Status::unavailable(format!("no answer within {limit:?}"));
        let attempts = async {
            loop {
                match Self::try_prepare(manner, operator, config).await {
                    Err(Error::Cluster(status)) if status.code() == Code::Unavailable => fault = status,
                    settled => return settled,
                }
                time::sleep(RETRY_INTERVAL).await;
            }
        };
        let prepared = time::timeout(limit, attempts).await;
        prepared.unwrap_or(Err(fault.into()))
    }

    async fn try_prepare(manner: Manner, operator: &Client, config: &Config) -> Result<Self, Error> {
        let token = issue(operator, config, &config.prefix, (Role::GameServer, v1::Role::GameServer)).await?;
        let world = operator.with_token(&token).map_err(|error| Status::internal(error.to_string()))?.world();
        let steward = Steward::new(world.clone(), &config.map).await?;
        let map = steward.map.name.clone();
        if !steward.kit.has_items() {
            return Err(Error::NoItems(map));
        }
        let world = survey(world, &map).await?;
        let items = world.item_regions().flat_map(|region| region.items()).filter(|item| !item.dropped);
        let loot: Vec<Vec3> = items.filter_map(|item| item.position).map(Into::into).collect();
        let sites: Vec<Site> = world.entity_regions().flat_map(Site::all_in).collect();
        let family = format!("{}-{map}-", config.prefix);
        let (built, others): (Vec<_>, Vec<_>) =
            sites.into_iter().partition(|site| site.is_of_family(&family));
        let public: Vec<_> =
            others.iter().filter(|site| site.is_public_container(&steward.catalogue)).collect();

        let (sender, notes) = mpsc::channel(QUEUED_NOTES);
        let (address, tls, pace) = (config.address.clone(), config.tls.clone(), config.pace);
        let shared = Arc::new(Shared { address, tls, steward, family, pace, manner, notes: sender });
        let (mut rng, mut bots) = (Rng::seed_from_u64(config.seed), Vec::new());
        for (beat, number) in beat::plan(&loot, config.players, &mut rng).into_iter().zip(1_usize..) {
            let name = format!("{}{number}", shared.family);
            let token = issue(operator, config, &name, (Role::Player, v1::Role::Player)).await?;
            let visited = public.choose(&mut rng).filter(|_| number.is_multiple_of(VISITOR_INTERVAL));
            let home = match manner {
                Manner::Load => None,
                Manner::Resident => loot.choose(&mut rng).copied(),
            };
            let beat = visited.map(|site| site.position).or(home).map_or(beat, beat::from_site);
            let leftovers =
                built.iter().filter(|site| site.owner() == name).map(|site| site.target).collect();
            let part = Part { name, token, number, beat, leftovers };
            bots.push(Bot::new(shared.clone(), part, Rng::from_rng(&mut rng)));
        }
        Ok(Self { bots, notes, tally: watch::Sender::new(Tally::new()), duration: config.duration })
    }

    pub fn progress(&self) -> Progress {
        Progress(self.tally.subscribe())
    }

    /// Plays until the duration is over or `stop` ends. Fails only if `record` cannot be written.
    pub async fn run(mut self, record: impl Write, stop: impl Future<Output = ()>) -> io::Result<Report> {
        self.tally.send_replace(Tally::new());
        let mut bots: JoinSet<()> = self.bots.into_iter().map(Bot::run).collect();
        let mut end = pin!(time::timeout(self.duration, stop));
        let (mut record, mut batch) = (BufWriter::new(record), Vec::new());
        loop {
            tokio::select! {
                _ = &mut end, if !self.notes.is_closed() => {
                    bots.abort_all();
                    self.notes.close();
                }
                received = self.notes.recv_many(&mut batch, QUEUED_NOTES) => if received == 0 {
                    return Ok(self.tally.borrow().report());
                },
            }
            for note in batch.drain(..) {
                if let Note::Acknowledged { entry: Some(entry), .. } = &note {
                    entry.write(&mut record)?;
                }
                self.tally.send_modify(|tally| tally.count(note));
            }
            record.flush()?;
        }
    }
}

async fn issue(
    operator: &Client,
    config: &Config,
    subject: &str,
    role: (Role, v1::Role),
) -> Result<String, Status> {
    let lifetime = config.duration.saturating_add(TOKEN_MARGIN);
    if let Some(secret) = &config.secret {
        return Ok(secret.sign(
            subject,
            role.0,
            SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            lifetime,
        ));
    }
    let request = v1::IssueTokenRequest {
        subject: subject.to_owned(),
        role: role.1.into(),
        lifetime_seconds: lifetime.as_secs(),
    };
    Ok(operator.admin().issue_token(request).await?.into_inner().token)
}
