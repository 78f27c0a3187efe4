//! A map folder as the game's level editor saves it.

mod config;
mod grid;
mod ground;
mod hierarchy;
mod level;
mod nodes;
mod objects;
mod picture;
mod spawns;

use std::path::{Path, PathBuf};

pub use config::MapConfig;
pub use grid::Placed;
pub use ground::{Ground, GroundKind};
pub use hierarchy::{Hierarchy, HierarchyObject};
pub use level::{Level, LevelSize, LevelType};
pub use nodes::{NodeKind, NodeRecord, NodesFile};
pub use objects::{BuildableRecord, BuildablesFile, ObjectRecord, ObjectsFile};
pub(crate) use objects::{FIRST_VERSION_WITH_IDS, NEWEST_VERSION};
pub use spawns::{JarRecord, JarsFile, PlayerRecord, PlayersFile, TableRecord, TablesFile, TierRecord};

use worldkeep_world::space::Volume;

use crate::{
    Error, Place, Warning,
    cursor::Cursor,
    files::{self, MIB},
};

pub const LEVEL: &str = "Level.dat";
pub const OBJECTS: &str = "Level/Objects.dat";
pub const BUILDABLES: &str = "Level/Buildables.dat";
pub const TABLES: &str = "Spawns/Items.dat";
pub const JARS: &str = "Spawns/Jars.dat";
pub const PLAYERS: &str = "Spawns/Players.dat";
pub const NODES: &str = "Environment/Nodes.dat";
pub const HIERARCHY: &str = "Level.hierarchy";
pub const CONFIG: &str = "Config.json";

const MAX_BINARY_BYTES: u64 = 64 * MIB;

/// The files of a map, record for record. Any of them may be missing.
#[derive(Debug)]
pub struct MapFolder {
    pub dir: PathBuf,
    pub level: Option<Level>,
    pub objects: Option<ObjectsFile>,
    pub buildables: Option<BuildablesFile>,
    pub tables: Option<TablesFile>,
    pub jars: Option<JarsFile>,
    pub players: Option<PlayersFile>,
    pub nodes: Option<NodesFile>,
    pub hierarchy: Hierarchy,
    pub config: MapConfig,
    pub ground: Ground,
    pub warnings: Vec<Warning>,
}

impl MapFolder {
    pub fn read(dir: &Path) -> Result<Self, Error> {
        require_map(dir)?;
        let mut warnings = Vec::new();
        let level = read_binary(dir, LEVEL, Level::read)?;
        let objects = read_binary(dir, OBJECTS, ObjectsFile::read)?;
        if objects.as_ref().is_some_and(|file| file.version == 0) {
            warnings.push(Warning::new(
                dir.join(OBJECTS),
                Place::Offset(0),
                "version 0 means a file with no objects",
            ));
        }
        if objects.is_none()
            && let Some(old) = files::find(dir, "Objects")?
        {
            warnings.push(Warning::new(
                old,
                Place::Whole,
                "the early layout of one file per region is not read",
            ));
        }
        let hierarchy = Hierarchy::read(dir, &mut warnings)?;
        let config = MapConfig::read(dir, &mut warnings)?;
        Ok(Self {
            dir: dir.to_owned(),
            buildables: read_binary(dir, BUILDABLES, BuildablesFile::read)?,
            tables: read_binary(dir, TABLES, TablesFile::read)?,
            jars: read_binary(dir, JARS, JarsFile::read)?,
            players: read_binary(dir, PLAYERS, PlayersFile::read)?,
            nodes: read_binary(dir, NODES, NodesFile::read)?,
            ground: Ground::read(
                dir,
                level.map(|level| level.size),
                &config,
                &hierarchy.tiles,
                &mut warnings,
            )?,
            level,
            objects,
            hierarchy,
            config,
            warnings,
        })
    }

    pub fn object_records(&self) -> &[Placed<ObjectRecord>] {
        self.objects.as_ref().map_or(&[], |file| &file.records)
    }

    pub fn buildable_records(&self) -> &[Placed<BuildableRecord>] {
        self.buildables.as_ref().map_or(&[], |file| &file.records)
    }

    pub fn table_records(&self) -> &[TableRecord] {
        self.tables.as_ref().map_or(&[], |file| &file.records)
    }

    pub fn jar_records(&self) -> &[Placed<JarRecord>] {
        self.jars.as_ref().map_or(&[], |file| &file.records)
    }

    pub fn player_records(&self) -> &[PlayerRecord] {
        self.players.as_ref().map_or(&[], |file| &file.records)
    }

    pub fn node_records(&self) -> &[NodeRecord] {
        self.nodes.as_ref().map_or(&[], |file| &file.records)
    }

    /// The safezones in force, each with its file. From version 8, those among the nodes are stale copies.
    pub fn safezones(&self) -> impl Iterator<Item = (&'static str, Volume)> {
        let nodes = self.nodes.iter().filter(|file| file.version < 8).flat_map(|file| &file.records);
        let volumes = self.hierarchy.safezones.iter().map(|&volume| (HIERARCHY, volume));
        volumes.chain(nodes.filter_map(|node| Some((NODES, node.safezone()?))))
    }
}

fn read_binary<T>(
    dir: &Path,
    name: &str,
    read: impl FnOnce(&mut Cursor<'_>) -> Result<T, Error>,
) -> Result<Option<T>, Error> {
    let Some(file) = files::find(dir, name)? else { return Ok(None) };
    Cursor::read_all(&file, &files::read(&file, MAX_BINARY_BYTES)?, read).map(Some)
}

/// A map holds at least one file that only maps have.
fn require_map(dir: &Path) -> Result<(), Error> {
    // Says why, if `dir` is missing or no folder.
    files::list(dir)?;
    for name in [LEVEL, OBJECTS, BUILDABLES, TABLES, JARS, PLAYERS, NODES, HIERARCHY] {
        if files::find(dir, name)?.is_some() {
            return Ok(());
        }
    }
    let cause =
        "is neither a map folder (with Level.dat, Level/ or Spawns/) nor a world pack (with world.toml)";
    Err(Error::new(dir, Place::Whole, cause))
}
