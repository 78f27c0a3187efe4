//! `worldkeep instance`.

use std::time::Duration;

use anyhow::{Context, bail};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};
use worldkeep_api::v1::{self, create_instance_response::News};
use worldkeep_client::Client;
use worldkeep_formats::files;
use worldkeep_levelgen::{kit::MAX_KIT_BYTES, layout::Seeds};
use worldkeep_runtime::logging::printable;

use crate::{
    import::map_name,
    level::LevelArgs,
    maps::{Ending, Reporting, home_of},
    output::{self, table},
    remote::Remote,
};

const BAR_STEPS: f32 = 100.0;

#[derive(clap::Subcommand)]
pub enum Instance {
    /// Generate a level, and serve it as a map of its own
    Create(Box<Create>),
    /// List the instances
    List {
        /// Print JSON instead of a table
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        remote: Remote,
    },
    /// End an instance. Its players go back to where they came from, with what they carry
    Delete {
        /// The instance
        #[arg(value_name = "NAME", value_parser = map_name)]
        name: String,
        #[command(flatten)]
        reporting: Reporting,
    },
}

#[derive(clap::Args)]
pub struct Create {
    /// The name of its map
    #[arg(value_name = "NAME", value_parser = map_name)]
    name: String,
    #[command(flatten)]
    level: LevelArgs,
    /// The map whose catalogue and settings it has, where the cluster has several
    #[arg(long, value_name = "NAME", value_parser = map_name)]
    home: Option<String>,
    /// End it after this long with no connected or active player
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = whole_seconds)]
    idle: u32,
    /// Print JSON instead of a summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

impl Instance {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Create(command) => command.run().await,
            Self::List { json, remote } => list(&remote.connect().await?, json).await,
            Self::Delete { name, reporting } => Ending::DeleteInstance.run(&name, true, &reporting).await,
        }
    }
}

impl Create {
    async fn run(&self) -> anyhow::Result<()> {
        let request = self.request()?;
        let client = self.remote.connect().await?;
        let style = ProgressStyle::with_template("{bar:32} {pos:>3}% {msg}").expect("the template is valid");
        let bar = ProgressBar::new(BAR_STEPS as u64).with_style(style);
        let made = create(&client, request, &bar).await;
        bar.finish_and_clear();
        let instance = made.with_context(|| format!("cannot make {}", self.name))?;
        let maps = maps(&client).await?;
        if self.json {
            return output::print(format_args!("{:#}", to_json(&instance, &maps)));
        }
        let (map, recipe) = (instance.map.unwrap_or_default(), instance.recipe.unwrap_or_default());
        output::print(printable(&format!(
            "Made {}, an instance of {}, from {} with the seed {}. It ends after {} with no player.",
            map.name,
            home_of(&map, &maps).unwrap_or("its home"),
            recipe.expedition,
            recipe.build_seed,
            span(instance.idle_seconds),
        )))
    }

    fn request(&self) -> anyhow::Result<v1::CreateInstanceRequest> {
        let mut expedition = self.level.expedition()?;
        let options = self.level.options(&expedition);
        let seeds = options.seeds;
        expedition.seeds = Seeds {
            build: seeds.build,
            function_markers: seeds.function_marker_offset,
            standard_markers: seeds.standard_marker_offset,
            lights: seeds.light_offset,
        };
        // Reading it here first makes an error name the file.
        self.level.kit()?;
        let kit = self.level.kit.as_ref().map(|path| files::read_text(path, 2 * MAX_KIT_BYTES as u64));
        Ok(v1::CreateInstanceRequest {
            name: self.name.clone(),
            home: self.home.clone().unwrap_or_default(),
            layout: serde_json::to_string(&expedition)?,
            kit: kit.transpose()?.unwrap_or_default(),
            build_seed: None,
            host_seed: seeds.host,
            session_seed: seeds.session,
            idle_seconds: self.idle,
            strict: options.strict,
        })
    }
}

async fn create(
    client: &Client,
    request: v1::CreateInstanceRequest,
    bar: &ProgressBar,
) -> anyhow::Result<v1::Instance> {
    let mut stream = client.instances().create_instance(request).await?.into_inner();
    while let Some(response) = stream.message().await? {
        match response.news {
            Some(News::Instance(instance)) => return Ok(instance),
            Some(News::Progress(progress)) => {
                bar.set_position((progress.done * BAR_STEPS) as u64);
                bar.set_message(printable(&progress.stage));
            }
            None => {}
        }
    }
    bail!("the gateway hung up; running the same command again is safe")
}

async fn maps(client: &Client) -> anyhow::Result<Vec<v1::MapInfo>> {
    Ok(client
        .world()
        .list_maps(v1::ListMapsRequest {})
        .await
        .context("cannot list the maps")?
        .into_inner()
        .maps)
}

async fn list(client: &Client, json: bool) -> anyhow::Result<()> {
    let listed = client.instances().list_instances(v1::ListInstancesRequest {}).await;
    let (instances, maps) =
        (listed.context("cannot list the instances")?.into_inner().instances, maps(client).await?);
    if instances.iter().any(|instance| instance.shard == 0) {
        output::remark(
            "warning",
            "the pool has no shard to serve instances: run `worldkeep shard` without --map",
        );
    }
    if json {
        let instances: Value = instances.iter().map(|instance| to_json(instance, &maps)).collect();
        return output::print(format_args!("{:#}", json!({ "instances": instances })));
    }
    let row = |instance: v1::Instance| {
        let (map, recipe) = (instance.map.unwrap_or_default(), instance.recipe.unwrap_or_default());
        [
            map.name.clone(),
            home_of(&map, &maps).unwrap_or_default().to_owned(),
            recipe.expedition,
            recipe.build_seed.to_string(),
            instance.players.to_string(),
            format!("{} of {}", span(instance.idle_for_seconds), span(instance.idle_seconds)),
            instance.creator,
        ]
    };
    let heads = ["INSTANCE", "HOME", "LAYOUT", "SEED", "PLAYERS", "IDLE", "CREATOR"];
    output::print(table(heads, instances.into_iter().map(row).collect()))
}

fn to_json(instance: &v1::Instance, maps: &[v1::MapInfo]) -> Value {
    let (map, recipe) =
        (instance.map.clone().unwrap_or_default(), instance.recipe.clone().unwrap_or_default());
    json!({
        "id": map.id,
        "name": map.name,
        "home": home_of(&map, maps),
        "expedition": recipe.expedition,
        "generator_version": recipe.generator_version,
        "kit_hash": recipe.kit_hash,
        "seeds": {
            "build": recipe.build_seed,
            "function_marker_offset": recipe.function_marker_offset,
            "standard_marker_offset": recipe.standard_marker_offset,
            "light_offset": recipe.light_offset,
            "host": recipe.host_seed,
            "session": recipe.session_seed,
        },
        "hash": recipe.level_hash,
        "idle_seconds": instance.idle_seconds,
        "idle_for_seconds": instance.idle_for_seconds,
        "players": instance.players,
        "shard": (instance.shard != 0).then(|| instance.shard.to_string()),
        "creator": instance.creator,
    })
}

fn span(seconds: u32) -> humantime::FormattedDuration {
    humantime::format_duration(Duration::from_secs(seconds.into()))
}

fn whole_seconds(text: &str) -> Result<u32, String> {
    let time = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    match time.as_secs() {
        0 => Err("must be at least 1s".into()),
        seconds => Ok(u32::try_from(seconds).unwrap_or(u32::MAX)),
    }
}
