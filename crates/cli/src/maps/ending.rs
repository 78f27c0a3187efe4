//! Wipes or deletes a map or an instance: asks, waits, and says what became of what.

use std::{
    io::{self, BufRead, IsTerminal, Read, Write},
    time::Duration,
};

use anyhow::{Context, ensure};
use serde_json::json;
use tonic::Status;
use worldkeep_api::v1;
use worldkeep_client::Client;

use crate::{
    output,
    remote::{Remote, may_be_lost},
};

/// The gateway holds each call for up to 10 s.
const CALLS_WITHOUT_PROGRESS: u32 = 3;
const RETRY_DELAY: Duration = Duration::from_secs(1);
const MAX_ANSWER_BYTES: u64 = 1024;
const TRAVELLED: &str = "Items that have travelled to other maps stay where they are.";

#[derive(clap::Args)]
pub struct Reporting {
    /// Print JSON instead of a summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

pub enum Ending {
    Wipe { keep_inventories: bool },
    Delete { move_to: String },
    DeleteInstance,
}

impl Ending {
    pub async fn run(&self, name: &str, confirmed: bool, flags: &Reporting) -> anyhow::Result<()> {
        let verb = if matches!(self, Self::Wipe { .. }) { "wipe" } else { "delete" };
        let failed = || format!("cannot {verb} {name}");
        ensure!(
            confirmed || io::stdin().is_terminal(),
            "{}: there is no terminal to confirm on, so give --yes",
            failed()
        );
        let client = flags.remote.connect().await?;
        let maps =
            client.world().list_maps(v1::ListMapsRequest {}).await.with_context(failed)?.into_inner().maps;
        let map =
            maps.iter().find(|map| map.name == name).context("there is no such map").with_context(failed)?;
        if !confirmed {
            let instances = maps.iter().filter(|other| other.home_map_id == map.id).count();
            confirm(&self.warning(map, instances), name).with_context(failed)?;
        }
        let ending = self.see_through(&client, map).await.with_context(failed)?;
        if !ending.finished {
            let left = format!(
                "the ending goes on in the background; {} still to be moved, which takes a running shard",
                count(ending.waiting_players, "player")
            );
            output::remark("warning", left);
        }
        output::print(if flags.json { self.to_json(map, &ending) } else { self.summary(map, &ending) })
    }

    /// The id makes each repeat harmless, and ties the call to the map that was confirmed.
    async fn call(&self, client: &Client, map: &v1::MapInfo) -> Result<v1::MapEnding, Status> {
        let (map, map_id) = (map.name.clone(), map.id);
        let ending = match self {
            &Self::Wipe { keep_inventories } => {
                let request = v1::WipeMapRequest { map, map_id, keep_inventories };
                client.admin().wipe_map(request).await?.into_inner().ending
            }
            Self::Delete { move_to } => {
                let request = v1::DeleteMapRequest { map, map_id, move_to: move_to.clone() };
                client.admin().delete_map(request).await?.into_inner().ending
            }
            Self::DeleteInstance => {
                let request = v1::DeleteInstanceRequest { name: map, map_id };
                client.instances().delete_instance(request).await?.into_inner().ending
            }
        };
        Ok(ending.unwrap_or_default())
    }

    /// Asks until the ending is finished, or stands still.
    async fn see_through(&self, client: &Client, map: &v1::MapInfo) -> Result<v1::MapEnding, Status> {
        let (mut known, mut stalls) = (None::<v1::MapEnding>, 0);
        loop {
            stalls += 1;
            match self.call(client, map).await {
                Ok(ending) if ending.finished => return Ok(ending),
                Ok(ending) if known.as_ref() != Some(&ending) => (known, stalls) = (Some(ending), 0),
                Ok(ending) if stalls >= CALLS_WITHOUT_PROGRESS => return Ok(ending),
                Ok(_) => {}
                Err(status) if !may_be_lost(&status) => return Err(status),
                Err(status) if stalls >= CALLS_WITHOUT_PROGRESS => {
                    let doubt = "it has begun, unless `map list` still shows the id";
                    return known.ok_or_else(|| {
                        Status::unavailable(format!("{}; {doubt} {}", status.message(), map.id))
                    });
                }
                Err(_) => tokio::time::sleep(RETRY_DELAY).await,
            }
        }
    }

    fn keeps_inventories(&self) -> bool {
        !matches!(self, Self::Wipe { keep_inventories: false })
    }

    fn warning(&self, map: &v1::MapInfo, instances: usize) -> String {
        let (fate, stays) = match self {
            Self::Wipe { .. } => ("starts afresh", "Its content, level objects and hooks stay. "),
            _ => ("ends for good, with its content, level objects and hooks", ""),
        };
        let inventories = match self.keeps_inventories() {
            true => "Its players keep what they carry.",
            false => "So is all that its players carry or have in virtual storage, offline players too.",
        };
        let instances = match instances {
            0 => String::new(),
            instances => format!("It ends {} too.\n", count(instances as u64, "instance")),
        };
        format!(
            "{} {fate}. {stays}This cannot be undone.\n{instances}\
             Every item, container, building and vehicle on it is destroyed.\n{inventories}\n{TRAVELLED}",
            map.name
        )
    }

    fn summary(&self, map: &v1::MapInfo, ending: &v1::MapEnding) -> String {
        let (players, items) = (count(ending.players, "player"), count(ending.destroyed_items, "item"));
        let instances = match ending.instances {
            0 => String::new(),
            instances => format!(", and ended {}", count(instances.into(), "instance")),
        };
        let carrying = if self.keeps_inventories() { "with what they carry" } else { "with nothing" };
        let (done, moved) = match (self, &ending.successor) {
            (Self::Wipe { .. }, _) => ("Wiped", format!("Put {players} at its spawns, {carrying}.")),
            _ if map.is_instance() => ("Deleted", format!("Sent {players} back, {carrying}.")),
            (_, Some(next)) => ("Deleted", format!("Moved {players} to {}, {carrying}.", next.name)),
            (_, None) => {
                ("Deleted", format!("With no other map, {players} will start afresh at login, {carrying}."))
            }
        };
        format!(
            "{done} {}{instances}.\nDestroyed {items} on the ground and in containers.\n{moved}\n{TRAVELLED}",
            map.name
        )
    }

    fn to_json(&self, map: &v1::MapInfo, ending: &v1::MapEnding) -> String {
        let report = json!({
            "name": map.name,
            "id": ending.map_id,
            "successor": ending.successor.as_ref().map(|next| json!({ "id": next.id, "name": next.name })),
            "players": ending.players,
            "kept_inventories": self.keeps_inventories(),
            "instances": ending.instances,
            "destroyed_items": ending.destroyed_items,
            "waiting_players": ending.waiting_players,
            "finished": ending.finished,
        });
        format!("{report:#}")
    }
}

pub fn confirm(warning: &str, name: &str) -> anyhow::Result<()> {
    write!(io::stderr(), "{warning}\nType the name to go on: ")?;
    let mut answer = Vec::new();
    io::stdin().lock().take(MAX_ANSWER_BYTES).read_until(b'\n', &mut answer)?;
    ensure!(answer.trim_ascii() == name.as_bytes(), "that is not its name, so nothing was changed");
    Ok(())
}

pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
