//! Editors of the first map, and levels and edits for them.

use futures::TryStreamExt;
use tonic::Status;
use worldkeep_api::{
    content,
    internal::{self, ObjectRow, step_request::Request},
    v1::{self, EditFault, StepResult, edit::Kind},
};
use worldkeep_formats::export::{self, Level, Options};
use worldkeep_runtime::{
    Host, Live,
    peers::{self, LevelClient},
};
use worldkeep_world::{
    Uuid, Vec3,
    content::{BarricadeKind, Buildable, Content, FileSlot, ItemKind, LevelFile, LevelObject, ObjectKind},
    ids::AssetId,
    space::RegionId,
};

use crate::{
    cluster::{Cluster, config},
    rows::{self, MAP, REGION},
};

pub const HOUSE: u32 = 7;
pub const HOUSE_GUID: Uuid = Uuid::from_u128(0xabc);
pub const WALL: u32 = 31;
/// An item that cannot be built.
pub const APPLE: u32 = 13;
pub const FIRST_BUILDABLE: u64 = 1 << 32;

/// A point `x` metres east of the middle of the world. Below 128, it is in [`REGION`].
pub fn east(x: f32) -> Vec3 {
    Vec3::new(x, 5.0, 10.0)
}

/// A house with each id, that many metres east, and a wall. They are all in the cell of [`REGION`].
pub fn level(ids: &[u32]) -> Content {
    let slot = |order| FileSlot { cell: Some(REGION as u16), order };
    let house = |(order, &id)| LevelObject {
        id,
        legacy_id: HOUSE as u16,
        position: east(id as f32),
        rotation: Vec3::new(-0.0, 1e-40, 360.1),
        slot: slot(order),
        ..LevelObject::default()
    };
    let mut content = Content {
        objects: (0..).zip(ids).map(house).collect(),
        buildables: vec![Buildable {
            slot: slot(0),
            ..Buildable::new(AssetId(WALL), east(100.0), Vec3::ZERO)
        }],
        ..Content::default()
    };
    let wall = ItemKind { barricade: Some(BarricadeKind::default()), ..ItemKind::default() };
    content.catalogue.items = [(AssetId(WALL), wall), (AssetId(APPLE), ItemKind::default())].into();
    content.catalogue.objects =
        vec![ObjectKind { guid: HOUSE_GUID, legacy_id: HOUSE as u16, ..ObjectKind::default() }];
    content.level_files.objects = Some(LevelFile { version: 12, counter: 4, ..LevelFile::default() });
    content
}

/// The files of a level that never met a database.
pub fn files_of(content: &Content) -> Vec<u8> {
    let objects: Vec<_> = content.map_objects().collect();
    let level = Level {
        files: &content.level_files,
        catalogue: &content.catalogue,
        counter: None,
        objects: &objects,
    };
    export::write(level, Options::default()).unwrap().files.into_iter().flat_map(|file| file.bytes).collect()
}

pub fn house() -> v1::ObjectAsset {
    v1::ObjectAsset { id: HOUSE, ..Default::default() }
}

pub fn item(id: u32) -> v1::ObjectAsset {
    v1::ObjectAsset { id, buildable: true, ..Default::default() }
}

pub fn addition(asset: v1::ObjectAsset, at: Vec3) -> v1::AddObject {
    let transform = Some(v1::Transform { position: Some(at.into()), rotation: None });
    v1::AddObject { asset: Some(asset), transform, ..Default::default() }
}

pub fn add(asset: v1::ObjectAsset, at: Vec3) -> Kind {
    Kind::Add(addition(asset, at))
}

pub fn remove(id: u64) -> Kind {
    Kind::Remove(v1::RemoveObject { id, version: 0 })
}

pub fn shift(id: u64, to: Vec3) -> Kind {
    Kind::Change(v1::ChangeObject { id, position: Some(to.into()), ..Default::default() })
}

pub fn convert(id: u64) -> Kind {
    let region = RegionId::from_index(REGION).map(Into::into);
    Kind::Convert(v1::ConvertStructure { target: Some(v1::Target { region, id }) })
}

#[track_caller]
pub fn done(result: StepResult) -> StepResult {
    assert_eq!(result.refusal, None);
    result
}

/// The fault, its object, and the editor that it blames.
#[track_caller]
pub fn refused(result: StepResult) -> (EditFault, u64, String) {
    let refusal = result.refusal.expect("a refusal");
    assert!(result.ids.is_empty() && refusal.message.contains(&refusal.editor), "{refusal:?}");
    (refusal.fault(), refusal.id, refusal.editor)
}

