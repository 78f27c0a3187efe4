//! What cannot be seen through gRPC: prost sends -0.0 as 0.0.

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use worldkeep_api::{
    internal::{GroundRow, LoadGroundRequest, RegionSet},
    v1,
};
use worldkeep_runtime::{Host, Live};

use super::{Database, Sql, backup};
use crate::{Store, ground};

async fn new_postgres_database(host: &Host) -> String {
    let server =
        std::env::var("WORLDKEEP_TEST_POSTGRES").expect("WORLDKEEP_TEST_POSTGRES is not set: run tests/run");
    let name = format!("floats_{:x}", host.random());
    let mut connection = PgConnection::connect(&server).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}"))).execute(&mut connection).await.unwrap();
    format!("{server}{}dbname={name}", if server.contains('?') { '&' } else { '?' })
}

#[tokio::test]
async fn floats_keep_their_bits() {
    let (host, folder) = (Host::new(Live), tempfile::tempdir().unwrap());
    let file = format!("sqlite://{}", folder.path().join("world.db").display());
    let floats = [-0.0, 0.0, 1.0, 0.1, f32::from_bits(1), f32::MIN, f32::MAX];
    let row = |(id, x)| {
        let (item, position) =
            (Some(v1::Item { id, ..Default::default() }), Some(v1::Vector { x, y: x, z: x }));
        GroundRow {
            ground: Some(v1::GroundItem { item, position, ..Default::default() }),
            ..Default::default()
        }
    };
    let rows: Vec<_> = (1..).zip(floats).map(row).collect();
    for url in [&new_postgres_database(&host).await, &file, "sqlite::memory:"] {
        let database = Database::open(url, &host).await.unwrap();
        let store = Store { host: host.clone(), database, lease_period: crate::MAX_LEASE_PERIOD };
        let mut transaction = store.write().await.unwrap();
        transaction.execute(ground::upsert(&rows).unwrap()).await.unwrap();
        transaction.commit().await.unwrap();

        let regions = Some(RegionSet { map_id: 0, regions: vec![0] });
        let loaded =
            ground::load(&store, LoadGroundRequest { regions, ..Default::default() }).await.unwrap().ground;
        let bits = |row: GroundRow| row.ground?.position.map(|at| [at.x, at.y, at.z].map(f32::to_bits));
        assert!(loaded.into_iter().map(bits).eq(floats.map(|x| Some([x.to_bits(); 3]))), "{url}");
    }
}

#[tokio::test]
async fn a_move_into_postgres_keeps_floats_nulls_and_spent_ids() {
    let (host, folder) = (Host::new(Live), tempfile::tempdir().unwrap());
    let [world, file] = ["world.db", "backup"].map(|name| folder.path().join(name));
    let source = Database::open(&format!("sqlite://{}", world.display()), &host).await.unwrap();
    let floats = [-0.0, 0.1, f32::from_bits(1), f32::MIN, f32::MAX];
    // Together they fill several pages.
    let body = vec![0xa5; 700_000];
    let insert = |x: f32| {
        Sql::new(
            "INSERT INTO set_aside (map_id, written_unix_ms, cause, body, x) VALUES (1, 0, 'é\\', $1, $2)",
        )
        .bind(&body[..])
        .bind(x)
    };
    let mut transaction = source.write(crate::MAX_LEASE_PERIOD).await.unwrap();
    for x in floats.into_iter().chain([7.0]) {
        transaction.execute(insert(x)).await.unwrap();
    }
    transaction.execute(Sql::new("DELETE FROM set_aside WHERE id = 6")).await.unwrap();
    transaction.commit().await.unwrap();

    backup::back_up(&world, &file).await.unwrap();
    let target = Database::open(&new_postgres_database(&host).await, &host).await.unwrap();
    backup::Backup::unpack(&file, &world).await.unwrap().into_postgres(&target).await.unwrap();
    let mut transaction = target.write(crate::MAX_LEASE_PERIOD).await.unwrap();
    transaction.execute(insert(1.0)).await.unwrap();
    let all = Sql::new("SELECT id, x, y, cause, body FROM set_aside ORDER BY id");
    let rows = transaction.query::<(i64, f32, Option<f32>, String, Vec<u8>)>(all).await.unwrap();
    let wanted = (1..).zip(floats).chain([(7, 1.0)]).map(|(id, x)| (id, x.to_bits()));
    assert_eq!(Vec::from_iter(rows.iter().map(|row| (row.0, row.1.to_bits()))), Vec::from_iter(wanted));
    assert!(rows.iter().all(|(_, _, y, cause, bytes)| y.is_none() && cause == "é\\" && *bytes == body));
}
