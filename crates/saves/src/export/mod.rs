//! Entities and players become save files.

mod buildings;
mod items;
mod piece;
mod players;
mod record;

use worldkeep_api::{
    internal::{EntityRow, RecordRow},
    v1,
};
use worldkeep_formats::save::{Directory, Layer};
use worldkeep_world::{content::Content, entity::Body, time::MapTime};

use self::piece::{Misfit, Piece};
use crate::{Error, File, notes::Notes, provenance::Provenance};

/// A server's folder.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Export {
    pub files: Vec<File>,
    pub counts: v1::SaveCounts,
    pub warnings: Vec<String>,
}

struct Writer<'a> {
    content: &'a Content,
    directory: Directory<'a>,
    map_name: &'a str,
    now: MapTime,
    unix_seconds: u32,
    files: Vec<File>,
    counts: v1::SaveCounts,
    /// What the files have no place for at all, or hold less exactly.
    notes: Notes,
    /// Barricades, items and fuel that the files would be expected to hold.
    losses: Notes,
}

/// Writes one map's rows. To lose barricades, items or fuel is an error, unless `keep_going`.
pub fn write(
    content: &Content,
    map_name: &str,
    entities: &[EntityRow],
    records: &[RecordRow],
    now: MapTime,
    unix_seconds: u32,
    keep_going: bool,
) -> Result<Export, Error> {
    if map_name.trim_matches('.').is_empty() || map_name.contains(['/', '\\']) {
        return Err(Error::new(map_name, "a folder cannot have this map's name"));
    }
    let mut writer = Writer {
        content,
        directory: Directory::new(&content.catalogue),
        map_name,
        now,
        unix_seconds,
        files: Vec::new(),
        counts: v1::SaveCounts::default(),
        notes: Notes::default(),
        losses: Notes::default(),
    };
    let mut pieces: Vec<_> = entities.iter().filter_map(|row| writer.piece(row)).collect();
    pieces.retain(|piece| !piece.entity.is_fixture());
    pieces.sort_by_key(|piece| piece.entity.id);
    writer.skip_furniture(&mut pieces);
    for layer in Layer::BOTH {
        writer.buildings(layer, &pieces)?;
    }
    records.iter().try_for_each(|row| writer.player(row))?;
    let losses = writer.losses.lines();
    if !losses.is_empty() && !keep_going {
        let cause = format_args!("the files cannot hold {}; --keep-going writes the rest", losses.join("; "));
        return Err(Error::new(map_name, cause));
    }
    let left_out = losses.iter().map(|loss| format!("left out: {loss}"));
    Ok(Export {
        files: writer.files,
        counts: writer.counts,
        warnings: left_out.chain(writer.notes.lines()).collect(),
    })
}

impl Writer<'_> {
    /// What a pack itself places is part of the map and not of a save, unless the game's items are in it.
    fn skip_furniture(&mut self, pieces: &mut Vec<Piece>) {
        let is_furniture = |piece: &mut Piece| {
            let entity = &piece.entity;
            let mut items = entity.contents().into_iter().flat_map(|page| &page.items);
            piece.misfit(piece.layer().newest()) == Some(Misfit::NotTheGames)
                && entity.link.is_some()
                && items.all(|placed| self.directory.legacy_id(placed.item.asset).is_none())
        };
        for Piece { entity, .. } in pieces.extract_if(.., is_furniture) {
            self.notes.add(
                "things that the pack itself places, which the game lacks",
                format_args!("asset {}", entity.asset),
            );
        }
    }

    fn piece(&mut self, row: &EntityRow) -> Option<Piece> {
        // A container whose contents are damaged is still a barricade.
        let decoded = row.decode().or_else(|error| {
            let entity = row.decode_body()?;
            self.losses
                .add("the contents of damaged containers", format_args!("entity {} ({error})", row.id));
            Ok(entity)
        });
        let decoded = decoded.map_err(|error: worldkeep_api::stored::StoredError| error.to_string());
        let (provenance, entity) = decoded
            .and_then(|entity| Ok((Provenance::of(&entity)?, entity)))
            .inspect_err(|cause| {
                self.losses.add("damaged entities", format_args!("entity {} ({cause})", row.id))
            })
            .ok()?;
        if matches!(&entity.body, Body::Vehicle(vehicle) if !vehicle.trunk.items.is_empty()) {
            self.notes.add(
                "trunks with items, which these files have no place for",
                format_args!("vehicle {}", row.id),
            );
        }
        Some(Piece::new(entity, provenance, &self.content.catalogue, &self.directory))
    }
}
