//! `worldkeep map`.

mod ending;

use anyhow::Context;
use serde_json::{Value, json};
use worldkeep_api::v1;

pub use self::ending::{Ending, Reporting, confirm, count};
use crate::{
    import::map_name,
    output::{self, table},
    remote::Remote,
    status::tables::state_of,
};

#[derive(clap::Subcommand)]
pub enum Map {
    /// List the maps, instances too
    List {
        /// Print JSON instead of a table
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        remote: Remote,
    },
    /// Start a map's world afresh. Its name, content, level objects and hooks stay
    Wipe {
        /// The map
        #[arg(value_name = "NAME", value_parser = map_name)]
        map: String,
        /// Let its players keep what they carry, their virtual storage and their hook data
        #[arg(long)]
        keep_inventories: bool,
        /// Do not ask for the name to be typed
        #[arg(long)]
        yes: bool,
        #[command(flatten)]
        reporting: Reporting,
    },
    /// End a map for good. Its players move to another with what they carry
    Delete {
        /// The map
        #[arg(value_name = "NAME", value_parser = map_name)]
        map: String,
        /// Where its players go [default: the only other map]
        #[arg(long, value_name = "NAME", value_parser = map_name)]
        move_to: Option<String>,
        /// Do not ask for the name to be typed
        #[arg(long)]
        yes: bool,
        #[command(flatten)]
        reporting: Reporting,
    },
}

impl Map {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::List { json, remote } => list(&remote, json).await,
            Self::Wipe { map, keep_inventories, yes, reporting } => {
                Ending::Wipe { keep_inventories }.run(&map, yes, &reporting).await
            }
            Self::Delete { map, move_to, yes, reporting } => {
                Ending::Delete { move_to: move_to.unwrap_or_default() }.run(&map, yes, &reporting).await
            }
        }
    }
}

async fn list(remote: &Remote, json: bool) -> anyhow::Result<()> {
    let status = remote.connect().await?.admin().get_status(v1::GetStatusRequest {}).await;
    let maps = status.context("cannot list the maps")?.into_inner().maps;
    let infos: Vec<v1::MapInfo> = maps.iter().map(|map| map.map.clone().unwrap_or_default()).collect();
    let rows = infos.iter().zip(&maps).map(|(info, map)| (info, home_of(info, &infos), map));
    if json {
        let rows = rows.map(|(info, home, map)| {
            json!({
                "id": info.id,
                "name": info.name,
                "content_version": info.content_version,
                "home": home,
                "connected_players": map.players,
                "unserved_regions": map.unserved_regions,
            })
        });
        return output::print(format_args!("{:#}", json!({ "maps": rows.collect::<Value>() })));
    }
    let rows = rows.map(|(info, home, map)| {
        let (id, version) = (info.id.to_string(), info.content_version.to_string());
        [info.name.clone(), id, version, state_of(map), map.players.to_string(), home.unwrap_or("").into()]
    });
    output::print(table(["MAP", "ID", "VERSION", "STATE", "CONNECTED", "INSTANCE OF"], rows.collect()))
}

/// The name of an instance's home.
pub fn home_of<'a>(map: &v1::MapInfo, maps: &'a [v1::MapInfo]) -> Option<&'a str> {
    maps.iter().find(|home| home.id == map.home_map_id).map(|home| home.name.as_str())
}
