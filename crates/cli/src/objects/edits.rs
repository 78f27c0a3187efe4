//! The commands that make a step.

use clap::ArgGroup;
use worldkeep_api::v1::{self, edit::Kind};

use super::{
    assets,
    step::{Step, StepArgs},
    values,
};
use crate::output;

#[derive(clap::Args)]
struct Turn {
    /// Degrees about each axis
    #[arg(long, value_name = "X,Y,Z", value_parser = values::vector, allow_hyphen_values = true)]
    rotation: Option<v1::Vector>,
    /// A factor for all axes, or one for each
    #[arg(long, value_name = "X[,Y,Z]", value_parser = values::scale, allow_hyphen_values = true)]
    scale: Option<v1::Vector>,
}

#[derive(clap::Args)]
struct Look {
    /// A material of the asset's palette or of another, from 0; or none for no override
    #[arg(long, value_name = "[GUID:]INDEX", value_parser = values::material, allow_hyphen_values = true)]
    material: Option<v1::Material>,
    /// asset, off, or a volume in the object's frame: X,Y,Z,WIDTH,HEIGHT,DEPTH and perhaps ,DISTANCE
    #[arg(long, value_name = "HOW", value_parser = values::culling, allow_hyphen_values = true)]
    culling: Option<v1::Culling>,
}

#[derive(clap::Args)]
struct Guard {
    /// Refuse unless it still has this version, which `list` shows
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    if_version: Option<u64>,
}

impl Guard {
    fn version(&self) -> u64 {
        self.if_version.unwrap_or(0)
    }
}

#[derive(clap::Args)]
pub struct Add {
    /// The name, number or GUID of its kind
    asset: String,
    /// Where it goes
    #[arg(long, value_name = "X,Y,Z", value_parser = values::vector, allow_hyphen_values = true)]
    at: v1::Vector,
    /// The asset is an item, which stands as an ownerless barricade or structure
    #[arg(long)]
    buildable: bool,
    #[command(flatten)]
    turn: Turn,
    #[command(flatten)]
    look: Look,
    #[command(flatten)]
    step: StepArgs,
}

impl Add {
    pub async fn run(self) -> anyhow::Result<()> {
        let editor = self.step.connect().await?;
        let kinds = assets::kinds(&editor.client, &editor.map).await?;
        let (asset, is_known) = assets::find(&kinds, &self.asset, self.buildable)?;
        let add = v1::AddObject {
            asset: Some(asset),
            transform: Some(v1::Transform { position: Some(self.at), rotation: self.turn.rotation }),
            scale: self.turn.scale,
            origin: v1::ObjectOrigin::Unspecified.into(),
            material: self.look.material,
            culling: self.look.culling,
        };
        editor.send("added", edits([Kind::Add(add)])).await?;
        if !is_known {
            output::remark(
                "warning",
                format_args!("the map lacks asset {}, so it is a placeholder", self.asset),
            );
        }
        Ok(())
    }
}

#[derive(clap::Args)]
#[command(group = ArgGroup::new("change").args(["to", "rotation", "scale"]).required(true).multiple(true))]
pub struct Move {
    /// The object or buildable
    id: u64,
    /// Where it goes
    #[arg(long, value_name = "X,Y,Z", value_parser = values::vector, allow_hyphen_values = true)]
    to: Option<v1::Vector>,
    #[command(flatten)]
    turn: Turn,
    #[command(flatten)]
    guard: Guard,
    #[command(flatten)]
    step: StepArgs,
}

impl Move {
    pub async fn run(self) -> anyhow::Result<()> {
        let Self { id, to: position, turn: Turn { rotation, scale }, guard, step } = self;
        let change = v1::ChangeObject {
            id,
            version: guard.version(),
            position,
            rotation,
            scale,
            ..Default::default()
        };
        step.connect().await?.send("moved", edits([Kind::Change(change)])).await
    }
}

#[derive(clap::Args)]
#[command(group = ArgGroup::new("change").args(["material", "culling"]).required(true).multiple(true))]
pub struct Set {
    /// The objects
    #[arg(required = true, value_name = "ID")]
    ids: Vec<u64>,
    #[command(flatten)]
    look: Look,
    #[command(flatten)]
    guard: Guard,
    #[command(flatten)]
    step: StepArgs,
}

impl Set {
    pub async fn run(self) -> anyhow::Result<()> {
        let Self { ids, look: Look { material, culling }, guard, step } = self;
        let change = v1::ChangeObject { version: guard.version(), material, culling, ..Default::default() };
        let changes = ids.into_iter().map(|id| Kind::Change(v1::ChangeObject { id, ..change.clone() }));
        step.connect().await?.send("changed", edits(changes)).await
    }
}

#[derive(clap::Args)]
pub struct Remove {
    /// The objects and buildables
    #[arg(required = true, value_name = "ID")]
    ids: Vec<u64>,
    #[command(flatten)]
    guard: Guard,
    #[command(flatten)]
    step: StepArgs,
}

impl Remove {
    pub async fn run(self) -> anyhow::Result<()> {
        let version = self.guard.version();
        let removals = self.ids.into_iter().map(|id| Kind::Remove(v1::RemoveObject { id, version }));
        self.step.connect().await?.send("removed", edits(removals)).await
    }
}

#[derive(clap::Args)]
pub struct Convert {
    /// The structures' entity ids
    #[arg(required = true, value_name = "ENTITY")]
    entities: Vec<u64>,
    /// The region that they stand in
    #[arg(long, value_name = "X,Z", value_parser = values::region)]
    region: v1::Region,
    #[command(flatten)]
    step: StepArgs,
}

impl Convert {
    pub async fn run(self) -> anyhow::Result<()> {
        let region = Some(self.region);
        let convert = |id| Kind::Convert(v1::ConvertStructure { target: Some(v1::Target { region, id }) });
        self.step.connect().await?.send("converted to", edits(self.entities.into_iter().map(convert))).await
    }
}

fn edits(kinds: impl IntoIterator<Item = Kind>) -> Step {
    Step::Edit(kinds.into_iter().map(|kind| v1::Edit { kind: Some(kind) }).collect())
}
