//! The SDK's session against a real cluster.

use std::{
    env, future,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    thread,
    time::Duration,
};

use tonic::Code;
use worldkeep_client::{Ended, Mirror, Session, SessionOptions, Ticket, TokenSource, Update, v1};
use worldkeep_cluster_tests::{Proxy, Role, SECRET, eventually, free_address, patiently, token};
use worldkeep_runtime::{Live, Platform, auth::Secret};

use crate::{
    object_streams::{edit, house},
    yard::*,
};

/// A session, with every update so far but `Changed`.
struct Game {
    session: Session,
    updates: Vec<Update>,
}

impl Game {
    /// It is started on a thread with no runtime, as in an engine.
    fn start(addresses: &[&str], tokens: impl TokenSource) -> Self {
        let mut options = SessionOptions::new(addresses.iter().copied());
        options.object_range = 1;
        let session = thread::spawn(|| Session::start(options, tokens)).join().unwrap().unwrap();
        Self { session, updates: Vec::new() }
    }

    async fn step(&mut self) -> Result<(), Ended> {
        let update = self.session.next().await?;
        self.updates.extend(Some(update).filter(|update| !matches!(update, Update::Changed)));
        Ok(())
    }

    async fn until(&mut self, done: impl Fn(&Self) -> bool) {
        let playing = async {
            while !done(self) {
                self.step().await.unwrap();
            }
        };
        patiently("the session to get there", playing).await;
    }

    async fn end(&mut self) -> Ended {
        let playing = async {
            loop {
                if let Err(ended) = self.step().await {
                    return ended;
                }
            }
        };
        patiently("the session to end", playing).await
    }

    fn reply(&self, to: Ticket) -> Option<&v1::ActResponse> {
        self.updates.iter().find_map(|update| match update {
            Update::Settled { ticket, result, .. } if *ticket == to => Some(result.as_ref().unwrap()),
            _ => None,
        })
    }

    fn interruptions(&self) -> Vec<&str> {
        let causes = self.updates.iter().filter_map(|update| match update {
            Update::Interrupted(cause) => Some(cause.message()),
            _ => None,
        });
        causes.collect()
    }
}

fn is_whole(mirror: &Mirror) -> bool {
    (mirror.item_regions().len(), mirror.entity_regions().len(), mirror.object_regions().len()) == (9, 25, 9)
}

/// Plays until the session's mirror is what a new stream is sent.
async fn converge(game: &mut Game, yard: &Yard) {
    let players = vec![v1::Follow { player: "ada".into(), ..Default::default() }];
    let request = v1::WatchRequest { players, object_range: 1, ..Default::default() };
    let mut truth = Watcher::open(
        &mut yard.cluster.client("server", Role::GameServer).await.world(),
        request,
        Mirror::new(),
    )
    .await;
    truth.until(is_whole).await;
    let truth = truth.mirror;
    game.until(|game| {
        let mirror = game.session.mirror();
        mirror.item_regions().eq(truth.item_regions())
            && mirror.entity_regions().eq(truth.entity_regions())
            && mirror.object_regions().eq(truth.object_regions())
            && game.session.player().map(contents) == truth.player("ada").map(contents)
    })
    .await;
}

/// Ten each of spawns, removals, buildings, grants and edits.
async fn fifty_changes(yard: &Yard) {
    let (editor, mut bo) = (yard.cluster.client("eve", Role::Editor).await, yard.join("bo").await);
    for step in 0..10 {
        let at = point(50.0 + step as f32 * 15.0, 80.0);
        yard.spawn(NAILS, at).await;
        let taken = yard.ground(home()).await[0].item.as_ref().unwrap().id;
        assert_eq!(bo.act(take(taken, home())).await.refusal(), v1::Refusal::Unspecified);
        let transform = Some(v1::Transform { position: Some(at), rotation: Some(v1::Vector::default()) });
        let built = v1::CreateBarricade { asset: 10, transform, ..Default::default() };
        assert_ne!(yard.act("", v1::action::Kind::CreateBarricade(built)).await.entity, 0);
        yard.grant("ada", MEDKIT, 1).await;
        edit(&editor, [house(at)]).await;
    }
    yard.act("bo", transact(yard.bag("bo").await.into_iter().map(|(item, _)| consume(item)))).await;
}

fn consume(item: u64) -> v1::step::Kind {
    v1::step::Kind::Consume(v1::Consume { item, amount: 0 })
}

fn objects(game: &Game) -> usize {
    game.session.mirror().object_regions().map(|region| region.objects().len()).sum()
}

#[tokio::test]
async fn r21_a_silent_cut_is_noticed_and_fifty_changes_and_the_last_action_count_once() {
    let yard = Yard::new().await;
    let (_gateway, elsewhere) = yard.second_gateway().await;
    let proxy = Proxy::to(&yard.cluster.address).await;
    let mut game = Game::start(&[&free_address(), &proxy.address, &elsewhere], token("ada", Role::Player));
    yard.act("", transact(vec![spawn(NAILS, home()); 20])).await;
    game.until(|game| is_whole(game.session.mirror())).await;
    let nails = yard.grant("ada", NAILS, 10).await;

    proxy.hold_replies();
    let ticket = game.session.act(action(drop_item(nails, 3)).unwrap()).unwrap();
    eventually("the drop to run", async || yard.bag("ada").await.contains(&(nails, 7)).then_some(())).await;
    proxy.stall();
    fifty_changes(&yard).await;
    game.until(|game| game.reply(ticket).is_some() && objects(game) == 10).await;
    assert!(game.reply(ticket).unwrap().repeated);
    converge(&mut game, &yard).await;
    assert!(contents(game.session.player().unwrap()).contains(&(nails, 7)));
    assert!(matches!(game.interruptions()[..], [_, cause] if cause.contains("silent")), "{:?}", game.updates);
}

