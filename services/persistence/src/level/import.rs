//! Turns the objects of an uploaded map into rows, unless that would undo its editors' work.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use sha2::{Digest, Sha256};
use tonic::Status;
use worldkeep_api::{routes::MapId, stored::encode_level};
use worldkeep_world::{
    content::{Buildable, Content, FIRST_BUILDABLE_ID, LevelObject, MapObject},
    editing::{Birth, Entry, Row},
    space::RegionId,
};

use super::{
    assets::Assets,
    changes, free_ids,
    head::Head,
    rows::{self, WRITE_ROWS},
};
use crate::{
    Result,
    database::{Sql, Transaction},
};

const EDITS_KEPT: &str = "the map's objects were edited since its last import, so they were kept and the \
    imported ones were not used: export the map to save the edits, and import it with --replace-objects";

/// The level of an uploaded map.
pub struct Upload {
    objects: Vec<LevelObject>,
    buildables: Vec<Buildable>,
    /// The ids of records that are written back, but are no objects.
    reserved_ids: BTreeSet<u32>,
    /// The file's counter, or one above every id if that is more.
    next_id: u64,
    files: Vec<u8>,
    fingerprint: Vec<u8>,
    assets: Assets,
    undo_steps: u32,
    reuses_ids: bool,
}

impl Upload {
    /// Takes the level out of content that has passed its check.
    pub fn take_from(content: &mut Content) -> Result<Self> {
        let files = std::mem::take(&mut content.level_files);
        let (objects, buildables) =
            (std::mem::take(&mut content.objects), std::mem::take(&mut content.buildables));
        let mut ids = BTreeSet::new();
        if let Some(twin) = objects.iter().find(|object| !ids.insert(object.id)) {
            return Err(Status::invalid_argument(format!("two objects have the id {}", twin.id)));
        }
        let reserved_ids: BTreeSet<_> = files.reserved_ids().filter(|id| !ids.contains(id)).collect();
        let above_all = ids.last().max(reserved_ids.last()).map_or(0, |&id| u64::from(id) + 1);
        let (next_id, files) = (above_all.max(files.counter().into()), encode_level(&files));
        let mut hash = Sha256::new_with_prefix(&files);
        objects.iter().for_each(|object| hash.update(encode_level(object)));
        buildables.iter().for_each(|buildable| hash.update(encode_level(buildable)));
        Ok(Self {
            objects,
            buildables,
            reserved_ids,
            next_id,
            files,
            fingerprint: hash.finalize().to_vec(),
            assets: Assets::of(&content.catalogue),
            undo_steps: content.settings.undo_steps,
            reuses_ids: content.settings.reuse_object_ids,
        })
    }
}

pub struct Imported {
    pub revision: u64,
    pub warnings: Vec<String>,
}

/// With `over_edits`, the upload's objects replace even edited ones.
pub async fn import(
    transaction: &mut Transaction,
    map: MapId,
    upload: Upload,
    over_edits: bool,
) -> Result<Imported> {
    let create = Sql::new("INSERT INTO levels (map_id) VALUES ($1) ON CONFLICT (map_id) DO NOTHING");
    transaction.execute(create.bind(map)).await?;
    let mut head = Head::lock(transaction, map).await?;
    upload.assets.replace(transaction, map).await?;
    (head.undo_steps, head.reuses_ids) = (upload.undo_steps, upload.reuses_ids);
    let (differs, mut warnings) = (head.fingerprint != upload.fingerprint, Vec::new());
    let replaces = if head.edited { over_edits } else { differs };
    if replaces {
        replace(transaction, map, &mut head, upload).await?;
    } else if differs {
        warnings.push(EDITS_KEPT.to_owned());
    }
    free_ids::clear(transaction, map).await?;
    if head.reuses_ids {
        free_ids::survey(transaction, map, head.counters.next_object_id).await?;
    }
    transaction.execute(head.update(map)).await?;
    Ok(Imported { revision: head.counters.revision, warnings })
}

