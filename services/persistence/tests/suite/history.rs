//! Look-ups in the ledger give the same moves before, while and after its rows are indexed.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use sqlx::{Connection, PgConnection};
use tonic::{Code, Status};
use worldkeep_api::{
    internal::{ledger_place::Kind, *},
    stored,
    v1::{self, get_history_request::Subject},
};
use worldkeep_runtime::{Host, Live, peers};

use crate::{
    audit::{faults, play},
    cluster::{Cluster, config, eventually},
    pruning::prune_through,
    rows::*,
};

on_both_databases!(
    every_subject_has_the_moves_that_a_scan_finds,
    a_time_range_is_exact,
    pruning_keeps_where_an_item_is,
    bad_requests_name_the_cause,
);

fn of(subject: Subject) -> v1::GetHistoryRequest {
    v1::GetHistoryRequest { subject: Some(subject), ..Default::default() }
}

async fn page(cluster: &Cluster, query: v1::GetHistoryRequest) -> Result<v1::GetHistoryResponse, Status> {
    let mut client = peers::history(&Host::new(Live), &config().secret, &cluster.address);
    Ok(client
        .find_moves(FindMovesRequest { query: Some(query), map_id: MAP })
        .await?
        .into_inner()
        .page
        .unwrap())
}

/// The item and number of each move on all pages.
async fn moves(cluster: &Cluster, mut query: v1::GetHistoryRequest) -> Vec<(u64, u32)> {
    let mut found = Vec::new();
    loop {
        let page = page(cluster, query.clone()).await.unwrap();
        found.extend(page.moves.iter().map(|step| (step.item, step.number)));
        if page.next_page.is_empty() {
            return found;
        }
        assert_eq!(page.moves.len(), query.limit as usize);
        query.page = page.next_page;
    }
}

async fn indexed(cluster: &Cluster) {
    let is_empty = async || cluster.place.number("SELECT COUNT(*) FROM ledger_backlog").await == 0;
    eventually("the backlog is indexed", is_empty).await;
}

fn random_entry(random: &mut Xoshiro256PlusPlus, number: &mut u32) -> LedgerEntry {
    let mut step = |_| {
        let mut place = || {
            let kind = match random.random_range(0..3) {
                0 => Kind::Ground(v1::Vector { x: random.random_range(-300.0..300.0), y: 0.0, z: 5.0 }),
                1 => Kind::Container(random.random_range(1..4)),
                _ => Kind::Player(true),
            };
            Some(LedgerPlace { kind: Some(kind) })
        };
        *number += 1;
        LedgerMove { from: place(), to: place(), number: *number, ..made(random.random_range(60..68)) }
    };
    let moves = (0..2).map(&mut step).collect();
    LedgerEntry {
        map_id: MAP + u32::from(random.random_ratio(1, 10)),
        position: Some(v1::Vector { x: random.random_range(-300.0..300.0), y: 0.0, z: 0.0 }),
        ..entry(["", "ann", "o'brien"][random.random_range(0..3)], 0, moves)
    }
}

fn scan(ledger: &[LedgerEntry], subject: &Subject) -> Vec<(u64, u32)> {
    let is_wanted = |entry: &LedgerEntry, step: &LedgerMove| {
        let places = [step.from, step.to].map(|place| place.unwrap().kind.unwrap());
        let on_ground = |place: &Kind| if let Kind::Ground(at) = place { Some(*at) } else { None };
        let ground: Vec<_> = places.iter().filter_map(on_ground).collect();
        let points = if ground.is_empty() { vec![entry.position.unwrap()] } else { ground };
        match subject {
            Subject::Item(id) => step.item == *id,
            Subject::Player(name) => entry.player == *name,
            Subject::Container(id) => places.contains(&Kind::Container(*id)),
            Subject::Area(area) => {
                entry.map_id == MAP && points.iter().any(|at| at.x.hypot(at.z) <= area.radius)
            }
        }
    };
    let all = ledger.iter().flat_map(|entry| entry.moves.iter().map(move |step| (entry, step)));
    all.filter(|(entry, step)| is_wanted(entry, step))
        .map(|(_, step)| (step.item, step.number))
        .rev()
        .collect()
}

async fn every_subject_has_the_moves_that_a_scan_finds(cluster: Cluster) {
    cluster.replica().await;
    let (mut random, mut number, mut ledger) = (Xoshiro256PlusPlus::seed_from_u64(7), 0, Vec::new());
    let subjects = [
        Subject::Item(63),
        Subject::Item(64),
        Subject::Player("o'brien".into()),
        Subject::Container(2),
        Subject::Area(v1::Sphere { centre: Some(Default::default()), radius: 140.0 }),
    ];
    // Ids far apart make many blocks of each key, and each round leaves a backlog beside the last one's blocks.
    for round in 0..2 {
        let mut rows = Vec::new();
        for row in 1..=120 {
            let entries: Vec<_> = (0..3).map(|_| random_entry(&mut random, &mut number)).collect();
            ledger.extend(entries.clone());
            let hex: String =
                stored::encode_ledger(entries).iter().map(|byte| format!("{byte:02x}")).collect();
            rows.push(((round * 120 + row) * 1500, hex));
        }
        add_rows(&cluster, rows).await;
        for _ in 0..2 {
            for subject in &subjects {
                let expected = scan(&ledger, subject);
                assert!(expected.len() > 50, "{subject:?}");
                let query = v1::GetHistoryRequest { limit: 47, ..of(subject.clone()) };
                assert_eq!(moves(&cluster, query).await, expected, "{subject:?}");
            }
            indexed(&cluster).await;
        }
    }
    assert!(moves(&cluster, of(Subject::Item(59))).await.is_empty());
}

