//! `worldkeep confiscate`, `return` and `remove-barricades`.

use std::io::{self, IsTerminal};

use anyhow::{Context, ensure};
use serde_json::json;
use worldkeep_api::v1::{self, item_place::Kind};
use worldkeep_runtime::logging::printable;

use super::Deed;
use crate::{
    history::place_fields,
    maps::{confirm, count},
};

#[derive(clap::Args)]
pub struct Confiscate {
    /// The item's id
    item: u64,
    #[command(flatten)]
    deed: Deed,
}

impl Confiscate {
    pub async fn run(self) -> anyhow::Result<()> {
        let Self { item, deed } = self;
        let request = v1::ConfiscateRequest { item, reason: deed.reason.clone() };
        let answer = deed.remote.connect().await?.admin().confiscate(request).await;
        let from = answer.with_context(|| format!("cannot confiscate item {item}"))?.into_inner().from;
        let summary = format!("Item {item} is confiscated. It was {}.", whereabouts(from.as_ref()));
        deed.report(json!({ "item": item, "from": place_fields(from.as_ref()) }), &summary)
    }
}

#[derive(clap::Args)]
pub struct Return {
    /// The item's id
    item: u64,
    /// Who gets it
    player: String,
    #[command(flatten)]
    deed: Deed,
}

impl Return {
    pub async fn run(self) -> anyhow::Result<()> {
        let Self { item, player, deed } = self;
        let request = v1::ReturnItemRequest { item, player: player.clone(), reason: deed.reason.clone() };
        let answer = deed.remote.connect().await?.admin().return_item(request).await;
        let from = answer.with_context(|| format!("cannot return item {item}"))?.into_inner().from;
        let summary = format!("Item {item} is with {player}. It was {}.", whereabouts(from.as_ref()));
        deed.report(json!({ "item": item, "player": player, "from": place_fields(from.as_ref()) }), &summary)
    }
}

fn whereabouts(place: Option<&v1::ItemPlace>) -> String {
    match place.and_then(|place| place.kind.as_ref()) {
        Some(Kind::Ground(at)) => format!("on the ground at {:.0},{:.0},{:.0}", at.x, at.y, at.z),
        Some(Kind::Player(name)) => format!("with {name}"),
        Some(Kind::Container(id)) => format!("in container {id}"),
        Some(Kind::Confiscated(_)) => "confiscated before".to_owned(),
        None => "in an unknown kind of place".to_owned(),
    }
}

#[derive(clap::Args)]
pub struct RemoveBarricades {
    /// Whose
    owner: String,
    /// The map, if there are several
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    map: String,
    /// Do not ask for the owner's name to be typed
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    deed: Deed,
}

impl RemoveBarricades {
    pub async fn run(self) -> anyhow::Result<()> {
        let Self { owner, map, yes, deed } = self;
        let failed = || format!("cannot remove the barricades of {owner}");
        ensure!(
            yes || io::stdin().is_terminal(),
            "{}: there is no terminal to confirm on, so give --yes",
            failed()
        );
        let client = deed.remote.connect().await?;
        if !yes {
            let place = if map.is_empty() { "the map" } else { &map };
            let warning = format!(
                "Every barricade and structure of {owner} on {place} is destroyed, and what they hold spills. \
                 This cannot be undone."
            );
            confirm(&printable(&warning), &owner).with_context(failed)?;
        }
        let request = v1::RemoveBarricadesRequest { map, owner: owner.clone(), reason: deed.reason.clone() };
        let removed =
            client.admin().remove_barricades(request).await.with_context(failed)?.into_inner().removed;
        let summary = format!("Removed {} of {owner}.", count(removed, "barricade"));
        deed.report(json!({ "owner": owner, "removed": removed }), &summary)
    }
}
