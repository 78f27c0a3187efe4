//! Baseline P: one transaction for each action, through a stored function and a prepared statement.

use std::time::Duration;

use futures::future::try_join_all;
use sqlx::{ConnectOptions, PgConnection, postgres::PgConnectOptions};

use super::{Connection, new_run, play};
use crate::{
    figures::Figures,
    layout::{CRATES, Layout, region_number},
    run::Timing,
    servers::Servers,
    usage::Processes,
    work::Deed,
};

const CLIENT_COUNTS: [usize; 5] = [4, 8, 16, 32, 64];

/// The number of clients that gives the highest rate in short runs.
pub async fn best_clients(servers: &Servers, layout: Layout, timing: Timing) -> usize {
    let brief = Timing { warm_up: Duration::from_millis(300), measured: timing.measured / 5 };
    let mut best = (0.0, 0);
    for clients in CLIENT_COUNTS {
        let figures = measure(servers, layout, clients, brief).await;
        let rate = figures.median("actions_per_second").expect("every run has a rate");
        eprintln!("  Postgres with {clients} clients: {rate:.0} actions/s");
        if rate > best.0 {
            best = (rate, clients);
        }
    }
    best.1
}

pub async fn measure(servers: &Servers, layout: Layout, clients: usize, timing: Timing) -> Figures {
    let database = servers.new_database().await;
    database.execute(include_str!("postgres.sql")).await;
    let options: PgConnectOptions = database.url.parse().unwrap();
    let options = options.disable_statement_logging();
    let mut connections = try_join_all((0..clients).map(|_| options.connect())).await.unwrap();
    fill(&mut connections[0], layout).await;
    database.execute("VACUUM ANALYZE").await;

    let run = new_run(layout);
    let processes = Processes::new([("postgres", servers.postgres.id())]);
    let mut figures = run.measure(timing, &processes, play(&run, connections)).await;
    figures.set("clients", clients as f64);
    let counts = "SELECT COUNT(region), COUNT(holder) - (SELECT SUM(carried) FROM players), \
        SUM(num_nonnulls(region, holder, crate)) FROM items";
    let expected = [run.work.borrow().on_ground() as i64, 0, layout.items as i64];
    assert_eq!(database.numbers(counts).await, [expected], "Postgres has other items than were acknowledged");
    figures
}

async fn fill(connection: &mut PgConnection, layout: Layout) {
    let (mut regions, mut xs, mut zs) = (Vec::new(), Vec::new(), Vec::new());
    for plot in 0..layout.plots() {
        for point in layout.items_of(plot).map(|item| layout.point(plot, item)) {
            regions.push(region_number(layout.region(plot)));
            xs.push(point.x);
            zs.push(point.z);
        }
    }
    let fill = sqlx::query(
        "WITH players AS (INSERT INTO players (id) SELECT generate_series(0, $1 - 1)),
              crates AS (INSERT INTO crates (id) SELECT generate_series(0, $2 - 1))
         INSERT INTO items (id, region, x, z)
         SELECT number - 1, region, x, z FROM UNNEST($3, $4, $5) WITH ORDINALITY AS given (region, x, z, number)",
    );
    let fill = fill.bind(layout.players as i32).bind(CRATES as i32).bind(regions).bind(xs).bind(zs);
    fill.execute(connection).await.unwrap();
}

impl Connection for PgConnection {
    async fn act(&mut self, layout: Layout, player: usize, deed: Deed) -> bool {
        let region = |plot| region_number(layout.region(plot));
        let (call, item, place) = match deed {
            Deed::Take { item, plot } => ("SELECT take_item($1, $2, $3, $4, $5)", item, region(plot)),
            Deed::Drop { item } => {
                ("SELECT drop_item($1, $2, $3, $4, $5)", item, region(layout.plot_of_player(player)))
            }
            Deed::Open { number } => ("SELECT open_crate($1, $2, $3, $4, $5)", 0, number as i32),
            Deed::Close { number } => ("SELECT close_crate($1, $2, $3, $4, $5)", 0, number as i32),
            Deed::Store { number, item } => ("SELECT store_item($1, $2, $3, $4, $5)", item, number as i32),
            Deed::Fetch { number, item } => ("SELECT fetch_item($1, $2, $3, $4, $5)", item, number as i32),
        };
        let at = layout.pose(player).position.unwrap_or_default();
        let query = sqlx::query_scalar(call).bind(player as i32).bind(item as i64).bind(place);
        // The commit's own errors come after the row, so all of the answer is read.
        let answer: Vec<bool> = query.bind(at.x).bind(at.z).fetch_all(self).await.unwrap();
        answer == [true]
    }
}
