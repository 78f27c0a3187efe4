//! The commands of operators' powers.

mod access;
mod deeds;
mod property;

use serde_json::Value;
use worldkeep_runtime::logging::printable;

pub use self::{
    access::{Ban, Bans, Kick, Revoke, Unban},
    deeds::Deeds,
    property::{Confiscate, RemoveBarricades, Return},
};
use crate::{output, remote::Remote};

/// The flags of every command that is recorded as a deed.
#[derive(clap::Args)]
struct Deed {
    /// Why, for the record. A player who is kicked or banned is told it
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    reason: String,
    /// Print JSON instead of a summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

impl Deed {
    fn report(&self, fields: Value, summary: &str) -> anyhow::Result<()> {
        if self.json { output::report(&fields, true, &[]) } else { output::print(printable(summary)) }
    }
}
