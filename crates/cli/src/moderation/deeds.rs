//! `worldkeep deeds`.

use anyhow::Context;
use serde_json::{Value, json};
use worldkeep_api::v1;

use crate::{history::time, output, remote::Remote};

#[derive(clap::Args)]
pub struct Deeds {
    /// List no more than this many of the newest
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=1000))]
    limit: u32,
    /// Only those before the deed with this id
    #[arg(long, value_name = "ID")]
    before: Option<u64>,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

impl Deeds {
    pub async fn run(self) -> anyhow::Result<()> {
        let request = v1::ListDeedsRequest { before_id: self.before.unwrap_or(0), limit: self.limit };
        let page = self.remote.connect().await?.admin().list_deeds(request).await;
        let deeds = page.context("cannot list the deeds")?.into_inner().deeds.into_iter();
        if self.json {
            return output::report(&json!({ "deeds": deeds.map(fields).collect::<Value>() }), true, &[]);
        }
        let heads = ["DEED", "TIME", "BY", "KIND", "TARGET", "REASON", "RESULT"];
        output::print(output::table(heads, deeds.map(cells).collect()))
    }
}

fn fields(v1::Deed { id, unix_ms, operator, kind, target, reason, result }: v1::Deed) -> Value {
    json!({
        "id": id,
        "unix_ms": unix_ms,
        "operator": operator,
        "kind": kind,
        "target": target,
        "reason": reason,
        "result": result,
    })
}

fn cells(v1::Deed { id, unix_ms, operator, kind, target, reason, result }: v1::Deed) -> [String; 7] {
    [id.to_string(), time(unix_ms), operator, kind, target, reason, result]
}
