//! Settles which asset holds each GUID and id, then links them all into a catalogue.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;
use worldkeep_world::{
    content::{Catalogue, DefaultItem, ItemKind, ObjectKind, Role, SpawnEntry, SpawnTable, SpawnTarget},
    ids::AssetId,
};

use super::{
    AssetCounts, Assets,
    discover::Found,
    file::{self, Asset, Body},
    item::{Item, MAGAZINE_OFFSET},
    spawn::{Entry, Reference, Table},
};
use crate::{Error, Warning, text::dat::Slip};

/// Items with no id of their own get one in this range, from their GUID, so that it is the same on every import.
const DERIVED_IDS: std::ops::Range<u32> = 1 << 30..1 << 31;

/// The ids to try, in order, for an item that has only a GUID.
pub fn derived_ids(guid: Uuid) -> impl Iterator<Item = AssetId> {
    let folded = (0..4).fold(0, |folded, word| folded ^ (guid.as_u128() >> (32 * word)) as u32);
    let count = DERIVED_IDS.end - DERIVED_IDS.start;
    (0..count).map(move |step| AssetId(DERIVED_IDS.start + folded.wrapping_add(step) % count))
}

#[derive(Default)]
pub struct Library {
    /// In load order, those that were taken over included.
    assets: Vec<Asset>,
    counts: AssetCounts,
    pub warnings: Vec<Warning>,
}

/// What references resolve to.
#[derive(Default)]
struct Directory {
    items: BTreeSet<AssetId>,
    tables: BTreeMap<u16, u32>,
    guids: BTreeMap<Uuid, SpawnTarget>,
}

impl Library {
    pub fn add(&mut self, found: &Found) {
        self.counts.tally("asset files");
        match self.read(found) {
            Ok(Some(asset)) => self.assets.push(asset),
            Ok(None) => self.counts.tally("other kinds"),
            Err(Error { file, place, cause }) => {
                self.counts.tally("rejected files");
                self.warnings.push(Warning::new(file, place, format!("{cause}; the asset is skipped")));
            }
        }
    }

    fn read(&mut self, found: &Found) -> Result<Option<Asset>, Error> {
        let document = file::parse(&found.file)?;
        for (slip, warning) in document.slips {
            match slip {
                Slip::RepeatedKey => self.counts.tally("files with duplicate key"),
                Slip::StrayCloser => self.counts.tally("files with unmatched closer"),
                Slip::UnknownEscape | Slip::DetachedBlock | Slip::Unclosed => {}
            }
            self.warnings.push(warning);
        }
        Asset::read(found, &document.root, &mut self.warnings)
    }

    pub fn link(self) -> Assets {
        let Self { assets, mut counts, warnings } = self;
        let (mut catalogue, mut directory) = (Catalogue::default(), Directory::default());
        let (mut items, mut tables) = (Vec::new(), Vec::new());
        for Asset { guid, id, body } in take_over(assets) {
            match body {
                Body::Item(item) => items.push((directory.add_item(guid, id), guid, id, item)),
                Body::Table(table) => {
                    directory.add_table(guid, id, tables.len() as u32);
                    tables.push(table);
                }
                Body::Object(kind) => catalogue.objects.push(ObjectKind { guid, legacy_id: id, ..kind }),
                Body::Palette { materials } => drop(catalogue.palettes.insert(guid, materials)),
            }
        }
        for (id, guid, legacy_id, item) in items {
            counts.named_items += u64::from(item.has_display_name);
            catalogue.items.insert(id, ItemKind { guid, legacy_id, ..directory.finish_item(*item) });
        }
        catalogue.spawn_tables = directory.link_tables(&tables, &mut counts);
        let missing_targets = tables.iter().map(|table| directory.missing_targets(table)).collect();
        counts.add_catalogue(&catalogue);
        Assets { catalogue, tables: directory.tables, missing_targets, counts, warnings }
    }
}