/// A restart makes the gateway forget the player, as two minutes do. Set WORLDKEEP_TEST_GAP_SECONDS to wait instead.
#[tokio::test]
async fn r21_a_session_returns_before_its_old_link_is_seen_dead_and_after_it_is_forgotten() {
    let mut yard = Yard::new().await;
    let (first, second) = (Proxy::to(&yard.cluster.address).await, Proxy::to(&yard.cluster.address).await);
    let mut game = Game::start(&[&first.address, &second.address], token("ada", Role::Player));
    yard.act("", transact(vec![spawn(NAILS, home()); 20])).await;
    game.until(|game| is_whole(game.session.mirror())).await;
    first.stall();
    fifty_changes(&yard).await;
    game.session.reconnect();
    game.until(|game| objects(game) == 10).await;
    converge(&mut game, &yard).await;

    yard.act("ada", transact(yard.bag("ada").await.into_iter().map(|(item, _)| consume(item)))).await;
    [&first, &second].into_iter().for_each(Proxy::cut);
    fifty_changes(&yard).await;
    match env::var("WORLDKEEP_TEST_GAP_SECONDS") {
        Ok(seconds) => tokio::time::sleep(Duration::from_secs(seconds.parse().unwrap())).await,
        Err(_) => yard.cluster.restart(0).await,
    }
    second.mend();
    game.until(|game| objects(game) == 20).await;
    converge(&mut game, &yard).await;
    assert_eq!(game.session.player().unwrap().items.len(), 10);
}

#[tokio::test]
async fn a_session_outlives_its_tokens_and_says_why_it_ends() {
    let yard = Yard::new().await;
    let (address, issued) = (yard.cluster.address.as_str(), Arc::new(AtomicU32::new(0)));
    let (secret, count) = (Secret::new(SECRET.as_bytes()).unwrap(), issued.clone());
    // The first has expired already, and the others last four seconds.
    let brief = move || {
        let seconds = if count.fetch_add(1, Ordering::Relaxed) == 0 { 0 } else { 4 };
        future::ready(Ok(secret.sign(
            "ada",
            Role::Player,
            Live.since_unix_epoch(),
            Duration::from_secs(seconds),
        )))
    };
    let mut game = Game::start(&[address], brief);
    game.until(|game| game.session.is_connected()).await;
    assert!(game.interruptions()[0].contains("expired"));
    game.updates.clear();
    while issued.load(Ordering::Relaxed) < 7 {
        let medkit = yard.spawn(MEDKIT, home()).await;
        game.until(|game| sees(game.session.mirror(), medkit)).await;
    }
    assert_eq!(game.interruptions(), [""; 0]);
    assert_eq!(game.session.asset(MEDKIT).unwrap().name, "Medkit");

    let mut newer = Game::start(&[address], token("ada", Role::Player));
    assert!(matches!(game.end().await, Ended::Replaced));
    newer.until(|game| game.session.is_connected()).await;
    newer.session.logout();
    assert!(matches!(newer.end().await, Ended::LoggedOut));

    assert!(matches!(Game::start(&[address], "nonsense".to_owned()).end().await, Ended::TokenRefused(_)));
    let ended = Game::start(&[address], token("eve", Role::Editor)).end().await;
    assert!(matches!(ended, Ended::Failed(status) if status.code() == Code::PermissionDenied));

    let mut bo = yard.join("bo").await;
    for (token, code) in [
        (token("ada", Role::Player), Code::PermissionDenied),
        (token("bo", Role::GameServer), Code::PermissionDenied),
        ("é".into(), Code::Unauthenticated),
    ] {
        let renewal = tokio_stream::once(v1::PlayRequest { token, ..Default::default() });
        let mut stream = bo
            .world
            .play(futures::StreamExt::chain(renewal, futures::stream::pending()))
            .await
            .unwrap()
            .into_inner();
        let reading = async {
            while stream.message().await?.is_some() {}
            Ok::<_, tonic::Status>(())
        };
        assert_eq!(patiently("the stream to end", reading).await.unwrap_err().code(), code);
    }
}

#[tokio::test]
async fn a_session_logs_in_again_when_the_database_starts_a_new_timeline() {
    let yard = Yard::new().await;
    let editor = yard.cluster.client("eve", Role::Editor).await;
    edit(&editor, [house(home())]).await;
    let mut game = Game::start(&[&yard.cluster.address], token("ada", Role::Player));
    game.until(|game| objects(game) == 1).await;
    let sql = "UPDATE cluster SET timeline = timeline / 2, routes_version = routes_version + 1";
    yard.cluster.database.execute(sql).await;
    game.until(|game| game.updates.iter().any(|update| matches!(update, Update::Restored))).await;
    assert_eq!(game.session.mirror().cursor().regions, []);
    game.until(|game| objects(game) == 1).await;
    let medkit = yard.spawn(MEDKIT, home()).await;
    let ticket = game.session.act(action(take(medkit, home())).unwrap()).unwrap();
    game.until(|game| game.reply(ticket).is_some()).await;
    assert_eq!(yard.bag("ada").await, [(medkit, 1)]);
}