async fn add_rows(cluster: &Cluster, rows: Vec<(i64, String)>) {
    let (overriding, prefix) = match cluster.place.url.starts_with("sqlite") {
        true => ("", "x'"),
        false => ("OVERRIDING SYSTEM VALUE", "'\\x"),
    };
    let values: Vec<_> = rows.iter().map(|(id, hex)| format!("({id}, 1, {prefix}{hex}')")).collect();
    let sql =
        format!("INSERT INTO ledger (id, written_unix_ms, entries) {overriding} VALUES {}", values.join(","));
    cluster.place.by_hand(&sql).await;
}

async fn a_time_range_is_exact(cluster: Cluster) {
    play(&cluster).await;
    cluster.place.by_hand("UPDATE ledger SET written_unix_ms = id * 60000").await;
    let area = Subject::Area(v1::Sphere { centre: Some(Default::default()), radius: 1024.0 });
    for (since_unix_ms, until_unix_ms, expected) in [
        (120_000, 180_000, &[(2, 2), (1, 2)][..]),
        (120_001, 239_999, &[(2, 2)]),
        (180_001, 0, &[(6, 2)]),
        (240_001, u64::MAX, &[]),
        (0, 59_999, &[]),
    ] {
        let query = v1::GetHistoryRequest { since_unix_ms, until_unix_ms, ..of(area.clone()) };
        assert_eq!(moves(&cluster, query).await, expected, "{since_unix_ms} to {until_unix_ms}");
    }
}

async fn pruning_keeps_where_an_item_is(mut cluster: Cluster) {
    play(&cluster).await;
    indexed(&cluster).await;
    prune_through(&mut cluster, 2, 2).await;
    assert_eq!(
        moves(&cluster, v1::GetHistoryRequest { limit: 1, ..of(Subject::Item(2)) }).await,
        [(2, 2), (2, 1)]
    );
    assert_eq!(moves(&cluster, of(Subject::Player("ann".into()))).await, [(2, 2)]);

    cluster.place.by_hand("UPDATE ledger SET written_unix_ms = 5000").await;
    prune_through(&mut cluster, 0, 0).await;
    let found = page(&cluster, of(Subject::Item(2))).await.unwrap();
    let [last] = &found.moves[..] else { panic!("{found:?}") };
    assert_eq!(last.to.clone().unwrap().kind, Some(v1::item_place::Kind::Player("ann".into())));
    assert_eq!((last.cause.as_str(), last.unix_ms, found.pruned_until_unix_ms), ("taken", 5000, 5000));
    assert_eq!(cluster.place.number("SELECT COUNT(*) FROM ledger_index").await, 0);
    assert_eq!(faults(&cluster.audit(&[]).await), [0; 3]);
}

async fn bad_requests_name_the_cause(cluster: Cluster) {
    let item = || of(Subject::Item(1));
    let area = |radius| of(Subject::Area(v1::Sphere { centre: Some(Default::default()), radius }));
    for (query, cause) in [
        (Default::default(), "name an item"),
        (of(Subject::Player("a\0".into())), "player"),
        (area(1025.0), "at most 1024"),
        (area(f32::NAN), "finite"),
        (v1::GetHistoryRequest { limit: 1001, ..item() }, "at most 1000"),
        (v1::GetHistoryRequest { page: "-3.1".into(), ..item() }, "next_page"),
        (v1::GetHistoryRequest { since_unix_ms: 2, until_unix_ms: 1, ..item() }, "ends before"),
    ] {
        let status = page(&cluster, query).await.unwrap_err();
        assert!(status.code() == Code::InvalidArgument && status.message().contains(cause), "{status}");
    }
}

#[tokio::test]
async fn a_row_that_commits_after_later_ones_were_indexed_is_found() {
    let cluster = Cluster::on_postgres().await;
    let mut connection = PgConnection::connect(&cluster.place.url).await.unwrap();
    let mut slow = connection.begin().await.unwrap();
    let insert = sqlx::query("INSERT INTO ledger (written_unix_ms, entries) VALUES (1, $1)");
    insert.bind(&logging(entry("", 0, vec![made(9)])).ledger[..]).execute(&mut *slow).await.unwrap();
    play(&cluster).await;
    indexed(&cluster).await;
    slow.commit().await.unwrap();
    indexed(&cluster).await;
    assert_eq!(moves(&cluster, of(Subject::Item(9))).await, [(9, 1)]);
}
