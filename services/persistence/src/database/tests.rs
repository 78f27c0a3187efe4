//! What cannot be seen through gRPC: prost sends -0.0 as 0.0.

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use worldkeep_api::{
    internal::{GroundRow, LoadGroundRequest, RegionSet},
    v1,
};
use worldkeep_runtime::{Host, Live};

use super::Database;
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
