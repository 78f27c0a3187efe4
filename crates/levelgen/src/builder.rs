//! Builds one level, a small job at a time (GEN-5, GEN-6).

mod factory;

pub use self::factory::Batch;
use self::factory::{Factory, Job};
use crate::{
    catalogue::Catalogue,
    furnish::{self, Furnisher, Wish},
    items::{self, Granted},
    kit::Kit,
    layout::{Expedition, Finding},
    level::{GENERATOR_VERSION, LEVEL_FORMAT, Level, METRE, NoteCode, Seeds},
    locks::{Locks, Placement},
    measure::{measure_tree, planned_tree},
    names,
    rooms::{self, Rooms},
    serials::Serials,
    shell::{self, Ids, Shell},
};

/// The part of the progress that the rooms stand for.
const ROOMS_PERCENT: usize = 40;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub seeds: Seeds,
    /// Fail if a door could never open, rather than add its key (GEN-31).
    pub strict: bool,
}

impl Options {
    /// The expedition's own seeds (GEN-9), with 0 for HostIDSeed and SessionSeed.
    pub fn of(expedition: &Expedition) -> Self {
        let seeds = Seeds {
            build: expedition.seeds.build,
            function_marker_offset: expedition.seeds.function_markers,
            standard_marker_offset: expedition.seeds.standard_markers,
            light_offset: expedition.seeds.lights,
            host: 0,
            session: 0,
        };
        Self { seeds, strict: false }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BuildError {
    #[error(transparent)]
    Layout(#[from] Box<Finding>),
    #[error("no-room: zone {zone} does not fit: {cause} (gave up after {steps} steps)")]
    NoRoom { zone: String, cause: String, steps: u32 },
    /// The last check failed. That is a fault of the generator's, or one in the kit that its checks missed.
    #[error("the level that was built differs from its layout: {0}")]
    Unsound(String),
    #[error("the build was cancelled")]
    Cancelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The batch of the next job. At the end it stays [`Batch::Check`].
    pub batch: Batch,
    /// It never falls, and is 100 only when the level is done.
    pub percent: u8,
}

/// Builds a level in one go.
pub fn generate(expedition: &Expedition, kit: &Kit, options: Options) -> Result<Level, BuildError> {
    Builder::new(expedition, kit, options)?.finish()
}

/// One build. Call [`step`](Self::step) as often as other work allows, and then [`finish`](Self::finish).
pub struct Builder<'a> {
    expedition: &'a Expedition,
    catalogue: Catalogue<'a>,
    locks: Locks,
    wishes: Vec<Vec<Wish>>,
    factory: Factory,
    /// How many jobs were queued when the rooms were done.
    jobs_after_rooms: Option<usize>,
    failure: Option<BuildError>,

    serials: Serials,
    rooms: Rooms<'a>,
    ids: Ids,
    granted: Vec<Granted>,
    placement: Option<Placement>,
    level: Level,
}

impl<'a> Builder<'a> {
    /// Checks the expedition, and settles which keys and objects it has.
    pub fn new(expedition: &'a Expedition, kit: &'a Kit, options: Options) -> Result<Self, BuildError> {
        expedition.check()?;
        let locks = Locks::new(expedition, options.strict)?;
        let wishes = furnish::required(expedition, &locks);
        let catalogue = Catalogue::new(kit);
        let rooms =
            Rooms::new(expedition, &catalogue, options.seeds.build, wishes.iter().map(Vec::len).collect());
        let mut factory = Factory::default();
        factory.add([Job::Serials, Job::Floor]);
        let level = Level {
            format: LEVEL_FORMAT,
            generator_version: GENERATOR_VERSION,
            expedition: expedition.id.clone(),
            name: expedition.name.clone(),
            kit_name: kit.name.clone(),
            kit_hash: format!("{:016x}", kit.hash()),
            seeds: options.seeds,
            ..Level::default()
        };
        Ok(Self {
            expedition,
            catalogue,
            locks,
            wishes,
            factory,
            jobs_after_rooms: None,
            failure: None,
            serials: Serials::default(),
            rooms,
            ids: Ids::default(),
            granted: Vec::new(),
            placement: None,
            level,
        })
    }

    /// Runs one job, and tells whether more are left. After an error, every call gives that error.
    pub fn step(&mut self) -> Result<bool, BuildError> {
        if self.failure.is_none()
            && let Some(job) = self.factory.take()
        {
            self.failure = self.run(job).err();
        }
        self.failure.clone().map_or(Ok(self.factory.batch().is_some()), Err)
    }

    pub fn progress(&self) -> Progress {
        let percent = match self.jobs_after_rooms {
            None => ROOMS_PERCENT * self.rooms.furthest / self.expedition.zones.len(),
            Some(jobs) => ROOMS_PERCENT + (100 - ROOMS_PERCENT) * (jobs - self.factory.waiting()) / jobs,
        };
        let failed_in = if self.jobs_after_rooms.is_some() { Batch::Check } else { Batch::Zones };
        let most = if self.failure.is_some() { 99 } else { 100 };
        Progress { batch: self.factory.batch().unwrap_or(failed_in), percent: percent.min(most) as u8 }
    }

    /// Stops the build: no further job runs, and there will be no level.
    pub fn cancel(&mut self) {
        self.failure.get_or_insert(BuildError::Cancelled);
    }

    /// Runs the jobs that are left. There is never a part of a level (GEN-28).
    pub fn finish(mut self) -> Result<Level, BuildError> {
        while self.step()? {}
        Ok(self.level)
    }

    fn run(&mut self, job: Job) -> Result<(), BuildError> {
        let (expedition, kit, level) = (self.expedition, self.catalogue.kit, &mut self.level);
        match job {
            Job::Serials => self.serials = Serials::new(level.seeds.build),
            Job::Floor => self.set_up_floor(),
            Job::Room if self.rooms.step(&self.catalogue)? => self.queue_the_rest(),
            Job::Room => self.factory.add([Job::Room]),
            Job::ListRooms => {
                self.ids = shell::list(level, expedition, &self.rooms.plan, kit);
                self.report_rooms();
            }
            Job::Shell(zone) => {
                Shell { level, ids: &mut self.ids, rooms: &self.rooms, expedition, kit }.build(zone)
            }
            Job::DrawKeys => self.placement = Some(items::draw_keys(level, expedition, &self.locks)),
            Job::FunctionObjects(zone) => {
                let wishes = std::mem::take(&mut self.wishes[zone]);
                let things = self.furnisher().add_function_objects(zone, &wishes);
                self.granted.push(wishes.into_iter().zip(things).collect());
            }
            Job::Keys => {
                let placement = self.placement.as_ref().expect("the locks come before the items");
                items::add_keys(level, &self.ids, &self.locks, placement, &self.granted);
            }
            Job::Packs(zone) => items::add_packs(level, expedition, zone, &self.granted[zone]),
            Job::Props(zone) => self.furnisher().add_props(zone),
            Job::Lights(zone) => self.furnisher().add_lights(zone),
            Job::NameDoors => names::name_doors(level, &mut self.serials),
            Job::NameThings => names::name_things(level, &mut self.serials),
            Job::NameItems => names::name_items(level, &mut self.serials),
            Job::Check => self.check()?,
        }
        Ok(())
    }

    fn furnisher(&mut self) -> Furnisher<'_, 'a> {
        let Self { level, ids, rooms, expedition, catalogue, .. } = self;
        Furnisher { level, ids, rooms, expedition, catalogue }
    }

    fn set_up_floor(&mut self) {
        let (side, wished) = (self.catalogue.kit.cell_size, self.expedition.grid.cell);
        // A level has one floor (GEN-15).
        self.level.floor = "1st floor".into();
        self.level.cell_size = side * METRE;
        if wished != side.unsigned_abs() * 1000 {
            let message = format!("the layout's cell size is not used: the kit's cells are {side} m");
            self.level.report.note(NoteCode::Skipped, None, message);
        }
        self.factory.add([Job::Room]);
    }

    fn queue_the_rest(&mut self) {
        self.factory.add([Job::ListRooms, Job::DrawKeys, Job::Keys]);
        for zone in 0..self.expedition.zones.len() {
            let jobs = [Job::Shell, Job::FunctionObjects, Job::Packs, Job::Props, Job::Lights];
            self.factory.add(jobs.map(|job| job(zone)));
        }
        self.factory.add([Job::NameDoors, Job::NameThings, Job::NameItems, Job::Check]);
        self.jobs_after_rooms = Some(self.factory.waiting());
    }

    fn report_rooms(&mut self) {
        let (rooms, zones, report) = (&self.rooms, &self.expedition.zones, &mut self.level.report);
        report.level_attempts = rooms.level_attempts;
        report.zone_attempts.clone_from(&rooms.attempts);
        report.room_steps = rooms.steps;
        for (id, zone) in zones.iter().enumerate() {
            if let Some(other) = rooms.rebuilt_for[id] {
                let message = format!("it was built again, to make room for {}", zones[other].label());
                report.note(NoteCode::ZoneRebuilt, Some(id), message);
            }
            if let (Some(wished), Some(entrance)) = (rooms::wished_side(zone), rooms.plan.zones[id].entrance)
                && wished != entrance.facing
            {
                let message = format!("its door faces {:?}, not {wished:?}", entrance.facing).to_lowercase();
                report.note(NoteCode::EntranceMoved, Some(id), message);
            }
        }
    }

    /// The geometry must give back the layout's tree (GEN-37).
    fn check(&self) -> Result<(), BuildError> {
        let measured = measure_tree(&self.level).map_err(|fault| BuildError::Unsound(fault.to_string()))?;
        match measured.iter().zip(planned_tree(self.expedition)).find(|(built, planned)| *built != planned) {
            Some((built, _)) => {
                Err(BuildError::Unsound(format!("zone {} has the wrong entrance", built.zone)))
            }
            None => Ok(()),
        }
    }
}
