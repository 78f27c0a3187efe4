//! The one binary. It only wires things together.

mod audit;
mod backups;
mod bots;
mod completions;
mod content;
mod dev;
mod export;
mod generate;
mod health;
mod history;
mod hooks;
mod import;
mod init;
mod inspect;
mod instances;
mod keygen;
mod layouts;
mod level;
mod maps;
mod moderation;
mod moves;
mod objects;
mod output;
mod remote;
mod saves;
mod secret;
mod services;
mod status;
mod telemetry;
mod token;

use std::{env, io, process::ExitCode, time::Duration};

use anyhow::Context;
use clap::{Parser, Subcommand};
use tokio::runtime::Builder;
use worldkeep_runtime::{logging, settings, shutdown, telemetry::Service};

use crate::telemetry::Observed;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How long blocking work may hold up the end of the process.
const EXIT_GRACE: Duration = Duration::from_millis(500);
const COMMON: &str = "Options of every command";

/// An open world server for multiplayer survival games.
#[derive(Parser)]
#[command(name = "worldkeep", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// What to log on standard error: a level, or a list such as warn,worldkeep_shard=debug
    #[arg(long, global = true, value_name = "FILTER", default_value = "info,sqlx=warn", help_heading = COMMON)]
    log: String,
    /// How to write each line of the log
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text", help_heading = COMMON)]
    log_format: logging::Format,
    /// How many threads run tasks
    #[arg(long, global = true, value_name = "N", default_value_t = 1, help_heading = COMMON)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: u16,
}

#[derive(Subcommand)]
enum Command {
    /// Run a whole cluster in one process, with nothing to set up
    Dev(Observed<dev::Dev>),
    Init(init::Init),
    /// Check files and count what they hold, with no server
    #[command(subcommand)]
    Inspect(inspect::Inspect),
    Generate(generate::Generate),
    /// Upload content to a cluster
    #[command(subcommand)]
    Import(import::Import),
    /// Download content from a cluster
    #[command(subcommand)]
    Export(export::Export),
    /// List and edit a map's level objects, while people play
    #[command(subcommand)]
    Objects(objects::Objects),
    /// List, wipe or delete maps
    #[command(subcommand)]
    Map(maps::Map),
    /// Make, list or delete instances: generated levels that are served as maps
    #[command(subcommand)]
    Instance(instances::Instance),
    /// Set or clear a map's hooks
    #[command(subcommand)]
    Hooks(hooks::Hooks),
    /// Make a cluster's secret, certificates and passwords
    Keygen(keygen::Keygen),
    /// Make a token
    Token(token::Token),
    /// Play with bots, and report what they saw
    Bots(bots::Bots),
    /// Check that no item is duplicated or missing, and no acknowledged action lost
    Audit(audit::Audit),
    /// List the moves of an item, a player, a container or an area
    History(history::History),
    /// End a player's session
    Kick(moderation::Kick),
    /// End a player's session, and refuse their logins
    Ban(moderation::Ban),
    /// Lift a ban
    Unban(moderation::Unban),
    /// List the bans that hold
    Bans(moderation::Bans),
    /// Refuse a token, or all that a subject has now
    Revoke(moderation::Revoke),
    /// Take an item from wherever it is, and keep it out of play
    Confiscate(moderation::Confiscate),
    /// Move an item to a player, online or not, from wherever it is
    Return(moderation::Return),
    /// Destroy all barricades and structures of one owner on a map
    RemoveBarricades(moderation::RemoveBarricades),
    /// List what operators have done
    Deeds(moderation::Deeds),
    /// Show the maps, shards and gateways, and how busy they are
    Status(status::Status),
    /// Ask a service whether it is serving
    Health(health::Health),
    /// Move a shard's regions to the others, or let it have some again
    Drain(moves::Drain),
    /// Keep a region on one shard, or leave it to the placement again
    MoveRegion(moves::MoveRegion),
    /// Copy a SQLite world to one file, while people play
    Backup(backups::Backup),
    /// Put a backup into a new data folder or an empty database
    Restore(backups::Restore),
    /// Print a script that completes commands and flags in a shell
    Completions(completions::Completions),
    /// Run the service that clients talk to
    Gateway(Observed<services::Gateway>),
    /// Run a service that holds regions and applies the rules
    Shard(Observed<services::Shard>),
    /// Run a service that works out what generators reach
    Power(Observed<services::Power>),
    /// Run the service that talks to the database
    Persistence(Observed<services::Persistence>),
}

