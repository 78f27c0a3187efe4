//! One suite for both databases, through the gRPC service.

/// Makes a test of each function for each database. A function that is left out is dead code.
macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {
        mod postgres {$(
            #[tokio::test]
            async fn $test() {
                super::$test(crate::cluster::Cluster::on_postgres().await).await;
            }
        )*}
        mod sqlite {$(
            #[tokio::test]
            async fn $test() {
                super::$test(crate::cluster::Cluster::on_sqlite().await).await;
            }
        )*}
    };
}

mod audit;
mod claims;
mod cluster;
mod commits;
mod containers;
mod content;
mod corpus;
mod editors;
mod edits;
mod endings;
mod entities;
mod history;
mod hooks_and_power;
mod leases;
mod level_changes;
mod level_imports;
mod opening;
mod placement;
mod postgres_only;
mod pruning;
mod replay;
mod rows;
mod save_files;
mod saves;
mod simulated;
mod timing;
mod undo;
