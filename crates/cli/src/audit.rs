//! `worldkeep audit`.

use std::{
    fs::File,
    io::BufReader,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use serde_json::json;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use worldkeep_api::v1;
use worldkeep_bots::record::Reader;

use crate::{output, remote::Remote};

const ACTIONS_PER_PIECE: usize = 1000;
const QUEUED_PIECES: usize = 4;
const SUMMARY: [&str; 11] = [
    "items",
    "created",
    "destroyed",
    "duplicated",
    "missing",
    "set_aside",
    "checked_actions",
    "lost_actions",
    "unverifiable_actions",
    "ledger_actions",
    "ledger_transactions",
];

#[derive(clap::Args)]
pub struct Audit {
    /// Also check that every action in this file, written by `bots --record`, is in the database
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Print JSON instead of a summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

impl Audit {
    pub async fn run(self) -> anyhow::Result<()> {
        let mut admin = self.remote.connect().await?.admin();
        let (pieces, outgoing) = mpsc::channel(QUEUED_PIECES);
        let reading = async {
            let Some(path) = self.record else {
                drop(pieces);
                return Ok(());
            };
            let read = move || send_record(&path, &pieces).with_context(|| path.display().to_string());
            tokio::task::spawn_blocking(read).await?
        };
        let auditing = async { admin.audit(ReceiverStream::new(outgoing)).await.context("cannot audit") };
        // Damage in the record fails the whole, even if the audit of what came before it is back.
        let ((), found) = tokio::try_join!(reading, auditing)?;
        report(&found.into_inner(), self.json)
    }
}

fn send_record(path: &Path, pieces: &mpsc::Sender<v1::AuditRequest>) -> anyhow::Result<()> {
    let mut reader = Reader::new(BufReader::new(File::open(path)?));
    loop {
        let entries = reader.by_ref().take(ACTIONS_PER_PIECE);
        let actions: Vec<_> = entries.map(|entry| entry.map(Into::into)).collect::<Result<_, _>>()?;
        // The call itself says why it takes no more.
        if actions.is_empty() || pieces.blocking_send(v1::AuditRequest { actions }).is_err() {
            break;
        }
    }
    if let Some(line) = reader.line_cut_short() {
        output::remark(
            "note",
            format_args!("{}: line {line}, the last, is cut short and left out", path.display()),
        );
    }
    Ok(())
}

fn report(found: &v1::AuditResponse, json: bool) -> anyhow::Result<()> {
    let &v1::AuditResponse { duplicated, missing, lost_actions, .. } = found;
    let fields = json!({
        "items": found.items,
        "created": found.created,
        "destroyed": found.destroyed,
        "duplicated": duplicated,
        "missing": missing,
        "set_aside": found.set_aside,
        "checked_actions": found.checked_actions,
        "lost_actions": lost_actions,
        "unverifiable_actions": found.unverifiable_actions,
        "ledger_actions": found.ledger_actions,
        "ledger_transactions": found.ledger_transactions,
        "findings": found.findings,
    });
    output::report(&fields, json, &SUMMARY)?;
    if !json {
        found.findings.iter().for_each(|finding| output::remark("found", finding));
    }
    ensure!(
        [duplicated, missing, lost_actions] == [0; 3],
        "the audit failed: {duplicated} duplicated, {missing} missing, {lost_actions} lost actions"
    );
    Ok(())
}