impl Cluster {
    pub fn editor(&self, name: &str) -> Editor {
        Editor::at(&self.address, name)
    }

    /// Returns the warnings.
    pub async fn import_level(&self, level: &Content, replace_objects: bool) -> Vec<String> {
        let mut pieces = rows::pieces("island", &content::encode(level));
        pieces[0].piece.as_mut().unwrap().replace_objects = replace_objects;
        self.client().import_map(futures::stream::iter(pieces)).await.unwrap().into_inner().warnings
    }
}

#[derive(Clone)]
pub struct Editor {
    name: String,
    pub map_id: u32,
    client: LevelClient,
}

impl Editor {
    pub fn at(address: &str, name: &str) -> Self {
        Self {
            name: name.into(),
            map_id: MAP,
            client: peers::level(&Host::new(Live), &config().secret, address),
        }
    }

    pub async fn send(&self, request: Request) -> Result<StepResult, Status> {
        let request =
            internal::StepRequest { map_id: self.map_id, editor: self.name.clone(), request: Some(request) };
        Ok(self.client.clone().step(request).await?.into_inner().result.unwrap())
    }

    pub async fn keyed(
        &self,
        key: &str,
        edits: impl IntoIterator<Item = Kind>,
    ) -> Result<StepResult, Status> {
        let edits = edits.into_iter().map(|kind| v1::Edit { kind: Some(kind) }).collect();
        self.send(Request::Edit(v1::EditRequest { edits, key: key.into(), ..Default::default() })).await
    }

    pub async fn ask(&self, edits: impl IntoIterator<Item = Kind>) -> StepResult {
        self.keyed("", edits).await.unwrap()
    }

    /// A step that must be made. Returns its ids.
    pub async fn edit(&self, edits: impl IntoIterator<Item = Kind>) -> Vec<u64> {
        done(self.ask(edits).await).ids
    }

    pub async fn undo(&self) -> StepResult {
        self.send(Request::Undo(Default::default())).await.unwrap()
    }

    pub async fn redo(&self) -> StepResult {
        self.send(Request::Redo(Default::default())).await.unwrap()
    }

    pub async fn find(&self, request: v1::FindObjectsRequest) -> Result<v1::FindObjectsResponse, Status> {
        let request = internal::FindObjectsRequest { map_id: self.map_id, request: Some(request) };
        Ok(self.client.clone().find_objects(request).await?.into_inner().page.unwrap())
    }

    /// Everything in the map, without versions.
    pub async fn world(&self) -> Vec<v1::LevelObject> {
        let all = self.find(v1::FindObjectsRequest { limit: 5000, ..Default::default() }).await.unwrap();
        all.objects.into_iter().map(|object| v1::LevelObject { version: 0, ..object }).collect()
    }

    pub async fn ids(&self) -> Vec<u64> {
        self.world().await.iter().map(|object| object.id).collect()
    }

    /// Every page, as one.
    pub async fn load(&self) -> internal::LoadObjectsResponse {
        let page = async |first_id| {
            let request = internal::LoadObjectsRequest { map_id: self.map_id, first_id };
            self.client.clone().load_objects(request).await.unwrap().into_inner()
        };
        let mut all = page(0).await;
        while all.next_id != 0 {
            let next = page(all.next_id).await;
            all.rows.extend(next.rows);
            all.next_id = next.next_id;
        }
        all
    }

    pub async fn row(&self, id: u64) -> Option<ObjectRow> {
        self.load().await.rows.into_iter().find(|row| id_of(row) == id)
    }

    pub async fn changes(
        &self,
        revision: u64,
        wait_ms: u64,
    ) -> Result<internal::GetObjectChangesResponse, Status> {
        let request = internal::GetObjectChangesRequest { map_id: self.map_id, revision, wait_ms };
        Ok(self.client.clone().get_object_changes(request).await?.into_inner())
    }

    pub async fn export(&self, request: v1::ExportMapRequest) -> Result<Vec<v1::ExportMapResponse>, Status> {
        let request = internal::ExportMapRequest { map_id: self.map_id, request: Some(request) };
        let pieces = self.client.clone().export_map(request).await?.into_inner();
        pieces.map_ok(|piece| piece.piece.unwrap()).try_collect().await
    }

    /// Both files, joined. Culling volumes are left out.
    pub async fn files(&self) -> Vec<u8> {
        let pieces =
            self.export(v1::ExportMapRequest { keep_going: true, ..Default::default() }).await.unwrap();
        pieces.into_iter().filter_map(|piece| piece.piece).flat_map(|piece| piece.chunk).collect()
    }
}

pub fn id_of(row: &ObjectRow) -> u64 {
    row.object.as_ref().unwrap().id
}
