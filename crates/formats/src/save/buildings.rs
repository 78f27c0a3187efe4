//! `Barricades.dat` and `Structures.dat`.

use std::{fmt, ops::Range};

use glam::Vec3;
use uuid::Uuid;
use worldkeep_world::{content::MAX_RECORDS, space::RegionId};

use super::{
    Damage, Salvaged, Unwritable,
    wire::{Reader, put_count16},
};
use crate::{Error, cursor::Cursor};

/// Which of the two files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    Barricades,
    Structures,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Buildings {
    pub layer: Layer,
    pub version: u8,
    /// Unix seconds, or 0 in a version without it.
    pub saved_at: u32,
    pub last_instance_id: u32,
    /// By [`RegionId::index`].
    pub regions: Vec<Vec<Record>>,
    pub vehicles: Vec<VehicleEntry>,
    /// What follows a version that the game ignores.
    pub unread: Vec<u8>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct VehicleEntry {
    /// Without one, the entry's place in the list says which vehicle it is.
    pub instance_id: Option<u32>,
    /// 0, or a carriage of a train.
    pub part: u8,
    pub records: Vec<Record>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssetRef {
    Id(u16),
    Guid(Uuid),
}

/// One barricade or structure. Fields that its version lacks are `None`, empty or 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// Its bytes in the file that it was read from.
    pub span: Range<usize>,
    pub asset: AssetRef,
    pub instance_id: Option<u32>,
    pub health: u16,
    pub state: Vec<u8>,
    pub position: Vec3,
    /// In degrees, as stored. Versions that store bytes round them to 2°.
    pub angles: Vec3,
    pub owner: u64,
    pub group: u64,
    /// Unix seconds.
    pub last_active: Option<u32>,
    pub build: Option<u8>,
}

/// The list that a record is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spot {
    Region(RegionId),
    /// An index into [`Buildings::vehicles`].
    Vehicle(usize),
}

/// The fields that one version of one file has.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub records: bool,
    pub saved_at: bool,
    pub instance_ids: bool,
    pub vehicles: bool,
    pub vehicle_ids: bool,
    pub vehicle_parts: bool,
    pub guids: bool,
    pub states: bool,
    pub angle_x: bool,
    pub angle_z: bool,
    pub float_angles: bool,
    pub owners: bool,
    pub last_active: bool,
    pub builds: bool,
}

impl Layer {
    pub const BOTH: [Self; 2] = [Self::Barricades, Self::Structures];

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Barricades => "Barricades.dat",
            Self::Structures => "Structures.dat",
        }
    }

    pub fn newest(self) -> u8 {
        match self {
            Self::Barricades => 19,
            Self::Structures => 9,
        }
    }

    pub fn layout(self, version: u8) -> Layout {
        let since = |barricades, structures| {
            version >= if self == Self::Barricades { barricades } else { structures }
        };
        let barricades_since = |first| self == Self::Barricades && version >= first;
        Layout {
            records: since(1, 2),
            saved_at: since(7, 4),
            instance_ids: since(15, 7),
            vehicles: barricades_since(2),
            vehicle_ids: barricades_since(14),
            vehicle_parts: barricades_since(16),
            guids: since(17, 8),
            states: barricades_since(1),
            angle_x: since(3, 5),
            angle_z: since(4, 5),
            float_angles: since(19, 9),
            owners: since(5, 3),
            last_active: since(6, 4),
            builds: barricades_since(18),
        }
    }
}

impl Buildings {
    /// A file with no records.
    pub fn new(layer: Layer, version: u8) -> Self {
        let regions = RegionId::all().map(|_| Vec::new()).collect();
        Self {
            layer,
            version,
            saved_at: 0,
            last_instance_id: 0,
            regions,
            vehicles: Vec::new(),
            unread: Vec::new(),
        }
    }

    pub fn read(layer: Layer, bytes: &[u8]) -> Result<Self, Damage> {
        Self::salvage(layer, bytes).whole()
    }

