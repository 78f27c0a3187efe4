//! The connection to Redis, which a task keeps up and nobody waits for.

use std::{convert::Infallible, time::Duration};

use futures::StreamExt;
use redis::{
    AsyncConnectionConfig, Client, Cmd, ConnectionAddr, IntoConnectionInfo, RedisError, RedisResult,
    TlsCertificates,
    aio::{MultiplexedConnection, PubSubSink},
    io::tcp::TcpSettings,
};
use tokio::{
    sync::{mpsc, watch},
    time::{self, Instant, error::Elapsed},
};
use tokio_util::task::AbortOnDropHandle;

use crate::tls::{self, Authority};

/// The longest that a caller waits for an answer.
const PROMPT: Duration = Duration::from_millis(50);
/// The longest that the task does, before it connects afresh.
const PATIENCE: Duration = Duration::from_secs(2);
const CHECK_INTERVAL: Duration = Duration::from_millis(250);
const QUEUED_COMMANDS: usize = 1024;
const CHECK_KEY: &str = "worldkeep:check";

/// It never repeats the URL, which may hold a password.
#[derive(Debug, thiserror::Error)]
#[error("not a URL of the form redis[s]://[USER:PASSWORD@]HOST[:PORT][/NUMBER] ({0})")]
pub struct InvalidUrl(String);

/// What reaching Redis takes beside its URL.
#[derive(Default)]
pub struct RedisAccess {
    /// It replaces any in the URL.
    pub password: Option<String>,
    /// Trusted beside the system's roots.
    pub authority: Option<Authority>,
}

