//! The little of a map's catalogue that edits and finds need, so that neither decodes the content.

use std::collections::BTreeSet;

use worldkeep_api::{convert::guid_text, routes::MapId};
use worldkeep_world::{content::Catalogue, ids::AssetId};

use super::{list, rows::PAGE_ROWS};
use crate::{
    Result,
    database::{Sql, Transaction},
};

/// Each item that can be built, with no GUID, and each kind of object that has both a GUID and an id.
pub struct Assets(Vec<(u32, String)>);

impl Assets {
    pub fn of(catalogue: &Catalogue) -> Self {
        let items = catalogue.items.iter().filter(|(_, kind)| kind.barricade.is_some());
        let kinds = catalogue.objects.iter().filter(|kind| kind.legacy_id != 0 && !kind.guid.is_nil());
        let mut ids = BTreeSet::new();
        // Of two kinds with one id, the first has it.
        let kinds = kinds.filter(|kind| ids.insert(kind.legacy_id));
        let items = items.map(|(asset, _)| (asset.0, String::new()));
        Self(items.chain(kinds.map(|kind| (kind.legacy_id.into(), guid_text(kind.guid)))).collect())
    }

    pub async fn replace(&self, transaction: &mut Transaction, map: MapId) -> Result<()> {
        transaction.execute(Sql::new("DELETE FROM level_assets WHERE map_id = $1").bind(map)).await?;
        for assets in self.0.chunks(PAGE_ROWS) {
            let insert =
                Sql::new("INSERT INTO level_assets (map_id, asset, guid) SELECT $1, given.* FROM {rows}")
                    .bind(map)
                    .column("asset", assets.iter().map(|(asset, _)| *asset))
                    .column("guid", assets.iter().map(|(_, guid)| guid));
            transaction.execute(insert).await?;
        }
        Ok(())
    }
}

/// Those of the items that can be built.
pub async fn buildable(
    transaction: &mut Transaction,
    map: MapId,
    items: BTreeSet<u32>,
) -> Result<BTreeSet<AssetId>> {
    if items.is_empty() {
        return Ok(BTreeSet::new());
    }
    let read = Sql::new("SELECT asset FROM level_assets WHERE map_id = $1 AND guid = '' AND asset {in}($2)");
    let found: Vec<(i64,)> = transaction.query(read.bind(map).bind(list(items))).await?;
    Ok(found.into_iter().map(|(asset,)| AssetId(asset as u32)).collect())
}

/// Both names of the kind of object with this GUID, else of that with this id.
pub async fn both_names(
    transaction: &mut Transaction,
    map: MapId,
    guid: &str,
    id: u32,
) -> Result<Option<(String, u32)>> {
    let read = Sql::new(
        "SELECT guid, asset FROM level_assets WHERE map_id = $1 AND guid <> '' AND (guid = $2 OR asset = $3)
         ORDER BY guid = $2 DESC, asset LIMIT 1",
    );
    let found: Option<(String, i64)> = transaction.optional(read.bind(map).bind(guid).bind(id)).await?;
    Ok(found.map(|(guid, id)| (guid, id as u32)))
}