async fn replace(transaction: &mut Transaction, map: MapId, head: &mut Head, upload: Upload) -> Result<()> {
    let mut standing = Standing::read(transaction, map).await?;
    // A dormant buildable stays, because its structure may not have been given back yet.
    let old = [
        "DELETE FROM level_objects WHERE map_id = $1 AND state <> 'dormant'",
        "DELETE FROM level_files WHERE map_id = $1",
        "DELETE FROM edit_steps WHERE map_id = $1",
        "DELETE FROM edit_step_objects WHERE map_id = $1",
        "DELETE FROM object_changes WHERE map_id = $1",
    ];
    transaction.execute_together(old.map(|text| Sql::new(text).bind(map)).into()).await?;
    let files = Sql::new("INSERT INTO level_files (map_id, files) VALUES ($1, $2)");
    transaction.execute(files.bind(map).bind(&upload.files[..])).await?;

    let counters = &mut head.counters;
    counters.revision += 1;
    counters.objects = (upload.objects.len() + upload.buildables.len()) as u64;
    counters.next_object_id = counters.next_object_id.max(upload.next_id);
    (head.imported_next_id, head.edited, head.fingerprint) =
        (counters.next_object_id, false, upload.fingerprint);

    let version = counters.revision;
    let had = changes::regions(transaction, map).await?;
    let mut regions: BTreeSet<_> = had.iter().filter_map(|had| RegionId::from_index(had.region)).collect();
    let mut page = Vec::new();
    let (mut objects, mut buildables) = (upload.objects.into_iter(), upload.buildables.into_iter());
    let mut reserved_ids = upload.reserved_ids.into_iter();
    loop {
        let objects = objects.by_ref().map(|object| new_row(MapObject::Object(object), version));
        let buildables =
            buildables.by_ref().map(|it| standing.row_for(it, version, &mut counters.next_buildable_id));
        // No history names these, so they stay removed, and no new object takes their ids.
        let reserved = reserved_ids.by_ref().map(|id| Row { id: id.into(), version, ..Row::default() });
        page.extend(objects.chain(buildables).chain(reserved).take(WRITE_ROWS));
        if page.is_empty() {
            return changes::raise_regions(transaction, map, &regions).await.map(drop);
        }
        regions.extend(page.iter().filter_map(|row| row.object()?.region()));
        rows::write(transaction, map, &page).await?;
        page.clear();
    }
}

fn new_row(object: MapObject, version: u64) -> Row {
    let birth = Birth { revision: version, region: object.region(), adopt_only: false };
    Row { id: object.id(), version, birth, entry: Some(object.into()), ..Row::default() }
}

/// The buildables before a replacement, by asset and transform. Each has a barricade, which must not be doubled.
struct Standing(BTreeMap<(u32, [u32; 6]), VecDeque<Row>>);

impl Standing {
    async fn read(transaction: &mut Transaction, map: MapId) -> Result<Self> {
        let keyed = |row: Row| match row.object()? {
            MapObject::Buildable { buildable, .. } => Some((Self::key(buildable), row)),
            MapObject::Object(_) => None,
        };
        let mut standing = Self(BTreeMap::new());
        for (key, row) in rows::all_from(transaction, map, FIRST_BUILDABLE_ID, keyed).await? {
            standing.0.entry(key).or_default().push_back(row);
        }
        Ok(standing)
    }

    fn key(Buildable { asset, position: at, rotation: by, .. }: &Buildable) -> (u32, [u32; 6]) {
        // Adding 0 turns -0.0 into 0.0.
        (asset.0, [at.x, at.y, at.z, by.x, by.y, by.z].map(|number| (number + 0.0).to_bits()))
    }

    fn row_for(&mut self, buildable: Buildable, version: u64, next_id: &mut u64) -> Row {
        let Some(old) = self.0.get_mut(&Self::key(&buildable)).and_then(VecDeque::pop_front) else {
            *next_id += 1;
            return new_row(MapObject::Buildable { id: *next_id - 1, buildable }, version);
        };
        let object = MapObject::Buildable { id: old.id, buildable };
        let entry = old.entry.map(|entry| Entry { object, ..entry });
        Row { id: old.id, version, birth: old.birth, entry, ..Row::default() }
    }
}
