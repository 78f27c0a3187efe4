//! What a map's catalogue offers an editor, and which of it a word names.

use anyhow::{Context, bail};
use worldkeep_api::{convert::guid_text, v1};
use worldkeep_client::Client;
use worldkeep_world::Uuid;

/// A kind of object, or an item that can be built.
pub struct Kind {
    pub asset: v1::ObjectAsset,
    pub name: String,
    /// How many its own palette has.
    pub materials: u32,
}

pub async fn kinds(client: &Client, map: &str) -> anyhow::Result<Vec<Kind>> {
    let (mut kinds, mut request) =
        (Vec::new(), v1::GetCatalogueRequest { map: map.into(), ..Default::default() });
    loop {
        let page = client.world().get_catalogue(request.clone()).await;
        let page = page.context("cannot read the catalogue")?.into_inner();
        kinds.extend(page.object_kinds.into_iter().map(
            |v1::ObjectKind { guid, id, name, materials, .. }| Kind {
                asset: v1::ObjectAsset { guid, id, buildable: false },
                name,
                materials,
            },
        ));
        kinds.extend(page.assets.into_iter().filter(|item| item.buildable.is_some()).map(|item| Kind {
            asset: v1::ObjectAsset { guid: String::new(), id: item.id, buildable: true },
            name: item.name,
            materials: 0,
        }));
        (request.first_asset, request.first_object_kind) = (page.next_asset, page.next_object_kind);
        if (page.next_asset, page.next_object_kind) == (0, 0) {
            return Ok(kinds);
        }
    }
}

/// The asset with this GUID, number or name, and whether the catalogue has it.
pub fn find(kinds: &[Kind], word: &str, buildable: bool) -> anyhow::Result<(v1::ObjectAsset, bool)> {
    let (word, sort) = (word.trim(), if buildable { "buildable item" } else { "object" });
    let mut of_sort = kinds.iter().filter(|kind| kind.asset.buildable == buildable);
    let (known, bare) = match (Uuid::try_parse(word).map(guid_text), word.parse::<u32>()) {
        (Ok(guid), _) if guid.is_empty() || buildable => bail!("{word} names no {sort}"),
        (Ok(guid), _) => {
            (of_sort.find(|kind| kind.asset.guid == guid), v1::ObjectAsset { guid, id: 0, buildable })
        }
        (_, Ok(id)) => (
            of_sort.find(|kind| id != 0 && kind.asset.id == id),
            v1::ObjectAsset { guid: String::new(), id, buildable },
        ),
        _ => {
            let lower = word.to_lowercase();
            match of_sort.filter(|kind| kind.name.to_lowercase() == lower).collect::<Vec<_>>()[..] {
                [only] => return Ok((only.asset.clone(), true)),
                [] => bail!("no {sort} is called {word:?}: see `worldkeep objects kinds`, and --buildable"),
                _ => {
                    bail!("several are called {word:?}: give a number or GUID from `worldkeep objects kinds`")
                }
            }
        }
    };
    Ok(known.map_or((bare, false), |kind| (kind.asset.clone(), true)))
}

/// The word that names an asset on a command line.
pub fn word(asset: &v1::ObjectAsset) -> String {
    if asset.guid.is_empty() { asset.id.to_string() } else { asset.guid.clone() }
}
