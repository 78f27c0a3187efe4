//! What `tests/objects` runs.

use std::{
    fs,
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use clap::Parser;
use tokio::time::{Instant, sleep};
use worldkeep_client::{Client, v1};
use worldkeep_cluster_tests::{
    Cluster, Database, Process, Role, corpus, eventually,
    trial::{Postgres, print_comparison, unless_interrupted},
};
use worldkeep_formats::{LoadOptions, export};
use worldkeep_world::{
    content::{FileSlot, LevelObject, MapObject},
    editing::MAX_EDITS_PER_STEP,
};

/// As in `Cluster::processes`.
const SERVICES: [&str; 4] = ["gateway", "shard", "power", "persistence"];
/// Edits that are not counted, which fill the history and prepare the statements.
const WARM_UP: usize = 100;
const SAMPLE_INTERVAL: Duration = Duration::from_millis(2);

/// Imports a map, and the same with more objects, and compares the time, the peak memory and one edit's cost
#[derive(Parser)]
#[command(bin_name = "tests/objects")]
struct Args {
    /// A map folder [default: maps/unlimited-rp-xmas of WORLDKEEP_TEST_CORPUS]
    #[arg(long)]
    map: Option<PathBuf>,
    /// How many times as many objects the larger map has
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    times: u32,
    /// How many edits to time on each map
    #[arg(long, default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..))]
    edits: u32,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
}

#[tokio::main(worker_threads = 2)]
async fn main() -> ExitCode {
    let args = Args::parse();
    unless_interrupted(async {
        print_comparison(measure(&args).await, args.json, 12);
    })
    .await
}

type Figures = Vec<(String, f64)>;

async fn measure(args: &Args) -> [Figures; 2] {
    let source = args.map.clone().unwrap_or_else(|| corpus("maps/unlimited-rp-xmas").into());
    let mut sides = [Side::import(&source, 1).await, Side::import(&source, args.times).await];
    // The maps take turns, so that whatever else the machine does weighs on both.
    for round in 0..WARM_UP + args.edits as usize {
        for side in &mut sides {
            if round == WARM_UP {
                (side.edit_times, side.cpu_before) = (Vec::new(), side.cpu_time());
            }
            side.edit(round).await;
        }
    }
    for side in &mut sides {
        side.sum_up();
        side.time_largest_step().await;
    }
    sides.map(|side| side.figures)
}

/// One map, on a cluster and a Postgres of its own.
struct Side {
    cluster: Cluster,
    editor: Client,
    objects: Vec<LevelObject>,
    figures: Figures,
    edit_times: Vec<Duration>,
    cpu_before: Duration,
    _postgres: Postgres,
}

impl Side {
    async fn import(source: &Path, times: u32) -> Self {
        let postgres = Postgres::new().await;
        let cluster = Cluster::apart_on(postgres.database.clone(), 1, &[]).await;
        let (folder, editor) = (cluster.path("map"), cluster.client("editor", Role::Editor).await);
        let objects = multiply(source, Path::new(&folder), times);
        let listing = async || editor.world().list_maps(v1::ListMapsRequest {}).await.ok();
        eventually("the gateway to reach persistence", listing).await;

        let start = Instant::now();
        let (mut command, mut command_peak) = (cluster.command(&["import", "map", &folder]), 0);
        while command.is_running() {
            command_peak = command.peak_memory_kib().unwrap_or(command_peak);
            sleep(SAMPLE_INTERVAL).await;
        }
        command.finish().await.success();
        let mut figures = vec![
            ("objects".into(), objects.len() as f64),
            ("import_ms".into(), milliseconds(start.elapsed())),
        ];
        shard_ready(&cluster.database).await;
        figures.push(("until_shard_ready_ms".into(), milliseconds(start.elapsed())));
        figures.push(("command_peak_mib".into(), command_peak as f64 / 1024.0));
        Self {
            cluster,
            editor,
            objects,
            figures,
            edit_times: Vec::new(),
            cpu_before: Duration::ZERO,
            _postgres: postgres,
        }
    }

    /// Moves one object to where another is, which is nearly always across a border.
    async fn edit(&mut self, round: usize) {
        let pick = |stride: usize| &self.objects[round * stride % self.objects.len()];
        let position = Some(pick(104_729).position.into());
        let change = v1::ChangeObject { id: pick(7919).id.into(), position, ..Default::default() };
        let edits = vec![v1::Edit { kind: Some(v1::edit::Kind::Change(change)) }];
        let start = Instant::now();
        let reply = self.editor.editor().edit(v1::EditRequest { edits, ..Default::default() }).await;
        self.edit_times.push(start.elapsed());
        assert_eq!(reply.unwrap().into_inner().result.unwrap().refusal, None);
    }

    fn cpu_time(&self) -> Duration {
        self.cluster.processes.iter().filter_map(Process::cpu_time).sum()
    }

    fn sum_up(&mut self) {
        let (count, cpu_time) = (self.edit_times.len(), self.cpu_time() - self.cpu_before);
        for (name, process) in SERVICES.iter().zip(&self.cluster.processes) {
            let peak = process.peak_memory_kib().expect("peak memory is read from Linux's /proc");
            self.figures.push((format!("{name}_peak_mib"), peak as f64 / 1024.0));
        }
        self.edit_times.sort_unstable();
        self.figures.push(("edit_median_ms".into(), milliseconds(self.edit_times[count / 2])));
        self.figures.push(("edit_p99_ms".into(), milliseconds(self.edit_times[count * 99 / 100])));
        self.figures.push(("edit_services_cpu_ms".into(), milliseconds(cpu_time) / count as f64));
    }

    async fn time_largest_step(&mut self) {
        let removal = |object: &LevelObject| v1::Edit {
            kind: Some(v1::edit::Kind::Remove(v1::RemoveObject { id: object.id.into(), version: 0 })),
        };
        let edits = self.objects.iter().take(MAX_EDITS_PER_STEP).map(removal).collect();
        let start = Instant::now();
        let made = self.editor.editor().edit(v1::EditRequest { edits, ..Default::default() }).await;
        let step_time = start.elapsed();
        let undone = self.editor.editor().undo(v1::UndoRequest::default()).await;
        self.figures.push(("largest_step_ms".into(), milliseconds(step_time)));
        self.figures.push(("its_undo_ms".into(), milliseconds(start.elapsed() - step_time)));
        let results = [made.unwrap().into_inner().result, undone.unwrap().into_inner().result];
        assert_eq!(results.map(|result| result.unwrap().refusal), [None, None]);
    }
}

async fn shard_ready(database: &Database) {
    let ready = "SELECT id FROM leases WHERE NOT revoked AND ready_maps <> ''";
    eventually("the shard to load the map", async || database.numbers(ready).await.pop()).await;
}

/// Copies a map with `times` objects in the place of each, so that its regions are that much fuller.
fn multiply(source: &Path, folder: &Path, times: u32) -> Vec<LevelObject> {
    copy_folder(source, folder);
    let content = worldkeep_formats::load(source, &LoadOptions::default()).unwrap().content;
    let ids = content.objects.iter().map(|object| object.id).chain(content.level_files.reserved_ids());
    let first_id = ids.max().expect("the map has objects") + 1;
    let in_file = content.objects.iter().filter(|object| !object.as_read.from_hierarchy);
    let copies = (1..times).flat_map(|_| in_file.clone()).zip(first_id..);
    let copies =
        copies.map(|(object, id)| LevelObject { id, slot: FileSlot::last(id.into()), ..object.clone() });
    let copies: Vec<_> = copies.collect();
    let objects: Vec<_> =
        content.map_objects().chain(copies.iter().cloned().map(MapObject::Object)).collect();
    let level = export::Level {
        files: &content.level_files,
        catalogue: &content.catalogue,
        counter: None,
        objects: &objects,
    };
    for file in export::write(level, export::Options::default()).unwrap().files {
        fs::write(folder.join(file.path), file.bytes).unwrap();
    }
    in_file.cloned().chain(copies).collect()
}

fn copy_folder(source: &Path, folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    for entry in fs::read_dir(source).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), folder.join(entry.file_name()));
        // `fs::copy` would keep a file read-only.
        if from.is_dir() { copy_folder(&from, &to) } else { fs::write(to, fs::read(from).unwrap()).unwrap() }
    }
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}
