//! `Barricades.dat` and `Structures.dat`: their version, their lists and their instance ids.

use std::collections::{BTreeMap, BTreeSet};

use worldkeep_formats::save::{Buildings, Layer, Record, VehicleEntry, may_list};
use worldkeep_world::{ids::EntityId, space::RegionId};

use super::{
    Writer,
    piece::{Misfit, Piece},
};
use crate::{Error, File};

/// No older version holds anything that this one cannot.
const OLDEST_WRITTEN: u8 = 7;
/// To a save of barricades older than this, the game adds the map's own.
const FIRST_WITH_BUILDABLES: u8 = 11;
const MAX_LIST: usize = u16::MAX as usize;

impl Writer<'_> {
    pub(super) fn buildings(&mut self, layer: Layer, pieces: &[Piece]) -> Result<(), Error> {
        let carriers: BTreeSet<_> = pieces.iter().filter_map(|piece| piece.entity.vehicle).collect();
        let is_listed = |piece: &&Piece| !piece.is_vehicle() || carriers.contains(&piece.entity.id);
        let pieces: Vec<_> = pieces.iter().filter(|piece| piece.layer() == layer).filter(is_listed).collect();
        let mut file = Buildings::new(layer, self.choose_version(layer, &pieces));
        file.saved_at = self.unix_seconds;
        let (vehicles, pieces): (Vec<_>, Vec<_>) = pieces.into_iter().partition(|piece| piece.is_vehicle());
        let entries = self.list_vehicles(&mut file, &vehicles);
        for piece in pieces {
            self.add_record(&mut file, piece, &entries);
        }
        number_records(&mut file);
        let written = file.records().count() as u64;
        match layer {
            Layer::Barricades => self.counts.barricades = written,
            Layer::Structures => self.counts.structures = written,
        }
        self.counts.vehicles += file.vehicles.iter().filter(|entry| !entry.records.is_empty()).count() as u64;
        let path = format!("Level/{}/{}", self.map_name, layer.file_name());
        let bytes = file.write().map_err(|cause| Error::new(&path, cause))?;
        self.files.push(File { path, bytes });
        Ok(())
    }

    /// The newest of the versions that lose least, and then guess least.
    fn choose_version(&mut self, layer: Layer, pieces: &[&Piece]) -> u8 {
        let misfits = |version| pieces.iter().filter_map(move |piece| piece.misfit(version));
        let cost = |&version: &u8| {
            (misfits(version).filter(|misfit| misfit.loses_it()).count(), misfits(version).count())
        };
        let version = (OLDEST_WRITTEN..=layer.newest()).rev().min_by_key(cost).unwrap_or(layer.newest());
        if version < layer.newest() {
            let fitting = pieces.iter().filter(|piece| piece.misfit(version).is_none());
            let reasons: BTreeSet<_> = fitting.filter_map(|piece| piece.misfit(version + 1)).collect();
            let reasons = reasons.into_iter().map(Misfit::topic).collect::<Vec<_>>().join(" and ");
            let example =
                format_args!("{} is version {version}, for the sake of {reasons}", layer.file_name());
            self.notes.add("files in an older version, which rounds angles to 2°", example);
        }
        if layer == Layer::Barricades && version < FIRST_WITH_BUILDABLES {
            let topic = "files so old that they drop displays' tags, and the game adds the map's own barricades again";
            self.notes.add(topic, layer.file_name());
        }
        version
    }

    /// Gives the entry of each vehicle. Where entries have no ids, a vehicle keeps its place among them.
    fn list_vehicles(&mut self, file: &mut Buildings, vehicles: &[&Piece]) -> BTreeMap<EntityId, usize> {
        let by_id = file.layer.layout(file.version).vehicle_ids;
        let (mut entries, mut taken) = (BTreeMap::new(), BTreeSet::new());
        let (imported, own): (Vec<&Piece>, _) =
            vehicles.iter().partition(|piece| piece.provenance.version != 0);
        for piece in imported.into_iter().chain(own) {
            let (id, provenance) = (piece.entity.id, &piece.provenance);
            if provenance.version == 0 {
                self.notes
                    .add("vehicles that the game will not find, though their barricades are written", id.0);
            } else if let Some(misfit) = piece.misfit(file.version) {
                self.notes.add(misfit.topic(), id.0);
            }
            let keeps_place =
                !by_id && provenance.version != 0 && !taken.contains(&(provenance.list as usize));
            let index = if keeps_place { provenance.list as usize } else { file.vehicles.len() };
            if index < MAX_LIST {
                file.vehicles.resize(file.vehicles.len().max(index + 1), VehicleEntry::default());
                // The game counts its ids up from 1, so these name none of its vehicles.
                let instance_id = provenance.instance_id.or(Some(u32::MAX - index as u32));
                file.vehicles[index] =
                    VehicleEntry { instance_id, part: provenance.part as u8, records: Vec::new() };
                taken.insert(index);
                entries.insert(id, index);
            }
        }
        entries
    }

    fn add_record(&mut self, file: &mut Buildings, piece: &Piece, vehicles: &BTreeMap<EntityId, usize>) {
        let entity = &piece.entity;
        let name = format_args!("entity {} of asset {}", entity.id.0, entity.asset);
        let asset = match piece.asset_in(file.version) {
            Ok(asset) => asset,
            Err(misfit) => return self.losses.add(misfit.topic(), name),
        };
        let list = match entity.vehicle {
            Some(vehicle) => vehicles.get(&vehicle).map(|&index| &mut file.vehicles[index].records),
            None => file.regions.get_mut(region_of(piece) as usize),
        };
        let Some(list) = list.filter(|list| list.len() < MAX_LIST) else {
            return self
                .losses
                .add("records whose vehicle is not listed, or whose list has 65,535 already", name);
        };
        if let Some(misfit) = piece.misfit(file.version) {
            self.notes.add(misfit.topic(), name);
        }
        match self.record(piece, asset, file.version) {
            Ok(record) => list.push(record),
            Err(cause) => self.losses.add("records with too large a state", format_args!("{name} ({cause})")),
        }
    }
}

/// A record stays in the list that it came from, unless it is plainly in another region.
fn region_of(Piece { entity, provenance, .. }: &Piece) -> u32 {
    let position = entity.transform.position;
    let listed = RegionId::from_index(provenance.list).filter(|&region| may_list(region, position));
    listed.or(RegionId::containing(position)).map_or(provenance.list, RegionId::index)
}

/// Keeps each stored instance id once, and gives new ones to the other records.
fn number_records(file: &mut Buildings) {
    let carried = file.vehicles.iter_mut().flat_map(|vehicle| &mut vehicle.records);
    let mut records: Vec<&mut Record> = file.regions.iter_mut().flatten().chain(carried).collect();
    let mut taken = BTreeSet::new();
    for record in &mut records {
        record.instance_id = record.instance_id.filter(|&id| taken.insert(id));
    }
    let highest = taken.last().copied().unwrap_or(0);
    let fresh = (highest..=u32::MAX).skip(1).chain(1..highest).filter(|id| !taken.contains(id));
    file.last_instance_id = highest;
    for (record, id) in records.into_iter().filter(|record| record.instance_id.is_none()).zip(fresh) {
        record.instance_id = Some(id);
        file.last_instance_id = file.last_instance_id.max(id);
    }
}
