//! Answers every caller who asks for the routes, from one poll of the database. Callers are answered in the
//! order in which they came.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::{mpsc, oneshot},
    time::{self, Instant},
};
use tonic::Status;
use worldkeep_api::internal::Routes;
use worldkeep_runtime::{
    Host,
    bulletin::{Bulletin, News},
    peers::ROUTES_INTERVAL,
};

use crate::{Database, Result, routes};

const MAX_WAIT: Duration = Duration::from_secs(5);
const MAX_CALLERS: usize = 4096;
const LOOK_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct RouteWatch {
    callers: mpsc::Sender<Caller>,
    changes: mpsc::Sender<()>,
    bulletin: Bulletin,
}

struct Caller {
    known_version: u64,
    patient: bool,
    until: Instant,
    reply: oneshot::Sender<Result<Option<Arc<Routes>>>>,
}

impl RouteWatch {
    pub fn start(host: &Host, database: Database, bulletin: Bulletin) -> Self {
        let ((callers, new_callers), (changes, new_changes)) = (mpsc::channel(MAX_CALLERS), mpsc::channel(1));
        let watcher =
            Watcher { database, routes: Arc::default(), next_look: Instant::now(), waiting: Vec::new() };
        host.spawn(watcher.run(new_callers, new_changes, bulletin.subscribe()));
        Self { callers, changes, bulletin }
    }

    /// This replica has committed a change.
    pub fn changed(&self) {
        // If that is full, a look is due already.
        let _ = self.changes.try_send(());
        self.bulletin.announce(News::RoutesChanged);
    }

    /// `None` if `known_version` is still current after `wait`.
    pub async fn newer_than(&self, known_version: u64, wait: Duration) -> Result<Option<Routes>> {
        let (reply, answer) = oneshot::channel();
        let until = Instant::now() + wait.min(MAX_WAIT);
        let caller = Caller { known_version, patient: !wait.is_zero(), until, reply };
        self.callers.try_send(caller).map_err(|_| crowded())?;
        let routes = answer.await.map_err(|_| Status::unavailable("persistence is stopping"))??;
        Ok(routes.map(Arc::unwrap_or_clone))
    }
}

fn crowded() -> Status {
    Status::unavailable(format!("{MAX_CALLERS} callers are waiting for the routes already: try again later"))
}

struct Watcher {
    database: Database,
    /// Version 0 until they are first read.
    routes: Arc<Routes>,
    /// From then on, nobody is answered before the database has been asked again.
    next_look: Instant,
    waiting: Vec<Caller>,
}

impl Watcher {
    async fn run(
        mut self,
        mut callers: mpsc::Receiver<Caller>,
        mut changes: mpsc::Receiver<()>,
        mut news: mpsc::Receiver<News>,
    ) {
        let mut arrived = Vec::new();
        loop {
            let wake = self.waiting.iter().map(|caller| caller.until).fold(self.next_look, Instant::min);
            tokio::select! {
                biased;
                Some(()) = changes.recv() => self.next_look = Instant::now(),
                count = callers.recv_many(&mut arrived, MAX_CALLERS) => match count {
                    0 => return,
                    _ => arrived.drain(..).for_each(|caller| self.admit(caller)),
                },
                Some(heard) = news.recv() => if matches!(heard, News::RoutesChanged) {
                    self.next_look = Instant::now();
                },
                () = time::sleep_until(wake), if !self.waiting.is_empty() => {}
            }
            self.waiting.retain(|caller| !caller.reply.is_closed());
            if !self.waiting.is_empty() {
                self.answer().await;
            }
        }
    }

    fn admit(&mut self, caller: Caller) {
        if self.waiting.len() >= MAX_CALLERS {
            let _ = caller.reply.send(Err(crowded()));
            return;
        }
        // Versions have no order, and another replica may have told this caller of a newer one than ours.
        if !caller.patient || caller.known_version != self.routes.version {
            self.next_look = Instant::now();
        }
        self.waiting.push(caller);
    }

    async fn answer(&mut self) {
        let now = Instant::now();
        if now >= self.next_look {
            let looked = time::timeout(LOOK_TIMEOUT, self.look()).await;
            if let Err(status) =
                looked.unwrap_or_else(|_| Err(Status::unavailable("the database does not answer")))
            {
                self.waiting.drain(..).for_each(|caller| drop(caller.reply.send(Err(status.clone()))));
                return;
            }
            self.next_look = now + ROUTES_INTERVAL;
        }
        let behind = |caller: &Caller| caller.known_version != self.routes.version;
        for caller in self.waiting.extract_if(.., |caller| behind(caller) || caller.until <= now) {
            let routes = behind(&caller).then(|| self.routes.clone());
            let _ = caller.reply.send(Ok(routes));
        }
    }

    async fn look(&mut self) -> Result<()> {
        let version = routes::version(&mut self.database.read().await?).await?;
        if version != self.routes.version {
            self.routes = Arc::new(routes::read(&self.database).await?);
        }
        Ok(())
    }
}
