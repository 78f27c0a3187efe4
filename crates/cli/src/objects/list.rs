//! `objects list` and `objects kinds`.

use std::collections::BTreeMap;

use anyhow::Context;
use serde::Serialize;
use serde_json::json;
use worldkeep_api::v1;
use worldkeep_world::{Vec3, content::Culling};

use super::{assets, step::MapArgs, values};
use crate::output;

const PAGE: usize = 5000;

#[derive(clap::Args)]
pub struct List {
    /// Only these
    #[arg(value_name = "ID")]
    ids: Vec<u64>,
    /// Only those in this region
    #[arg(long, value_name = "X,Z", value_parser = values::region)]
    region: Option<v1::Region>,
    /// Only those within --radius of this point
    #[arg(long, value_name = "X,Y,Z", value_parser = values::vector, allow_hyphen_values = true)]
    near: Option<v1::Vector>,
    /// Metres from --near
    #[arg(long, value_name = "METRES", default_value_t = 50.0, requires = "near")]
    radius: f32,
    /// Only those of the kind with this name, number or GUID
    #[arg(long)]
    asset: Option<String>,
    /// The asset is an item, which stands as an ownerless barricade or structure
    #[arg(long, requires = "asset")]
    buildable: bool,
    /// List no more than this many [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    #[command(flatten)]
    target: MapArgs,
}

impl List {
    pub async fn run(self) -> anyhow::Result<()> {
        let (client, map) = self.target.connect().await?;
        let asset = match &self.asset {
            Some(word) => Some(assets::find(&assets::kinds(&client, &map).await?, word, self.buildable)?.0),
            None => None,
        };
        let sphere = self.near.map(|centre| v1::Sphere { centre: Some(centre), radius: self.radius });
        let mut request = v1::FindObjectsRequest {
            map,
            ids: self.ids,
            region: self.region,
            sphere,
            asset,
            ..Default::default()
        };
        let (mut rows, limit) = (Vec::new(), self.limit.map_or(usize::MAX, |limit| limit as usize));
        while rows.len() < limit {
            request.limit = PAGE.min(limit - rows.len()) as u32;
            let page =
                client.editor().find_objects(request.clone()).await.context("cannot list the objects")?;
            let page = page.into_inner();
            rows.extend(page.objects.into_iter().map(Row::new));
            if page.next_id == 0 {
                break;
            }
            request.first_id = page.next_id;
        }
        if self.target.json {
            return output::report(&BTreeMap::from([("objects", rows)]), true, &[]);
        }
        let heads = ["OBJECT", "VERSION", "SORT", "ASSET", "NAME", "POSITION", "ROTATION", "SCALE"];
        output::print(output::table(heads, rows.into_iter().map(Row::cells).collect()))
    }
}

/// An object as `--json` prints it. Its numbers stay `f32`, so that they print as they were typed.
#[derive(Serialize)]
struct Row {
    id: u64,
    version: u64,
    buildable: bool,
    asset: Asset,
    position: Vec3,
    rotation: Vec3,
    scale: Vec3,
    origin: String,
    material: Option<Material>,
    culling: Option<Culling>,
}

#[derive(Serialize)]
struct Asset {
    guid: String,
    id: u32,
    name: String,
    missing: bool,
}

#[derive(Serialize)]
struct Material {
    palette: String,
    index: i32,
}

impl Row {
    fn new(object: v1::LevelObject) -> Self {
        let origin = match object.origin() {
            v1::ObjectOrigin::Unspecified => "manual".to_owned(),
            other => other.as_str_name().trim_start_matches("OBJECT_ORIGIN_").to_lowercase(),
        };
        let v1::ObjectAsset { guid, id, buildable } = object.asset.unwrap_or_default();
        let v1::Appearance { name, missing, .. } = object.appearance.unwrap_or_default();
        let transform = object.transform.unwrap_or_default();
        Self {
            id: object.id,
            version: object.version,
            buildable,
            asset: Asset { guid, id, name, missing },
            position: transform.position.unwrap_or_default().into(),
            rotation: transform.rotation.unwrap_or_default().into(),
            scale: object.scale.map_or(Vec3::ONE, Into::into),
            origin,
            material: object.material.map(|v1::Material { palette, index }| Material { palette, index }),
            culling: object.culling.map(Into::into),
        }
    }

    fn cells(self) -> [String; 8] {
        let (Asset { guid, id, name, missing }, buildable) = (self.asset, self.buildable);
        let typed = |Vec3 { x, y, z }: Vec3| format!("{x},{y},{z}");
        [
            self.id.to_string(),
            self.version.to_string(),
            sort(buildable),
            assets::word(&v1::ObjectAsset { guid, id, buildable }),
            if missing { "(missing)".to_owned() } else { name },
            typed(self.position),
            typed(self.rotation),
            typed(self.scale),
        ]
    }
}

#[derive(clap::Args)]
pub struct Kinds {
    #[command(flatten)]
    target: MapArgs,
}

impl Kinds {
    pub async fn run(self) -> anyhow::Result<()> {
        let (client, map) = self.target.connect().await?;
        let kinds = assets::kinds(&client, &map).await?.into_iter();
        if self.target.json {
            let listed = kinds.map(|assets::Kind { asset, name, materials }| {
                json!({
                    "guid": asset.guid, "id": asset.id, "buildable": asset.buildable, "name": name,
                    "materials": materials,
                })
            });
            return output::report(&json!({ "kinds": listed.collect::<Vec<_>>() }), true, &[]);
        }
        let rows = kinds.map(|kind| {
            [assets::word(&kind.asset), sort(kind.asset.buildable), kind.name, kind.materials.to_string()]
        });
        output::print(output::table(["ASSET", "SORT", "NAME", "MATERIALS"], rows.collect()))
    }
}

fn sort(buildable: bool) -> String {
    if buildable { "buildable" } else { "object" }.to_owned()
}
