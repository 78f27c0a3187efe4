//! Sends one step, exactly once, and reports what came of it.

use std::time::Duration;

use anyhow::{Context, bail};
use serde_json::json;
use tokio::time::{Instant, sleep};
use tonic::Status;
use worldkeep_api::v1;
use worldkeep_client::Client;

use crate::{
    import::map_name,
    output,
    remote::{Remote, may_be_lost},
    saves::map_or_only,
};

/// How long a step whose answer was lost is sent again.
const RETRY_FOR: Duration = Duration::from_secs(30);
const RETRY_PAUSE: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct MapArgs {
    /// The map [default: the only one]
    #[arg(long, value_name = "NAME", value_parser = map_name)]
    map: Option<String>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    remote: Remote,
}

impl MapArgs {
    /// A connection, and the map's name.
    pub async fn connect(&self) -> anyhow::Result<(Client, String)> {
        let client = self.remote.connect().await?;
        let map = map_or_only(self.map.clone(), &client).await?;
        Ok((client, map))
    }
}

#[derive(clap::Args)]
pub struct StepArgs {
    /// Whose history the step belongs to. Only an operator can choose [default: the token's subject]
    #[arg(long, value_name = "NAME")]
    editor: Option<String>,
    #[command(flatten)]
    target: MapArgs,
}

pub enum Step {
    Edit(Vec<v1::Edit>),
    Undo,
    Redo,
}

pub struct Editor {
    pub client: Client,
    pub map: String,
    json: bool,
}

impl StepArgs {
    pub async fn connect(self) -> anyhow::Result<Editor> {
        let (mut client, map) = self.target.connect().await?;
        if let Some(subject) = self.editor {
            let role = v1::Role::Editor.into();
            let request = v1::IssueTokenRequest { subject, role, lifetime_seconds: 3600 };
            let issued = client.admin().issue_token(request).await.context("cannot act as --editor")?;
            client = client.with_token(&issued.into_inner().token)?;
        }
        Ok(Editor { client, map, json: self.target.json })
    }
}

impl Editor {
    /// `done` comes before the ids in the summary.
    pub async fn send(&self, done: &str, step: Step) -> anyhow::Result<()> {
        let (key, deadline) = (format!("{:032x}", rand::random::<u128>()), Instant::now() + RETRY_FOR);
        let result = loop {
            match self.attempt(&step, key.clone()).await {
                Err(status) if may_be_lost(&status) && Instant::now() < deadline => sleep(RETRY_PAUSE).await,
                Err(status) if may_be_lost(&status) => {
                    return Err(status).context("no answer, so the step may or may not have been made");
                }
                answer => break answer?.context("the cluster sent no result")?,
            }
        };
        let v1::StepResult { refusal, revision, ids, undo_steps, redo_steps, .. } = result;
        if self.json {
            let refusal = refusal.as_ref().map(|it| {
                let fault = it.fault().as_str_name().trim_start_matches("EDIT_FAULT_").to_lowercase();
                json!({ "fault": fault, "edit": it.edit, "id": it.id, "editor": it.editor, "message": it.message })
            });
            let report = json!({
                "refusal": refusal, "revision": revision, "ids": ids, "undo_steps": undo_steps,
                "redo_steps": redo_steps,
            });
            output::report(&report, true, &[])?;
        }
        match refusal {
            Some(refusal) => bail!("{}", refusal.message),
            None if self.json => Ok(()),
            None => {
                let ids = ids.iter().map(u64::to_string).collect::<Vec<_>>().join(" ");
                output::print(format_args!("{done} {ids} (revision {revision})"))
            }
        }
    }

    async fn attempt(&self, step: &Step, key: String) -> Result<Option<v1::StepResult>, Status> {
        let (mut editor, map) = (self.client.editor(), self.map.clone());
        Ok(match step {
            Step::Edit(edits) => {
                editor.edit(v1::EditRequest { map, edits: edits.clone(), key }).await?.into_inner().result
            }
            Step::Undo => editor.undo(v1::UndoRequest { map, key }).await?.into_inner().result,
            Step::Redo => editor.redo(v1::RedoRequest { map, key }).await?.into_inner().result,
        })
    }
}