    pub fn salvage(layer: Layer, bytes: &[u8]) -> Salvaged<'_, Self> {
        let mut salvaged = Reader::salvage(bytes, Self::new(layer, 0), Self::fill);
        if let Some(damage) = &mut salvaged.damage
            && let Some(offset) = salvaged.sound.drop_garbage()
        {
            damage.cause +=
                &format!(" (from offset {offset} on, no record makes sense in the region that lists it)");
            salvaged.rest = &bytes[offset..];
        }
        salvaged
    }

    /// Every record in file order, with its list and its index there.
    pub fn records(&self) -> impl Iterator<Item = (Spot, usize, &Record)> {
        let regions = RegionId::all().map(Spot::Region).zip(&self.regions);
        let vehicles = (0..).map(Spot::Vehicle).zip(self.vehicles.iter().map(|vehicle| &vehicle.records));
        regions
            .chain(vehicles)
            .flat_map(|(spot, records)| (0..).zip(records).map(move |(index, record)| (spot, index, record)))
    }

    fn fill(&mut self, reader: &mut Reader<'_>) -> Result<(), Damage> {
        let layout = reader.part("the header", |cursor| {
            self.version = cursor.version(1..=self.layer.newest())?;
            let layout = self.layer.layout(self.version);
            self.saved_at = cursor.when(layout.saved_at, |at| at.u32("the time"))?.unwrap_or(0);
            self.last_instance_id =
                cursor.when(layout.instance_ids, |at| at.u32("the last instance id"))?.unwrap_or(0);
            Ok(layout)
        })?;
        if !layout.records {
            self.unread = reader.unread()?;
            return Ok(());
        }
        let mut room = MAX_RECORDS;
        for (region, records) in RegionId::all().zip(&mut self.regions) {
            read_list(reader, layout, Spot::Region(region), records, &mut room)?;
        }
        let vehicles =
            reader.part("the vehicles", |at| at.when(layout.vehicles, |at| at.u16("the count")))?;
        for index in 0..vehicles.unwrap_or(0).into() {
            self.vehicles.push(reader.part(Spot::Vehicle(index), |cursor| {
                Ok(VehicleEntry {
                    instance_id: cursor.when(layout.vehicle_ids, |at| at.u32("the vehicle's id"))?,
                    part: cursor.when(layout.vehicle_parts, |at| at.u8("the part"))?.unwrap_or(0),
                    records: Vec::new(),
                })
            })?);
            read_list(reader, layout, Spot::Vehicle(index), &mut self.vehicles[index].records, &mut room)?;
        }
        Ok(())
    }

    /// A wrong count or length makes nonsense of what follows, often long before a read fails. This drops
    /// all that came after the last record to lie in its own region, and tells where that began.
    fn drop_garbage(&mut self) -> Option<usize> {
        let mut first = None;
        for (region, records) in RegionId::all().zip(&mut self.regions).collect::<Vec<_>>().into_iter().rev()
        {
            // The counts of empty regions read as a record of zeros, which is in the middle of the world.
            let is_astray =
                |record: &mut Record| record.asset == AssetRef::Id(0) || !may_list(region, record.position);
            while let Some(record) = records.pop_if(is_astray) {
                first = Some(record.span.start);
            }
            if !records.is_empty() {
                break;
            }
        }
        first.inspect(|_| self.vehicles.clear())
    }

    pub fn write(&self) -> Result<Vec<u8>, Unwritable> {
        let (layout, mut out) = (self.layer.layout(self.version), vec![self.version]);
        put_if(&mut out, layout.saved_at, self.saved_at.to_le_bytes());
        put_if(&mut out, layout.instance_ids, self.last_instance_id.to_le_bytes());
        if !layout.records {
            return Ok([&out[..], &self.unread].concat());
        }
        for region in RegionId::all() {
            let records = self.regions.get(region.index() as usize).map_or(&[][..], Vec::as_slice);
            write_list(&mut out, layout, Spot::Region(region), records)?;
        }
        if layout.vehicles {
            put_count16(&mut out, self.vehicles.len(), "vehicles")?;
            for (index, vehicle) in self.vehicles.iter().enumerate() {
                put_if(&mut out, layout.vehicle_ids, vehicle.instance_id.unwrap_or(0).to_le_bytes());
                put_if(&mut out, layout.vehicle_parts, [vehicle.part]);
                write_list(&mut out, layout, Spot::Vehicle(index), &vehicle.records)?;
            }
        }
        Ok(out)
    }
}

/// Whether `position` is in the region, or so near that the game's rounding may have put it there.
pub fn may_list(region: RegionId, position: Vec3) -> bool {
    position.is_finite() && region.clamp(position).distance(position) < 0.01
}

