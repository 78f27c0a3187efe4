//! Bulletins on a real Redis, which each test starts for itself.

use std::{
    fs,
    net::TcpListener,
    process::{Child, Command, Stdio},
};

use futures::FutureExt;
use tempfile::{NamedTempFile, TempDir};

use super::*;

const PASSWORD: &str = "hunter2";

struct Server {
    process: Child,
    port: u16,
    dir: TempDir,
}

impl Server {
    async fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        Self::start_on(port).await
    }

    async fn start_on(port: u16) -> Self {
        let dir = TempDir::new().unwrap();
        let process = Command::new("redis-server")
            .args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", ""])
            .args(["--requirepass", PASSWORD, "--logfile", "log"])
            .current_dir(&dir)
            .stdin(Stdio::null())
            .spawn()
            .expect("redis-server is not on the path: run tests/run");
        let server = Self { process, port, dir };
        let log = || fs::read_to_string(server.dir.path().join("log")).unwrap_or_default();
        until("Redis to start", async || log().contains("Ready to accept")).await;
        server
    }

    fn url(&self) -> String {
        format!("redis://:{PASSWORD}@127.0.0.1:{}", self.port)
    }

    async fn bulletin(&self) -> Bulletin {
        let bulletin = Bulletin::redis(&self.url()).unwrap();
        until("a connection", async || is_prompt(&bulletin)).await;
        bulletin
    }

    fn run<T: redis::FromRedisValue>(&self, command: &str, args: impl redis::ToRedisArgs) -> T {
        let mut connection = redis::Client::open(self.url()).unwrap().get_connection().unwrap();
        redis::cmd(command).arg(args).query(&mut connection).unwrap()
    }

    fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn is_prompt(bulletin: &Bulletin) -> bool {
    bulletin.shared.as_ref().unwrap().link.is_prompt()
}

async fn until(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let polling = async {
        while !holds().await {
            time::sleep(Duration::from_millis(20)).await;
        }
    };
    time::timeout(Duration::from_secs(60), polling).await.unwrap_or_else(|_| panic!("gave up on {what}"));
}

async fn next(news: &mut mpsc::Receiver<News>) -> News {
    time::timeout(Duration::from_secs(60), news.recv()).await.expect("news").unwrap()
}

/// Waits until news, presence and login counts all pass between the two. A busy machine may lose any one try.
async fn assert_shared(a: &Bulletin, b: &Bulletin) {
    let (mut news, unique) = (b.subscribe(), rand::random::<u64>());
    until("news to pass", async || {
        a.announce(replaced(unique));
        news.try_recv() == Ok(replaced(unique))
    })
    .await;
    until("a presence to pass", async || {
        let posted = Presence { streams: unique, ..presence(1) };
        a.post(posted.clone());
        b.presences().await.contains(&posted)
    })
    .await;
    until("a login to count on both", async || {
        let player = rand::random::<u64>().to_string();
        assert_eq!(a.count_login(&player, 1).await, Ok(()));
        b.count_login(&player, 1).await.is_err_and(|wait| wait > LOGIN_WINDOW / 2 && wait <= LOGIN_WINDOW)
    })
    .await;
}

/// Asserts that the bulletin serves its own process, and waits for nothing.
fn assert_alone(bulletin: &Bulletin) {
    let mut news = bulletin.subscribe();
    (0..5000).for_each(|session| bulletin.announce(replaced(session)));
    assert_eq!(news.try_recv(), Ok(replaced(0)));
    bulletin.post(presence(2));
    assert_eq!(bulletin.presences().now_or_never(), Some(vec![presence(2)]));
    let player = rand::random::<u64>().to_string();
    assert_eq!(bulletin.count_login(&player, 1).now_or_never(), Some(Ok(())));
    assert!(bulletin.count_login(&player, 1).now_or_never().unwrap().is_err());
}

fn capture_log() -> (NamedTempFile, impl Sized) {
    let log = NamedTempFile::new().unwrap();
    let subscriber = tracing_subscriber::fmt().with_writer(log.reopen().unwrap()).finish();
    (log, tracing::subscriber::set_default(subscriber))
}

#[tokio::test]
async fn news_reaches_each_subscriber_once_and_no_other_database() {
    let server = Server::start().await;
    let (a, b) = (server.bulletin().await, server.bulletin().await);
    let other = Bulletin::redis(&format!("{}/1", server.url())).unwrap();
    until("a connection", async || is_prompt(&other)).await;
    let (mut at_a, mut at_b, mut at_other) = (a.subscribe(), b.subscribe(), other.subscribe());
    a.announce(replaced(7));
    assert_eq!(next(&mut at_b).await, replaced(7));
    b.announce(News::RoutesChanged);
    assert_eq!([next(&mut at_a).await, next(&mut at_a).await], [replaced(7), News::RoutesChanged]);
    server.run::<()>("PUBLISH", ("worldkeep:news:1", wire::encode_news(0, replaced(8))));
    assert_eq!(next(&mut at_other).await, replaced(8));
}

