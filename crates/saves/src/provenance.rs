//! What a save said of an entity that no rule reads. This is a stored format: never reuse a tag.

use prost::Message;
use worldkeep_world::entity::Entity;

const FORMAT: u32 = 1;

#[derive(Clone, PartialEq, Message)]
pub struct Provenance {
    #[prost(uint32, tag = "1")]
    pub format: u32,
    /// The version of its file; 0 if it came from none.
    #[prost(uint32, tag = "2")]
    pub version: u32,
    /// Empty if its file named assets by id.
    #[prost(bytes, tag = "3")]
    pub guid: Vec<u8>,
    /// A record's or a vehicle's.
    #[prost(uint32, optional, tag = "4")]
    pub instance_id: Option<u32>,
    #[prost(uint32, optional, tag = "5")]
    pub build: Option<u32>,
    #[prost(uint32, optional, tag = "6")]
    pub last_active: Option<u32>,
    /// The region that listed a record, or a vehicle's place among the vehicles.
    #[prost(uint32, tag = "7")]
    pub list: u32,
    /// A vehicle's.
    #[prost(uint32, tag = "8")]
    pub part: u32,
    /// What followed the last known field of a decoded state.
    #[prost(bytes, tag = "9")]
    pub tail: Vec<u8>,
    /// Its asset was unknown, so its state is still in the form of `version`.
    #[prost(bool, tag = "10")]
    pub undecoded: bool,
    /// The three angles of a file too old for true rotations.
    #[prost(float, repeated, tag = "11")]
    pub placement: Vec<f32>,
    /// The record's owner and group, then its state's, where they differed.
    #[prost(fixed64, repeated, tag = "12")]
    pub owners: Vec<u64>,
}

impl Provenance {
    pub fn new(version: u8) -> Self {
        Self { format: FORMAT, version: version.into(), ..Self::default() }
    }

    /// All defaults for an entity that was not imported.
    pub fn of(entity: &Entity) -> Result<Self, String> {
        match Self::decode(&entity.provenance[..]) {
            Ok(provenance) if provenance.format <= FORMAT => Ok(provenance),
            Ok(_) => Err("a newer version of Worldkeep imported it".to_owned()),
            Err(error) => Err(format!("it is damaged: {error}")),
        }
    }
}