#[derive(Debug, thiserror::Error)]
enum Outage {
    #[error(transparent)]
    Failed(#[from] RedisError),
    #[error("it does not answer")]
    Silent(#[from] Elapsed),
    #[error("it closed the connection")]
    Closed,
}

pub struct Link {
    /// The channel that is listened to.
    pub channel: String,
    outbox: mpsc::Sender<Cmd>,
    /// The connection, for as long as it answers promptly.
    prompt: watch::Sender<Option<MultiplexedConnection>>,
    _keeper: AbortOnDropHandle<()>,
}

impl Link {
    /// `hear` gets each message of the channel.
    pub fn open(
        url: &str,
        access: &RedisAccess,
        hear: impl Fn(&[u8]) + Send + Sync + 'static,
    ) -> Result<Self, InvalidUrl> {
        let client = client(url.trim(), access)?;
        // Unlike keys, channels are common to all of a server's numbered databases.
        let channel = format!("worldkeep:news:{}", client.get_connection_info().redis_settings().db());
        let (outbox, queued) = mpsc::channel(QUEUED_COMMANDS);
        let prompt = watch::Sender::new(None);
        let keeper = Keeper {
            client,
            channel: channel.clone(),
            hear: Box::new(hear),
            queued,
            prompt: prompt.clone(),
            is_away: false,
        };
        Ok(Self { channel, outbox, prompt, _keeper: AbortOnDropHandle::new(tokio::spawn(keeper.run())) })
    }

    /// Sends a command soon, or never.
    pub fn tell(&self, command: Cmd) {
        let _ = self.outbox.try_send(command);
    }

    /// The answer, if it comes promptly. After one that does not, nobody asks until a check has passed.
    pub async fn ask<T, F>(&self, query: impl FnOnce(MultiplexedConnection) -> F) -> Option<T>
    where
        F: Future<Output = RedisResult<T>>,
    {
        let connection = self.prompt.borrow().clone()?;
        let answer = time::timeout(PROMPT, query(connection)).await;
        if answer.is_err() {
            self.prompt.send_replace(None);
        }
        answer.ok()?.ok()
    }

    #[cfg(test)]
    pub fn is_prompt(&self) -> bool {
        self.prompt.borrow().is_some()
    }
}

fn client(url: &str, access: &RedisAccess) -> Result<Client, InvalidUrl> {
    let (_, rest) = url.split_once("://").unwrap_or_default();
    // The start of such a password would pass for the host, and be logged.
    if rest.find(['/', '?', '#']).is_some_and(|end| end > 0 && rest[end..].contains('@')) {
        return Err(InvalidUrl("write /, ? and # in a password as %2F, %3F and %23".into()));
    }
    let open = || {
        let mut info = url.into_connection_info()?.set_tcp_settings(TcpSettings::default().set_nodelay(true));
        if let Some(password) = &access.password {
            let login = info.redis_settings().clone().set_password(password);
            info = info.set_redis_settings(login);
        }
        if !matches!(info.addr(), ConnectionAddr::TcpTls { .. }) {
            return Client::open(info);
        }
        let root_cert = Some(tls::outside_roots_pem(access.authority.as_ref()));
        Client::build_with_tls(info, TlsCertificates { client_tls: None, root_cert })
    };
    open().map_err(|error| InvalidUrl(error.to_string().replace(" - InvalidClientConfig", "")))
}

type Hear = Box<dyn Fn(&[u8]) + Send + Sync>;

struct Keeper {
    client: Client,
    channel: String,
    hear: Hear,
    queued: mpsc::Receiver<Cmd>,
    prompt: watch::Sender<Option<MultiplexedConnection>>,
    /// Whether the log's last word is of an outage.
    is_away: bool,
}

impl Keeper {
    async fn run(mut self) {
        loop {
            let Err(outage) = self.serve().await;
            self.prompt.send_replace(None);
            if !std::mem::replace(&mut self.is_away, true) {
                let info = self.client.get_connection_info();
                let mut cause = outage.to_string();
                // A server that does not know a command repeats its arguments.
                if let Some(password) = info.redis_settings().password().filter(|text| !text.is_empty()) {
                    cause = cause.replace(password, "***");
                }
                tracing::warn!("Redis at {} is away, and play goes on without it: {cause}", info.addr());
            }
            time::sleep(CHECK_INTERVAL).await;
            while self.queued.try_recv().is_ok() {}
        }
    }

    /// Serves until a connection fails.
    async fn serve(&mut self) -> Result<Infallible, Outage> {
        let Self { client, channel, hear, queued, prompt, is_away } = self;
        let connecting = async {
            let config = AsyncConnectionConfig::new()
                .set_connection_timeout(Some(PATIENCE))
                .set_response_timeout(Some(PATIENCE));
            let connection = client.get_multiplexed_async_connection_with_config(&config).await?;
            let mut subscription = client.get_async_pubsub().await?;
            subscription.subscribe(&*channel).await?;
            RedisResult::Ok((connection, subscription.split()))
        };
        let (connection, (mut subscription, mut messages)) = time::timeout(PATIENCE, connecting).await??;
        let checking = async {
            loop {
                let took = time::timeout(PATIENCE, check(connection.clone(), &mut subscription)).await??;
                prompt.send_replace((took <= PROMPT).then(|| connection.clone()));
                if std::mem::take(is_away) {
                    tracing::info!("Redis at {} is back", client.get_connection_info().addr());
                }
                time::sleep(CHECK_INTERVAL).await;
            }
        };
        let listening = async {
            while let Some(message) = messages.next().await {
                hear(message.get_payload_bytes());
            }
        };
        tokio::select! {
            biased;
            outage = checking => outage,
            () = send(queued, connection.clone()) => Err(Outage::Closed),
            () = listening => Err(Outage::Closed),
        }
    }
}

/// How long a write takes. A ping would not do: a server that is full, paused or a replica answers those.
async fn check(
    mut connection: MultiplexedConnection,
    subscription: &mut PubSubSink,
) -> RedisResult<Duration> {
    subscription.ping::<redis::Value>().await?;
    let start = Instant::now();
    redis::cmd("SET").arg((CHECK_KEY, 1, "EX", 1)).exec_async(&mut connection).await?;
    Ok(start.elapsed())
}

async fn send(queued: &mut mpsc::Receiver<Cmd>, mut connection: MultiplexedConnection) {
    let mut commands = Vec::new();
    while queued.recv_many(&mut commands, QUEUED_COMMANDS).await > 0 {
        let mut pipeline = redis::pipe();
        for command in commands.drain(..) {
            pipeline.add_command(command).ignore();
        }
        // All of this may be lost, and the checks find an outage.
        let _ = pipeline.exec_async(&mut connection).await;
    }
}