impl Command {
    async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Dev(command) => command.run(&Service::ALL, dev::Dev::run).await,
            Self::Init(command) => command.run(),
            Self::Inspect(command) => command.run(),
            Self::Generate(command) => command.run(),
            Self::Import(command) => command.run().await,
            Self::Export(command) => command.run().await,
            Self::Objects(command) => command.run().await,
            Self::Map(command) => command.run().await,
            Self::Instance(command) => command.run().await,
            Self::Hooks(command) => command.run().await,
            Self::Keygen(command) => command.run(),
            Self::Token(command) => command.run().await,
            Self::Bots(command) => command.run().await,
            Self::Audit(command) => command.run().await,
            Self::History(command) => command.run().await,
            Self::Kick(command) => command.run().await,
            Self::Ban(command) => command.run().await,
            Self::Unban(command) => command.run().await,
            Self::Bans(command) => command.run().await,
            Self::Revoke(command) => command.run().await,
            Self::Confiscate(command) => command.run().await,
            Self::Return(command) => command.run().await,
            Self::RemoveBarricades(command) => command.run().await,
            Self::Deeds(command) => command.run().await,
            Self::Status(command) => command.run().await,
            Self::Health(command) => command.run().await,
            Self::Drain(command) => command.run().await,
            Self::MoveRegion(command) => command.run().await,
            Self::Backup(command) => command.run().await,
            Self::Restore(command) => command.run().await,
            Self::Completions(command) => command.run(),
            Self::Gateway(command) => command.run(&[Service::Gateway], services::Gateway::run).await,
            Self::Shard(command) => command.run(&[Service::Shard], services::Shard::run).await,
            Self::Power(command) => command.run(&[Service::Power], services::Power::run).await,
            Self::Persistence(command) => {
                command.run(&[Service::Persistence], services::Persistence::run).await
            }
        }
    }
}

fn main() -> ExitCode {
    shutdown::exit_on_panic();
    let outcome = match settings::parse(env::args_os().collect(), |name| env::var_os(name)) {
        Ok(cli) => run(cli),
        Err(settings::Error::Usage(usage)) => usage.exit(),
        Err(error) => Err(error.into()),
    };
    let is_closed_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match outcome {
        // With no context around it, this is standard output, whose reader has seen enough.
        Err(error) if error.chain().len() > 1 || !error.downcast_ref().is_some_and(is_closed_pipe) => {
            output::remark("error", output::explain(&error));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(Cli { command, log, log_format, threads }: Cli) -> anyhow::Result<()> {
    logging::start(&secret::discreet(&log), log_format).context("--log is not a filter")?;
    // Each client is a socket, and the usual soft limit is 1,024.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!("cannot raise the limit on open files: {error}");
    }
    let mut builder = if threads == 1 { Builder::new_current_thread() } else { Builder::new_multi_thread() };
    let runtime =
        builder.worker_threads(threads.into()).enable_all().build().context("cannot start threads")?;
    let outcome = runtime.block_on(command.run());
    runtime.shutdown_timeout(EXIT_GRACE);
    outcome
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn the_manual_names_every_command_and_flag() {
        let manual = include_str!("../../../docs/commands.md");
        let mut commands = vec![Cli::command()];
        commands[0].clone().debug_assert();
        while let Some(command) = commands.pop() {
            assert!(manual.contains(command.get_name()), "{}", command.get_name());
            for flag in command.get_arguments().filter_map(clap::Arg::get_long) {
                assert!(manual.contains(&format!("`--{flag}")), "--{flag} of {}", command.get_name());
            }
            commands.extend(command.get_subcommands().cloned());
        }
    }
}
