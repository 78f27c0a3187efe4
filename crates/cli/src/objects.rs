//! `worldkeep objects`.

mod assets;
mod edits;
mod list;
mod step;
pub mod values;

use self::{
    edits::{Add, Convert, Move, Remove, Set},
    list::{Kinds, List},
    step::{Step, StepArgs},
};

#[derive(clap::Subcommand)]
pub enum Objects {
    /// List the objects and buildables that meet every condition
    List(List),
    /// List what can be added
    Kinds(Kinds),
    /// Add an object or a buildable, and print its id
    Add(Add),
    /// Move, turn or scale one
    Move(Move),
    /// Set the material or the culling of objects
    Set(Set),
    /// Remove objects and buildables, in one step
    Remove(Remove),
    /// Make players' structures part of the map, in one step
    Convert(Convert),
    /// Take back this editor's newest step
    Undo(StepArgs),
    /// Make the step again that this editor took back last
    Redo(StepArgs),
}

impl Objects {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::List(command) => command.run().await,
            Self::Kinds(command) => command.run().await,
            Self::Add(command) => command.run().await,
            Self::Move(command) => command.run().await,
            Self::Set(command) => command.run().await,
            Self::Remove(command) => command.run().await,
            Self::Convert(command) => command.run().await,
            Self::Undo(args) => args.connect().await?.send("undid the step of", Step::Undo).await,
            Self::Redo(args) => args.connect().await?.send("redid the step of", Step::Redo).await,
        }
    }
}
