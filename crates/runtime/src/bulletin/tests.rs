mod with_redis;

use tokio::time;

use super::{
    local::{COUNTED_PLAYERS, QUEUED_NEWS},
    *,
};

fn replaced(session: u64) -> News {
    News::Replaced { player: "ann".into(), session }
}

fn presence(gateway: u64) -> Presence {
    let ann = Connected { player: "Åsa".into(), map_id: 3, position: [1.5, -2.0, 4000.0] };
    Presence { gateway, streams: 1, resyncs: 2, overloads: 3, players: vec![ann] }
}

#[test]
fn a_subscriber_who_falls_behind_misses_news_and_delays_nobody() {
    let bulletin = Bulletin::local();
    let (slow, mut prompt) = (bulletin.subscribe(), bulletin.clone().subscribe());
    for session in 0..2 * QUEUED_NEWS as u64 {
        bulletin.announce(replaced(session));
        assert_eq!(prompt.try_recv(), Ok(replaced(session)));
    }
    assert_eq!(slow.len(), QUEUED_NEWS);
}

#[tokio::test(start_paused = true)]
async fn a_gateway_is_listed_until_it_has_been_silent_for_six_seconds() {
    let bulletin = Bulletin::local();
    bulletin.post(presence(9));
    bulletin.post(Presence { gateway: 4, ..Default::default() });
    time::advance(Duration::from_secs(5)).await;
    bulletin.post(presence(4));
    assert_eq!(bulletin.presences().await, [presence(4), presence(9)]);
    time::advance(Duration::from_secs(1)).await;
    assert_eq!(bulletin.presences().await, [presence(4)]);
}

#[tokio::test(start_paused = true)]
async fn a_player_past_the_limit_may_log_in_after_the_wait_that_was_named() {
    let bulletin = Bulletin::local();
    assert_eq!(bulletin.count_login("ann", 2).await, Ok(()));
    time::advance(Duration::from_secs(15)).await;
    assert_eq!(bulletin.count_login("ann", 2).await, Ok(()));
    assert_eq!(bulletin.count_login("ann", 2).await, Err(Duration::from_secs(45)));
    assert_eq!(bulletin.count_login("bob", 2).await, Ok(()));
    time::advance(Duration::from_secs(45)).await;
    assert_eq!(bulletin.count_login("ann", 2).await, Ok(()));
}

#[tokio::test(start_paused = true)]
async fn too_many_players_displace_only_the_oldest_counts() {
    let bulletin = Bulletin::local();
    for player in 0..=COUNTED_PLAYERS {
        assert_eq!(bulletin.count_login(&player.to_string(), 1).await, Ok(()));
    }
    assert!(bulletin.count_login("1", 1).await.is_err());
    assert_eq!(bulletin.count_login("0", 1).await, Ok(()));
}

#[tokio::test]
async fn a_faulty_url_is_refused_without_its_password() {
    for (url, cause) in [
        ("", "did not parse"),
        ("http://:hunter2@127.0.0.1", "did not parse"),
        ("redis://:hunter2@127.0.0.1:port", "did not parse"),
        ("redis://:hunter2@127.0.0.1/first", "database number"),
        ("rediss://:hunter2@127.0.0.1/first", "database number"),
        ("redis://:hunter2#3@127.0.0.1", "%23"),
    ] {
        let error = Bulletin::redis(url).unwrap_err();
        let text = format!("{error} {error:?}");
        assert!(text.contains(cause) && !text.contains("hunter2"), "{text}");
    }
}