#[tokio::test]
async fn every_key_has_the_prefix_and_expires_and_a_flush_is_made_good() {
    let server = Server::start().await;
    let (a, b) = (server.bulletin().await, server.bulletin().await);
    assert_shared(&a, &b).await;
    let keys: Vec<String> = server.run("KEYS", "*");
    assert!(keys.len() >= 3, "{keys:?}");
    for key in keys {
        assert!(key.starts_with("worldkeep:") && server.run::<i64>("PTTL", &key) != -1, "{key}");
    }
    server.run::<()>("FLUSHALL", "SYNC");
    assert_eq!(a.presences().await.len(), 1);
    assert_shared(&a, &b).await;
}

#[tokio::test]
async fn a_killed_redis_is_logged_once_and_used_again_after_its_restart() {
    let (log, _guard) = capture_log();
    let server = Server::start().await;
    let (a, b, port) = (server.bulletin().await, server.bulletin().await, server.port);
    assert_eq!(b.count_login("ann", 1).await, Ok(()));
    drop(server);
    until("the outage to show", async || !is_prompt(&b)).await;
    assert_alone(&b);
    assert!(b.count_login("ann", 1).await.is_err());
    // Long enough for several attempts to connect.
    time::sleep(Duration::from_secs(1)).await;
    let _server = Server::start_on(port).await;
    assert_shared(&a, &b).await;
    let log = fs::read_to_string(log).unwrap();
    assert_eq!([log.matches("is away").count(), log.matches("is back").count()], [2, 2], "{log}");
}

#[tokio::test]
async fn a_redis_that_hangs_is_waited_for_once() {
    let server = Server::start().await;
    let (a, b) = (server.bulletin().await, server.bulletin().await);
    server.signal("STOP");
    assert_eq!(b.count_login("ann", 1).await, Ok(()));
    // Through the end of the connection, and into the attempts at a new one.
    for _ in 0..6 {
        time::sleep(Duration::from_millis(500)).await;
        assert_alone(&b);
    }
    server.signal("CONT");
    assert_shared(&a, &b).await;
}

#[tokio::test]
async fn a_wrong_password_is_an_outage_and_stays_out_of_the_log() {
    let (log, _guard) = capture_log();
    let server = Server::start().await;
    let bulletin = Bulletin::redis(&server.url().replace(PASSWORD, "swordfish")).unwrap();
    until("a line in the log", async || fs::read_to_string(&log).unwrap().contains("is away")).await;
    let text = format!("{} {bulletin:?}", fs::read_to_string(&log).unwrap());
    assert!(text.contains("WRONGPASS") && !text.contains("swordfish"), "{text}");
    assert_alone(&bulletin);
}

#[tokio::test]
async fn what_others_have_left_in_redis_is_skipped() {
    let server = Server::start().await;
    let (a, b) = (server.bulletin().await, server.bulletin().await);
    let mut news = b.subscribe();
    let nameless = wire::encode_news(0, News::Replaced { player: String::new(), session: 1 });
    for junk in [vec![], vec![0xff; 9], vec![8, 2, 26, 0], vec![8; 100_000], nameless] {
        server.run::<()>("PUBLISH", ("worldkeep:news:0", &junk));
    }
    a.announce(replaced(1));
    assert_eq!(next(&mut news).await, replaced(1));

    let mut lost = presence(5);
    lost.players.push(Connected { player: "bob".into(), map_id: 1, position: [f32::NAN; 3] });
    server.run::<()>("MSET", ("junk", "junk", "lost", wire::encode_presence(&lost)));
    server.run::<()>("SADD", (shared::GATEWAYS, "junk", "lost", "absent", shared::GATEWAYS));
    until("the sound part", async || b.presences().await == [presence(5)]).await;

    server.run::<()>("SET", ("worldkeep:logins:ann", "many"));
    assert_eq!([b.count_login("ann", 1).await.is_ok(), b.count_login("ann", 1).await.is_ok()], [true, false]);
    server.run::<()>("SET", ("worldkeep:logins:bob", 99));
    until("a count with no end to get one", async || {
        let _ = b.count_login("bob", 1).await;
        server.run::<i64>("TTL", "worldkeep:logins:bob") > 0
    })
    .await;
}