fn read_list(
    reader: &mut Reader<'_>,
    layout: Layout,
    spot: Spot,
    records: &mut Vec<Record>,
    room: &mut usize,
) -> Result<(), Damage> {
    let count = reader.part(spot, |cursor| {
        let count = cursor.u16("the count of records")?;
        let too_many =
            || cursor.fault(2, format!("the file has more than the limit of {MAX_RECORDS} records"));
        *room = room.checked_sub(count.into()).ok_or_else(too_many)?;
        Ok(count)
    })?;
    for index in 0..count {
        records.push(reader.part(format_args!("record {index} of {spot}"), |at| Record::read(at, layout))?);
    }
    Ok(())
}

fn write_list(out: &mut Vec<u8>, layout: Layout, spot: Spot, records: &[Record]) -> Result<(), Unwritable> {
    put_count16(out, records.len(), format_args!("records in {spot}"))?;
    records.iter().try_for_each(|record| record.write(layout, out))
}

fn put_if<const N: usize>(out: &mut Vec<u8>, present: bool, bytes: [u8; N]) {
    if present {
        out.extend(bytes);
    }
}

impl Record {
    fn read(cursor: &mut Cursor<'_>, layout: Layout) -> Result<Self, Error> {
        let state = |at: &mut Cursor<'_>| {
            let length = at.u16("the length of the state")?;
            Ok(at.bytes(length.into(), "the state")?.to_vec())
        };
        let start = cursor.offset();
        Ok(Self {
            asset: if layout.guids {
                AssetRef::Guid(cursor.guid("the asset's GUID")?)
            } else {
                AssetRef::Id(cursor.u16("the asset's id")?)
            },
            instance_id: cursor.when(layout.instance_ids, |at| at.u32("the instance id"))?,
            health: cursor.u16("the health")?,
            state: cursor.when(layout.states, state)?.unwrap_or_default(),
            position: cursor.vec3("the position")?,
            angles: if layout.float_angles {
                cursor.vec3("the angles")?
            } else {
                let mut angle = |present| cursor.when(present, |at| at.u8("an angle"));
                let steps = [angle(layout.angle_x)?, angle(true)?, angle(layout.angle_z)?];
                Vec3::from_array(steps.map(|steps| 2.0 * f32::from(steps.unwrap_or(0))))
            },
            owner: cursor.when(layout.owners, |at| at.u64("the owner"))?.unwrap_or(0),
            group: cursor.when(layout.owners, |at| at.u64("the group"))?.unwrap_or(0),
            last_active: cursor.when(layout.last_active, |at| at.u32("the last active time"))?,
            build: cursor.when(layout.builds, |at| at.u8("the build number"))?,
            span: start..cursor.offset(),
        })
    }

    fn write(&self, layout: Layout, out: &mut Vec<u8>) -> Result<(), Unwritable> {
        match (self.asset, layout.guids) {
            (AssetRef::Id(id), false) => out.extend(id.to_le_bytes()),
            (AssetRef::Guid(guid), true) => out.extend([16, 0].into_iter().chain(guid.to_bytes_le())),
            (asset, _) => return Err(Unwritable(format!("this version cannot name an asset as {asset}"))),
        }
        put_if(out, layout.instance_ids, self.instance_id.unwrap_or(0).to_le_bytes());
        out.extend(self.health.to_le_bytes());
        if layout.states {
            put_count16(out, self.state.len(), "bytes of state")?;
            out.extend(&self.state);
        }
        out.extend(self.position.to_array().into_iter().flat_map(f32::to_le_bytes));
        for (angle, present) in self.angles.to_array().into_iter().zip([layout.angle_x, true, layout.angle_z])
        {
            if layout.float_angles {
                out.extend(angle.to_le_bytes());
            } else {
                // A byte reaches past a whole turn, and what was read that way is written that way.
                let degrees = if (0.0..=510.0).contains(&angle) { angle } else { angle.rem_euclid(360.0) };
                put_if(out, present, [(degrees / 2.0).round() as u8]);
            }
        }
        put_if(out, layout.owners, self.owner.to_le_bytes());
        put_if(out, layout.owners, self.group.to_le_bytes());
        put_if(out, layout.last_active, self.last_active.unwrap_or(0).to_le_bytes());
        put_if(out, layout.builds, [self.build.unwrap_or(0)]);
        Ok(())
    }
}

impl fmt::Display for Spot {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Region(region) => write!(out, "region {region}"),
            Self::Vehicle(index) => write!(out, "vehicle {index}"),
        }
    }
}

impl fmt::Display for AssetRef {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => id.fmt(out),
            Self::Guid(guid) => guid.simple().fmt(out),
        }
    }
}
