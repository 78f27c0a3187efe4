//! Every buildable expedition of the corpus keeps the rules. `tests/levels` runs this with more seeds.

use std::{collections::BTreeSet, env, fs, num::NonZero, path::PathBuf, thread};

use serde_json::Value;
use worldkeep_formats::layouts::Layouts;
use worldkeep_levelgen::{
    Options, generate,
    kit::Kit,
    layout::Expedition,
    level::{Level, NoteCode, Seeds, ThingKind},
};

use super::{broken_rules, zone_graph};

struct Case {
    number: usize,
    name: String,
    expedition: Expedition,
    /// From `expected.json`, or else from the parsed layout.
    tree: Vec<Value>,
    /// `all`, `choice` or `short`.
    opens: String,
}

fn cases() -> Vec<Case> {
    let corpus = env::var_os("WORLDKEEP_TEST_CORPUS").expect("WORLDKEEP_TEST_CORPUS names the corpus");
    let folders =
        fs::read_dir(PathBuf::from(corpus).join("layouts")).unwrap().map(|entry| entry.unwrap().path());
    let (mut cases, mut trees) = (Vec::new(), 0);
    for folder in folders.filter(|folder| folder.is_dir()).collect::<BTreeSet<_>>() {
        let expected: Value =
            serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
        // This mod carries only the tables that it changed, so it lies over the game's.
        let beneath = folder.ends_with("newbie-guide").then(|| folder.with_file_name("base-game-2023"));
        let layouts = Layouts::read(&beneath.iter().chain([&folder]).collect::<Vec<_>>()).unwrap();
        for buildable in expected["buildable"].as_array().unwrap() {
            let id = buildable["id"].as_str().unwrap();
            let expedition = layouts.get(id).unwrap().result().unwrap().clone();
            let tree = expected["trees"][id]["zones"].as_array().cloned();
            trees += usize::from(tree.is_some());
            cases.push(Case {
                number: cases.len(),
                name: format!("{} {id}", folder.file_name().unwrap().display()),
                tree: tree.unwrap_or_else(|| zone_graph::wanted(&expedition)),
                opens: buildable["opens"].as_str().unwrap().into(),
                expedition,
            });
        }
    }
    assert!(cases.len() >= 50 && trees > 0, "the corpus has {} expeditions and {trees} trees", cases.len());
    cases
}

/// The faults of one build. Round 0 has the expedition's own seeds, and each further round has others.
fn faults(case: &Case, round: i32) -> Vec<String> {
    let mut options = Options::of(&case.expedition);
    options.seeds.build = options.seeds.build.wrapping_add(round.wrapping_mul(1_000_003));
    options.seeds.session = round;
    let faults = match generate(&case.expedition, Kit::built_in(), options) {
        Ok(level) => {
            let mut broken = broken_rules(&level, Kit::built_in(), &case.expedition, &case.tree);
            broken.extend(less_open_than_its_files(&level, &case.opens).map(|fault| ("GEN-31", fault)));
            broken.extend(rebuilt(&level, &case.expedition, options, case.number + round as usize));
            broken
        }
        Err(error) => vec![("GEN-43", error.to_string())],
    };
    let build = format!("{}, build seed {}, session seed {round}", case.name, options.seeds.build);
    faults.into_iter().map(|(rule, fault)| format!("{build}: {rule}: {fault}")).collect()
}

/// Builds the level again with the same seeds (GEN-36) or with one changed (GEN-42), in turn.
fn rebuilt(
    level: &Level,
    expedition: &Expedition,
    options: Options,
    turn: usize,
) -> Option<(&'static str, String)> {
    type Moves = fn(&ThingKind) -> bool;
    let seeds = options.seeds;
    let (other, things_move, items_move): (Seeds, Moves, bool) = match turn % 5 {
        0 => (seeds, |_| false, false),
        1 => (Seeds { light_offset: !seeds.light_offset, ..seeds }, |it| *it == ThingKind::Light, false),
        2 => (Seeds { standard_marker_offset: -7, ..seeds }, |it| *it == ThingKind::Prop, false),
        3 => (
            Seeds { function_marker_offset: -7, ..seeds },
            |it| !matches!(it, ThingKind::Light | ThingKind::Prop),
            true,
        ),
        _ => (Seeds { session: !seeds.session, ..seeds }, |_| false, true),
    };
    let fixed = |mut level: Level| {
        level.things.retain(|thing| !things_move(&thing.kind));
        if items_move {
            (level.items, level.opening_order, level.report.notes) = Default::default();
        }
        Level { seeds, ..level }
    };
    let again = generate(expedition, Kit::built_in(), Options { seeds: other, ..options });
    let rule = if other == seeds { "GEN-36" } else { "GEN-42" };
    (again.map(fixed) != Ok(fixed(level.clone()))).then(|| (rule, format!("too much differs with {other:?}")))
}

fn less_open_than_its_files(level: &Level, opens: &str) -> Option<String> {
    use NoteCode::*;
    let noted = |codes: &[NoteCode]| level.report.notes.iter().any(|note| codes.contains(&note.code));
    let found = match (noted(&[KeycardAdded, CellAdded, BulkheadKeyAdded]), noted(&[TooFewKeys])) {
        (true, _) => "short",
        (false, true) => "choice",
        (false, false) => "all",
    };
    (found != opens).then(|| format!("the files open `{opens}`, and the level `{found}`"))
}

#[test]
#[ignore = "needs the corpus"]
fn gen_43_every_expedition_builds_and_keeps_gen_36_to_42() {
    let others: i32 =
        env::var("WORLDKEEP_TEST_SEEDS").map_or(0, |count| count.parse().expect("a number of seeds"));
    let cases = cases();
    let builds: Vec<_> = (0..=others).flat_map(|round| cases.iter().map(move |case| (case, round))).collect();
    let share = builds.len().div_ceil(thread::available_parallelism().map_or(1, NonZero::get));
    let run = |builds: &[(&Case, i32)]| {
        builds.iter().flat_map(|&(case, round)| faults(case, round)).collect::<Vec<_>>()
    };
    let faults: Vec<String> = thread::scope(|scope| {
        let workers: Vec<_> = builds.chunks(share).map(|builds| scope.spawn(move || run(builds))).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    println!(
        "{} expeditions, each with its own seed and {others} others: {} faults",
        cases.len(),
        faults.len()
    );
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
