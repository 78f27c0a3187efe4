//! The queue of jobs (GEN-5, GEN-21).

use std::collections::{BTreeMap, VecDeque};

use crate::layout::ZoneId;

/// The stages of a build, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Batch {
    Resources,
    Floor,
    Zones,
    Doors,
    Locks,
    FunctionMarkers,
    Items,
    StandardMarkers,
    Lights,
    Names,
    Check,
}

impl Batch {
    pub fn name(self) -> &'static str {
        match self {
            Self::Resources => "resources",
            Self::Floor => "floor",
            Self::Zones => "zones",
            Self::Doors => "doors and caps",
            Self::Locks => "locks",
            Self::FunctionMarkers => "function markers",
            Self::Items => "items",
            Self::StandardMarkers => "standard markers",
            Self::Lights => "lights",
            Self::Names => "names",
            Self::Check => "check",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Job {
    Serials,
    Floor,
    /// One area, or the entrances of one zone's children.
    Room,
    ListRooms,
    Shell(ZoneId),
    DrawKeys,
    FunctionObjects(ZoneId),
    Keys,
    Packs(ZoneId),
    Props(ZoneId),
    Lights(ZoneId),
    NameDoors,
    NameThings,
    NameItems,
    Check,
}

impl Job {
    fn batch(self) -> Batch {
        match self {
            Self::Serials => Batch::Resources,
            Self::Floor => Batch::Floor,
            Self::Room => Batch::Zones,
            Self::ListRooms | Self::Shell(_) => Batch::Doors,
            Self::DrawKeys => Batch::Locks,
            Self::FunctionObjects(_) => Batch::FunctionMarkers,
            Self::Keys | Self::Packs(_) => Batch::Items,
            Self::Props(_) => Batch::StandardMarkers,
            Self::Lights(_) => Batch::Lights,
            Self::NameDoors | Self::NameThings | Self::NameItems => Batch::Names,
            Self::Check => Batch::Check,
        }
    }
}

/// Gives out the jobs of the earliest batch first, in the order that they were added.
#[derive(Default)]
pub(super) struct Factory {
    batches: BTreeMap<Batch, VecDeque<Job>>,
}

impl Factory {
    pub fn add(&mut self, jobs: impl IntoIterator<Item = Job>) {
        for job in jobs {
            self.batches.entry(job.batch()).or_default().push_back(job);
        }
    }

    pub fn take(&mut self) -> Option<Job> {
        self.batches.values_mut().find_map(VecDeque::pop_front)
    }

    /// The batch of the next job.
    pub fn batch(&self) -> Option<Batch> {
        self.batches.iter().find(|(_, jobs)| !jobs.is_empty()).map(|(&batch, _)| batch)
    }

    pub fn waiting(&self) -> usize {
        self.batches.values().map(VecDeque::len).sum()
    }
}
