//! GEN-37 to GEN-41, checked on a finished level by code that the generator does not use.

mod corpus;
mod counts;
mod damage;
mod raster;
mod rooms;
mod walker;
mod zone_graph;

use serde_json::Value;
use worldkeep_levelgen::{kit::Kit, layout::Expedition, level::Level};

use self::raster::Raster;

/// A broken rule is a message that says where.
type Verdict<T = ()> = Result<T, String>;

macro_rules! ensure {
    ($holds:expr, $($message:tt)*) => {
        match $holds {
            true => {}
            false => return Err(format!($($message)*)),
        }
    };
}
use ensure;

/// The rules that a level breaks, each with its first fault. `tree` is the zone graph
/// that it should have, in the form of the corpus.
fn broken_rules(
    level: &Level,
    kit: &Kit,
    expedition: &Expedition,
    tree: &[Value],
) -> Vec<(&'static str, String)> {
    let raster = Raster::of(level);
    let verdicts = [
        ("GEN-37", zone_graph::check(level, &raster, tree)),
        ("GEN-38", rooms::check(level, &raster, kit, expedition.grid.size)),
        ("GEN-39", counts::check_coverage(level, kit, expedition)),
        ("GEN-40", walker::check(level, &raster)),
        ("GEN-41", counts::check_contents(level, expedition)),
    ];
    verdicts.into_iter().filter_map(|(rule, verdict)| Some((rule, verdict.err()?))).collect()
}
