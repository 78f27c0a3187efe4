//! URLs and migrations.

use futures::future::try_join_all;
use worldkeep_persistence::{Database, OpenError};
use worldkeep_runtime::{Host, Live};

use crate::cluster::{Place, postgres_server};

async fn open(url: &str) -> Result<Database, OpenError> {
    Database::open(url, &Host::new(Live)).await
}

#[tokio::test]
async fn replicas_that_start_together_migrate_once() {
    for place in [Place::postgres().await, Place::sqlite()] {
        try_join_all((0..4).map(|_| open(&place.url))).await.unwrap();
        assert_eq!(place.number("SELECT COUNT(*) FROM counters").await, 1);
    }
}

#[tokio::test]
async fn a_newer_schema_is_refused() {
    for place in [Place::postgres().await, Place::sqlite()] {
        open(&place.url).await.unwrap();
        let newer = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
            SELECT 999, description, success, checksum, 0 FROM _sqlx_migrations WHERE version = 1";
        place.by_hand(newer).await;
        let message = open(&place.url).await.err().unwrap().to_string();
        assert!(message.contains("999") && message.contains("upgrade"), "{message}");
    }
}

#[tokio::test]
async fn errors_never_show_a_password() {
    let server = postgres_server();
    let host = server.rsplit(['@', '/']).nth(1).unwrap();
    let urls = [
        format!("postgres://nobody:hunter2@{host}/nothing"),
        format!("postgres://nobody@{host}/nothing?password=hunter2"),
        format!("postgres://nobody:hunter2/x@{host}/nothing"),
        format!("mysql://nobody:hunter2@{host}/nothing"),
        format!("nobody:hunter2@{host}"),
    ];
    for url in urls {
        let error = open(&url).await.err().unwrap();
        assert!(!format!("{error} {error:?}").contains("hunter2"), "{error}");
    }
}

#[tokio::test]
async fn a_refused_login_is_not_waited_for_but_a_missing_database_is() {
    let server = postgres_server();
    let host = server.rsplit(['@', '/']).nth(1).unwrap();
    let refused = open(&format!("postgres://nobody:wrong@{host}/postgres")).await.err().unwrap();
    assert!(matches!(refused, OpenError::Refused { .. }), "{refused}");
    assert!(refused.to_string().contains("nobody"), "{refused}");

    let (before, after) = server.rsplit_once("/postgres").unwrap();
    let missing = open(&format!("{before}/not_made_yet{after}")).await.err().unwrap();
    assert!(matches!(missing, OpenError::Unreachable { .. }), "{missing}");
}

#[tokio::test]
async fn a_file_that_is_no_database_is_named_and_left_alone() {
    let place = Place::sqlite();
    let (path, text) = (place.url.strip_prefix("sqlite://").unwrap(), "a shopping list\n".repeat(100));
    std::fs::write(path, &text).unwrap();
    let message = open(&place.url).await.err().unwrap().to_string();
    assert!(message.contains("a world.db") && message.contains("not a database"), "{message}");
    assert_eq!(std::fs::read_to_string(path).unwrap(), text);
}