/// An asset loses its GUID and its id separately to later assets, and is gone once it has neither.
fn take_over(mut assets: Vec<Asset>) -> Vec<Asset> {
    let (mut guids, mut ids) = (BTreeSet::new(), BTreeSet::new());
    for asset in assets.iter_mut().rev() {
        if !guids.insert(asset.guid) {
            asset.guid = Uuid::nil();
        }
        let id_space = match asset.body {
            Body::Item(_) => Some("items"),
            Body::Table(_) => Some("tables"),
            Body::Object(_) => Some("objects"),
            Body::Palette { .. } => None,
        };
        if !id_space.is_some_and(|space| ids.insert((space, asset.id))) {
            asset.id = 0;
        }
    }
    assets.retain(|asset| asset.id != 0 || !asset.guid.is_nil());
    assets
}

impl Directory {
    fn add_item(&mut self, guid: Uuid, legacy_id: u16) -> AssetId {
        let own = (legacy_id != 0).then_some(AssetId(legacy_id.into()));
        let mut candidates = own.into_iter().chain(derived_ids(guid));
        let id = candidates.find(|&id| self.items.insert(id)).expect("there are fewer items than ids");
        self.guids.insert(guid, SpawnTarget::Item(id));
        id
    }

    fn add_table(&mut self, guid: Uuid, id: u16, index: u32) {
        self.guids.insert(guid, SpawnTarget::Table(index));
        if id != 0 {
            self.tables.insert(id, index);
        }
    }

    fn resolve(&self, reference: Option<Reference>) -> SpawnTarget {
        let found = reference.and_then(|reference| match reference {
            Reference::Table(id) => self.tables.get(&id).copied().map(SpawnTarget::Table),
            Reference::Item(id) => self.items.get(&AssetId(id.into())).copied().map(SpawnTarget::Item),
            Reference::Guid(guid) => self.guids.get(&guid).copied(),
        });
        found.unwrap_or(SpawnTarget::Nothing)
    }

    fn missing_targets(&self, table: &Table) -> Vec<Reference> {
        let targets = table.children.iter().filter_map(|entry| entry.target);
        targets.filter(|&target| self.resolve(Some(target)) == SpawnTarget::Nothing).collect()
    }

    fn finish_item(&self, Item { mut kind, magazine, stock, .. }: Item) -> ItemKind {
        if let SpawnTarget::Item(AssetId(id)) = self.resolve(magazine.map(Reference::Guid)) {
            kind.state[MAGAZINE_OFFSET..][..2].copy_from_slice(&u16::try_from(id).unwrap_or(0).to_le_bytes());
        }
        if let Some(Role::Storage(storage)) = kind.barricade.as_mut().map(|barricade| &mut barricade.role) {
            // No more copies than cells can ever fit.
            let cells = u32::from(storage.size.width) * u32::from(storage.size.height);
            storage.default_items.extend(stock.iter().map(|stock| DefaultItem {
                source: self.resolve(Some(stock.source)),
                copies: stock.copies.min(cells),
                origin: stock.origin,
            }));
        }
        kind
    }

    fn link_tables(&self, tables: &[Table], counts: &mut AssetCounts) -> Vec<SpawnTable> {
        let resolve = |entry: &Entry| SpawnEntry { target: self.resolve(entry.target), weight: entry.weight };
        let mut linked: Vec<_> = tables
            .iter()
            .map(|table| SpawnTable { entries: table.children.iter().map(resolve).collect() })
            .collect();
        let mut overridden = BTreeSet::new();
        for (index, table) in (0..).zip(tables) {
            for root in &table.roots {
                let SpawnTarget::Table(parent) = self.resolve(root.target) else { continue };
                let (own, entries) =
                    (&tables[parent as usize].children, &mut linked[parent as usize].entries);
                if root.is_override && overridden.insert(parent) {
                    for (at, entry) in entries.iter_mut().enumerate() {
                        if !own.get(at).is_some_and(|child| child.is_override) {
                            entry.weight = 0;
                        }
                    }
                }
                entries.push(SpawnEntry { target: SpawnTarget::Table(index), weight: root.weight });
                counts.tally("roots linked");
            }
        }
        linked
    }
}
